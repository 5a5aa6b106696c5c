#pragma once

#include <initializer_list>
#include <vector>

#include "context.hpp"
#include "detail/arg/host_transfers.hpp"
#include "detail/base/strided_box.hpp"
#include "detail/opencl/rectangle.hpp"

namespace clrun {
namespace CLRUN_DETAIL {
class BufferState;
enum class Overlap : std::uint8_t { Not, Partly, Wholly };
}  // namespace CLRUN_DETAIL

class GPU_Buffer;
class ImagePart;

/// A rectangle or box of a buffer, to read() and write() as a packed array, with or without waiting.
///
///     grid.part({x, y}, {width, height}, gridWidth).read(tile);
class BufferPart : public detail::mixin::HostTransfers<BufferPart, Event> {
 public:
  BufferPart(std::shared_ptr<const detail::BufferState> buffer, const detail::StridedBox& box)
      : buffer_(std::move(buffer)), box_(box) {}

  /// Copies on the device, to a part of the same size or, packed, to a whole buffer.
  void copyTo(const BufferPart& target) const;
  void copyTo(const GPU_Buffer& target) const;

 private:
  friend HostTransfers;
  friend GPU_Buffer;
  void transfer(detail::CopyDirection direction, const detail::HostArray& host) const;
  Event transferAsync(detail::CopyDirection direction, const detail::HostArray& host,
                      const std::shared_ptr<const void>& owner) const;

  std::shared_ptr<const detail::BufferState> buffer_;
  detail::StridedBox box_;
};

/// A device array whose element type is known at run time. Copies share the memory.
/// Transfers run on the queue of the Context that it was made with. To read() or write() it, with or without
/// waiting, a host array must have the same base type and the same size in bytes.
///
///     std::vector<clrun::GPU_Buffer> sums = kernels.runKernelBuffer("add", 0, input, &output);
class GPU_Buffer
    : public detail::mixin::HostTransfers<GPU_Buffer, Event> {  // NOLINT(readability-identifier-naming)
 public:
  /// Empty, and of no context. As an argument it is a null pointer.
  GPU_Buffer() = default;
  explicit GPU_Buffer(std::shared_ptr<const detail::BufferState> state);

  /// Whether it has a context. One of no elements may.
  explicit operator bool() const { return state_ != nullptr; }
  Context context() const;

  std::size_t size() const;
  std::size_t bytes() const;
  bool empty() const { return bytes() == 0; }
  /// Such as "float" or "int4".
  std::string elementType() const;

  /// Part of the buffer, which is taken for rows of `gridWidth` elements, and slices of `gridHeight` rows.
  BufferPart part(const Count (&origin)[2], const Count (&size)[2], Count gridWidth) const {
    return partOf({origin, size}, gridWidth, 0);
  }
  BufferPart part(const Count (&origin)[3], const Count (&size)[3], Count gridWidth, Count gridHeight) const {
    return partOf({origin, size}, gridWidth, gridHeight);
  }

  /// Copies on the device. The target must have the same base type and size.
  void copyTo(const GPU_Buffer& target) const;
  void copyTo(const BufferPart& target) const;
  void copyTo(const ImagePart& target) const;

  /// For a slice, a sub-buffer.
  cl::Buffer cl() const;
  const std::shared_ptr<const detail::BufferState>& internal() const { return state_; }
  detail::Overlap internalOverlapWith(const GPU_Buffer& other) const;

 protected:
  // The untyped halves of Buffer<T>'s members.
  GPU_Buffer(const Context& context, std::size_t bytes, const detail::Element& element, std::size_t stride);
  GPU_Buffer(const Context& context, const cl::Buffer& buffer, const detail::Element& element,
             std::size_t stride);
  GPU_Buffer(const GPU_Buffer& other, const detail::Element& element, std::size_t stride);
  void fillWith(const void* value) const;
  GPU_Buffer cloned() const;
  GPU_Buffer sliced(Count offset, Count count) const;
  GPU_Buffer element(Count index) const;
  void resizeWith(Count count, const void* value);
  GPU_Buffer movedTo(const Context& queue) const;
  std::shared_ptr<void> mapped() const;

 private:
  friend HostTransfers;
  friend BufferPart;
  friend ImagePart;
  BufferPart partOf(const detail::Rectangle& part, Count gridWidth, Count gridHeight) const;
  void transfer(detail::CopyDirection direction, const detail::HostArray& host) const;
  Event transferAsync(detail::CopyDirection direction, const detail::HostArray& host,
                      const std::shared_ptr<const void>& owner) const;

  const detail::BufferState& state() const;

  std::shared_ptr<const detail::BufferState> state_;
};

namespace util {
using clrun::GPU_Buffer;
}

/// A buffer's contents in host memory, to read and write while this object, or a copy of it, lives.
///
///     buffer.map()[0] = 7;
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

/// An array of T on the device. Copies share the memory; clone() makes a new one.
///
///     clrun::Buffer<float> x(context, values), y(context, values.size());
///     kernel(0, x, y);
///     std::vector<float> results = y.read();
template <class T>
class Buffer : public GPU_Buffer {
  static_assert(detail::kIsPlainData<T>,
                "clrun: a Buffer's elements must be trivially copyable; use numbers or plain structs");

