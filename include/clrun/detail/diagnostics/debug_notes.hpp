#pragma once

#include <algorithm>
#include <cstdio>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "../base/config.hpp"

namespace clrun::CLRUN_DETAIL {

// Debug mode's findings that are not errors. Each is given once, to standard error unless redirected.
class DebugNotes {
 public:
  using Handler = std::function<void(const std::string&)>;

  void setHandler(Handler handler) {
    const std::lock_guard lock(mutex_);
    handler_.swap(handler);  // The old one is destroyed under no lock.
    given_.clear();
  }

  // `subject` tells a repeat from a new finding, whatever numbers the text holds.
  void add(const std::string& subject, const std::string& text) {
    std::unique_lock lock(mutex_);
    if (std::count(given_.begin(), given_.end(), subject) != 0) return;
    given_.push_back(subject);
    const Handler handler = handler_;
    lock.unlock();
    if (handler) {
      handler(text);
    } else {
      std::fprintf(stderr, "clrun: %s\n", text.c_str());
    }
  }

 private:
  std::mutex mutex_;  // guards all below
  Handler handler_;
  std::vector<std::string> given_;
};

}  // namespace clrun::CLRUN_DETAIL
