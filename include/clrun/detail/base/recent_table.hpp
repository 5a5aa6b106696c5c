#pragma once

#include <list>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include "config.hpp"

namespace clrun::CLRUN_DETAIL {

// The bytes of some numbers, as a key.
template <class T>
std::string_view bytesOfKey(const T& numbers) {
  return {reinterpret_cast<const char*>(&numbers), sizeof numbers};
}

// A table that gives up the entry which was used longest ago when it is full. A lookup takes the same time at
// any size, and allocates nothing. Its owner guards it.
class RecentTable {
 public:
  explicit RecentTable(std::size_t capacity) : capacity_(capacity) {}

  // It is null if there is no such key. The value itself may be null.
  const std::shared_ptr<void>* find(std::string_view key) {
    if (!entries_.empty() && entries_.front().key == key) return &entries_.front().value;
    const auto found = index_.find(key);
    if (found == index_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return &found->second->value;
  }

  void add(std::string_view key, std::shared_ptr<void> value = {}) {
    if (find(key) != nullptr) return;
    if (entries_.size() == capacity_) {
      index_.erase(entries_.back().key);
      entries_.pop_back();
    }
    entries_.push_front({std::string(key), std::move(value)});
    index_.emplace(entries_.front().key, entries_.begin());
  }

  void remove(std::string_view key) {
    if (find(key) == nullptr) return;
    index_.erase(key);
    entries_.pop_front();
  }

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<void> value;
  };

  const std::size_t capacity_;
  std::list<Entry> entries_;  // The one that was used last comes first.
  std::unordered_map<std::string_view, std::list<Entry>::iterator> index_;
};

}  // namespace clrun::CLRUN_DETAIL
