#pragma once

// A size-capped folder of checked files, safe for many processes. Whatever goes wrong is a miss.

#include <fstream>
#include <map>
#include <string>

#include "../base/clock.hpp"
#include "../base/hash.hpp"

#include "../frontend/source_file.hpp"

namespace clrun::CLRUN_DETAIL {

inline fs::path cacheFolder() {
  const std::string chosen = environment("CLRUN_CACHE_DIR");
  if (!chosen.empty()) return pathOf(chosen);
  const fs::path user = userCacheFolder();
  return user.empty() ? user : user / "clrun";
}

// Entries are code that the process will run, so nobody else may be able to put one there, or to swap the
// folder for another. A sticky folder, such as /tmp, lets only the owner do that.
inline bool isSafeForCode([[maybe_unused]] const fs::path& folder) {
#ifndef _WIN32
  std::error_code error;
  for (fs::path above = fs::canonical(folder, error); above.has_relative_path();) {
    above = above.parent_path();
    const fs::perms rights = fs::status(above, error).permissions();
    if ((rights & (fs::perms::others_write | fs::perms::sticky_bit)) == fs::perms::others_write) return false;
  }
#endif
  return isPrivate(folder);
}

// Makes the folders that are missing, for their owner alone.
inline void createPrivateFolder(const fs::path& folder) {
  std::error_code ignored;
  if (!folder.has_relative_path() || fs::exists(folder, ignored)) return;
  createPrivateFolder(folder.parent_path());
#ifdef _WIN32
  fs::create_directory(folder, ignored);
#else
  mkdir(folder.c_str(), S_IRWXU);
#endif
}

// The folder may be shared with other files, so only those with this suffix are ever removed.
constexpr std::string_view kCacheSuffix = ".clrun-cache";

// Removes the least recently used entries until the rest fit.
inline void trimCache(const fs::path& folder, std::uintmax_t maxBytes) {
  std::multimap<fs::file_time_type, fs::path> byAge;
  std::error_code error, ignored;
  for (fs::directory_iterator file(folder, error); !error && file != fs::directory_iterator();
       file.increment(error)) {
    if (file->path().extension() == kCacheSuffix) byAge.emplace(file->last_write_time(ignored), file->path());
  }
  std::uintmax_t kept = 0;
  for (auto file = byAge.rbegin(); file != byAge.rend(); ++file) {
    const std::uintmax_t bytes = fs::file_size(file->second, error);
    if (!error) kept += bytes;
    if (kept > maxBytes || maxBytes == 0) fs::remove(file->second, ignored);
  }
}

// One entry. Its file holds a checksum of the rest, the key's length, the whole key, and the value.
class CacheSlot {
 public:
  CacheSlot() = default;  // switched off
  explicit CacheSlot(std::string_view key, bool wanted = true)
      : header_(cat({key.size(), "\n", key})), name_(hexOf(checksum(key), 16)) {
    if (wanted && environmentSwitch("CLRUN_CACHE", true)) folder_ = cacheFolder();
    std::size_t mebibytes = 256;
    environmentNumber("CLRUN_CACHE_MAX_MB", mebibytes);
    maxBytes_ = std::uintmax_t{mebibytes} << 20;
  }

  bool enabled() const { return !folder_.empty() && maxBytes_ != 0; }
  const std::string& name() const { return name_; }

  bool load(std::string& value) const {
    if (!enabled()) return false;
    const fs::path file = fileOf(name_);
    std::error_code error;
    const std::uintmax_t bytes = fs::file_size(file, error);
    std::string contents;
    if (error || bytes > maxBytes_ || !isSafeForCode(folder_) || !isPrivate(file) ||
        !readFile(file, static_cast<std::size_t>(bytes), contents))
      return false;
    if (!unwrap(contents, value)) return false;
    fs::last_write_time(file, fs::file_time_type::clock::now(), error);
    return true;
  }

  bool unwrap(std::string_view contents, std::string& value) const {
    if (contents.size() < 16 || !take(contents, hexOf(checksum(contents.substr(16)), 16)) ||
        !take(contents, header_))
      return false;
    value = contents;
    return true;
  }

  // Trimming looks at every file, which a load can afford and a launch cannot.
  enum class Trim : std::uint8_t {
    EachTime,
    Rarely,  // about once for each sixteenth of the limit that is stored, by all processes together
    Never    // for a small entry that belongs to a program's
  };

  // Written under another name and renamed, so that no reader sees part of an entry.
  bool store(std::string_view value, Trim trim = Trim::EachTime) const {
    if (!enabled() || header_.size() + value.size() > maxBytes_) return false;
    std::error_code error;
    createPrivateFolder(folder_);
    if (!isSafeForCode(folder_)) return false;
    const fs::path draft =
        fileOf(cat({name_, "-", hostNanos(), "-", reinterpret_cast<std::uintptr_t>(&error)}));
    const std::string body = cat({header_, value});
    std::ofstream file(draft, std::ios::binary);
    fs::permissions(draft, fs::perms::owner_read | fs::perms::owner_write, error);
    file << hexOf(checksum(body), 16) << body;
    file.close();
    if (!file.fail()) fs::rename(draft, fileOf(name_), error);
    const bool stored = !file.fail() && !error;
    fs::remove(draft, error);
    const bool isDrawn = mixed(0, checksum(body)) % (maxBytes_ / 16) < body.size();
    if (trim == Trim::EachTime || (trim == Trim::Rarely && isDrawn)) trimCache(folder_, maxBytes_);
    return stored;
  }

 private:
  fs::path fileOf(const std::string& name) const { return folder_ / cat({name, kCacheSuffix}); }

  std::string header_, name_;
  fs::path folder_;
  std::uintmax_t maxBytes_ = 0;
};

}  // namespace clrun::CLRUN_DETAIL
