#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <string>

#include "../../range.hpp"
#include "../../signature.hpp"
#include "../source/scan.hpp"
#include "compiler.hpp"

namespace clrun::CLRUN_DETAIL {

class Tuner;

// A kernel object, kept for the life of its program, with all that a launch needs to know about it.
struct KernelState {
  CLRUN_COLD KernelState(ContextState& context, cl::Kernel created, Signature declared, Facts scanned,
                         std::string key)
      : signature(std::move(declared)),
        handle(std::move(created)),
        owner(context),
        facts(scanned),
        tally(context.recorder.kernel(signature.name)),
        cacheKey(std::move(key)) {
    const DeviceInfo& device = context.device;
    maxBlock = info<std::size_t>(clGetKernelWorkGroupInfo, handle(), device.id, CL_KERNEL_WORK_GROUP_SIZE);
    localBytes = static_cast<std::size_t>(
        info<cl_ulong>(clGetKernelWorkGroupInfo, handle(), device.id, CL_KERNEL_LOCAL_MEM_SIZE));
    const bool declaresLocal = localBytes >= (device.quirks.phantomLocalMemory ? sizeof(cl_int) : 1);
    if (requiredBlock[0] != 0) {
      facts |= kSeesGroups;
      maxBlock = requiredBlock[0] * requiredBlock[1] * requiredBlock[2];
    }
    if (may(kSeesGroups) && declaresLocal) facts |= kLocalMemory;
    for (const Parameter& parameter : signature) {
      if (parameter.addressSpace == AddressSpace::Local) facts |= kSeesGroups | kLocalMemory;
    }
  }

  bool may(Facts any) const { return (facts & any) != 0; }

  const Signature signature;
  const cl::Kernel handle;
  const ContextState& owner;
  Facts facts;
  Tally& tally;
  const std::string cacheKey;  // empty if its program is not cached
  std::size_t maxBlock = 1, localBytes = 0;
  const Shape& requiredBlock = signature.requiredBlock;
  std::mutex mutex;  // guards the handle's arguments and all below; nothing waits under it
  // The serial of the Buffer that each argument is set to, which spares setting it again. Dropped for good
  // once the user holds the handle, and could set arguments too.
  std::vector<std::uint64_t> boundSerials = std::vector<std::uint64_t>(signature.size());
  std::shared_ptr<Tuner> tuner;
};

struct ProgramState {
  std::shared_ptr<ContextState> context;
  std::string name, log;
  cl::Program handle;
  std::list<KernelState> kernels;

  std::vector<std::string> kernelNames() const {
    std::vector<std::string> names;
    for (const KernelState& kernel : kernels) names.push_back(kernel.signature.name);
    return names;
  }

  KernelState& find(std::string_view wanted) {
    for (KernelState& kernel : kernels) {
      if (kernel.signature.name == wanted) return kernel;
    }
    fail<ArgumentError>({name, " has no kernel '", wanted, "'; it has ",
                         kernels.empty() ? "none" : join(kernelNames(), ", ")},
                        CL_INVALID_KERNEL_NAME);
  }
};

}  // namespace clrun::CLRUN_DETAIL
