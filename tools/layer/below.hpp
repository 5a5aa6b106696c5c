#pragma once

// The OpenCL functions below the layer. The program's own calls are handed on to below(). Inside the layer,
// and in its copy of clrun, the cl* names lead there too, and not back to the loader.

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif
#include <CL/cl_layer.h>

#include <cstddef>

namespace layer {

const cl_icd_dispatch& below();
void setBelow(const cl_icd_dispatch* functions, std::size_t count);

// How many kernels clrun has enqueued from this thread.
std::size_t kernelsEnqueued();

}  // namespace layer
