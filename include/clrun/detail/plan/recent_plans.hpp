#pragma once

// A kernel's last few plans. A launch on buffers is often repeated exactly, and planning is most of what the
// library adds to its cost. A plan is kept only if it follows from the call alone, so that making it again
// would give the same.

#include "../base/shared.hpp"
#include "choose_cut.hpp"

namespace clrun::CLRUN_DETAIL {

// All that tells one call of a kernel from another. It is empty unless the call has only numbers and Buffers.
class CallKey {
 public:
  explicit CallKey(const Call& call) {
    if (call.args.size > kMostArguments) return;
    const RangeRequest& request = call.request;
    const RangeData& range = request.range;
    add(call.queue.id);
    add(packed(request.from, range.dimensions, range.roundUp, range.tune, range.inGroups, call.isAsync));
    add(request.argument);
    for (std::size_t d = 0; d < 3; ++d) {
      add(range.size[d]);
      add(range.offset[d]);
      add(range.block[d]);
    }
    for (std::size_t i = 0; i < call.args.size; ++i) {
      if (addArgument(call.args[i], call.kernel)) continue;
      count_ = 0;
      return;
    }
  }

  bool empty() const { return count_ == 0; }
  std::string_view bytes() const { return {reinterpret_cast<const char*>(words_), count_ * sizeof *words_}; }

 private:
  static constexpr std::size_t kMostArguments = 32;

  // Each field gets a byte.
  template <class... Fields>
  static std::uint64_t packed(Fields... fields) {
    std::uint64_t word = 0;
    ((word = word << 8 | static_cast<std::uint8_t>(fields)), ...);
    return word;
  }

  void add(std::uint64_t word) { words_[count_++] = word; }

  bool addArgument(const ArgData& arg, const KernelState& kernel) {
    if (arg.kind == ArgKind::Number) {
      add(packed(arg.kind, arg.number.form, arg.element.base, arg.bytes, arg.isFixed, arg.unchecked));
      add(arg.number.bits);
      return arg.number.form != Number::Form::LongDouble;
    }
    if (arg.kind != ArgKind::Buffer || arg.isRecast || arg.perItem != 0) return false;
    const BufferState& buffer = bufferOf(arg);
    add(packed(arg.kind, arg.access, arg.isConst, arg.unchecked, arg.isRacy));
    add(buffer.serial);
    return &buffer.queue->context == &kernel.owner && !buffer.isMapped();
  }

  std::uint64_t words_[12 + 2 * kMostArguments];
  std::size_t count_ = 0;
};

class RecentPlans {
 public:
  // Whether the settings and the device leave the call as it is: whole, unguarded and on one device.
  static bool applyTo(const LaunchPlan& plan) { return !plan.settings.debug && !CutChooser::mayCut(plan); }

  // Completes a new plan, if the same call was made lately.
  static bool recall(LaunchPlan& plan, const CallKey& key) {
    const std::lock_guard lock(plan.kernel.mutex);
    if (!plan.kernel.recentPlans) return false;
    for (const Kept& kept : plan.kernel.recentPlans->kept_) {
      if (kept.key != key.bytes() || !plan.build->mayRun(kept.range.block)) continue;
      for (std::size_t i = 0; i < plan.args.size; ++i) plan.setBinding(i, kept.bindings[i]);
      plan.range = kept.range;
      plan.rangeFrom = kept.rangeFrom;
      plan.writesOverlap = kept.writesOverlap;
      plan.waits = kept.waits;
      plan.lanes = kept.lanes;
      plan.copy = kept.copy;
      if (kept.copy) plan.build = kept.copy->build.get();
      return true;
    }
    return false;
  }

  static void keep(const LaunchPlan& plan, const CallKey& key) {
    const std::lock_guard lock(plan.kernel.mutex);
    if (!plan.kernel.recentPlans) plan.kernel.recentPlans = makeShared<RecentPlans>(plan, key);
    if (!followsFromCall(plan)) return;
    RecentPlans& self = *plan.kernel.recentPlans;
    Kept& kept = self.kept_[self.made_++ % self.kept_.size()];
    kept.key = key.bytes();
    for (std::size_t i = 0; i < plan.args.size; ++i) kept.bindings[i] = plan[i];
    kept.range = plan.range;
    kept.rangeFrom = plan.rangeFrom;
    kept.writesOverlap = plan.writesOverlap;
    kept.waits = plan.waits;
    kept.lanes = plan.lanes;
    kept.copy = plan.copy;
  }

  // It takes all the memory that it will need, so that no later launch allocates.
  RecentPlans(const LaunchPlan& first, const CallKey& key) {
    for (Kept& kept : kept_) {
      kept.key.reserve(key.bytes().size());
      kept.bindings.resize(first.args.size);
    }
  }

 private:
  // Its handles are used only by a call that has the same Buffers, and so keeps them alive.
  struct Kept {
    std::string key;
    std::vector<Binding> bindings;
    RangeData range;
    std::size_t rangeFrom = 0;
    bool writesOverlap = false;
    Waits waits = Waits::Never;
    LanePlan lanes;
    std::shared_ptr<KernelCopy> copy;
  };

  static bool followsFromCall(const LaunchPlan& plan) {
    const bool isPlainLanes = plan.lanes && plan.build->kind == KernelBuild::Kind::Faster;
    if (plan.dependsOnHistory || (plan.build != &plan.kernel.usual && !isPlainLanes)) return false;
    if (plan.has(Passed::Empty) || plan.kernel.may(kFollowsPointers)) return false;
    for (std::size_t i = 0; i < plan.args.size; ++i) {
      if (plan[i].claim.touch == Touch::Fills || plan.args[i].isFixed) return false;
    }
    return true;
  }

  // The kernel's lock guards these.
  std::array<Kept, 4> kept_;
  std::size_t made_ = 0;
};

}  // namespace clrun::CLRUN_DETAIL
