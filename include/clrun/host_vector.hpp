#pragma once

#include <initializer_list>
#include <memory>
#include <vector>

#include "context.hpp"

namespace clrun {
namespace CLRUN_DETAIL {

// Where a HostVector or an SvmVector gets its bytes.
class VectorMemory {
 public:
  VectorMemory(const Context& context, bool svm);

  void* allocate(std::size_t bytes) const;
  void release(void* data, std::size_t bytes) const noexcept;
  bool sameAs(const VectorMemory& other) const;

 private:
  Context context_;
  bool svm_;
};

template <class T, bool kSvm>
class ContextAllocator {
 public:
  using value_type = T;
  using propagate_on_container_move_assignment = std::true_type;
  using propagate_on_container_swap = std::true_type;
  template <class U>
  struct rebind {  // NOLINT(readability-identifier-naming)
    using other = ContextAllocator<U, kSvm>;
  };

  explicit ContextAllocator(const Context& context) : memory_(context, kSvm) {}
  template <class U>
  ContextAllocator(const ContextAllocator<U, kSvm>& other) : memory_(other.memory()) {}

  T* allocate(std::size_t count) { return static_cast<T*>(memory_.allocate(bytesOf(count, kItemBytes))); }
  void deallocate(T* data, std::size_t count) noexcept { memory_.release(data, count * kItemBytes); }

  const VectorMemory& memory() const { return memory_; }
  bool operator==(const ContextAllocator& other) const { return memory_.sameAs(other.memory_); }
  bool operator!=(const ContextAllocator& other) const { return !(*this == other); }

 private:
  static constexpr std::size_t kItemBytes =
      sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may be a pointer
  VectorMemory memory_;
};

// A std::vector whose memory comes from a context.
template <class T, bool kSvm>
class ContextVector : public std::vector<T, ContextAllocator<T, kSvm>> {
  using Allocator = ContextAllocator<T, kSvm>;
  using Base = std::vector<T, Allocator>;

 public:
  explicit ContextVector(const Context& context) : Base(Allocator(context)) {}
  ContextVector(const Context& context, Count count, const T& value = T())
      : Base(checked(count), value, Allocator(context)) {}
  ContextVector(const Context& context, std::initializer_list<T> contents)
      : Base(contents, Allocator(context)) {}
  template <class Array, IfHostArray<const Array> = 0>
  ContextVector(const Context& context, const Array& contents) : Base(copyOf(contents, Allocator(context))) {}

 private:
  template <class Array>
  static Base copyOf(const Array& contents, const Allocator& allocator) {
    if constexpr (kIsStrided<const Array>) {
      const HostArray array = viewOf(contents);
      std::vector<std::remove_const_t<ItemOf<const Array>>> packed(array.bytes / sizeof(ItemOf<const Array>));
      packInto(packed.data(), array);
      return Base(packed.begin(), packed.end(), allocator);
    } else {
      return Base(dataOf(contents), dataOf(contents) + std::size(contents), allocator);
    }
  }

  static std::size_t checked(Count count) {
    const std::size_t size = count.get("a vector's size");
    // A std::vector stops at half the address space.
    bytesOf(size, sizeof(T), kMaxSize / 2);  // NOLINT(bugprone-sizeof-expression)
    return size;
  }
};

}  // namespace CLRUN_DETAIL

/// A std::vector in the host memory that the context's device reaches fastest: pinned for a discrete GPU,
/// usable in place for a device that shares the host's memory.
///
///     clrun::HostVector<float> x(context, 1 << 20);
template <class T>
using HostVector = detail::ContextVector<T, false>;

/// A std::vector in shared virtual memory: pointers into it hold on the host and in kernels. Pass a kernel
/// every SvmVector that it reaches. Growing it moves it, as with any vector.
///
///     clrun::SvmVector<Node> tree(context, 100);
///     tree[0].left = &tree[1];
template <class T>
using SvmVector = detail::ContextVector<T, true>;

}  // namespace clrun

#ifdef CLRUN_DEFINITIONS
#include "impl/host_vector.hpp"
#endif
