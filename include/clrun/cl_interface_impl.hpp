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

inline Extent extentOfLists(std::string_view name, Count blocksize, std::size_t args, std::size_t inputs) {
  if (args == inputs) {
    fail<RangeError>({name, ": the output list is empty; give it one sized array for each output"});
  }
  return {blocksize, inputs};
}

CLRUN_API void ProgramSlot::runLists(std::string_view name, Count blocksize, const std::vector<Arg>& args,
                                     std::size_t inputs) const {
  run(name, extentOfLists(name, blocksize, args.size(), inputs), ArgVector(args));
}

CLRUN_API void ProgramSlot::checkLists(std::string_view name, Count blocksize, const std::vector<Arg>& args,
                                       std::size_t inputs) const {
  const Extent extent = extentOfLists(name, blocksize, args.size(), inputs);
  const auto program = get();
  const ArgVector described(args);
  Call call(*program->internalLane(), program->internal().find(name), described);
  prepare(call, extent);
}

}  // namespace clrun::detail
