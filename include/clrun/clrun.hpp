#pragma once

// All of clrun. Each header beside this one also works alone. The manual is in docs/.

// Without NOMINMAX, <windows.h> defines macros that break the headers below.
#pragma push_macro("min")
#undef min
#pragma push_macro("max")
#undef max

// Programs have come to get these from here.
#include <algorithm>
#include <cmath>

#include "cl_interface.hpp"
#include "device_group.hpp"
#include "host_vector.hpp"
#include "image.hpp"

#pragma pop_macro("min")
#pragma pop_macro("max")
