#pragma once

#include "disk_cache.hpp"

namespace clrun {

CLRUN_COLD CLRUN_API std::filesystem::path cacheDirectory() {
  const std::string chosen = detail::environment("CLRUN_CACHE_DIR");
  if (!chosen.empty()) return chosen;
  const std::filesystem::path user = detail::userCacheFolder();
  return user.empty() ? user : user / "clrun";
}

CLRUN_API void clearCache() {
  if (const auto folder = cacheDirectory(); !folder.empty()) detail::trimCache(folder, 0);
}

}  // namespace clrun
