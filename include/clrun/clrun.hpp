#pragma once

// The one header to include. The manual is in docs/.

#define CLRUN_VERSION_MAJOR 1
#define CLRUN_VERSION_MINOR 0
#define CLRUN_VERSION_PATCH 0

// X11 and Windows define macros that break the headers below. They are set aside, and restored after.
#pragma push_macro("None")
#undef None
#pragma push_macro("min")
#undef min
#pragma push_macro("max")
#undef max

#include "cl_interface.hpp"
#include "device/select.hpp"
#include "program/cache.hpp"
#include "split/device_group.hpp"

// With CLRUN_COMPILED, only the one source file that also defines CLRUN_IMPLEMENTATION compiles the rest.
#if !defined(CLRUN_COMPILED) || defined(CLRUN_IMPLEMENTATION)
#include "cl_interface_impl.hpp"
#include "context_impl.hpp"
#include "kernel_impl.hpp"
#include "memory/event_impl.hpp"
#include "memory/gpu_buffer_impl.hpp"
#include "memory/host_vector_impl.hpp"
#include "memory/image_impl.hpp"
#include "program/cache_impl.hpp"
#include "program_impl.hpp"
#include "split/device_group_impl.hpp"
#endif

#pragma pop_macro("None")
#pragma pop_macro("min")
#pragma pop_macro("max")
