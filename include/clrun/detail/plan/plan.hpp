#pragma once

// Makes the plan of a call. Every refusal of a launch happens here. Nothing is enqueued, and no array
// changes.

#include <tuple>

#include "check_arguments.hpp"
#include "check_body.hpp"
#include "choose_watch.hpp"
#include "grid.hpp"
#include "recent_plans.hpp"

namespace clrun::CLRUN_DETAIL {

// Settles what the kernel is to do, and refuses the call if that is wrong.
inline void checkCall(LaunchPlan& plan, const RangeRequest& request) {
  checkArguments(plan);
  findAliases(plan);
  settleGrid(plan, request);
  if (plan.range.empty()) return;

  plan.numbers.setRange(plan.range);
  addNumbers(plan, plan.numbers);
  if (plan.kernel.usesBody) checkBody(plan);
  if (!plan.hasHostMemory()) return;
  if (plan.kernel.usesBody && hasPromises(plan)) checkPromises(plan);
  checkResultsAreKept(plan);
}

// A handler that runs between the steps may replace the objects that the call was made with.
inline void holdHandles(LaunchPlan& plan) {
  plan.held.push_back(plan.queue.self.lock());
  plan.held.push_back(plan.kernel.program.shared_from_this());
  for (std::size_t i = 0; i < plan.args.size; ++i) {
    const ArgData& arg = plan.args[i];
    if (arg.kind == ArgKind::Buffer) plan.held.push_back(bufferOf(arg).shared_from_this());
    if (arg.kind == ArgKind::ClMemory)
      plan.held.push_back(std::make_shared<cl::Memory>(static_cast<cl_mem>(arg.data), true));
    if (arg.kind == ArgKind::Sampler)
      plan.held.push_back(std::make_shared<cl::Sampler>(plan[i].sampler, true));
  }
}

// Settles how the launch runs, once its cut is known.
inline void chooseWay(LaunchPlan& plan, bool isAsync) {
  if (plan.queue.device.quirks.refusesNullBuffers) replaceNullPointers(plan);
  chooseCopy(plan);
  chooseWatch(plan);
  plan.waits = waitsOf(plan, isAsync);
  choosePlaces(plan);
  if (plan.waits == Waits::BetweenSteps) holdHandles(plan);
}

inline LaunchPlan planLaunch(const Call& call) {
  call.queue.device.checkNotForked();
  LaunchPlan plan(call);
  const CallKey key(call);
  const bool mayRepeat = !key.empty() && RecentPlans::applyTo(plan);
  if (mayRepeat && RecentPlans::recall(plan, key)) return plan;

  checkCall(plan, call.request);
  if (plan.range.empty()) return plan;
  chooseTravel(plan);
  if (call.lacksMemory || CutChooser::mayCut(plan)) CutChooser(plan, call).choose();
  chooseWay(plan, call.isAsync);
  if (mayRepeat) RecentPlans::keep(plan, key);
  return plan;
}

// Each device's macros may select other code.
inline bool haveSameFootprints(const KernelState& a, const KernelState& b) {
  const auto isSame = [](const Instruction& x, const Instruction& y) {
    return std::tie(x.kind, x.op, x.type, x.a, x.b, x.c, x.value, x.bytes) ==
           std::tie(y.kind, y.op, y.type, y.a, y.b, y.c, y.value, y.bytes);
  };
  const List<Instruction>& first = a.facts.code.instructions;
  const List<Instruction>& second = b.facts.code.instructions;
  return a.usesBody == b.usesBody &&
         std::equal(first.begin(), first.end(), second.begin(), second.end(), isSame);
}

// Calls `run` with the plan of another device's share in a cut launch, if that device can have one. Other
// devices may be writing the arrays by now, so the values come from the first plan, and not from the caller.
inline void planShare(const LaunchPlan& first, const Helper& helper,
                      FunctionRef<void(const LaunchPlan&)> run) {
  std::vector<ArgData> args;
  for (std::size_t i = 0; i < first.args.size; ++i) {
    ArgData& arg = args.emplace_back(first.args[i]);
    if (!first[i].is(Passed::Value) || arg.kind == ArgKind::Number) continue;
    arg.data = const_cast<void*>(first.valueOf(i));
    arg.bytes = first[i].valueBytes;
  }
  RangeRequest request(Range{1});
  request.range = first.range;
  request.range.roundUp = request.range.tune = false;

  LaunchPlan plan(
      {*helper.queue, *helper.kernel, request, {args.data(), args.size()}, false, &first.cut->helpers});
  plan.settings = {};
  checkCall(plan, request);
  // To the first device, this one's shared virtual memory is a host array, which it has cut into windows.
  if (plan.has(Passed::Svm)) return;
  if (!haveSameFootprints(first.kernel, plan.kernel) || !demandOf(plan, *first.cut).fits) return;
  if (!useCopy(plan, pieceCopyFor(plan))) return;
  plan.cut = first.cut;
  chooseTravel(plan);
  chooseWay(plan, false);
  run(plan);
}

}  // namespace clrun::CLRUN_DETAIL
