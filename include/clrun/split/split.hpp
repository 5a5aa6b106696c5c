#pragma once

#include <utility>

#include "../launch/tags.hpp"

namespace clrun {
namespace detail {

inline Arg splitArg(ArgData arg, std::size_t elementsPerItem) {
  if (arg.kind != ArgKind::Array || arg.isSingle || arg.isSvm) {
    fail<ArgumentError>(
        {"split() takes a host array or a HostVector; a Buffer or an SvmVector lives on one device"});
  }
  if (elementsPerItem == 0) fail<ArgumentError>({"split() needs at least one element for each item"});
  arg.perItem = bytesOf(elementsPerItem, arg.itemBytes);
  return {std::in_place, std::move(arg)};
}

}  // namespace detail

/// Promises that work-item i touches only element i of the array, or only its i-th run of `elementsPerItem`.
/// The kernel sees each piece as a whole array that starts at 0.
template <class Array>
Arg split(Array&& array, Count elementsPerItem = 1) {
  return detail::splitArg(detail::describeArg<detail::Hold::Indefinitely>(std::forward<Array>(array)),
                          elementsPerItem.get("the elements per item"));
}

/// Passes the number of the piece's first work-item, for an integer parameter.
inline Arg splitOffset() {
  detail::ArgData arg;
  arg.kind = detail::ArgKind::SplitOffset;
  return {std::in_place, std::move(arg)};
}

/// The work-items from `begin` up to, but not including, `end`.
struct ItemRange {
  std::size_t begin = 0, end = 0;
};

/// A device failed in the middle of a split launch.
class CLRUN_SHARED SplitError : public DeviceError {
 public:
  SplitError(const std::string& message, cl_int status, std::vector<ItemRange> completed)
      : DeviceError(message, status),
        completed_(std::make_shared<std::vector<ItemRange>>(std::move(completed))) {}

  /// The items whose results are in the host arrays, in order. Of the others, those in the failed piece may
  /// be partly written, and the rest are untouched.
  const std::vector<ItemRange>& completed() const { return *completed_; }

 private:
  std::shared_ptr<const std::vector<ItemRange>> completed_;
};

}  // namespace clrun
