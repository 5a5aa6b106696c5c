#pragma once

#include <filesystem>

namespace clrun {

/// CLRUN_CACHE_DIR, else "clrun" in the user's cache folder. Empty if there is none.
std::filesystem::path cacheDirectory();

/// Removes every entry of the disk cache.
void clearCache();

}  // namespace clrun
