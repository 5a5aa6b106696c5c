// With CLRUN_DYNAMIC_LOADER, this takes the place of the OpenCL loader at link time. It defines all that
// the Khronos loader and ocl-icd export, for the application's calls too, and forwards each call to the real
// loader, which it opens on first use.

#undef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#ifdef __APPLE__
#define CL_SILENCE_DEPRECATION
#include <OpenCL/cl.h>
#include <OpenCL/cl_gl.h>
#else
#include <CL/cl.h>
#include <CL/cl_egl.h>
#include <CL/cl_ext.h>
#include <CL/cl_gl.h>
#endif
#ifndef _WIN32
#include <dlfcn.h>
#endif

#include <clrun/detail/base/environment.hpp>
#include <clrun/detail/base/path.hpp>
#include <tuple>

#ifdef _MSC_VER
#pragma warning(disable : 4996)
#else
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#endif

namespace {

using namespace clrun::detail;

#if defined(_WIN32)
constexpr const char* kUsualNames = "OpenCL.dll";
using Library = HINSTANCE__*;
Library openLibrary(const std::string& name) { return LoadLibraryW(pathOf(name).c_str()); }
std::string whyNotOpened() { return "it or a library that it needs is missing"; }
#else
#ifdef __APPLE__
constexpr const char* kUsualNames = "/System/Library/Frameworks/OpenCL.framework/OpenCL";
#else
constexpr const char* kUsualNames = "libOpenCL.so.1 libOpenCL.so";
#endif
using Library = void*;
Library openLibrary(const std::string& name) { return dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL); }
std::string whyNotOpened() { return dlerror(); }

template <class Function>
Function* functionIn(Library library, const char* name) {
  return library == nullptr ? nullptr : reinterpret_cast<Function*>(dlsym(library, name));
}
#endif

struct Loader {
  Loader() {
    const std::string chosen = environment("CLRUN_OPENCL_LIBRARY");
    std::string why;
    for (const std::string& name : chosen.empty() ? splitAt(kUsualNames, ' ') : std::vector{chosen}) {
      library = openLibrary(name);
      if (functionIn<void()>(library, "clGetPlatformIDs") != nullptr) return;
      if (why.empty())
        why = cat({name, " (", library == nullptr ? whyNotOpened() : "it is not an OpenCL library", ")"});
    }
    library = nullptr;
    problem =
        chosen.empty()
            ? cat({"cannot open the OpenCL loader, ", why,
                   ". Install your GPU's OpenCL driver with its loader (Debian and Ubuntu, to run on the "
                   "CPU: sudo apt install ocl-icd-libopencl1 pocl-opencl-icd), or set CLRUN_OPENCL_LIBRARY"})
            : cat({"cannot open CLRUN_OPENCL_LIBRARY=", why,
                   ". Install an OpenCL loader there, correct the path, or unset it"});
  }

  Library library = nullptr;
  std::string problem;
};

// Never destroyed, since handles may be released at exit.
const Loader& loader() {
  static const auto* const instance = new Loader;
  return *instance;
}

template <class Result, class... Parameters>
std::tuple<Parameters...> typesOf(Result(CL_API_CALL*)(Parameters...));

template <class Function, std::size_t kIndex>
using Parameter = std::tuple_element_t<kIndex, decltype(typesOf(std::declval<Function*>()))>;

template <class Result, class... Parameters>
Result resultOf(Result(CL_API_CALL*)(Parameters...));

// Fails as OpenCL's functions do: by its result, or with a null one and the status in its last parameter.
template <class Result, class... Arguments>
Result missing([[maybe_unused]] Arguments... arguments) {
  if constexpr (std::is_same_v<Result, cl_int>) {
    return CL_INVALID_OPERATION;
  } else {
    const auto last = std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...));
    if constexpr (std::is_same_v<decltype(last), cl_int* const>) {
      if (last != nullptr) *last = CL_INVALID_OPERATION;
    }
    return static_cast<void>(last), Result();
  }
}

}  // namespace

