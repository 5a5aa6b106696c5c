#pragma once

#include "../detail/program/copies.hpp"
#include "../program.hpp"

namespace clrun {

CLRUN_API const std::shared_ptr<detail::ProgramState>& Program::internal() const {
  if (!state_) detail::failEmpty("Program or Cl_Interface");
  return state_;
}

CLRUN_API std::vector<std::string> Program::kernelNames() const { return internal()->kernelNames(); }

CLRUN_API std::string Program::log() const { return internal()->log; }

CLRUN_API Kernel Program::kernel(std::string_view name) const {
  return {queue_, {state_, &internal()->find(name)}};
}

CLRUN_API cl::Program Program::cl() const { return detail::plainProgramOf(*internal()); }

CLRUN_API std::filesystem::path cacheDirectory() { return detail::cacheFolder(); }

CLRUN_API void clearCache() {
  if (const auto folder = cacheDirectory(); !folder.empty()) detail::trimCache(folder, 0);
}

}  // namespace clrun
