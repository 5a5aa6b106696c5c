#pragma once

// Runs one of the program's launches. Its own kernel runs, unless the mode or a suspicion calls for one of
// clrun's copies, and that can take its place without the program noticing.

#include "explainer.hpp"
#include "under_way.hpp"

namespace layer {

inline cl_int enqueueOwn(const Launch& launch, cl_event* event) {
  return below().clEnqueueNDRangeKernel(launch.queue, launch.kernel, launch.dimensions, launch.offset,
                                        launch.size, launch.block, launch.waitCount, launch.waits, event);
}

// Timing a launch costs about as much as making it. So of a brief one that repeats, only some are timed, and
// the others are taken to last as long.
inline cl_int runOwn(const Launch& launch, const QueueRecord& queue, const std::shared_ptr<Outcome>& outcome,
                     runfolder::Counters& row) {
  constexpr std::uint64_t kBriefNanos = 50'000, kTimedOneIn = 16;
  const std::uint64_t lastNanos = outcome->lastNanos;
  const std::uint64_t repeats = outcome->launches++;
  const bool isTimed =
      queue.isTimed && (repeats % kTimedOneIn == 0 || lastNanos == 0 || lastNanos > kBriefNanos);

  cl::Event end;
  const cl_int status = enqueueOwn(launch, isTimed && launch.event == nullptr ? &end() : launch.event);
  if (status != CL_SUCCESS) return status;
  ++row.launches;
  if (!isTimed) {
    row.nanos += lastNanos;
    return status;
  }
  if (launch.event != nullptr) end = cl::Event(*launch.event, true);
  the<UnderWay>().collect();
  the<UnderWay>().add(launch.queue, {outcome, &row, std::move(end), {}});
  return status;
}

// clrun may wait for the queue, and puts the launch behind more than its wait list. Neither is safe if
// something may wait for the program itself.
inline bool mayReplaceNow(const Launch& launch) {
  const auto hasFailed = [](cl_event event) { return stateOf(event) < 0; };
  return !isInCallback() && the<OpenUserEvents>().empty() &&
         std::none_of(launch.waits, launch.waits + launch.waitCount, hasFailed);
}

// Debug mode and --explain wait for the queue at once.
inline bool mayWaitNow(const Launch& launch) { return mayReplaceNow(launch) && the<OpenHostWork>() == 0; }

inline void runThroughClrun(const Launch& launch, QueueRecord& queue, const std::shared_ptr<Outcome>& outcome,
                            const std::vector<Argument>& arguments) {
  const clrun::Context runner = queue.runner();
  if (the<Reporter>().isDebug) flushAllQueues();
  if (!queue.isInOrder) {
    runner.waitFor(markerAfter(launch.queue, launch.waitCount, launch.waits));
  } else if (launch.waitCount != 0) {
    require(clEnqueueBarrierWithWaitList(launch.queue, launch.waitCount, launch.waits, nullptr));
  }

  const Quoting quoting(outcome->name, *outcome->loaded->source);
  const clrun::Event made =
      outcome->kernel.on(runner).async(launch.range(), describe(arguments, outcome->kernel.signature()));
  cl::Event end = made.cl();
  if (!queue.isInOrder) {
    runner.flush();
    end = markerAfter(launch.queue, 1, &end());
  }
  if (launch.event != nullptr) {
    the<StandIns>().add(end(), std::make_shared<clrun::Event>(made));
    clRetainEvent(*launch.event = end());
  }
  constexpr const char* kUnheard = "the device checked it, but the program ended without waiting for it";
  const bool awaitsAnswer = outcome->needsData && outcome->whyUnchecked.empty() && !the<Reporter>().isDebug;
  runfolder::Counters& row = awaitsAnswer ? the<Reporter>().rowOf(outcome->name, kUnheard) : *outcome->row;
  ++row.launches;
  the<UnderWay>().add(launch.queue, {outcome, &row, std::move(end), made});
  the<UnderWay>().collect();
}

inline cl_int run(const Launch& launch) {
  const std::shared_ptr<KernelRecord> record = the<Kernels>().find(launch.kernel);
  const std::shared_ptr<QueueRecord> queue = findQueue(launch.queue);
  if (!record || !queue || !launch.isWellFormed()) return enqueueOwn(launch, launch.event);

  std::unique_lock lock(record->mutex);
  const std::shared_ptr<Outcome> outcome = findOutcome(launch, *record, *queue);
  const Reporter& reporter = the<Reporter>();
  const bool isReplaced =
      outcome->runsThroughClrun && (reporter.isDebug ? mayWaitNow : mayReplaceNow)(launch);
  const bool isExplained = reporter.explains && outcome->mayBeRehearsed && mayWaitNow(launch) &&
                           the<Explainer>().claim(*outcome, launch);
  const std::vector<Argument> arguments =
      isReplaced || isExplained ? record->arguments : std::vector<Argument>();
  lock.unlock();
  if (isExplained) Explainer::explain(launch, *queue, *outcome, arguments);

  std::string whyOwn;
  const std::size_t enqueuedBefore = kernelsEnqueued();
  try {
    if (isReplaced) runThroughClrun(launch, *queue, outcome, arguments);
    if (isReplaced) return CL_SUCCESS;
  } catch (const clrun::Error& failure) {
    whyOwn = ": " + causeIn(failure.what());
    if (kernelsEnqueued() != enqueuedBefore) {
      the<Reporter>().addNote(outcome->name + " failed after its start: " + failure.what());
      return failure.status();
    }
  }
  const bool lacksCheck = outcome->whyUnchecked.empty() && (outcome->needsData || reporter.isDebug);
  return runOwn(launch, *queue, outcome,
                lacksCheck ? the<Reporter>().rowOf(outcome->name, kOnlyOnHost + whyOwn) : *outcome->row);
}

// The program's calls

template <class... Parameters>
cl_int CL_API_CALL enqueueRange(Parameters... parameters) {
  return run({parameters...});
}

inline cl_int CL_API_CALL enqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint waitCount,
                                      const cl_event* waits, cl_event* event) {
  constexpr std::size_t kOne = 1;
  return run({queue, kernel, 1, nullptr, &kOne, &kOne, waitCount, waits, event});
}

}  // namespace layer
