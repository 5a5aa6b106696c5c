#pragma once

// Describes the argument of Kernel::with(), which may outlive whatever it was given.

#include "describe.hpp"

namespace clrun::CLRUN_DETAIL {

template <class T>
constexpr bool leadsToHostArray() {
  if constexpr (kHasTraits<T>) {
    return leadsToHostArray<decltype(ArgTraits<Plain<T>>::get(std::declval<T&>()))>();
  } else {
    return kIsHostArray<T> && !std::is_base_of_v<GPU_Buffer, Plain<T>>;
  }
}

// Gives the argument its own copy of an array that lies inside the object which it was made from.
void copyIfInside(ArgData& arg, const void* object, std::size_t bytes);

template <class T>
ArgData describeHeld(T&& value) {
  constexpr ArgLifetime kLifetime = ArgLifetime::Indefinitely;
  if constexpr (kIsReference<Plain<T>>) {
    ArgData arg;
    follow<kLifetime>(value.get(), arg);
    return arg;
  } else if constexpr (std::is_lvalue_reference_v<T> && leadsToHostArray<T>()) {
    static_assert(!kIsContainer<Plain<T>>,
                  "clrun: with() would refer to this container, which may be gone before the call; pass "
                  "std::ref(container) if it lives long enough, or a copy of it for the kernel to own");
    ArgData arg = describeArg<kLifetime>(value);
    copyIfInside(arg, std::addressof(value), sizeof value);
    return arg;
  } else {
    return describeArg<kLifetime>(std::forward<T>(value));
  }
}

}  // namespace clrun::CLRUN_DETAIL
