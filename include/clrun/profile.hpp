#pragma once

#include <chrono>
#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include "detail/base/config.hpp"

namespace clrun {

/// Running totals of a context and of those made from it with newQueue().
///
///     std::cout << context.stats().bytesToDevice;
struct Stats {
  std::uint64_t launches = 0;
  /// Bytes handed over in each direction, whether they were copied or used in place.
  std::uint64_t bytesToDevice = 0;
  std::uint64_t bytesToHost = 0;
  /// Device buffers and images created.
  std::uint64_t allocations = 0;
  /// Programs loaded, and how many of those came from the disk cache.
  std::uint64_t builds = 0;
  std::uint64_t cacheHits = 0;
  /// Device memory that the pool owns now, in use or idle.
  std::uint64_t pooledBytes = 0;
  /// All device memory that the context holds now: the pool's, and that of its buffers and images.
  std::uint64_t deviceBytes = 0;
  /// The launches that ran a copy of their kernel with lanes.
  std::uint64_t launchesWithLanes = 0;
};

/// A kernel, or a direction of transfer.
///
///     std::cout << context.profile().kernel("add").count;
struct ProfileRow {
  std::string name;
  std::uint64_t count = 0;
  /// For a kernel, the sizes of the arrays that it was given.
  std::uint64_t bytes = 0;
  /// Covers only the work done while profiling was on.
  std::chrono::nanoseconds deviceTime{};
  /// For a kernel, its file and defines. Each build has rows of its own.
  std::string program{};
};

/// Where a context's time went. Prints as a table.
///
///     context.setProfiling(true);
///     kernel(0, x, y);
///     std::cout << context.profile();
struct Profile {
  std::vector<ProfileRow> kernels;
  ProfileRow toDevice, toHost;
  /// Whether profiling has ever been on.
  bool timed = false;

  /// The sum over all builds of the kernel; zeros if it has not run.
  ProfileRow kernel(std::string_view name) const;
  std::string str() const;

  friend std::ostream& operator<<(std::ostream& out, const Profile& profile) { return out << profile.str(); }
};

/// Throws an Error if CLRUN_TRACE names a file that could not be written in full so far.
void checkTrace();

}  // namespace clrun

#ifdef CLRUN_DEFINITIONS
#include "impl/profile.hpp"
#endif