 public:
  using value_type = T;

  Buffer() = default;
  /// Filled with zeros.
  Buffer(const Context& context, Count count)
      : GPU_Buffer(context, detail::bytesOf(count.get("a buffer's size"), sizeof(T)), kElement, sizeof(T)) {}
  Buffer(const Context& context, Count count, const T& value) : Buffer(context, count) { fill(value); }
  template <class Array, detail::IfHostArray<const Array> = 0>
  Buffer(const Context& context, const Array& contents)
      : GPU_Buffer(context, detail::viewOf(contents).bytes, kElement, sizeof(T)) {
    write(contents);
  }
  Buffer(const Context& context, std::initializer_list<T> contents)
      : Buffer(context, span<const T>(contents.begin(), contents.size())) {}
  /// Shares the application's buffer.
  Buffer(const Context& context, const cl::Buffer& buffer)
      : GPU_Buffer(context, buffer, kElement, sizeof(T)) {}
  /// Gives an untyped buffer its type back. The base type must match.
  explicit Buffer(const GPU_Buffer& untyped) : GPU_Buffer(untyped, kElement, sizeof(T)) {}

  using GPU_Buffer::read;
  std::vector<T> read() const {
    std::vector<T> contents = detail::vectorOf<T>(size());
    if (!empty()) read(contents);
    return contents;
  }

  using GPU_Buffer::write;
  void write(std::initializer_list<T> contents) const {
    write(span<const T>(contents.begin(), contents.size()));
  }

  /// A copy of one element, const so that assigning to it does not compile. Each call is a transfer, so
  /// read() or map() many.
  const T at(Count index) const {
    T value;
    element(index).read(span<T>(&value, 1));
    return value;
  }
  void set(Count index, const T& value) const { element(index).write(span<const T>(&value, 1)); }

  /// If the size differs, moves this handle to new memory with the same first elements; copies and slices
  /// keep the old. Added elements are zero, or `value`.
  void resize(Count count) { resizeWith(count, nullptr); }
  void resize(Count count, const T& value) { resizeWith(count, &value); }

  void fill(const T& value) const { fillWith(&value); }
  Buffer clone() const { return Buffer(cloned()); }

  /// Until the view is gone, the buffer cannot be an argument or take part in a transfer. A second view
  /// of mapped memory shares the first.
  [[nodiscard]] Mapped<T> map() const { return {mapped(), size()}; }

  /// A view of `count` elements from `offset` on.
  Buffer slice(Count offset, Count count) const { return Buffer(sliced(offset, count)); }

  /// The same memory, with its transfers on another queue of the same context.
  Buffer on(const Context& queue) const { return Buffer(movedTo(queue)); }

 private:
  static constexpr detail::Element kElement = detail::elementOf<T>();
};

template <class Array, detail::IfHostArray<const Array> = 0>
Buffer(const Context&, const Array&) -> Buffer<std::remove_const_t<detail::ItemOf<const Array>>>;

}  // namespace clrun

#ifdef CLRUN_DEFINITIONS
#include "impl/buffer.hpp"
#endif
