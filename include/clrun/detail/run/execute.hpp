#pragma once

// The way from a call to its results: plan it, and carry the plan out. What only the driver can tell, such as
// that memory or registers run short, leads to a new plan as long as nothing has run.

#include "cut_run.hpp"

namespace clrun::CLRUN_DETAIL {

// Takes the executor through its steps, with all pieces enqueued at once.
inline void enqueueAll(const LaunchPlan& plan, TransferBatch* transfers, KernelEvents& events,
                       Guards* guards = nullptr) {
  Executor executor(plan, transfers, guards);
  executor.send();
  if (transfers != nullptr && !transfers->waitsForQueue() && executor.isKernelLast()) events.wanted = true;
  if (!plan.cut) executor.launch(plan.range, events, true);
  for (std::size_t cell = 0; plan.cut && cell < plan.cut->cells; cell += plan.cut->cellsPerPiece) {
    const Span piece{cell, std::min(cell + plan.cut->cellsPerPiece, plan.cut->cells)};
    executor.launch(plan.cut->rangeOf(piece), events, cell == 0);
    plan.queue.commands.flush();  // The watchdog times what is submitted together.
  }
  executor.fetch(transfers, events.last);
  events.watch = executor.watch;
  if (plan.cut && plan.queue.commands.canTime()) Paces::note(plan, 0, events.first, events.last);
}

// Returns when the host's arrays are up to date and safe to reuse.
inline void runAndComplete(const LaunchPlan& plan, KernelEvents& events, Guards* guards = nullptr) {
  TransferBatch transfers(
      plan.queue, plan.waits == Waits::Never ? TransferBatch::Mode::Detached : TransferBatch::Mode::Blocking);
  withHostResources([&] { enqueueAll(plan, &transfers, events, guards); });
  transfers.complete();
}

// Earlier work ends first, so that a failure names its own launch.
inline void runGuarded(const LaunchPlan& plan, KernelEvents& events) {
  Findings findings(plan);
  try {
    plan.queue.finish();
    PendingCall::reportFailures(plan.queue);
    Guards guards(plan, findings);
    runAndComplete(plan, events, &guards);
  } catch (const DeviceError& error) {
    fail<DeviceError>({error.what(), "\n", findings.circumstances()}, error.status());
  }
  findings.giveNotes();
}

// The call has the host's memory, and its temporaries, until it and its callbacks have ended.
inline void handOverArrays(const LaunchPlan& plan, PendingCall& pending) {
  for (std::size_t i = 0; i < plan.args.size; ++i) {
    if (plan[i].is(Passed::Buffer) || plan[i].is(Passed::Image)) pending.transfers.keepAlive(plan[i].memory);
    const HostUse use = hostUseOf(plan, i);
    if (use.memory.span.empty()) continue;
    pending.hostUses.add(use);
    pending.owners.push_back(plan.args[i].owner);
    if (use.isTemporary) plan.queue.commands.timeline->charge(plan[i].arrayBytes);
  }
}

// `pending` is null unless the call is asynchronous.
inline void execute(const LaunchPlan& plan, PendingCall* pending, KernelEvents& events) {
  events.wanted = events.timed =
      pending != nullptr || plan.trial || (plan.cut && plan.cut->kind == Cut::Kind::QueuedSlices);
  if (plan.waits == Waits::Later) {
    withHostResources([&] { enqueueAll(plan, &pending->transfers, events); });
  } else if (plan.waits == Waits::BetweenSteps) {
    plan.cut ? CutRun(plan, events).run() : runGuarded(plan, events);
    if (pending != nullptr) pending->transfers.seal(events.last);
  } else {
    plan.hasHostMemory() ? runAndComplete(plan, events) : enqueueAll(plan, nullptr, events);
  }

  if (plan.trial) plan.queue.commands.flush();
  if (plan.tuner != nullptr) plan.tuner->afterLaunch(plan, events.first, events.last);
  if (plan.waits < Waits::AtEnd) return;
  if (events.watch) plan.queue.pools->watches.report(events.watch);
  PendingCall::reportFailures(plan.queue);
}

// Gives the call in progress if it is asynchronous, and else null.
inline std::shared_ptr<PendingCall> carryOut(const LaunchPlan& plan, bool isAsync, KernelEvents& events) {
  std::shared_ptr<PendingCall> pending = isAsync ? makeForThisProcess<PendingCall>(plan.queue) : nullptr;
  if (pending && plan.hasHostMemory()) handOverArrays(plan, *pending);
  if (!plan.range.empty()) execute(plan, pending.get(), events);
  if (!pending) return nullptr;
  if (plan.range.empty()) pending->transfers.seal();
  pending->kernel = &plan.kernel.tally;
  pending->watch = std::move(events.watch);
  pending->firstTimed = std::move(events.first);
  pending->lastTimed = std::move(events.last);
  return pending;
}

// A callback of one array's earlier call may start another call, on an array that was found free.
inline void awaitEarlierCalls(const LaunchPlan& plan) {
  std::uint64_t ended = 0;
  do {
    ended = CallbackThread::guardsEnded();
    for (std::size_t i = 0; i < plan.args.size; ++i) awaitEarlierCalls(hostUseOf(plan, i));
  } while (ended != CallbackThread::guardsEnded());
}

inline bool mayFitInPieces(const LaunchPlan& plan, const DeviceError& error) {
  return error.status() == CL_MEM_OBJECT_ALLOCATION_FAILURE &&
         plan.hostBytes > plan.queue.context.cutLimits.windowBytes / 8;
}

inline std::shared_ptr<PendingCall> launch(Call call) {
  for (std::exception_ptr lackOfMemory;;) {
    const LaunchPlan plan = planLaunch(call);
    if (lackOfMemory && !(plan.cut && plan.cut->kind == Cut::Kind::Windows))
      std::rethrow_exception(lackOfMemory);
    plan.queue.commands.throttle();
    if (plan.hasHostMemory()) awaitEarlierCalls(plan);
    KernelEvents events;
    try {
      return carryOut(plan, call.isAsync, events);
    } catch (const Overtaken&) {
      continue;
    } catch (const CopyRefused&) {
      if (events.hasStarted) throw;
    } catch (const DeviceError& error) {
      if (events.hasStarted || call.lacksMemory || !mayFitInPieces(plan, error)) throw;
      lackOfMemory = std::current_exception();
      call.lacksMemory = true;
    }
  }
}

}  // namespace clrun::CLRUN_DETAIL
