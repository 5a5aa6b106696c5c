#pragma once

#include "../detail/base/find.hpp"
#include "../detail/explain/registers.hpp"
#include "../detail/explain/source_causes.hpp"
#include "../detail/plan/routes.hpp"
#include "../explain.hpp"
#include "explain_page.hpp"
#include "explain_timing.hpp"

namespace clrun {
namespace CLRUN_DETAIL {

// Fills in what the kernel's body says of a launch that has been timed.
class BodyExplainer {
 public:
  BodyExplainer(const LaunchPlan& plan, Explanation& result) : plan_(plan), result_(result) {}

  void explain(const RegisterUse& registers) {
    const NeededBytes needed = findNeededBytes(plan_, counts_);
    const DeviceLimits limits = LimitProbe(plan_.kernel.owner).measure(needed);
    const double arithmetic = arithmeticSeconds(limits);
    result_.bytes = needed.moved();
    result_.operations = counts_.total(&InstructionCounts::operations);
    result_.segments = counts_.total(&InstructionCounts::segments);
    // Where arrays happen to lie makes a few percent of difference. A launch that beats the probe by so
    // little has itself shown what the device reaches.
    const double reached = result_.bytes / result_.seconds;
    result_.bandwidth =
        reached < 1.1 * limits.bandwidth ? std::max(reached, limits.bandwidth) : limits.bandwidth;
    result_.arithmeticRate = arithmetic != 0 ? result_.operations / arithmetic : limits.floatRate;
    result_.shareOfLimit = std::max(result_.bytes / result_.bandwidth, arithmetic) / result_.seconds;

    CauseFinder finder(plan_.kernel, source_, counts_, limits);
    finder.findInLines(registers.stackBytes.value_or(1) != 0);
    finder.findTooFewGroups(plan_.range, result_.seconds);
    finder.findSmallGroups(plan_.range, result_.seconds);
    const bool isBrief = result_.seconds < std::max(2 * limits.launchSeconds, 5e-6);
    if (!isBrief) rankCauses(finder.causes, limits);
    listUnknowns(finder);
    shareOutTime(finder);
    result_.pace = isBrief ? Pace::Launch : paceOf(limits);
  }

 private:
  double arithmeticSeconds(const DeviceLimits& limits) const {
    double seconds = 0;
    for (std::size_t pc = 0; pc < counts_.of.size(); ++pc)
      seconds += counts_.of[pc].operations /
                 (code_.instructions[pc].type == Scalar::Double ? limits.doubleRate : limits.floatRate);
    return seconds * counts_.scale;
  }

  // No mend can take a launch past the limit, so the causes share at most the time up to that. A cause is
  // given if it is worth a tenth of the launch. Atomics go on beside the other work, so they need a quarter.
  void rankCauses(std::vector<Cause> causes, const DeviceLimits& limits) {
    const double least = std::max(limits.memorySeconds, result_.operations / limits.floatRate);
    const double slack = result_.seconds - least;
    const auto isSlight = [&](const Cause& cause) {
      if (cause.kind == Cause::Kind::ContendedAtomics && cause.seconds < result_.seconds / 4) return true;
      return std::min(cause.seconds, slack / 2) < result_.seconds / 10;
    };
    causes.erase(std::remove_if(causes.begin(), causes.end(), isSlight), causes.end());
    std::stable_sort(causes.begin(), causes.end(),
                     [](const Cause& a, const Cause& b) { return a.seconds > b.seconds; });
    double all = 0;
    for (const Cause& cause : causes) all += cause.seconds;
    for (Cause& cause : causes) cause.seconds *= std::min(slack / all, 1.);
    result_.causes = std::move(causes);
  }

  void addUnknown(Remark place, const char* text) {
    const auto isSame = [&](const Remark& known) {
      return known.line == place.line && known.file == place.file && known.text == text;
    };
    place.text = text;
    if (!detail::anyOf(result_.unknowns, isSame)) result_.unknowns.push_back(std::move(place));
  }

  // A choice between two values changes no count that matters.
  bool hidesWork(std::size_t branch) const {
    constexpr std::size_t kShort = 24;
    const BranchRegion region(code_, branch);
    const auto isAccess = [](const Instruction& at) {
      return at.kind == Instruction::Kind::Load || at.kind == Instruction::Kind::Store;
    };
    const Instruction* first = code_.instructions.begin();
    return region.first != branch || region.join - branch > kShort ||
           detail::anyOf(first + branch, first + region.join, isAccess);
  }

  void listUnknowns(const CauseFinder& finder) {
    for (std::size_t pc = 0; pc < counts_.of.size(); ++pc) {
      const InstructionCounts& counts = counts_.of[pc];
      const bool isBranch = code_.instructions[pc].jumps();
      const Instruction& instruction = code_.instructions[pc];
      if ((counts.isUnknown || counts.isSkipped) && instruction.has(Instruction::kAtomic) &&
          instruction.writes())
        addUnknown(source_.at(pc),
                   "Data decides how many of these atomics go to one element. If many do, sum in a variable "
                   "or in local memory first");
      else if (counts.isUnknown && !isBranch)
        addUnknown(source_.at(pc), "Data decides where this access goes, so it is not counted");
      if (counts.isUnknown && isBranch && hidesWork(pc))
        addUnknown(
            source_.at(pc),
            "Data or floating-point arithmetic decides this condition, so what depends on it is not counted");
      if (counts.isSkipped && counts.items == 0 && finder.isDoubleByMistake(pc))
        addUnknown(source_.at(pc), CauseFinder::kDoubleAdvice);
    }
    if (counts_.isCutShort)
      addUnknown(source_.heading,
                 "An item runs for too long to be followed to its end, so the counts are too low");
  }

