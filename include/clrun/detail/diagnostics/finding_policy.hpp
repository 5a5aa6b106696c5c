#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "../../error.hpp"
#include "../base/environment.hpp"
#include "../base/function_ref.hpp"
#include "../base/shared.hpp"
#include "debug_notes.hpp"

namespace clrun::CLRUN_DETAIL {

// The user's last word on what clrun finds in a kernel's body.
class FindingPolicy {
 public:
  using Handler = std::function<bool(const Error&)>;

  FindingPolicy() {
    const std::string mode = lowerCase(environment("CLRUN_CHECKS"));
    warns_ = mode == "warn";
    if (!warns_ && !mode.empty() && mode != "error")
      throw Error(cat({"CLRUN_CHECKS is '", mode, "'; set it to warn or to error, or leave it unset"}));
  }

  // The old handler is destroyed under no lock.
  void setHandler(Handler handler) {
    std::shared_ptr<const Handler> held = handler ? makeShared<const Handler>(std::move(handler)) : nullptr;
    const std::lock_guard lock(mutex_);
    handler_.swap(held);
    hasHandler_ = handler_ != nullptr;
  }

  bool mayLetPass() const { return warns_ || hasHandler_.load(std::memory_order_relaxed); }

  // `raise` throws a finding. This returns if the user lets it pass. `subject` tells a repeat from a new one.
  void judge(const std::string& subject, FunctionRef<void()> raise) {
    try {
      raise();
    } catch (const Error& finding) {
      const std::shared_ptr<const Handler> asked = handler();
      if (asked ? !(*asked)(finding) : !warns_) throw;
      if (!asked) warnings_.add(subject, cat({"warning: ", finding.what()}));
    }
  }

 private:
  std::shared_ptr<const Handler> handler() {
    const std::lock_guard lock(mutex_);
    return handler_;
  }

  bool warns_ = false;
  DebugNotes warnings_;
  std::atomic<bool> hasHandler_{false};
  std::mutex mutex_;  // guards `handler_`
  std::shared_ptr<const Handler> handler_;
};

}  // namespace clrun::CLRUN_DETAIL
