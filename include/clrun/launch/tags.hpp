#pragma once

#include <utility>

#include "arg.hpp"

namespace clrun {
namespace detail {

inline Arg directed(ArgData arg, Direction direction) {
  arg.direction = direction;
  return {std::in_place, std::move(arg)};
}

}  // namespace detail

/// Sent to the device and not read back. The host's data stays as it is, whatever the kernel does.
/// On a single variable, this tag and the next two make an array of one.
template <class T>
Arg in(T&& array) {
  return detail::directed(detail::describeArg<detail::Hold::AsArray>(std::forward<T>(array)),
                          detail::Direction::In);
}

/// Read back and not sent. Elements that the kernel does not write are unspecified.
template <class T>
Arg out(T&& array) {
  return detail::directed(detail::describeArg<detail::Hold::AsArray>(std::forward<T>(array)),
                          detail::Direction::Out);
}

/// Sent and read back.
template <class T>
Arg inout(T&& array) {
  return detail::directed(detail::describeArg<detail::Hold::AsArray>(std::forward<T>(array)),
                          detail::Direction::InOut);
}

/// Scratch memory of `count` elements per work-group, for a local pointer.
template <class T>
Arg local(Count count) {
  detail::ArgData arg;
  arg.kind = detail::ArgKind::Local;
  arg.element = detail::elementOf<T>();
  arg.bytes = detail::bytesOf(count.get("the size of local memory"), sizeof(T));
  return {std::in_place, std::move(arg)};
}

/// Skips the type check: the kernel gets the bytes as they are. A number of another size is cast, and a
/// struct of another size is cut or padded with zeros.
template <class T>
Arg unchecked(T&& value) {
  detail::ArgData arg = detail::describeArg<detail::Hold::Indefinitely>(std::forward<T>(value));
  arg.unchecked = true;
  return {std::in_place, std::move(arg)};
}

}  // namespace clrun
