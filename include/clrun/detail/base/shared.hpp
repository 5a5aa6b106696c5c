#pragma once

#include <memory>
#include <utility>

#include "config.hpp"

namespace clrun::CLRUN_DETAIL {

// Each type of std::make_shared costs every user's build some fifty functions. Here all types share one kind
// of control block, for a second allocation, so calls that allocate at every launch keep to std::make_shared.
// It does not set up shared_from_this().
template <class T, class... Args>
std::shared_ptr<T> makeShared(Args&&... args) {
  void (*const destroy)(const void*) = [](const void* unused) { delete static_cast<const T*>(unused); };
  T* const object = new T(std::forward<Args>(args)...);
  return {std::shared_ptr<const void>(static_cast<const void*>(object), destroy), object};
}

}  // namespace clrun::CLRUN_DETAIL
