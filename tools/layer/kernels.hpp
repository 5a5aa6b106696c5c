#pragma once

// Follows the program's cl_kernels, and the arguments that each has been given.

#include <array>
#include <cstring>

#include "programs.hpp"

namespace layer {

struct Argument {
  enum class Kind : std::uint8_t { Unset, Bytes, SizeOnly, SharedMemory };

  Kind kind = Kind::Unset;
  std::size_t size = 0;
  std::string bytes;

  // It is null if the program gave none.
  template <class Handle>
  Handle handle() const {
    Handle value = nullptr;
    if (bytes.size() == sizeof(void*)) std::memcpy(&value, bytes.data(), sizeof(void*));
    return value;
  }
};

struct Outcome;

struct KernelRecord {
  std::string name;
  cl_program programHandle = nullptr;
  std::shared_ptr<ProgramRecord> program;  // It is null if an extension made the program.

  std::mutex mutex;  // guards all below
  std::vector<Argument> arguments;
  bool reachesSharedMemory = false;  // It was told of memory that is no argument.
  std::array<std::shared_ptr<Outcome>, 8> lastOutcomes;
  std::size_t outcomesMade = 0;
};

using Kernels = Handles<KernelRecord>;

inline std::string nameOf(cl_kernel kernel) {
  std::size_t size = 0;
  clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 0, nullptr, &size);
  std::string name(size, '\0');
  clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, size, name.data(), nullptr);
  // PoCL puts this before a name that a built-in function also has.
  constexpr std::string_view kPrefix = "_cl_";
  return name.c_str() + (name.rfind(kPrefix, 0) == 0 ? kPrefix.size() : 0);
}

inline std::shared_ptr<KernelRecord> noteKernel(cl_kernel kernel, cl_program program) {
  auto record = std::make_shared<KernelRecord>();
  record->name = nameOf(kernel);
  record->programHandle = program;
  record->program = the<Programs>().find(program);
  record->arguments.resize(infoOf<cl_uint>(clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS));
  the<Programs>().retain(program);
  the<Kernels>().add(kernel, record);
  return record;
}

// `status` is the driver's answer to the call that set the argument.
inline cl_int noteArgument(cl_int status, cl_kernel kernel, cl_uint index, Argument::Kind kind,
                           std::size_t size = 0, const void* value = nullptr) {
  const std::shared_ptr<KernelRecord> record = the<Kernels>().find(kernel);
  if (!record) return status;
  const std::lock_guard lock(record->mutex);
  if (index >= record->arguments.size()) return status;
  Argument& argument = record->arguments[index];
  // After a refusal, a driver may have either the old argument or none.
  argument.kind = status == CL_SUCCESS ? kind : Argument::Kind::Unset;
  argument.size = size;
  argument.bytes.clear();
  if (argument.kind == Argument::Kind::Bytes) argument.bytes.append(static_cast<const char*>(value), size);
  return status;
}

// The program's calls

inline cl_kernel CL_API_CALL createKernel(cl_program program, const char* name, cl_int* status) {
  cl_kernel kernel = below().clCreateKernel(program, name, status);
  if (kernel != nullptr) noteKernel(kernel, program);
  return kernel;
}

inline cl_int CL_API_CALL createKernels(cl_program program, cl_uint room, cl_kernel* kernels,
                                        cl_uint* count) {
  cl_uint own = 0;
  if (count == nullptr) count = &own;
  const cl_int status = below().clCreateKernelsInProgram(program, room, kernels, count);
  for (cl_uint i = 0; status == CL_SUCCESS && kernels != nullptr && i < *count; ++i)
    noteKernel(kernels[i], program);
  return status;
}

inline cl_kernel CL_API_CALL cloneKernel(cl_kernel original, cl_int* status) {
  cl_kernel kernel = below().clCloneKernel(original, status);
  const std::shared_ptr<KernelRecord> from = the<Kernels>().find(original);
  if (kernel == nullptr || !from) return kernel;
  const std::shared_ptr<KernelRecord> to = noteKernel(kernel, from->programHandle);
  const std::lock_guard lock(from->mutex);
  to->arguments = from->arguments;
  to->reachesSharedMemory = from->reachesSharedMemory;
  return kernel;
}

inline cl_int CL_API_CALL releaseKernel(cl_kernel kernel) {
  if (const std::shared_ptr<KernelRecord> record = the<Kernels>().release(kernel))
    the<Programs>().release(record->programHandle);
  return below().clReleaseKernel(kernel);
}

inline cl_int CL_API_CALL setArgument(cl_kernel kernel, cl_uint index, std::size_t size, const void* value) {
  const auto kind = value != nullptr ? Argument::Kind::Bytes : Argument::Kind::SizeOnly;
  return noteArgument(below().clSetKernelArg(kernel, index, size, value), kernel, index, kind, size, value);
}

inline cl_int CL_API_CALL setSvmArgument(cl_kernel kernel, cl_uint index, const void* pointer) {
  return noteArgument(below().clSetKernelArgSVMPointer(kernel, index, pointer), kernel, index,
                      Argument::Kind::SharedMemory);
}

template <class... Rest>
cl_int CL_API_CALL setExecInfo(cl_kernel kernel, Rest... rest) {
  const cl_int status = below().clSetKernelExecInfo(kernel, rest...);
  const std::shared_ptr<KernelRecord> record = the<Kernels>().find(kernel);
  if (status != CL_SUCCESS || !record) return status;
  const std::lock_guard lock(record->mutex);
  record->reachesSharedMemory = true;
  record->lastOutcomes = {};
  return status;
}

// The functions of extensions do not pass through a layer, so it stands in for those that set an argument.
constexpr const char* kPointerSetters[] = {"clSetKernelArgMemPointerINTEL", "clSetKernelArgSVMPointerARM"};

template <std::size_t kSetter>
cl_int CL_API_CALL setPointerArgument(cl_kernel kernel, cl_uint index, const void* pointer) {
  const auto devices =
      ProgramRecord::devicesOf(infoOf<cl_program>(clGetKernelInfo, kernel, CL_KERNEL_PROGRAM));
  if (devices.empty()) return CL_INVALID_KERNEL;
  auto* platform = infoOf<cl_platform_id>(clGetDeviceInfo, devices[0], CL_DEVICE_PLATFORM);
  auto* set = reinterpret_cast<decltype(&setSvmArgument)>(
      clGetExtensionFunctionAddressForPlatform(platform, kPointerSetters[kSetter]));
  if (set == nullptr) return CL_INVALID_KERNEL;
  return noteArgument(set(kernel, index, pointer), kernel, index, Argument::Kind::SharedMemory);
}

inline void* CL_API_CALL getExtension(cl_platform_id platform, const char* name) {
  void* function = below().clGetExtensionFunctionAddressForPlatform(platform, name);
  if (function == nullptr) return nullptr;
  const std::string_view wanted = name;
  if (wanted == kPointerSetters[0]) return reinterpret_cast<void*>(setPointerArgument<0>);
  if (wanted == kPointerSetters[1]) return reinterpret_cast<void*>(setPointerArgument<1>);
  if (wanted == "clCommandNDRangeKernelKHR")
    the<Reporter>().addNote(
        "the program may use command buffers, whose launches are neither checked nor counted");
  return function;
}

}  // namespace layer
