#pragma once

#include <chrono>
#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include "../core/text.hpp"

namespace clrun {

/// Running totals of a context and of those made from it with newQueue().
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
};

/// A kernel, or a direction of transfer.
struct ProfileRow {
  std::string name;
  std::uint64_t count = 0;
  /// For a kernel, the sizes of the arrays that it was given.
  std::uint64_t bytes = 0;
  /// Covers only the work done while profiling was on.
  std::chrono::nanoseconds deviceTime{};
};

/// Where a context's time went. Prints as a table.
struct Profile {
  std::vector<ProfileRow> kernels;
  ProfileRow toDevice, toHost;
  /// Whether profiling has ever been on.
  bool timed = false;

  /// A row of zeros if the kernel has not run.
  ProfileRow kernel(std::string_view name) const {
    for (const ProfileRow& row : kernels) {
      if (row.name == name) return row;
    }
    return {std::string(name)};
  }

  std::string str() const {
    std::vector<ProfileRow> rows = kernels;
    rows.insert(rows.end(), {toDevice, toHost});
    std::size_t width = 0;
    for (const ProfileRow& row : rows) width = std::max(width, row.name.size());
    std::string table;
    const auto line = [&](const std::string& name, std::initializer_list<std::string> cells) {
      table += name + std::string(width - name.size(), ' ');
      for (const std::string& cell : cells)
        table += std::string(cell.size() < 15 ? 15 - cell.size() : 1, ' ') + cell;
      table += '\n';
    };
    line("", {"count", "device ms", "bytes"});
    for (const ProfileRow& row : rows) {
      const auto micros = static_cast<std::uint64_t>(row.deviceTime.count() / 1000);
      line(row.name,
           {std::to_string(row.count), timed ? detail::thousandths(micros) : "-", std::to_string(row.bytes)});
    }
    return timed ? table
                 : table + "For device times, call setProfiling(true) first or set CLRUN_PROFILE=1.\n";
  }

  friend std::ostream& operator<<(std::ostream& out, const Profile& profile) { return out << profile.str(); }
};

}  // namespace clrun
