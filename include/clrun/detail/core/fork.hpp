#pragma once

// A forked child has its parent's objects, but none of the threads behind them. The same goes for a DLL
// while Windows ends its process, which therefore counts as a fork.

#include <atomic>
#include <memory>
#include <utility>

#include "config.hpp"
#include "windows.hpp"

#ifndef _WIN32
#include <pthread.h>
#endif

namespace clrun::CLRUN_DETAIL {

// How many fork()s lie between this process and the first one that called this.
CLRUN_SHARED inline int forkDepth() {
#ifdef _WIN32
  static const auto isEnding =
      functionIn<unsigned char __stdcall()>(LoadLibraryW(L"ntdll.dll"), "RtlDllShutdownInProgress");
  return isEnding != nullptr && isEnding() != 0 ? 1 : 0;
#else
  static std::atomic<int> depth{0};
  [[maybe_unused]] static const int watching = pthread_atfork(nullptr, nullptr, [] { ++depth; });
  return depth.load(std::memory_order_relaxed);
#endif
}

// For what owns OpenCL handles. A child never destroys one that it inherited: even a release takes the
// driver's locks, which a thread of the parent may have held at the fork.
template <class T, class... Args>
std::shared_ptr<T> makeForThisProcess(Args&&... args) {
  return {new T(std::forward<Args>(args)...), [depth = forkDepth()](T* unused) {
            if (depth == forkDepth()) delete unused;
          }};
}

}  // namespace clrun::CLRUN_DETAIL
