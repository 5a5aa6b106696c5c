#pragma once

#include <functional>
#include <utility>

#include "detail/arg/arg_type.hpp"
#include "detail/arg/describe_held.hpp"
#include "span.hpp"
#include "view.hpp"

namespace clrun {

/// Specialise this to make your own type an argument. `get` returns anything that is one already:
///
///     template <> struct clrun::ArgTraits<Matrix> {
///       template <class M> static auto get(M& m) { return clrun::span(m.cells(), m.rows * m.columns); }
///     };
template <class T, class Enable>
struct ArgTraits {};

template <class T>
struct ArgTraits<std::reference_wrapper<T>> {
  static T& get(std::reference_wrapper<T> reference) { return reference; }
};

/// Any one argument, for lists built at run time. It copies values, owns temporary containers and shares
/// buffers. It refers to a named container, and follows it through resize() and swap().
///
///     std::vector<clrun::Arg> args{2.5f, x, clrun::out(y)};
///     kernel(0, args);
class Arg {
 public:
  template <class T, std::enable_if_t<!std::is_base_of_v<Arg, detail::Plain<T>> &&
                                          !std::is_same_v<detail::Plain<T>, std::vector<Arg>>,
                                      int> = 0>
  Arg(T&& value)  // NOLINT(bugprone-forwarding-reference-overload)
      : data_(detail::describeArg<detail::ArgLifetime::Indefinitely>(std::forward<T>(value))) {}
  Arg(std::in_place_t, detail::ArgData data) : data_(std::move(data)) {}

  const detail::ArgData& internal() const { return data_; }
  const detail::ArgData& internalAsArray() const { return asArray_ ? *asArray_ : data_; }

 private:
  template <class T>
  friend Arg unchecked(T&& value);

  detail::ArgData data_;
  std::shared_ptr<const detail::ArgData> asArray_;  // of unchecked(variable), should a tag follow
};

namespace CLRUN_DETAIL {

// An Arg that still tells a typed call what it holds. The tags return it.
template <class Stated>
struct TypedArg : Arg {
  using StatedType = Stated;
  TypedArg(std::in_place_t, ArgData data) : Arg(std::in_place, std::move(data)) {}
};

template <class T>
using ArrayArg = TypedArg<ArrayTypeOf<T>>;

template <class T>
ArrayArg<T> tagged(T&& array, Access access) {
  ArgData arg = describeArg<ArgLifetime::AsArray>(std::forward<T>(array));
  arg.access = access;
  return {std::in_place, std::move(arg)};
}

}  // namespace CLRUN_DETAIL

/// Sent to the device and not read back. The host's data stays as it is, whatever the kernel does.
/// On a single variable, this tag and the next two make an array of one.
template <class T>
detail::ArrayArg<T> in(T&& array) {
  return detail::tagged(std::forward<T>(array), detail::Access::In);
}

/// Read back, and sent only if the kernel is seen to read it or to leave some of it. Where that cannot be
/// seen, the elements that the kernel skips become zero or keep their values.
template <class T>
detail::ArrayArg<T> out(T&& array) {
  return detail::tagged(std::forward<T>(array), detail::Access::Out);
}

/// Sent and read back.
template <class T>
detail::ArrayArg<T> inout(T&& array) {
  return detail::tagged(std::forward<T>(array), detail::Access::InOut);
}

/// Races on this array, buffer, image or local memory are meant. Its other checks stay.
///
///     relax(range, clrun::racy(distances));
template <class T>
detail::ArrayArg<T> racy(T&& array) {
  detail::ArgData arg = detail::describeArg<detail::ArgLifetime::AsArray>(std::forward<T>(array));
  arg.isRacy = true;
  return {std::in_place, std::move(arg)};
}

/// Scratch memory of `count` elements per work-group, for a local pointer.
template <class T>
detail::TypedArg<detail::ArgType<detail::Shaped::Local, T>> local(Count count) {
  detail::ArgData arg;
  arg.kind = detail::ArgKind::Local;
  arg.element = detail::elementOf<T>();
  arg.bytes = detail::bytesOf(count.get("the size of local memory"), sizeof(T));
  return {std::in_place, std::move(arg)};
}

/// An integer that is built into the kernel, so that the compiler can unroll loops and simplify divisions.
/// Each new value costs a build, and the last bits of floating results may change.
///
///     blur(range, source, target, clrun::fixed(radius));
template <class T>
detail::TypedArg<detail::ArgTypeOf<T>> fixed(T value) {
  static_assert(std::is_integral_v<T> || std::is_enum_v<T>,
                "clrun: only an integer can be fixed(); build other values in with BuildOptions::define()");
  detail::ArgData arg = detail::describeArg<detail::ArgLifetime::Indefinitely>(std::move(value));
  arg.isFixed = true;
  return {std::in_place, std::move(arg)};
}

/// An array or a buffer as elements of type T, over the same memory. Unlike with unchecked(), its bounds are
/// still checked, and its direction is still read from the kernel.
///
///     std::vector<std::uint8_t> file = readFile();
///     scale(0, clrun::as<float>(file));
template <class T, class Array>
detail::TypedArg<detail::ArgType<detail::Shaped::Array, T>> as(Array&& array) {
  static_assert(detail::kIsPlainData<T> && !std::is_pointer_v<T>,
                "clrun: as<T>() needs a number, a vector or a plain struct for T");
  static_assert(detail::ArrayTypeOf<Array>::kShape <= detail::Shaped::Array,
                "clrun: as<T>() takes an array or a buffer");
  detail::ArgData arg = detail::describeArg<detail::ArgLifetime::AsArray>(std::forward<Array>(array));
  detail::recast(arg, detail::elementOf<T>(), sizeof(T));
  return {std::in_place, std::move(arg)};
}

/// Skips the type check: the kernel gets the bytes as they are. A number of another size is cast, and a
/// struct of another size is cut or padded with zeros.
template <class T>
Arg unchecked(T&& value) {
  using detail::ArgLifetime;
  Arg arg(std::forward<T>(value));
  arg.data_.unchecked = true;
  if constexpr (std::is_trivially_copyable_v<detail::Plain<T>> && !detail::kIsHostArray<T>) {
    // NOLINTNEXTLINE(bugprone-use-after-move): moving such a value copies it
    detail::ArgData asArray = detail::describeArg<ArgLifetime::AsArray>(std::forward<T>(value));
    asArray.unchecked = true;
    arg.asArray_ = std::make_shared<detail::ArgData>(std::move(asArray));
  }
  return arg;
}

}  // namespace clrun

#ifdef CLRUN_DEFINITIONS
#include "impl/arg.hpp"
#endif
