#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "../../range.hpp"
#include "../../signature.hpp"
#include "../rewrite/check_layout.hpp"
#include "compiler.hpp"

namespace clrun::CLRUN_DETAIL {

inline std::size_t volumeOf(const Shape& shape) { return shape[0] * shape[1] * shape[2]; }

inline bool isGlobalPointer(const Parameter& parameter) {
  return parameter.kind == ParameterKind::Pointer && parameter.addressSpace == AddressSpace::Global;
}

// One kernel object of the driver's: the kernel as its author wrote it, or a copy.
struct KernelBuild {
  enum class Kind : std::uint8_t {
    AsWritten,
    Faster,   // It is unaliased, or has integers built in.
    Piece,    // It takes the cut and the shift of each global pointer, ahead of the kernel's own arguments.
    Checked,  // It takes debug mode's log ahead of them.
    Watch,    // It takes a watch's arguments ahead of them.
    WatchedPiece  // It takes a piece's, and then a watch's.
  };

  static bool takesCut(Kind kind) { return kind == Kind::Piece || kind == Kind::WatchedPiece; }
  static bool isWatch(Kind kind) { return kind == Kind::Watch || kind == Kind::WatchedPiece; }

  KernelBuild(Kind what, cl::Program of, cl::Kernel created, const Signature& signature,
              const DeviceInfo& device)
      : kind(what), program(std::move(of)), handle(std::move(created)), boundSerials(signature.size()) {
    const std::size_t required = volumeOf(signature.requiredBlock);
    maxBlock = info<std::size_t>(clGetKernelWorkGroupInfo, handle(), device.id, CL_KERNEL_WORK_GROUP_SIZE);
    if (required != 0) maxBlock = required;
    largestBlock = device.quirks.understatesLargestBlock && required == 0 ? device.maxBlock : maxBlock;
  }

  // Whether a launch in such blocks is worth trying.
  bool mayRun(const Shape& block) const {
    return volumeOf(block) <= largestBlock && volumeOf(block) < refusedBlock.load(std::memory_order_relaxed);
  }

  const Kind kind;
  const cl::Program program;
  const cl::Kernel handle;
  std::size_t maxBlock = 1;
  std::size_t largestBlock = 1;  // The driver may run this one, though it promises only `maxBlock`.
  // The driver has refused to launch a copy in blocks this large. A copy may need more registers.
  std::atomic<std::size_t> refusedBlock{kMaxSize};
  CheckedLayout checks;  // This is for a checked copy or a watch.

  std::mutex mutex;  // guards the handle's arguments, and `boundSerials`; nothing waits under it
  // The serial of the Buffer that each argument is set to, which spares setting it again. Dropped for good
  // once the user holds the handle, and could set arguments too.
  std::vector<std::uint64_t> boundSerials;
};

// A copy that a call has asked for. Only calls that need this very copy wait while it is built.
struct KernelCopy {
  std::mutex making;  // guards all below until `isMade` is set
  std::atomic<bool> isMade{false};
  std::unique_ptr<KernelBuild> build;
  std::string problem;  // If there is no build, it says why, unless the copy would have been of no use.
};

}  // namespace clrun::CLRUN_DETAIL