#define PARAMETERS_0(f)
#define PARAMETERS_1(f) Parameter<decltype(f), 0> a0
#define PARAMETERS_2(f) PARAMETERS_1(f), Parameter<decltype(f), 1> a1
#define PARAMETERS_3(f) PARAMETERS_2(f), Parameter<decltype(f), 2> a2
#define PARAMETERS_4(f) PARAMETERS_3(f), Parameter<decltype(f), 3> a3
#define PARAMETERS_5(f) PARAMETERS_4(f), Parameter<decltype(f), 4> a4
#define PARAMETERS_6(f) PARAMETERS_5(f), Parameter<decltype(f), 5> a5
#define PARAMETERS_7(f) PARAMETERS_6(f), Parameter<decltype(f), 6> a6
#define PARAMETERS_8(f) PARAMETERS_7(f), Parameter<decltype(f), 7> a7
#define PARAMETERS_9(f) PARAMETERS_8(f), Parameter<decltype(f), 8> a8
#define PARAMETERS_10(f) PARAMETERS_9(f), Parameter<decltype(f), 9> a9
#define PARAMETERS_11(f) PARAMETERS_10(f), Parameter<decltype(f), 10> a10
#define PARAMETERS_12(f) PARAMETERS_11(f), Parameter<decltype(f), 11> a11
#define PARAMETERS_13(f) PARAMETERS_12(f), Parameter<decltype(f), 12> a12
#define PARAMETERS_14(f) PARAMETERS_13(f), Parameter<decltype(f), 13> a13

#define ARGUMENTS_0
#define ARGUMENTS_1 a0
#define ARGUMENTS_2 ARGUMENTS_1, a1
#define ARGUMENTS_3 ARGUMENTS_2, a2
#define ARGUMENTS_4 ARGUMENTS_3, a3
#define ARGUMENTS_5 ARGUMENTS_4, a4
#define ARGUMENTS_6 ARGUMENTS_5, a5
#define ARGUMENTS_7 ARGUMENTS_6, a6
#define ARGUMENTS_8 ARGUMENTS_7, a7
#define ARGUMENTS_9 ARGUMENTS_8, a8
#define ARGUMENTS_10 ARGUMENTS_9, a9
#define ARGUMENTS_11 ARGUMENTS_10, a10
#define ARGUMENTS_12 ARGUMENTS_11, a11
#define ARGUMENTS_13 ARGUMENTS_12, a12
#define ARGUMENTS_14 ARGUMENTS_13, a13

// The layer of "clrun run" includes this file, and forwards to the functions below it instead.
#ifndef CLRUN_REAL
#define CLRUN_REAL(name) static auto* const real = functionIn<decltype(name)>(loader().library, #name)
#define CLRUN_IS_LOADER
#endif

