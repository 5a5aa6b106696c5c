#pragma once

#include <memory>
#include <utility>

#include "../core/host_array.hpp"
#include "context_base.hpp"
#include "event.hpp"
#include "way.hpp"

namespace clrun {
namespace detail {
class BufferState;
}

/// A device array whose element type is known at run time. Copies share the memory.
/// Transfers run on the queue of the Context that it was made with.
class GPU_Buffer {  // NOLINT(readability-identifier-naming)
 public:
  /// Empty, and of no context. As an argument it is a null pointer.
  GPU_Buffer() = default;
  explicit GPU_Buffer(std::shared_ptr<const detail::BufferState> state);

  std::size_t size() const;
  std::size_t bytes() const;
  bool empty() const { return bytes() == 0; }
  /// Such as "float" or "int4".
  std::string elementType() const;

  /// The host array must have the same base type and the same size in bytes.
  template <class Array, detail::IfHostArray<Array> = 0>
  void read(Array&& destination) const {
    transfer(detail::Way::ToHost, detail::writableViewOf(destination));
  }
  template <class Array, detail::IfHostArray<const Array> = 0>
  void write(const Array& source) const {
    transfer(detail::Way::ToDevice, detail::viewOf(source));
  }
  /// A temporary is kept until the transfer is done; any other array must outlive the Event.
  template <class Array, detail::IfHostArray<Array> = 0>
  Event readAsync(Array&& destination) const {
    std::shared_ptr<const void> owner;
    const detail::HostArray host =
        detail::writableViewOf(detail::keep(std::forward<Array>(destination), owner));
    return transferAsync(detail::Way::ToHost, host, owner);
  }
  template <class Array, detail::IfHostArray<Array> = 0>
  Event writeAsync(Array&& source) const {
    std::shared_ptr<const void> owner;
    const detail::HostArray host = detail::viewOf(detail::keep(std::forward<Array>(source), owner));
    return transferAsync(detail::Way::ToDevice, host, owner);
  }

  /// Copies on the device. The target must have the same base type and size.
  void copyTo(const GPU_Buffer& target) const;

  /// For a slice, a sub-buffer.
  cl::Buffer cl() const;
  const std::shared_ptr<const detail::BufferState>& internal() const { return state_; }

 protected:
  // The untyped halves of Buffer<T>'s members.
  GPU_Buffer(const detail::ContextBase& context, std::size_t bytes, const detail::Element& element,
             std::size_t stride);
  GPU_Buffer(const detail::ContextBase& context, const cl::Buffer& buffer, const detail::Element& element,
             std::size_t stride);
  GPU_Buffer(const GPU_Buffer& other, const detail::Element& element, std::size_t stride);
  void fillWith(const void* value) const;
  GPU_Buffer cloned() const;
  GPU_Buffer sliced(Count offset, Count count) const;
  GPU_Buffer movedTo(const detail::ContextBase& queue) const;
  std::shared_ptr<void> mapped() const;

 private:
  void transfer(detail::Way way, const detail::HostArray& host) const;
  Event transferAsync(detail::Way way, const detail::HostArray& host,
                      const std::shared_ptr<const void>& owner) const;

  const detail::BufferState& state() const;

  std::shared_ptr<const detail::BufferState> state_;
};

namespace util {
using clrun::GPU_Buffer;
}

}  // namespace clrun
