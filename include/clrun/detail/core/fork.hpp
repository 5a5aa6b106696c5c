#pragma once

// A forked child has its parent's objects, but none of the threads behind them.

#include <atomic>

#include "config.hpp"

#ifndef _WIN32
#include <pthread.h>
#endif

namespace clrun::CLRUN_DETAIL {

// How many fork()s lie between this process and the first one that called this.
CLRUN_SHARED inline int forkDepth() {
  static std::atomic<int> depth{0};
#ifndef _WIN32
  [[maybe_unused]] static const int watching = pthread_atfork(nullptr, nullptr, [] { ++depth; });
#endif
  return depth.load(std::memory_order_relaxed);
}

}  // namespace clrun::CLRUN_DETAIL
