#pragma once

#include "detail/core/host_array.hpp"

namespace clrun {
namespace CLRUN_DETAIL {

// A distance in elements, given as any integer type. It may be negative.
class Stride {
 public:
  template <class T, IfCount<T> = 0>
  constexpr Stride(T elements) : elements_(static_cast<std::ptrdiff_t>(elements)) {}

  constexpr std::ptrdiff_t get() const { return elements_; }

 private:
  std::ptrdiff_t elements_;
};

}  // namespace CLRUN_DETAIL

/// Some of the elements of the application's own array. A kernel sees them packed, last extent fastest, and
/// no others travel or change.
///
///     kernel(0, clrun::view(pixels + y * pitch + x, {height, width}, {pitch, 1}));
template <class T>
class StridedView {
 public:
  StridedView(T* first, const Count* extents, const detail::Stride* strides, std::size_t rank)
      : strides_{first, {}} {
    for (std::size_t d = 0; d < rank; ++d)
      strides_.axes.add(extents[d].get("a view's extent"), strides[d].get());
  }

  detail::Strided<T> internalStrides() const { return strides_; }

 private:
  detail::Strided<T> strides_;
};

// One for each rank, which g++ 8 cannot deduce.
template <class T>
StridedView<T> view(T* first, const Count (&extents)[1], const detail::Stride (&strides)[1]) {
  return {first, extents, strides, 1};
}
template <class T>
StridedView<T> view(T* first, const Count (&extents)[2], const detail::Stride (&strides)[2]) {
  return {first, extents, strides, 2};
}
template <class T>
StridedView<T> view(T* first, const Count (&extents)[3], const detail::Stride (&strides)[3]) {
  return {first, extents, strides, 3};
}

}  // namespace clrun

#ifdef CLRUN_DEFINITIONS
#include "impl/view.hpp"
#endif
