#pragma once

// The clrun::Contexts that the layer works with, and where their findings go.

#include <clrun/clrun.hpp>
#include <utility>

#include "below.hpp"
#include "handles.hpp"
#include "reporter.hpp"

namespace layer {

// One answer of a clGet*Info function, or zero if the driver refuses.
template <class T, class Query, class Handle>
T infoOf(Query query, Handle handle, cl_uint name) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): it may be a handle
  query(handle, name, sizeof value, &value, nullptr);
  return value;
}

// What the program gave the driver to build.
struct Source {
  std::string text, options;

  // If so, the text alone does not say what is built.
  bool mayInclude() const { return (text + options).find("include") != std::string::npos; }
};

// While it lives, the findings about this kernel that reach this thread quote this source.
class Quoting {
 public:
  Quoting(const std::string& kernel, const Source& source) : kernel_(kernel), source_(source) {}
  Quoting(const Quoting&) = delete;
  Quoting& operator=(const Quoting&) = delete;
  ~Quoting() { current() = outer_; }

  // Each message starts with its kernel's name.
  static void report(const std::string& message) {
    const std::string kernel = message.substr(0, message.find_first_of("( "));
    const bool isCurrent = current() != nullptr && current()->kernel_ == kernel;
    the<Reporter>().addFinding(kernel, message, isCurrent ? current()->source_.text : "");
  }

 private:
  static const Quoting*& current() {
    thread_local const Quoting* innermost = nullptr;
    return innermost;
  }

  const std::string& kernel_;
  const Source& source_;
  const Quoting* const outer_ = std::exchange(current(), this);
};

inline clrun::Context adopt(const cl::CommandQueue& queue) {
  const clrun::Context context(queue);
  context.setDebug(the<Reporter>().isDebug);
  context.onDebugNote([](const std::string& note) { the<Reporter>().addNote(note); });
  context.onFinding([](const clrun::Error& finding) {
    Quoting::report(finding.what());
    return true;
  });
  return context;
}

// An in-order queue that the program does not know of.
inline clrun::Context adoptNewQueue(cl_context context, cl_device_id device) {
  cl::CommandQueue queue(below().clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, nullptr));
  if (queue() == nullptr) queue() = below().clCreateCommandQueue(context, device, 0, nullptr);
  return adopt(queue);
}

// Programs are loaded and launches are checked in one Context for each OpenCL context and device. It goes
// with the last of the program's objects that needs it, so the OpenCL context still ends when it would.
class Homes {
 public:
  std::shared_ptr<const clrun::Context> of(cl_context context, cl_device_id device) {
    const std::lock_guard lock(mutex_);
    for (auto home = homes_.begin(); home != homes_.end();)
      home = home->second.expired() ? homes_.erase(home) : std::next(home);
    std::weak_ptr<const clrun::Context>& known = homes_[{context, device}];
    std::shared_ptr<const clrun::Context> home = known.lock();
    if (!home) known = home = std::make_shared<const clrun::Context>(adoptNewQueue(context, device));
    return home;
  }

 private:
  std::mutex mutex_;  // guards `homes_`
  std::map<std::pair<cl_context, cl_device_id>, std::weak_ptr<const clrun::Context>> homes_;
};

}  // namespace layer
