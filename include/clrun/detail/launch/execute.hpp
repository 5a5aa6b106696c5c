#pragma once

// Carries out a plan. Blocking, asynchronous, debug and split calls all go through execute().

#include "enqueue.hpp"
#include "placement.hpp"
#include "plan.hpp"

namespace clrun::CLRUN_DETAIL {

// Enqueues uploads, kernel and downloads, and seals `transfers`.
inline void execute(LaunchPlan& plan, TransferBatch& transfers, KernelEvents& events,
                    Guards* guards = nullptr) {
  ProtectiveCopies copies(plan.queue);
  if (plan.needsCopies) copies.passTo(plan);
  const Traffic traffic = placeArrays(plan, transfers, guards);
  transfers.move(CopyDirection::ToDevice, traffic.uploads);
  if (guards != nullptr) guards->arm();

  const bool fetches = std::any_of(traffic.downloads.begin(), traffic.downloads.end(),
                                   [](const Copy& copy) { return copy.buffer != nullptr; });
  const bool kernelIsLast = !fetches && !plan.hasSvm && guards == nullptr && traffic.streamed.empty();
  events.wanted = events.wanted || (kernelIsLast && !transfers.waitsForQueue());
  if (plan.hasSvm) {
    transfers.touchHost();
    enqueueWithSvm(plan, events);
  } else {
    traffic.streamed.empty() ? enqueueKernel(plan, plan.range, events)
                             : runInPieces(plan, transfers, traffic.streamed);
  }
  if (guards != nullptr) guards->inspect();

  transfers.move(CopyDirection::ToHost, traffic.downloads);
  transfers.seal(kernelIsLast ? events.last : cl::Event());
}

// Returns when all is done, so that a failure names its own launch.
CLRUN_COLD inline void executeGuarded(LaunchPlan& plan, KernelEvents& events) {
  Guards guards(plan);
  try {
    // The kernel works on copies of the buffers, so nothing may come between copying them out and back. What
    // is in the queue already is waited for first, since it may need another thread to enqueue.
    guards.chooseKernel();
    plan.queue.finish();
    const auto order = plan.queue.commands.exclusive();
    TransferBatch transfers(plan.queue, TransferBatch::Mode::Blocking);
    transfers.touchHost();
    execute(plan, transfers, events, &guards);
    transfers.complete();
  } catch (const DeviceError& error) {
    fail<DeviceError>({error.what(), "\n", guards.findings.circumstances()}, error.status());
  }
  guards.findings.giveNotes();
}

// An array that only the facts show to be an input still counts as written, so that they never make a call
// return earlier.
inline HostUse hostUseOf(const LaunchPlan& plan, std::size_t index) {
  const Binding& binding = plan[index];
  if (!binding.onHost && !binding.isSvm) return {};
  if (binding.isSvm) {
    // The host must keep off all of it while it is unmapped.
    const HostAllocation block = plan.queue.pools->hostMemory.find(plan.args[index].data);
    if (block.kind == HostKind::CoarseSvm) return {{block.data, block.bytes}, true};
  }
  return {footprintOf(plan.args[index]),
          binding.isSvm || binding.download || (binding.looksLikeOutput && !plan.args[index].isTemporary)};
}

inline void awaitEarlierCalls(const LaunchPlan& plan) {
  plan.queue.commands.throttle();
  for (std::size_t i = 0; plan.hasHostMemory && i < plan.args.size; ++i)
    PendingCall::settle(hostUseOf(plan, i));
}

// Whether the host's memory is only small inputs, which can be copied at the call.
inline bool needsNoWait(const LaunchPlan& plan) {
  // For a discrete GPU, inputs well past the small ones are copied on the host anyway.
  const std::size_t most = plan.queue.device.discreteGpu() ? 8 * kSmallInputBytes : kSmallInputBytes;
  for (std::size_t i = 0; i < plan.args.size; ++i) {
    const HostUse use = hostUseOf(plan, i);
    if (use.written || (use.memory.bytes != 0 && plan[i].arrayBytes > most)) return false;
  }
  return true;
}

// Returns when the host's arrays are up to date and safe to reuse.
inline void executeAndWait(LaunchPlan& plan) {
  awaitEarlierCalls(plan);
  if (plan.range.empty()) return;
  KernelEvents events;
  if (plan.queue.context.debugging()) return executeGuarded(plan, events);
  if (!plan.hasHostMemory && !plan.needsCopies)
    return enqueueKernel(plan, plan.range, events);  // all that execute() would do
  TransferBatch transfers(plan.queue,
                          needsNoWait(plan) ? TransferBatch::Mode::Detached : TransferBatch::Mode::Blocking);
  execute(plan, transfers, events);
  transfers.complete();
}

// `queue` is the plan's.
inline std::shared_ptr<PendingCall> executeAsync(LaunchPlan& plan, const std::shared_ptr<QueueState>& queue) {
  awaitEarlierCalls(plan);
  auto pending = makeForThisProcess<PendingCall>(queue);
  KernelEvents events{true, true, {}, {}};
  if (plan.range.empty() || queue->context.debugging()) {
    if (!plan.range.empty()) executeGuarded(plan, events);
    pending->transfers.seal(events.last);
  } else {
    for (std::size_t i = 0; plan.hasHostMemory && i < plan.args.size; ++i) {
      if (const HostUse use = hostUseOf(plan, i); use.memory.bytes != 0) pending->hostUses.push_back(use);
      // Buffers too: OpenCL forbids releasing one while its command waits behind a user event.
      pending->owners.push_back(plan.args[i].owner);
    }
    execute(plan, pending->transfers, events);
  }
  pending->firstTimed = std::move(events.first);
  pending->lastTimed = std::move(events.last);
  return pending;
}

}  // namespace clrun::CLRUN_DETAIL
