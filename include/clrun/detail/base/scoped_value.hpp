#pragma once

#include <utility>

#include "config.hpp"

namespace clrun::CLRUN_DETAIL {

// Gives a variable another value until the end of a scope.
template <class T>
class ScopedValue {
 public:
  ScopedValue(T& variable, T value) : variable_(variable), before_(std::exchange(variable, value)) {}
  ScopedValue(const ScopedValue&) = delete;
  ScopedValue& operator=(const ScopedValue&) = delete;
  ~ScopedValue() { variable_ = before_; }

 private:
  T& variable_;
  const T before_;
};

}  // namespace clrun::CLRUN_DETAIL
