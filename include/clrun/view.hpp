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
  template <std::size_t kRank>
  StridedView(T* first, const Count (&extents)[kRank], const detail::Stride (&strides)[kRank])
      : strides_{first, {}} {
    static_assert(kRank <= 3, "clrun: a view has one to three dimensions");
    for (std::size_t d = 0; d < kRank; ++d)
      strides_.axes.add(extents[d].get("a view's extent"), strides[d].get());
  }

  detail::Strided<T> internalStrides() const { return strides_; }

 private:
  detail::Strided<T> strides_;
};

template <class T, std::size_t kRank>
StridedView<T> view(T* first, const Count (&extents)[kRank], const detail::Stride (&strides)[kRank]) {
  return {first, extents, strides};
}

}  // namespace clrun

#ifdef CLRUN_DEFINITIONS
#include "impl/view.hpp"
#endif
