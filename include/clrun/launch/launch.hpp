#pragma once

// A launch from end to end: check, stage, enqueue, collect.

#include "check.hpp"
#include "debug.hpp"
#include "stage.hpp"

namespace clrun::detail {

inline HostUse hostUseOf(const Call& call, std::size_t index) {
  const Binding& binding = call.bindings[index];
  const bool written = binding.isSvm || binding.download;
  return {call.args[index].data, binding.onHost || binding.isSvm ? binding.arrayBytes : 0, written};
}

// Everything that can refuse a call, and then the wait for earlier calls on the same host memory.
inline Grid prepare(Call& call, const Extent& extent) {
  checkArguments(call);
  Grid grid = planGrid(call, extent);
  for (std::size_t i = 0; call.hasHostMemory && i < call.args.size; ++i)
    PendingCall::settle(hostUseOf(call, i));
  return grid;
}

inline void launch(Lane& lane, KernelState& kernel, const Extent& extent, ArgList args) {
  Call call(lane, kernel, args);
  Grid grid = prepare(call, extent);
  if (grid.range.empty()) return;
  KernelEvents events;
  if (lane.context.debugging()) return DebugLaunch(call, grid).run(events);
  if (!call.hasHostMemory) return enqueueKernel(call, grid, events);

  const bool detached = needsNoWait(call);
  Transfers transfers(lane, detached ? Transfers::Mode::Detached : Transfers::Mode::Blocking);
  enqueueWithTransfers(call, grid, transfers, !detached, events);
  transfers.complete();
}

inline Event launchAsync(const std::shared_ptr<Lane>& lane, KernelState& kernel, const Extent& extent,
                         ArgList args) {
  Call call(*lane, kernel, args);
  Grid grid = prepare(call, extent);
  const auto pending = std::make_shared<PendingCall>(lane);
  KernelEvents events{true, true, {}, {}};
  if (grid.range.empty()) {
    pending->transfers.seal();
  } else if (lane->context.debugging()) {
    DebugLaunch(call, grid).run(events);
    pending->transfers.seal(events.last);
  } else {
    for (std::size_t i = 0; i < args.size; ++i) {
      const HostUse use = hostUseOf(call, i);
      if (use.bytes != 0) pending->hostUses.push_back(use);
      // Buffers too: OpenCL forbids releasing one while its command waits behind a user event.
      if (call.hasHostMemory) pending->owners.push_back(args[i].owner);
    }
    enqueueWithTransfers(call, grid, pending->transfers, true, events);
  }
  pending->firstTimed = std::move(events.first);
  pending->lastTimed = std::move(events.last);
  return Event(pending);
}

}  // namespace clrun::detail
