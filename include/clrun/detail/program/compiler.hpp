#pragma once

// The driver's calls for making programs.

#include <string>

#include "../device/context_state.hpp"

namespace clrun::CLRUN_DETAIL {

constexpr const char* kArgInfo = " -cl-kernel-arg-info";

// A copy of a kernel that does not build, though its source does, is a fault of the library's. Users get the
// kernel as written. Tests set this function, which then gets the copy's text and the driver's log.
using FailedCopyHandler = void (*)(const std::string& text, const std::string& log);

CLRUN_SHARED inline std::atomic<FailedCopyHandler>& onFailedCopy() {
  static std::atomic<FailedCopyHandler> handler{
      [](const std::string& /*text*/, const std::string& /*log*/) {}};
  return handler;
}

struct Compiled {
  cl::Program program;
  cl_int status = CL_SUCCESS;
  std::string log;

  bool ok() const { return status == CL_SUCCESS; }
};

inline std::string buildLog(const cl::Program& program, cl_device_id device) {
  return infoText(clGetProgramBuildInfo, program(), device, CL_PROGRAM_BUILD_LOG);
}

// Throws if the driver fails, and returns the status if it merely rejects the program.
inline Compiled build(const ContextState& context, cl_program created, cl_int status,
                      const std::string& flags) {
  Compiled compiled{cl::Program(created), status, {}};
  if (compiled.ok()) {
    compiled.status = clBuildProgram(created, 1, &context.device.id, flags.c_str(), nullptr, nullptr);
    // After any other failure there may be no log, and asking for it would hide the cause.
    if (compiled.ok() || compiled.status == CL_BUILD_PROGRAM_FAILURE ||
        compiled.status == CL_INVALID_BUILD_OPTIONS)
      compiled.log = buildLog(compiled.program, context.device.id);
  }
  if (isOutOfMemory(compiled.status)) checkStatus(compiled.status, "build a program");
  return compiled;
}

inline Compiled compileText(const ContextState& context, const std::string& text, const std::string& flags) {
  const char* characters = text.c_str();
  cl_int status = CL_SUCCESS;
  cl_program created = clCreateProgramWithSource(context.handle(), 1, &characters, nullptr, &status);
  return build(context, created, status, flags);
}

inline Compiled compileSpirV(const ContextState& context, const std::string& module,
                             const std::string& flags) {
  cl_int status = CL_INVALID_OPERATION;
  cl_program created = newerCalls().createWithIl(context.handle(), module.data(), module.size(), &status);
  return build(context, created, status, flags);
}

inline cl_build_status buildState(const cl::Program& program, cl_device_id device) {
  return info<cl_build_status>(clGetProgramBuildInfo, program(), device, CL_PROGRAM_BUILD_STATUS);
}

inline bool isUnbuilt(const cl::Program& program, const DeviceInfo& device) {
  const cl_build_status state = buildState(program, device.id);
  if (state != CL_BUILD_SUCCESS || !device.quirks.callsBinariesBuilt) return state == CL_BUILD_NONE;
  return buildLog(program, device.id).empty();
}

// How the application's own build went.
inline Compiled earlierBuild(const cl::Program& program, cl_device_id device) {
  const cl_build_status state = buildState(program, device);
  const auto type =
      info<cl_program_binary_type>(clGetProgramBuildInfo, program(), device, CL_PROGRAM_BINARY_TYPE);
  if (state == CL_BUILD_IN_PROGRESS || type == CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT ||
      type == CL_PROGRAM_BINARY_TYPE_LIBRARY)
    fail<BuildError>({"the cl::Program is not an executable yet; link it, and wait for that to end"},
                     CL_INVALID_PROGRAM_EXECUTABLE);
  return {program, state == CL_BUILD_SUCCESS ? CL_SUCCESS : CL_BUILD_PROGRAM_FAILURE,
          buildLog(program, device)};
}

// Empty if the driver has none. An adopted context may hold more devices than the one in use.
inline std::string binaryOf(const cl::Program& program, cl_device_id device) {
  const std::size_t count = info<cl_uint>(clGetProgramInfo, program(), CL_PROGRAM_NUM_DEVICES);
  std::vector<cl_device_id> devices(count);
  std::vector<std::size_t> sizes(count);
  const auto read = [&](cl_program_info name, void* values, std::size_t size) {
    checkStatus(clGetProgramInfo(program(), name, count * size, values, nullptr), "get a program's binary");
  };
  read(CL_PROGRAM_DEVICES, devices.data(), sizeof(void*));
  read(CL_PROGRAM_BINARY_SIZES, sizes.data(), sizeof(std::size_t));
  std::vector<std::string> binaries(count);
  std::vector<char*> targets(count);
  for (std::size_t i = 0; i < count; ++i) targets[i] = binaries[i].assign(sizes[i], '\0').data();
  read(CL_PROGRAM_BINARIES, targets.data(), sizeof(char*));
  for (std::size_t i = 0; i < count; ++i) {
    if (devices[i] == device) return binaries[i];
  }
  return {};
}

// The same for the disk cache, which can do without it.
inline std::string binaryToKeep(const cl::Program& program, const DeviceInfo& device) {
  // Half as much again, for the compiling that the driver does first. It is volatile, or the compiler would
  // assume success.
  void* volatile room = std::malloc(device.quirks.binaryScratch / 2 * 3 + 1);
  const bool hasRoom = room != nullptr;
  std::free(room);
  try {
    return hasRoom ? binaryOf(program, device.id) : "";
  } catch (const Error&) {
    return {};
  }
}

// It is null unless the driver takes the binary. The specification asks for the options that made it.
inline cl::Program programFromBinary(const ContextState& context, const std::string& binary,
                                     const std::string& flags) {
  if (binary.empty()) return {};
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  const std::size_t size = binary.size();
  cl_int status = CL_SUCCESS;
  cl_program created =
      clCreateProgramWithBinary(context.handle(), 1, &context.device.id, &size, &bytes, nullptr, &status);
  try {
    const Compiled compiled = build(context, created, status, flags);
    return compiled.ok() ? compiled.program : cl::Program();
  } catch (const Error&) {
    return {};
  }
}

// Empty if the driver does not say.
inline std::vector<std::string> builtKernelNames(const cl::Program& program) {
  try {
    return splitAt(infoText(clGetProgramInfo, program(), CL_PROGRAM_KERNEL_NAMES), ';');
  } catch (const DeviceError& error) {
    if (isOutOfMemory(error.status())) throw;
    return {};
  }
}

inline cl::Kernel createKernel(const cl::Program& program, const std::string& name) {
  cl_int status = CL_SUCCESS;
  cl::Kernel kernel(clCreateKernel(program(), name.c_str(), &status));
  checkStatus(status, {"create kernel ", name});
  return kernel;
}

}  // namespace clrun::CLRUN_DETAIL