  // The causes have their own costs, and the rest of the time goes to the lines by the work that each does.
  void shareOutTime(const CauseFinder& finder) {
    std::map<std::pair<std::string, std::size_t>, double> seconds;
    double work = 0, rest = result_.seconds;
    for (const Cause& cause : result_.causes) {
      seconds[{cause.file, cause.line}] += cause.seconds;
      rest -= cause.seconds;
    }
    for (std::size_t pc = 0; pc < counts_.of.size(); ++pc) work += finder.secondsOf(pc);
    for (std::size_t pc = 0; pc < counts_.of.size() && work != 0; ++pc)
      seconds[{source_.at(pc).file, source_.at(pc).line}] += rest * finder.secondsOf(pc) / work;
    result_.lines = source_.lines;
    for (SourceLine& line : result_.lines) line.share = seconds[{line.file, line.line}] / result_.seconds;
  }

  Pace paceOf(const DeviceLimits& limits) const {
    const double slots = counts_.total(&InstructionCounts::slots) * 2 * kWarpItems / limits.floatRate;
    const double passes = counts_.total(&InstructionCounts::passes) * 8 * kWarpItems / limits.floatRate;
    const bool isCpu = plan_.kernel.owner.device.type == DeviceType::Cpu;
    double memory = std::max(limits.memorySeconds, isCpu ? 0 : passes), arithmetic = slots;
    for (const Cause& cause : result_.causes) {
      if (cause.kind == Cause::Kind::TooFewGroups && &cause == result_.causes.data())
        return Pace::TooFewItems;
      const bool computes =
          cause.kind == Cause::Kind::IdleItems || cause.kind == Cause::Kind::DoubleArithmetic;
      (computes ? arithmetic : memory) += cause.seconds;
    }
    // What was not counted may be most of the work.
    if (!result_.unknowns.empty() && std::max(memory, arithmetic) < result_.seconds / 2) return Pace::Unknown;
    return memory >= arithmetic ? Pace::Memory : Pace::Arithmetic;
  }

  const LaunchPlan& plan_;
  Explanation& result_;
  const Code& code_ = plan_.kernel.facts.code;
  const SourceMap source_{plan_.kernel};
  const LaunchCounts counts_ = LaunchSampler(plan_.kernel.facts, plan_.numbers).count(64, 4'000'000);
};

inline void refuseToExplain(const LaunchPlan& plan) {
  if (plan.range.empty()) plan.refuse<RangeError>({"its range is empty, so there is no launch to explain"});
  if (plan.settings.debug)
    plan.refuse({"it would be timed with debug mode's checks; switch that off to explain it"});
  const List<Instruction>& code = plan.kernel.facts.code.instructions;
  const auto mayWriteAnywhere = [](const Instruction& at) { return at.writes() && at.origins == kAnyOrigin; };
  if (plan.kernel.usesBody ? detail::anyOf(code, mayWriteAnywhere) : plan.has(Passed::Svm))
    plan.refuse(
        {"it may write through a pointer that is no argument, so timing it might change your data; index the "
         "arguments to explain it"});
  if (plan.kernel.usesVariables())
    plan.refuse(
        {"timing it might change its program's variables; pass their values as arguments to explain it"});
}

// `plan` is that of the launches that were timed.
inline void explainLaunch(const LaunchPlan& plan, Explanation& result) {
  const KernelState& kernel = plan.kernel;
  result.kernel = kernel.signature.name;
  result.device = plan.queue.device.name;
  result.range = plan.rangeInWords();
  const RegisterUse registers = askRegisterUse(kernel.owner, *plan.build);
  result.registers = registers.registers;
  result.spilledBytes = registers.spilledBytes;
  if (plan.lanes.shape.count() > 1) append(result.range, {", with ", plan.lanes.shape.count(), " lanes"});
  if (kernel.usesBody) return BodyExplainer(plan, result).explain(registers);
  result.unknowns.push_back(
      {kernel.program.name, 0,
       "Nothing is counted, since the kernel is not followed: " + kernel.whyBodyIsUnused()});
}

inline Explanation explainCall(const Kernel& kernel, const RangeRequest& request, ArgList args) {
  Explanation result;
  kernel.internalPlan(request, args, false, [&](const LaunchPlan& given) {
    refuseToExplain(given);
    Rehearsal rehearsal(kernel.internalWithoutHeld(), given, request);
    result.seconds = std::max(rehearsal.secondsOnDevice(), 1e-9);
    rehearsal.lookAtPlan([&](const LaunchPlan& timed) { explainLaunch(timed, result); });
    if (!given.has(Passed::HostArray)) return;
    result.transferSeconds = std::max(rehearsal.secondsOfCall() - result.seconds, 0.);
    // Where the device works on the host's memory in place, what is left is the wait for the launch.
    const auto isCopied = [&](std::size_t index) {
      return isFirstHostArray(given, index) && !(given.queue.device.unified && canUseInPlace(given, index));
    };
    for (std::size_t i = 0; i < given.args.size; ++i)
      result.buffersWouldHelp =
          result.buffersWouldHelp || (isCopied(i) && result.transferSeconds > result.seconds / 4);
  });
  return result;
}

}  // namespace CLRUN_DETAIL

inline std::vector<Cause> causesIn(const Kernel& kernel) {
  return detail::findCausesInSource(kernel.internal());
}

}  // namespace clrun
