#pragma once

// Containers for plain data. Each kind of std::vector costs every user's build some eighty functions, so
// the tables of the kernel reader share one untyped implementation.

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string_view>
#include <type_traits>
#include <utility>

#include "config.hpp"
#include "find.hpp"

namespace clrun::CLRUN_DETAIL {

class ByteList {
 public:
  ByteList() = default;
  ByteList(const ByteList& other) { assign(other.bytes()); }
  ByteList(ByteList&& other) noexcept { swap(other); }
  ByteList& operator=(ByteList other) noexcept {
    swap(other);
    return *this;
  }
  ~ByteList() { std::free(data_); }

  std::string_view bytes() const { return {data_, used_}; }
  bool empty() const { return used_ == 0; }
  void clear() { used_ = 0; }
  CLRUN_NOINLINE void assign(std::string_view bytes) {
    clear();
    if (!bytes.empty()) std::memcpy(extend(bytes.size()), bytes.data(), bytes.size());
  }

 protected:
  char* extend(std::size_t bytes) {
    if (bytes > capacity_ - used_) grow(bytes);
    return data_ + std::exchange(used_, used_ + bytes);
  }

  char* data_ = nullptr;
  std::size_t used_ = 0;

 private:
  CLRUN_NOINLINE void grow(std::size_t bytes) {
    const std::size_t capacity = 2 * used_ + bytes + 256;
    void* moved = std::realloc(data_, capacity);
    if (moved == nullptr) throw std::bad_alloc();
    data_ = static_cast<char*>(moved);
    capacity_ = capacity;
  }
  void swap(ByteList& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(used_, other.used_);
    std::swap(capacity_, other.capacity_);
  }

  std::size_t capacity_ = 0;
};

// NOLINTBEGIN(bugprone-sizeof-expression): T may be a pointer
template <class T>
class List : public ByteList {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  std::size_t size() const { return used_ / sizeof(T); }
  T* begin() const { return reinterpret_cast<T*>(data_); }
  T* end() const { return reinterpret_cast<T*>(data_ + used_); }
  T& operator[](std::size_t index) const { return begin()[index]; }
  T& back() const { return end()[-1]; }

  T& push(T item) { return *::new (extend(sizeof(T))) T(item); }
  T pop() { return *reinterpret_cast<T*>(data_ + (used_ -= sizeof(T))); }
  void truncate(std::size_t count) { used_ = count * sizeof(T); }
  template <class Test>
  void removeIf(const Test& test) {
    T* kept = begin();
    for (const T& item : *this) {
      if (!test(item)) *kept++ = item;
    }
    truncate(static_cast<std::size_t>(kept - begin()));
  }
  void growTo(std::size_t count, T item = {}) {
    while (used_ < count * sizeof(T)) push(item);
  }
};

// Owns objects that keep their addresses, and need no destructor.
class Arena {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() {
    for (void* block : blocks_) ::operator delete(block);
  }

  template <class T>
  T* make(const T& like) {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= 8);
    return ::new (allocate(sizeof(T))) T(like);
  }
  const char* keep(std::string_view text) {
    char* copy = allocate(text.size() + 1);
    copy[text.copy(copy, text.size())] = '\0';
    return copy;
  }

 private:
  CLRUN_NOINLINE char* allocate(std::size_t bytes) {
    bytes = (bytes + 7) / 8 * 8;
    if (bytes > left_) {
      void*& block = blocks_.push(nullptr);
      next_ = static_cast<char*>(block = ::operator new(bytes + 16384));
      left_ = bytes + 16384;
    }
    left_ -= bytes;
    return std::exchange(next_, next_ + bytes);
  }

  List<void*> blocks_;
  char* next_ = nullptr;
  std::size_t left_ = 0;
};
// NOLINTEND(bugprone-sizeof-expression)

}  // namespace clrun::CLRUN_DETAIL
