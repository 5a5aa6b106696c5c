#pragma once

#include "../detail/program/disk_cache.hpp"
#include "../detail/program/program_state.hpp"
#include "../program.hpp"

namespace clrun {

CLRUN_API std::vector<std::string> Program::kernelNames() const { return state_->kernelNames(); }

CLRUN_API std::string Program::log() const { return state_->log; }

CLRUN_API Kernel Program::kernel(std::string_view name) const {
  return {queue_, {state_, &state_->find(name)}};
}

CLRUN_API cl::Program Program::cl() const { return state_->handle; }

CLRUN_API std::filesystem::path cacheDirectory() { return detail::cacheFolder(); }

CLRUN_API void clearCache() {
  if (const auto folder = cacheDirectory(); !folder.empty()) detail::trimCache(folder, 0);
}

}  // namespace clrun
