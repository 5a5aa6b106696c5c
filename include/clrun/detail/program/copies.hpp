#pragma once

// The builds of a kernel other than its usual one. Each is made when a call first needs it.

#include "../base/shared.hpp"
#include "reading.hpp"

namespace clrun::CLRUN_DETAIL {

inline std::unique_ptr<KernelBuild> buildIn(const cl::Program& built, const KernelState& kernel,
                                            KernelBuild::Kind kind) {
  const std::string name = infoText(clGetKernelInfo, kernel.usual.handle(), CL_KERNEL_FUNCTION_NAME);
  return std::make_unique<KernelBuild>(kind, built, createKernel(built, name), kernel.signature,
                                       kernel.owner.device);
}

// If `make` throws, the next call tries again.
inline void makeOnce(KernelCopy& copy, FunctionRef<void()> make) {
  if (copy.isMade) return;
  const std::lock_guard lock(copy.making);
  if (copy.isMade) return;
  make();
  copy.isMade = true;
}

inline KernelBuild& plainBuildOf(KernelState& kernel) {
  if (!kernel.program.isUnaliased) return kernel.usual;
  makeOnce(kernel.plain, [&] {
    kernel.plain.build = buildIn(plainProgramOf(kernel.program), kernel, KernelBuild::Kind::AsWritten);
  });
  return *kernel.plain.build;
}

// What a build's arguments take of the device's limit, with those that a copy adds in front.
inline std::size_t parameterBytesOf(const Signature& signature, KernelBuild::Kind kind) {
  constexpr std::size_t kHandleBytes = 8;
  std::size_t bytes = kind == KernelBuild::Kind::Checked ? kHandleBytes : 0;
  if (KernelBuild::isWatch(kind))
    bytes = 2 * kHandleBytes + sizeof(CheckSetup) + signature.size() * sizeof(CheckedObject);
  if (KernelBuild::takesCut(kind)) {
    bytes += sizeof(cl_ulong4);
    for (const Parameter& parameter : signature) bytes += isGlobalPointer(parameter) ? sizeof(cl_long) : 0;
  }
  for (const Parameter& parameter : signature) {
    const KernelType& type = parameter.internal;
    const bool isValue = parameter.kind == ParameterKind::Value && type.known();
    bytes = roundUp(bytes, isValue ? std::max<std::size_t>(type.alignment, 1) : kHandleBytes);
    bytes += isValue ? type.size() : kHandleBytes;
  }
  return bytes;
}

// It is empty if they are within the limit. Some drivers take more, so this only explains a failure.
inline std::string describeExcessParameters(const KernelState& kernel, KernelBuild::Kind kind) {
  const DeviceInfo& device = kernel.owner.device;
  const std::size_t all = parameterBytesOf(kernel.signature, kind);
  const std::size_t added = all - parameterBytesOf(kernel.signature, KernelBuild::Kind::AsWritten);
  if (all <= device.maxParameterBytes) return {};
  return cat({"its arguments take ", all, " bytes",
              added != 0 ? cat({", with ", added, " that clrun adds"}) : "", ", over the limit of ",
              device.maxParameterBytes, " on ", device.name, "; pass a large struct in an array"});
}

inline std::shared_ptr<KernelCopy> findCopy(KernelState& kernel, std::string_view key) {
  const std::lock_guard lock(kernel.mutex);
  if (const std::shared_ptr<void>* known = kernel.copies.find(key))
    return std::static_pointer_cast<KernelCopy>(*known);
  auto added = makeShared<KernelCopy>();
  kernel.copies.add(key, added);
  return added;
}

inline std::shared_ptr<KernelCopy> copyOf(KernelState& kernel, const CopyKind& kind,
                                          bool isForDebugMode = false) {
  using Kind = KernelBuild::Kind;
  Kind build = kind.isForPieces ? Kind::Piece : Kind::Faster;
  if (!kind.watch.empty()) build = kind.isForPieces ? Kind::WatchedPiece : Kind::Watch;
  if (isForDebugMode) build = Kind::Checked;
  auto copy = findCopy(kernel, isForDebugMode ? "checked" : kind.key());
  makeOnce(*copy, [&] { makeCopy(kernel, kind, build, *copy); });
  return copy;
}

// It has neither a build nor a problem if the kernel has nothing to check.
inline std::shared_ptr<KernelCopy> checkedCopyOf(KernelState& kernel) {
  return copyOf(kernel, {{}, false, false}, true);
}

}  // namespace clrun::CLRUN_DETAIL
