#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

namespace layer {

// The one object of its type. It is never destroyed, since a program may call OpenCL as it exits.
template <class T>
T& the() {
  static auto* const instance = new T;
  return *instance;
}

// What the layer knows about each handle of one kind, for as long as the program has a reference to it.
template <class Record>
class Handles {
 public:
  bool empty() const { return count_ == 0; }

  void add(const void* handle, std::shared_ptr<Record> record) {
    const std::lock_guard lock(mutex_);
    Entry& entry = entries_[handle];
    entry.record.swap(record);
    entry.references = 1;
    count_ = entries_.size();
  }

  std::shared_ptr<Record> find(const void* handle) {
    if (empty()) return nullptr;
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(handle);
    return found != entries_.end() ? found->second.record : nullptr;
  }

  std::vector<const void*> all() {
    std::vector<const void*> handles;
    const std::lock_guard lock(mutex_);
    for (const auto& entry : entries_) handles.push_back(entry.first);
    return handles;
  }

  void retain(const void* handle) {
    if (empty()) return;
    const std::lock_guard lock(mutex_);
    if (const auto found = entries_.find(handle); found != entries_.end()) ++found->second.references;
  }

  // Gives the record if that was the last reference. Call it before the driver may use the handle again.
  std::shared_ptr<Record> release(const void* handle, bool isLast = false) {
    if (empty()) return nullptr;
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(handle);
    if (found == entries_.end() || (--found->second.references != 0 && !isLast)) return nullptr;
    std::shared_ptr<Record> record = std::move(found->second.record);
    entries_.erase(found);
    count_ = entries_.size();
    return record;
  }

 private:
  struct Entry {
    std::shared_ptr<Record> record;
    std::size_t references = 0;
  };

  std::atomic<std::size_t> count_{0};
  std::mutex mutex_;  // guards `entries_`
  std::unordered_map<const void*, Entry> entries_;
};

}  // namespace layer