// The header's own declaration gives the types, and refuses a wrong count.
#define FORWARD(name, count)                                                                                 \
  decltype(resultOf(name)) CL_API_CALL name(PARAMETERS_##count(name)) {                                      \
    CLRUN_REAL(name);                                                                                        \
    return real != nullptr ? real(ARGUMENTS_##count) : missing<decltype(resultOf(name))>(ARGUMENTS_##count); \
  }

extern "C" {

const char* clrunLoaderProblem() { return loader().library != nullptr ? nullptr : loader().problem.c_str(); }

// With no loader, the answer is that of a loader with no driver.
cl_int CL_API_CALL clGetPlatformIDs(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
  static auto* const real = functionIn<decltype(clGetPlatformIDs)>(loader().library, __func__);
  if (real != nullptr) return real(room, platforms, count);
  if (count != nullptr) *count = 0;
  return -1001;  // CL_PLATFORM_NOT_FOUND_KHR
}

// OpenCL 1.2
FORWARD(clBuildProgram, 6)
FORWARD(clCompileProgram, 9)
FORWARD(clCreateBuffer, 5)
FORWARD(clCreateCommandQueue, 4)
FORWARD(clCreateContext, 6)
FORWARD(clCreateContextFromType, 5)
FORWARD(clCreateImage, 6)
FORWARD(clCreateImage2D, 8)
FORWARD(clCreateImage3D, 10)
FORWARD(clCreateKernel, 3)
FORWARD(clCreateKernelsInProgram, 4)
FORWARD(clCreateProgramWithBinary, 7)
FORWARD(clCreateProgramWithBuiltInKernels, 5)
FORWARD(clCreateProgramWithSource, 5)
FORWARD(clCreateSampler, 5)
FORWARD(clCreateSubBuffer, 5)
FORWARD(clCreateSubDevices, 5)
FORWARD(clCreateUserEvent, 2)
FORWARD(clEnqueueBarrier, 1)
FORWARD(clEnqueueBarrierWithWaitList, 4)
FORWARD(clEnqueueCopyBuffer, 9)
FORWARD(clEnqueueCopyBufferRect, 13)
FORWARD(clEnqueueCopyBufferToImage, 9)
FORWARD(clEnqueueCopyImage, 9)
FORWARD(clEnqueueCopyImageToBuffer, 9)
FORWARD(clEnqueueFillBuffer, 9)
FORWARD(clEnqueueFillImage, 8)
FORWARD(clEnqueueMapBuffer, 10)
FORWARD(clEnqueueMapImage, 12)
FORWARD(clEnqueueMarker, 2)
FORWARD(clEnqueueMarkerWithWaitList, 4)
FORWARD(clEnqueueMigrateMemObjects, 7)
FORWARD(clEnqueueNDRangeKernel, 9)
FORWARD(clEnqueueNativeKernel, 10)
FORWARD(clEnqueueReadBuffer, 9)
FORWARD(clEnqueueReadBufferRect, 14)
FORWARD(clEnqueueReadImage, 11)
FORWARD(clEnqueueTask, 5)
FORWARD(clEnqueueUnmapMemObject, 6)
FORWARD(clEnqueueWaitForEvents, 3)
FORWARD(clEnqueueWriteBuffer, 9)
FORWARD(clEnqueueWriteBufferRect, 14)
FORWARD(clEnqueueWriteImage, 11)
FORWARD(clFinish, 1)
FORWARD(clFlush, 1)
FORWARD(clGetCommandQueueInfo, 5)
FORWARD(clGetContextInfo, 5)
FORWARD(clGetDeviceIDs, 5)
FORWARD(clGetDeviceInfo, 5)
FORWARD(clGetEventInfo, 5)
FORWARD(clGetEventProfilingInfo, 5)
FORWARD(clGetExtensionFunctionAddress, 1)
FORWARD(clGetExtensionFunctionAddressForPlatform, 2)
FORWARD(clGetImageInfo, 5)
FORWARD(clGetKernelArgInfo, 6)
FORWARD(clGetKernelInfo, 5)
FORWARD(clGetKernelWorkGroupInfo, 6)
FORWARD(clGetMemObjectInfo, 5)
FORWARD(clGetPlatformInfo, 5)
FORWARD(clGetProgramBuildInfo, 6)
FORWARD(clGetProgramInfo, 5)
FORWARD(clGetSamplerInfo, 5)
FORWARD(clGetSupportedImageFormats, 6)
FORWARD(clLinkProgram, 9)
FORWARD(clReleaseCommandQueue, 1)
FORWARD(clReleaseContext, 1)
FORWARD(clReleaseDevice, 1)
FORWARD(clReleaseEvent, 1)
FORWARD(clReleaseKernel, 1)
FORWARD(clReleaseMemObject, 1)
FORWARD(clReleaseProgram, 1)
FORWARD(clReleaseSampler, 1)
FORWARD(clRetainCommandQueue, 1)
FORWARD(clRetainContext, 1)
FORWARD(clRetainDevice, 1)
FORWARD(clRetainEvent, 1)
FORWARD(clRetainKernel, 1)
FORWARD(clRetainMemObject, 1)
FORWARD(clRetainProgram, 1)
FORWARD(clRetainSampler, 1)
FORWARD(clSetEventCallback, 4)
FORWARD(clSetKernelArg, 4)
FORWARD(clSetMemObjectDestructorCallback, 3)
FORWARD(clSetUserEventStatus, 2)
FORWARD(clUnloadCompiler, 0)
FORWARD(clUnloadPlatformCompiler, 1)
FORWARD(clWaitForEvents, 2)

// Sharing with OpenGL
FORWARD(clCreateFromGLBuffer, 4)
FORWARD(clCreateFromGLRenderbuffer, 4)
FORWARD(clCreateFromGLTexture, 6)
FORWARD(clCreateFromGLTexture2D, 6)
FORWARD(clCreateFromGLTexture3D, 6)
FORWARD(clEnqueueAcquireGLObjects, 6)
FORWARD(clEnqueueReleaseGLObjects, 6)
FORWARD(clGetGLObjectInfo, 3)
FORWARD(clGetGLTextureInfo, 5)

// Later versions, and what else Apple's framework lacks
#ifndef __APPLE__
// Only some releases of the headers declare these, or only for another target version.
cl_event CL_API_CALL clCreateEventFromGLsyncKHR(cl_context, cl_GLsync, cl_int*);
cl_int CL_API_CALL clGetKernelSuggestedLocalWorkSize(cl_command_queue, cl_kernel, cl_uint, const size_t*,
                                                     const size_t*, size_t*);
cl_int CL_API_CALL clSetCommandQueueProperty(cl_command_queue, cl_command_queue_properties, cl_bool,
                                             cl_command_queue_properties*);

FORWARD(clCloneKernel, 2)
FORWARD(clCreateBufferWithProperties, 6)
FORWARD(clCreateCommandQueueWithProperties, 4)
FORWARD(clCreateImageWithProperties, 7)
FORWARD(clCreatePipe, 6)
FORWARD(clCreateProgramWithIL, 4)
FORWARD(clCreateSamplerWithProperties, 3)
FORWARD(clEnqueueSVMFree, 8)
FORWARD(clEnqueueSVMMap, 8)
FORWARD(clEnqueueSVMMemFill, 8)
FORWARD(clEnqueueSVMMemcpy, 8)
FORWARD(clEnqueueSVMMigrateMem, 8)
FORWARD(clEnqueueSVMUnmap, 5)
FORWARD(clGetDeviceAndHostTimer, 3)
FORWARD(clGetHostTimer, 2)
FORWARD(clGetKernelSubGroupInfo, 8)
#ifdef CLRUN_IS_LOADER
FORWARD(clGetKernelSuggestedLocalWorkSize, 6)
#endif
FORWARD(clGetPipeInfo, 5)
FORWARD(clSVMAlloc, 4)
FORWARD(clSVMFree, 2)
FORWARD(clSetCommandQueueProperty, 4)
FORWARD(clSetContextDestructorCallback, 3)
FORWARD(clSetDefaultDeviceCommandQueue, 3)
FORWARD(clSetKernelArgSVMPointer, 3)
FORWARD(clSetKernelExecInfo, 4)
FORWARD(clSetProgramReleaseCallback, 3)
FORWARD(clSetProgramSpecializationConstant, 4)

// Extensions
FORWARD(clCreateEventFromEGLSyncKHR, 4)
FORWARD(clCreateEventFromGLsyncKHR, 3)
FORWARD(clCreateFromEGLImageKHR, 6)
FORWARD(clCreateSubDevicesEXT, 5)
FORWARD(clEnqueueAcquireEGLObjectsKHR, 6)
FORWARD(clEnqueueReleaseEGLObjectsKHR, 6)
FORWARD(clGetGLContextInfoKHR, 5)
FORWARD(clGetKernelSubGroupInfoKHR, 8)
FORWARD(clReleaseDeviceEXT, 1)
FORWARD(clRetainDeviceEXT, 1)
#endif

}  // extern "C"
