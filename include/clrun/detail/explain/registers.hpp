#pragma once

// Asks the driver about the registers of a kernel. Only NVIDIA's tells, in the log of a build.

#include <optional>

#include "../base/clock.hpp"
#include "../program/kernel_build.hpp"

namespace clrun::CLRUN_DETAIL {

struct RegisterUse {
  std::optional<std::size_t> registers, spilledBytes, stackBytes;
};

// The number that stands before these words.
inline std::optional<std::size_t> numberBefore(std::string_view text, std::string_view words) {
  const std::size_t end = text.find(words);
  if (end == std::string_view::npos) return {};
  std::string_view digits = text.substr(0, end);
  digits.remove_prefix(digits.find_last_not_of("0123456789") + 1);
  std::size_t number = 0;
  return takeNumber(digits, number) ? std::optional(number) : std::nullopt;
}

inline RegisterUse askRegisterUse(const ContextState& context, const KernelBuild& build) {
  if (!context.device.hasExtension("cl_nv_compiler_options")) return {};
  // Its binaries are text. A build that comes from the driver's cache has no log, so this one must be new.
  std::string binary = binaryToKeep(build.program, context.device).c_str();
  if (binary.empty()) return {};
  append(binary, {"\n// ", hostNanos(), "\n"});
  const cl::Program again = programFromBinary(context, binary + '\0', "-cl-nv-verbose");
  if (again() == nullptr) return {};
  const std::string log = buildLog(again, context.device.id);
  const std::string name = infoText(clGetKernelInfo, build.handle(), CL_KERNEL_FUNCTION_NAME);
  const std::size_t own = log.find(cat({"entry function '", name, "'"}));
  if (own == std::string::npos) return {};
  const std::string_view rest = std::string_view(log).substr(own);
  return {numberBefore(rest, " registers"), numberBefore(rest, " bytes spill stores"),
          numberBefore(rest, " bytes stack frame")};
}

}  // namespace clrun::CLRUN_DETAIL
