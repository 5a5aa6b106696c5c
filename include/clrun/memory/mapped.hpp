#pragma once

#include <memory>
#include <utility>

namespace clrun {

/// A buffer's contents in host memory, to read and write while this object, or a copy of it, lives.
template <class T>
class Mapped {
 public:
  Mapped(std::shared_ptr<void> memory, std::size_t size) : memory_(std::move(memory)), size_(size) {}

  T* data() const { return static_cast<T*>(memory_.get()); }
  std::size_t size() const { return memory_ ? size_ : 0; }
  T* begin() const { return data(); }
  T* end() const { return data() + size(); }
  T& operator[](std::size_t index) const { return data()[index]; }

 private:
  std::shared_ptr<void> memory_;
  std::size_t size_;
};

}  // namespace clrun
