#pragma once

// The describe step: the only part of a launch that depends on the arguments' C++ types.

#include <functional>
#include <utility>
#include <vector>

#include "../memory/gpu_buffer.hpp"
#include "../memory/host_vector.hpp"
#include "../memory/image.hpp"
#include "arg_data.hpp"

namespace clrun {

/// Specialise this to make your own type an argument. `get` returns anything that is one already:
///
///     template <> struct clrun::ArgTraits<Matrix> {
///       template <class M> static auto get(M& m) { return clrun::span(m.cells(), m.rows * m.columns); }
///     };
template <class T, class Enable = void>
struct ArgTraits {};

template <class T>
struct ArgTraits<std::reference_wrapper<T>> {
  static T& get(std::reference_wrapper<T> reference) { return reference; }
};

class Arg;

namespace detail {

template <class T, class = void>
inline constexpr bool kHasTraits = false;
template <class T>
inline constexpr bool kHasTraits<T, std::void_t<decltype(ArgTraits<Plain<T>>::get(std::declval<T&>()))>> =
    true;

template <class T>
inline constexpr bool kIsBoolVector = false;
template <class Allocator>
inline constexpr bool kIsBoolVector<std::vector<bool, Allocator>> = true;
template <bool kSvm>
inline constexpr bool kIsBoolVector<ContextVector<bool, kSvm>> = true;

template <class T>
inline constexpr bool kIsSvmVector = false;
template <class T>
inline constexpr bool kIsSvmVector<ContextVector<T, true>> = true;

template <class T, class = void>
inline constexpr bool kHasAllocator = false;
template <class T>
inline constexpr bool kHasAllocator<T, std::void_t<typename T::allocator_type>> = true;

template <class T, class = void>
inline constexpr bool kIsValarray = false;
template <class T>
inline constexpr bool kIsValarray<T, std::void_t<decltype(std::declval<T&>().cshift(0))>> = true;

// Anything else may be a view, and reading back into an owner costs only time.
template <class T>
inline constexpr bool kOwnsItsData = kHasAllocator<T> || kIsValarray<T>;

// How long the described argument must stay valid, and what a lone variable stands for.
enum class Hold : std::uint8_t {
  ForTheCall,
  Indefinitely,
  AsArray,  // indefinitely, and a variable is an array of one
};

template <Hold kHold, class T>
auto& hold(T&& value, std::shared_ptr<const void>& owner) {
  if constexpr (kHold == Hold::ForTheCall) {
    return value;
  } else {
    return keep(std::forward<T>(value), owner);
  }
}

template <Hold kHold, class T>
void describeArray(T&& value, ArgData& arg) {
  auto& array = hold<kHold>(std::forward<T>(value), arg.owner);
  using Array = std::remove_reference_t<decltype(array)>;
  static_assert(!std::is_pointer_v<ItemOf<Array>> || kIsSvmVector<Plain<T>>,
                "clrun: host pointers mean nothing on the device; pass indices, or use an SvmVector");
  const HostArray view = viewOf(array);
  arg.kind = ArgKind::Array;
  arg.data = view.data;
  arg.bytes = view.bytes;
  arg.element = view.element;
  arg.isConst = std::is_const_v<std::remove_all_extents_t<ItemOf<Array>>>;
  arg.isFixedSize = view.data == static_cast<const void*>(std::addressof(array));
  arg.isSvm = kIsSvmVector<Plain<T>>;
  arg.isTemporary = !std::is_lvalue_reference_v<T> && (arg.isFixedSize || kOwnsItsData<Plain<T>>);
  arg.itemBytes = sizeof(ItemOf<Array>);  // NOLINT(bugprone-sizeof-expression): it may be an SVM pointer
}

template <Hold kHold, class T>
void describeValue(T&& value, ArgData& arg) {
  using Value = Plain<T>;
  constexpr Element kElement = elementOf<Value>();
  arg.element = kElement;
  arg.bytes = sizeof(Value);
  if constexpr (kHold == Hold::AsArray) {
    arg.kind = ArgKind::Array;
    arg.data = const_cast<Value*>(std::addressof(keep(std::forward<T>(value), arg.owner)));
    arg.isSingle = true;
    arg.isConst = std::is_const_v<std::remove_reference_t<T>>;
    arg.isTemporary = !std::is_lvalue_reference_v<T>;
  } else if constexpr ((std::is_arithmetic_v<Value> ||
                        std::is_enum_v<Value>)&&(sizeof(Value) <= 8 || std::is_floating_point_v<Value>)) {
    arg.kind = ArgKind::Number;
    arg.number = Number::of<Value>(value);
  } else if constexpr (kHold == Hold::ForTheCall) {
    arg.kind = ArgKind::Struct;
    arg.data = const_cast<Value*>(std::addressof(value));
  } else {
    arg.kind = ArgKind::Struct;
    arg.data = &keep(Value(value), arg.owner);
  }
}

template <Hold kHold, class Handle>
void describeHandle(const Handle& handle, ArgKind kind, ArgData& arg) {
  arg.kind = handle() != nullptr ? kind : ArgKind::Null;
  arg.data = handle();
  if constexpr (kHold != Hold::ForTheCall) arg.owner = std::make_shared<Handle>(handle);
}

template <Hold kHold, class T>
ArgData describeArg(T&& value) {
  using Value = Plain<T>;
  ArgData arg;
  if constexpr (std::is_same_v<Value, Arg>) {
    arg = value.internal();
  } else if constexpr (kHasTraits<T>) {
    std::shared_ptr<const void> whole;
    constexpr Hold kInner = kHold == Hold::ForTheCall ? Hold::Indefinitely : kHold;
    arg = describeArg<kInner>(ArgTraits<Value>::get(hold<kHold>(std::forward<T>(value), whole)));
    if (whole) arg.owner = std::make_shared<std::array<decltype(whole), 2>>(std::array{arg.owner, whole});
  } else if constexpr (std::is_base_of_v<GPU_Buffer, Value>) {
    arg.data = const_cast<BufferState*>(value.internal().get());
    arg.kind = arg.data != nullptr ? ArgKind::Buffer : ArgKind::Null;
    arg.isConst = std::is_const_v<std::remove_reference_t<T>>;
    if constexpr (kHold != Hold::ForTheCall) arg.owner = value.internal();
  } else if constexpr (std::is_base_of_v<ImageBase, Value>) {
    describeHandle<kHold, cl::Memory>(value.internal(), ArgKind::ClMemory, arg);
  } else if constexpr (std::is_base_of_v<cl::Memory, Value>) {
    describeHandle<kHold, cl::Memory>(value, ArgKind::ClMemory, arg);
  } else if constexpr (std::is_same_v<Value, cl::Sampler>) {
    describeHandle<kHold>(value, ArgKind::Sampler, arg);
  } else if constexpr (std::is_same_v<Value, cl::LocalSpaceArg>) {
    arg.kind = ArgKind::Local;
    arg.bytes = value.size_;
    arg.unchecked = true;
  } else if constexpr (std::is_null_pointer_v<Value>) {
    arg.kind = ArgKind::Null;
  } else if constexpr (std::is_pointer_v<Value>) {
    static_assert(!std::is_pointer_v<Value>,
                  "clrun: a bare pointer has no length; pass clrun::span(pointer, count)");
  } else if constexpr (kIsBoolVector<Value>) {
    static_assert(!kIsBoolVector<Value>,
                  "clrun: std::vector<bool> packs its bits; use std::vector<std::uint8_t>");
  } else if constexpr (kIsHostArray<T>) {
    describeArray<kHold>(std::forward<T>(value), arg);
  } else if constexpr (std::is_trivially_copyable_v<Value>) {
    describeValue<kHold>(std::forward<T>(value), arg);
  } else {
    static_assert(
        std::is_trivially_copyable_v<Value>,
        "clrun: this type is not trivially copyable; pass its data, or specialise clrun::ArgTraits for it");
  }
  return arg;
}

}  // namespace detail

/// Any one argument, for lists built at run time. It copies values, owns temporary containers and shares
/// buffers; it refers only to lvalue arrays and to views.
class Arg {
 public:
  template <class T, std::enable_if_t<!std::is_same_v<detail::Plain<T>, Arg> &&
                                          !std::is_same_v<detail::Plain<T>, std::vector<Arg>>,
                                      int> = 0>
  Arg(T&& value)
      : data_(detail::describeArg<detail::Hold::Indefinitely>(std::forward<T>(value))) {
  }  // NOLINT(bugprone-forwarding-reference-overload)
  Arg(std::in_place_t, detail::ArgData data) : data_(std::move(data)) {}

  const detail::ArgData& internal() const { return data_; }

 private:
  detail::ArgData data_;
};

namespace detail {

struct ArgList {
  const ArgData* data = nullptr;
  std::size_t size = 0;

  const ArgData& operator[](std::size_t index) const { return data[index]; }
};

// A call's arguments, described on the stack.
template <std::size_t kCount>
struct ArgArray {
  std::array<ArgData, kCount> args;
  operator ArgList() const { return {args.data(), kCount}; }
};

struct ArgVector {
  explicit ArgVector(const std::vector<Arg>& list) {
    for (const Arg& arg : list) args.push_back(arg.internal());
  }
  std::vector<ArgData> args;
  operator ArgList() const { return {args.data(), args.size()}; }
};

template <Hold kHold, class... Args>
auto describeAll(Args&&... args) {
  if constexpr (sizeof...(Args) == 1 && (std::is_same_v<Plain<Args>, std::vector<Arg>> && ...)) {
    return ArgVector(args...);
  } else {
    return ArgArray<sizeof...(Args)>{{describeArg<kHold>(std::forward<Args>(args))...}};
  }
}

}  // namespace detail
}  // namespace clrun
