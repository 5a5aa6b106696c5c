#pragma once

// The describe step: the only part of a launch that depends on the arguments' C++ types.

#include <functional>
#include <utility>
#include <vector>

#include "arg_data.hpp"

namespace clrun {

class Arg;
class BufferPart;
class GPU_Buffer;
class ImagePart;
template <class T, class Enable = void>
struct ArgTraits;

namespace CLRUN_DETAIL {

class ImageBase;
template <class T, bool kSvm>
class ContextVector;

// Completes the asynchronous calls that are still to write this variable.
void awaitWriters(const void* variable, std::size_t bytes);

template <class T, class = void>
inline constexpr bool kHasTraits = false;
template <class T>
inline constexpr bool kHasTraits<T, std::void_t<decltype(ArgTraits<Plain<T>>::get(std::declval<T&>()))>> =
    true;

template <class T>
inline constexpr bool kIsReference = false;
template <class T>
inline constexpr bool kIsReference<std::reference_wrapper<T>> = true;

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

template <class T>
using AllocatorOf = decltype(std::declval<T&>().get_allocator());
template <class T>
using AllocatorTypeOf = typename T::allocator_type;
template <class T>
using IfPlainMatrix = std::enable_if_t<std::is_base_of_v<typename T::PlainObject, T>>;
template <class T>
using IteratorOf =
    decltype(void(*std::declval<T&>().begin()), std::declval<T&>().begin() != std::declval<T&>().end());
template <class T>
using IfYieldsValues = std::enable_if_t<!std::is_reference_v<decltype(*std::declval<T&>().begin())>>;

template <class T, class = void>
inline constexpr bool kIsValarray = false;
template <class T>
inline constexpr bool kIsValarray<T, std::void_t<decltype(std::declval<T&>().cshift(0))>> = true;

// Anything else may be a view, and reading back into an owner costs only time.
template <class T>
inline constexpr bool kOwnsItsData = kHasAny<T, AllocatorOf, IfPlainMatrix> || kIsValarray<T>;

// A view may be gone long before the memory that it showed, so only what may own memory is looked at again.
template <class T>
inline constexpr bool kIsContainer =
    !std::is_trivially_destructible_v<T> && (!kIsStrided<T> || kOwnsItsData<T> || kHas<AllocatorTypeOf, T>);

// Whether a range's elements are anywhere but inside the object itself.
template <class T>
bool isLazyRange([[maybe_unused]] T& value) {
  if constexpr (!kHas<IteratorOf, T>) {
    return false;
  } else if constexpr (kHas<IfYieldsValues, T>) {
    return true;
  } else {
    if (!(value.begin() != value.end())) return true;
    const auto* first = static_cast<const void*>(std::addressof(*value.begin()));
    const auto* self = std::addressof(value);
    return std::less<const void*>()(first, self) || !std::less<const void*>()(first, self + 1);
  }
}

// How long the described argument must stay valid, and what a lone variable stands for.
enum class ArgLifetime : std::uint8_t {
  ForTheCall,
  Indefinitely,
  AsArray,  // indefinitely, and a variable is an array of one
};

template <ArgLifetime kLifetime, class T>
auto& keepFor(T&& value, std::shared_ptr<const void>& owner) {
  if constexpr (kLifetime == ArgLifetime::ForTheCall) {
    return static_cast<std::remove_reference_t<T>&>(value);
  } else {
    return keep(std::forward<T>(value), owner);
  }
}

inline void keepToo(std::shared_ptr<const void>& owner, const std::shared_ptr<const void>& other) {
  owner =
      owner ? std::make_shared<std::array<std::shared_ptr<const void>, 2>>(std::array{owner, other}) : other;
}

// Like an array of another library, but with no memory or no strides to tell: its own bytes are not its
// elements.
template <class T, class = void>
inline constexpr bool kIsExpression = false;
template <class T>
inline constexpr bool
    kIsExpression<T, std::void_t<decltype(std::declval<T&>().eval()), typename T::PlainObject>> = true;

template <ArgLifetime kLifetime, class T>
void describeArray(T&& value, ArgData& arg) {
  auto& array = keepFor<kLifetime>(std::forward<T>(value), arg.owner);
  using Array = std::remove_reference_t<decltype(array)>;
  static_assert(!std::is_pointer_v<ItemOf<Array>> || kIsSvmVector<Plain<T>>,
                "clrun: host pointers mean nothing on the device; pass indices, or use an SvmVector");
  const HostArray view = viewOf(array);
  arg.kind = ArgKind::Array;
  arg.data = view.data;
  arg.bytes = view.bytes;
  arg.element = view.element;
  arg.order = view.order;
  arg.sides = view.sides;
  if constexpr (kIsStrided<Array>) {
    arg.layout = view.layout.get();
    if (view.layout) keepToo(arg.owner, view.layout);
  }
  arg.isConst = std::is_const_v<std::remove_all_extents_t<ItemOf<Array>>>;
  arg.isFixedSize = !view.layout && view.data == static_cast<const void*>(std::addressof(array));
  arg.isSvm = kIsSvmVector<Plain<T>>;
  arg.isTemporary = !std::is_lvalue_reference_v<T> && (arg.isFixedSize || kOwnsItsData<Plain<T>>);
  arg.itemBytes = sizeof(ItemOf<Array>);  // NOLINT(bugprone-sizeof-expression): it may be an SVM pointer
}

template <ArgLifetime kLifetime, class T>
void describeValue(T&& value, ArgData& arg) {
  using Value = Plain<T>;
  constexpr Element kElement = elementOf<Value>();
  arg.element = kElement;
  arg.bytes = sizeof(Value);
  arg.isLazyRange = isLazyRange(const_cast<Value&>(value));
  if constexpr (kLifetime != ArgLifetime::AsArray && std::is_lvalue_reference_v<T>) {
    awaitWriters(const_cast<const Value*>(std::addressof(value)), sizeof(Value));
  }
  if constexpr (kLifetime == ArgLifetime::AsArray) {
    arg.kind = ArgKind::Array;
    arg.data = const_cast<Value*>(std::addressof(keep(std::forward<T>(value), arg.owner)));
    arg.isSingle = true;
    arg.isConst = std::is_const_v<std::remove_reference_t<T>>;
    arg.isTemporary = !std::is_lvalue_reference_v<T>;
  } else if constexpr ((std::is_arithmetic_v<Value> ||
                        std::is_enum_v<Value>)&&(sizeof(Value) <= 8 || std::is_floating_point_v<Value>)) {
    arg.kind = ArgKind::Number;
    arg.number = Number::of(const_cast<const Value&>(value));
  } else if constexpr (kLifetime == ArgLifetime::ForTheCall) {
    arg.kind = ArgKind::Struct;
    arg.data = const_cast<Value*>(std::addressof(value));
  } else {
    arg.kind = ArgKind::Struct;
    arg.data = &keep(Value(value), arg.owner);
  }
}

template <ArgLifetime kLifetime, class Handle>
void describeHandle(const Handle& handle, ArgKind kind, ArgData& arg) {
  arg.kind = handle() != nullptr ? kind : ArgKind::Null;
  arg.data = handle();
  if constexpr (kLifetime != ArgLifetime::ForTheCall) arg.owner = std::make_shared<Handle>(handle);
}

template <ArgLifetime kLifetime, class T>
ArgData describeArg(T&& value);

// Makes the argument describe this variable again at each use.
template <ArgLifetime kLifetime, class T>
void follow(T& variable, ArgData& arg) {
  arg.container = const_cast<Plain<T>*>(std::addressof(variable));
  arg.describeAgain = [](void* followed) { return describeArg<kLifetime>(*static_cast<T*>(followed)); };
}

template <ArgLifetime kLifetime, class T>
ArgData describeArg(T&& value) {
  using Value = Plain<T>;
  ArgData arg;
  if constexpr (std::is_base_of_v<Arg, Value>) {
    arg = currentOf(kLifetime == ArgLifetime::AsArray ? value.internalAsArray() : value.internal());
  } else if constexpr (kHasTraits<T>) {
    std::shared_ptr<const void> whole;
    constexpr ArgLifetime kInner =
        kLifetime == ArgLifetime::ForTheCall ? ArgLifetime::Indefinitely : kLifetime;
    arg = describeArg<kInner>(ArgTraits<Value>::get(keepFor<kLifetime>(std::forward<T>(value), whole)));
    if (whole) keepToo(arg.owner, whole);
  } else if constexpr (std::is_base_of_v<GPU_Buffer, Value>) {
    arg.data = const_cast<void*>(static_cast<const void*>(value.internal().get()));
    arg.kind = arg.data != nullptr ? ArgKind::Buffer : ArgKind::Null;
    arg.isConst = std::is_const_v<std::remove_reference_t<T>>;
    if constexpr (kLifetime != ArgLifetime::ForTheCall) arg.owner = value.internal();
  } else if constexpr (std::is_base_of_v<ImageBase, Value>) {
    describeHandle<ArgLifetime::ForTheCall>(value.internal(), ArgKind::ClMemory, arg);
    if constexpr (kLifetime != ArgLifetime::ForTheCall) arg.owner = std::make_shared<Value>(value);
  } else if constexpr (std::is_same_v<Value, BufferPart> || std::is_same_v<Value, ImagePart>) {
    static_assert(sizeof(Value) == 0,
                  "clrun: a part() is no kernel argument; pass the whole, or a buffer's slice(), or copyTo() "
                  "one of its size");
  } else if constexpr (std::is_base_of_v<cl::Memory, Value>) {
    describeHandle<kLifetime, cl::Memory>(value, ArgKind::ClMemory, arg);
  } else if constexpr (std::is_same_v<Value, cl::Sampler>) {
    describeHandle<kLifetime>(value, ArgKind::Sampler, arg);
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
    describeArray<kLifetime>(std::forward<T>(value), arg);
  } else if constexpr (kHas<DataHandleOf, Value>) {
    static_assert(!kHas<DataHandleOf, Value>,
                  "clrun: this view does not tell where its elements lie; pass clrun::view(pointer, "
                  "{extents}, {strides})");
  } else if constexpr (kIsExpression<Value>) {
    static_assert(!kIsExpression<Value>,
                  "clrun: this expression has no memory of its own; pass its eval() as an input, or a matrix "
                  "or a clrun::view() as an output");
  } else if constexpr (std::is_trivially_copyable_v<Value>) {
    describeValue<kLifetime>(std::forward<T>(value), arg);
  } else {
    static_assert(std::is_trivially_copyable_v<Value>,
                  "clrun: this type is not trivially copyable; pass its data, or specialise clrun::ArgTraits "
                  "for it. clrun::view() describes data with gaps");
  }
  // NOLINTBEGIN(bugprone-use-after-move): these were not moved from
  if constexpr (kLifetime == ArgLifetime::AsArray && kIsReference<Value>) {
    follow<kLifetime>(value.get(), arg);
  } else if constexpr (kLifetime != ArgLifetime::ForTheCall && std::is_lvalue_reference_v<T> &&
                       (kHasTraits<T> || kIsHostArray<T>)) {
    if constexpr (kIsContainer<Value>) {
      if (arg.kind == ArgKind::Array) follow<kLifetime>(value, arg);
    }
  }
  // NOLINTEND(bugprone-use-after-move)
  return arg;
}

// A call's arguments, described on the stack.
template <std::size_t kCount>
struct ArgArray {
  std::array<ArgData, kCount> args;
  operator ArgList() const { return {args.data(), kCount}; }
};

struct ArgVector {
  explicit ArgVector(const std::vector<Arg>& list);
  std::vector<ArgData> args;
  operator ArgList() const { return {args.data(), args.size()}; }
};

template <ArgLifetime kLifetime, class... Args>
auto describeAll(Args&&... args) {
  if constexpr (sizeof...(Args) == 1 && (std::is_same_v<Plain<Args>, std::vector<Arg>> && ...)) {
    return ArgVector(args...);
  } else {
    return ArgArray<sizeof...(Args)>{{describeArg<kLifetime>(std::forward<Args>(args))...}};
  }
}

}  // namespace CLRUN_DETAIL
}  // namespace clrun
