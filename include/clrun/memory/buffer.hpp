#pragma once

#include <initializer_list>
#include <vector>

#include "../core/span.hpp"
#include "gpu_buffer.hpp"
#include "mapped.hpp"

namespace clrun {

/// An array of T on the device. Copies share the memory; clone() makes a new one.
template <class T>
class Buffer : public GPU_Buffer {
  static_assert(std::is_trivially_copyable_v<T>,
                "clrun: a Buffer's elements must be trivially copyable; use numbers or plain structs");

 public:
  using value_type = T;

  Buffer() = default;
  /// With unspecified contents.
  Buffer(const detail::ContextBase& context, Count count)
      : GPU_Buffer(context, detail::bytesOf(count.get("a buffer's size"), sizeof(T)), kElement, sizeof(T)) {}
  Buffer(const detail::ContextBase& context, Count count, const T& value) : Buffer(context, count) {
    fill(value);
  }
  template <class Array, detail::IfHostArray<const Array> = 0>
  Buffer(const detail::ContextBase& context, const Array& contents)
      : GPU_Buffer(context, detail::viewOf(contents).bytes, kElement, sizeof(T)) {
    write(contents);
  }
  Buffer(const detail::ContextBase& context, std::initializer_list<T> contents)
      : Buffer(context, span<const T>(contents.begin(), contents.size())) {}
  /// Shares the application's buffer.
  Buffer(const detail::ContextBase& context, const cl::Buffer& buffer)
      : GPU_Buffer(context, buffer, kElement, sizeof(T)) {}
  /// Gives an untyped buffer its type back. The base type must match.
  explicit Buffer(const GPU_Buffer& untyped) : GPU_Buffer(untyped, kElement, sizeof(T)) {}

  using GPU_Buffer::read;
  std::vector<T> read() const {
    std::vector<T> contents(size());
    if (!empty()) read(contents);
    return contents;
  }

  using GPU_Buffer::write;
  void write(std::initializer_list<T> contents) const {
    write(span<const T>(contents.begin(), contents.size()));
  }

  void fill(const T& value) const { fillWith(&value); }
  Buffer clone() const { return Buffer(cloned()); }

  /// Until the view is gone, the buffer cannot be an argument or take part in a transfer.
  [[nodiscard]] Mapped<T> map() const { return {mapped(), size()}; }

  /// A view of `count` elements from `offset` on. As a kernel argument, it must start at a multiple of
  /// Device::sliceAlignment() bytes.
  Buffer slice(Count offset, Count count) const { return Buffer(sliced(offset, count)); }

  /// The same memory, with its transfers on another queue of the same context.
  Buffer on(const detail::ContextBase& queue) const { return Buffer(movedTo(queue)); }

 private:
  static constexpr detail::Element kElement = detail::elementOf<T>();
};

template <class Array, detail::IfHostArray<const Array> = 0>
Buffer(const detail::ContextBase&, const Array&) -> Buffer<std::remove_const_t<detail::ItemOf<const Array>>>;

}  // namespace clrun
