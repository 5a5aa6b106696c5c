#ifndef CLRUN_TYPES_H
#define CLRUN_TYPES_H

// cl_int, cl_float4 and kin, for a header that both the host and its kernels include:
//
//     #include <clrun/types.h>
//     typedef struct { cl_float4 position; cl_int id; } Particle;
//
// clrun has the kernels' half of it built in. The one here is for other compilers, such as one that makes
// SPIR-V.

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__) || defined(__OPENCL_CPP_VERSION__)

#define CLRUN_NAME_TYPES(T) \
  typedef T cl_##T;         \
  typedef T##2 cl_##T##2;   \
  typedef T##3 cl_##T##3;   \
  typedef T##4 cl_##T##4;   \
  typedef T##8 cl_##T##8;   \
  typedef T##16 cl_##T##16;
CLRUN_NAME_TYPES(char)
CLRUN_NAME_TYPES(uchar)
CLRUN_NAME_TYPES(short)
CLRUN_NAME_TYPES(ushort)
CLRUN_NAME_TYPES(int)
CLRUN_NAME_TYPES(uint)
CLRUN_NAME_TYPES(long)
CLRUN_NAME_TYPES(ulong)
CLRUN_NAME_TYPES(float)
#ifdef cl_khr_fp64
CLRUN_NAME_TYPES(double)
#endif
typedef ushort cl_half;

#else

// The version that <clrun/clrun.hpp> would choose, since the first OpenCL header settles it.
#ifndef CL_TARGET_OPENCL_VERSION
#if defined(CL_HPP_TARGET_OPENCL_VERSION)
#define CL_TARGET_OPENCL_VERSION CL_HPP_TARGET_OPENCL_VERSION
#elif defined(__APPLE__)
#define CL_TARGET_OPENCL_VERSION 120
#else
#define CL_TARGET_OPENCL_VERSION 300
#endif
#endif

#ifdef __APPLE__
#include <OpenCL/cl_platform.h>
#else
#include <CL/cl_platform.h>
#endif

#endif
#endif
