#pragma once

#include "cl_interface.hpp"
#include "launch/launch.hpp"

namespace clrun::detail {

CLRUN_API std::shared_ptr<const Program> ProgramSlot::get() const {
  const std::lock_guard lock(mutex_);
  return current_;
}

CLRUN_API void ProgramSlot::run(std::string_view name, const Extent& extent, ArgList args) const {
  const auto program = get();
  launch(*program->internalLane(), program->internal().find(name), extent, args);
}

CLRUN_API Event ProgramSlot::runAsync(std::string_view name, const Extent& extent, ArgList args) const {
  const auto program = get();
  return launchAsync(program->internalLane(), program->internal().find(name), extent, args);
}

CLRUN_API void ProgramSlot::runLists(std::string_view name, Count blocksize, const std::vector<Arg>& args,
                                     std::size_t inputs) const {
  if (args.size() == inputs)
    fail<RangeError>({name, ": the output list is empty; give it one sized array for each output"});
  run(name, Extent(blocksize, inputs), ArgVector(args));
}

}  // namespace clrun::detail
