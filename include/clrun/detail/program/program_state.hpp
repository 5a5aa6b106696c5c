#pragma once

#include <list>
#include <unordered_map>

#include "../witness/history.hpp"
#include "kernel_build.hpp"

namespace clrun::CLRUN_DETAIL {

struct LaneProspects;
class Paces;
class RecentPlans;
class Tuner;
struct ProgramState;
struct ProgramText;
class Unit;

struct ComparedType {
  Element given;
  bool isSameScalars = false;
};

// A kernel, kept for the life of its program, with all that a launch needs to know about it.
struct KernelState {
  KernelState(ProgramState& of, const cl::Program& built, ContextState& context, Tally& totals,
              cl::Kernel created, Signature declared, KernelFacts found, bool analyse)
      : program(of),
        signature(std::move(declared)),
        owner(context),
        facts(std::move(found)),
        usesBody(analyse && facts.isFollowed),
        tally(totals),
        usual(facts.isUnaliased ? KernelBuild::Kind::Faster : KernelBuild::Kind::AsWritten, built,
              std::move(created), signature, context.device) {
    if (requiredBlock[0] != 0) facts.uses |= kSeesGroups;
    noteLocalMemory(context.device);
    safeBlock = std::min(usual.maxBlock, itemsOnOneStack(context.device));
  }

  bool may(Uses any) const { return (facts.uses & any) != 0; }

  std::string whyBodyIsUnused() const {
    return facts.isFollowed ? "analysis is switched off" : facts.whyNotFollowed;
  }
  bool usesVariables() const;

  ProgramState& program;
  const Signature signature;
  const ContextState& owner;
  KernelFacts facts;
  const bool usesBody;  // Bounds and directions are taken from it.
  SearchHistory searches;
  Tally& tally;
  KernelBuild usual;  // This is the build of its program's load.
  std::size_t localBytes = 0;
  std::size_t safeBlock = 1;  // the largest that the library may choose by itself
  const Shape& requiredBlock = signature.requiredBlock;
  KernelCopy plain;  // This is the kernel as written, if the usual build is not.

  std::mutex mutex;  // guards all below; nothing waits under it
  RecentTable copies{16};
  std::shared_ptr<const LaneProspects> laneProspects;
  List<Shape> oddBlocks;  // These automatic blocks have each cost a compile.
  std::shared_ptr<Tuner> tuner;
  std::shared_ptr<Paces> paces;
  std::shared_ptr<RecentPlans> recentPlans;
  std::vector<ComparedType> comparedTypes = std::vector<ComparedType>(signature.size());

 private:
  void noteLocalMemory(const DeviceInfo& device) {
    const auto reported = static_cast<std::size_t>(
        info<cl_ulong>(clGetKernelWorkGroupInfo, usual.handle(), device.id, CL_KERNEL_LOCAL_MEM_SIZE));
    localBytes = device.quirks.sumsLocalMemory ? 0 : reported;
    const bool declaresLocal = reported >= (device.quirks.phantomLocalMemory ? sizeof(cl_int) : 1);
    if (!facts.isFollowed && declaresLocal) facts.uses |= kSeesGroups | kLocalMemory;
    for (const Parameter& parameter : signature) {
      if (parameter.addressSpace == AddressSpace::Local) facts.uses |= kSeesGroups | kLocalMemory;
    }
  }

  std::size_t itemsOnOneStack(const DeviceInfo& device) const {
    constexpr std::size_t kStackBytes = std::size_t{1} << 20;  // Threads have 2 MiB at the least.
    constexpr std::size_t kGuess = 4096;
    const std::size_t each = facts.privateBytes != kMaxSize ? facts.privateBytes : kGuess;
    if (!device.quirks.stacksPrivateMemory || each == 0) return kMaxSize;
    return std::max<std::size_t>(kStackBytes / each, 1);
  }
};

struct ProgramState : std::enable_shared_from_this<ProgramState> {
  std::shared_ptr<ContextState> context;
  std::string name, log, flags;
  std::string build;     // It tells this program from any with another text or other options.
  std::string cacheKey;  // empty if it is not cached
  bool checksRaces = true;
  bool hasVariables = true;  // Some may outlive a launch.
  bool isUnaliased = false;  // The handle is of a copy, and not of the text as it was written.
  cl::Program handle;
  std::list<KernelState> kernels;
  std::unordered_map<std::string_view, KernelState*> kernelsByName;

  std::mutex mutex;                   // guards `unit`, and the use of `text`
  std::shared_ptr<ProgramText> text;  // null for SPIR-V
  std::shared_ptr<Unit> unit;         // It is parsed for the first copy, and kept for the others.
  std::mutex makingPlain;             // guards `plain`
  cl::Program plain;

  void add(Tally& tally, cl::Kernel created, Signature signature, KernelFacts facts, bool analyse) {
    KernelState& kernel = kernels.emplace_back(*this, handle, *context, tally, std::move(created),
                                               std::move(signature), std::move(facts), analyse);
    kernelsByName.emplace(kernel.signature.name, &kernel);
  }

  std::vector<std::string> kernelNames() const {
    std::vector<std::string> names;
    for (const KernelState& kernel : kernels) names.push_back(kernel.signature.name);
    return names;
  }

  KernelState& find(std::string_view wanted) {
    if (const auto found = kernelsByName.find(wanted); found != kernelsByName.end()) return *found->second;
    if (const std::vector<std::string> built = builtKernelNames(handle);
        std::count(built.begin(), built.end(), wanted) != 0 && !startsWith(wanted, "_cl_")) {
      fail<BuildError>({context->device.name, " built ", name, " but cannot create its kernel '", wanted,
                        "'; it may need more local or private memory than the device has"},
                       CL_INVALID_KERNEL);
    }
    fail<ArgumentError>({name, " has no kernel '", wanted, "'; it has ",
                         kernels.empty() ? "none" : join(kernelNames(), ", ")},
                        CL_INVALID_KERNEL_NAME);
  }
};

inline bool KernelState::usesVariables() const { return program.hasVariables && may(kState); }

}  // namespace clrun::CLRUN_DETAIL
