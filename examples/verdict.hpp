#pragma once

// How the examples check their own results.

#include <cmath>
#include <cstdio>
#include <vector>

// Prints the outcome, and gives the exit code.
inline int verdict(const char* claim, bool holds) {
  std::printf("%s: %s\n", claim, holds ? "yes" : "NO");
  return holds ? 0 : 1;
}

template <class T>
bool allClose(const std::vector<T>& got, const std::vector<T>& expected, double tolerance) {
  for (std::size_t i = 0; i < got.size() && i < expected.size(); ++i) {
    if (!(std::abs(static_cast<double>(got[i]) - static_cast<double>(expected[i])) <= tolerance))
      return false;
  }
  return got.size() == expected.size();
}
