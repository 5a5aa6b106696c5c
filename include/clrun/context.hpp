#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "device.hpp"
#include "profile.hpp"
#include "program.hpp"

namespace clrun {

/// A device, an OpenCL context and an in-order queue. Copies share them.
///
///     const clrun::Context context;
///     context.loadProgram("add.cl").kernel("add")(0, a, b, c);
class Context {
 public:
  /// The default context, which the whole process shares.
  Context();
  explicit Context(const Device& device);
  explicit Context(const DeviceQuery& query);
  /// Adopts the application's in-order queue and its context.
  explicit Context(const cl::CommandQueue& queue);
  explicit Context(std::shared_ptr<detail::QueueState> queue) : queue_(std::move(queue)) {}
  // No moves: a Context is never left empty.
  Context(const Context&) = default;
  Context& operator=(const Context&) = default;
  ~Context() = default;

  /// A second queue that shares this context's buffers, programs and counters. The two run side by side,
  /// except that uses of the same buffer or image keep the order in which they were made.
  Context newQueue() const;

  /// Builds an OpenCL C or SPIR-V file.
  Program loadProgram(const detail::GivenPath& path, const BuildOptions& options = {}) const;
  Program compile(std::string_view text, const BuildOptions& options = {}) const;

  /// Takes a program that was linked elsewhere or made from a binary, and builds it if it is not built. Its
  /// kernels are not read, and their arguments are checked only as far as the driver describes them.
  Program adopt(const cl::Program& program) const;

  Device device() const;
  /// Why this device was chosen and others were passed over, one reason a line.
  std::string selectionLog() const;

  void flush() const;
  /// Returns when the queue's work is done, its host outputs are current, and its callbacks have run.
  void finish() const;

  /// Makes later work on this queue wait for these Events, cl::Events or vectors of them. Does not block.
  template <class... Events>
  void waitFor(const Events&... events) const {
    (holdUntil(events), ...);
  }

  Stats stats() const;

  /// Finishes the queue, and gives the totals of each kernel and direction of transfer.
  Profile profile() const;
  /// Finishes the queue, and starts the profile again from zero. stats() goes on counting.
  void resetProfile() const;
  /// Whether profile() also gets device times, which slows small calls. CLRUN_PROFILE=1 turns it on.
  void setProfiling(bool on) const;

  /// Whether launches run in debug mode. CLRUN_DEBUG=1 turns it on.
  void setDebug(bool on) const;
  bool debug() const;
  /// Sends debug mode's notes to `handler` instead of standard error.
  void onDebugNote(std::function<void(const std::string&)> handler) const;

  /// Asks `handler` about each mistake that clrun finds in a kernel's body. If it returns true, the launch
  /// runs all the same, and if it returns false, the finding is thrown. An empty handler switches this off.
  void onFinding(std::function<bool(const Error& finding)> handler) const;

  /// Runs long launches in slices, and calls `handler` between them with the fraction that is done. If it
  /// returns false, the call throws a SplitError. An empty handler switches this off.
  void onProgress(std::function<bool(const std::string& kernel, double done)> handler) const;

  /// Limits the threads that copy for a discrete GPU, the caller's included. CLRUN_THREADS does the same.
  void setTransferThreads(Count threads) const;
  /// Frees the pool's idle device buffers.
  void trim() const;

  cl::Context cl() const;
  cl::CommandQueue queue() const;
  const std::shared_ptr<detail::QueueState>& internal() const { return queue_; }
  // Gives the program that was built lately for this key, or else builds it.
  Program internalKeep(std::string_view key, detail::FunctionRef<Program()> build) const;

 private:
  void holdUntil(const cl::Event& event) const;
  void holdUntil(const Event& event) const;
  template <class T>
  void holdUntil(const std::vector<T>& events) const {
    for (const T& event : events) holdUntil(event);
  }

  std::shared_ptr<detail::QueueState> queue_;
};

}  // namespace clrun

#ifdef CLRUN_DEFINITIONS
#include "impl/context.hpp"
#endif
