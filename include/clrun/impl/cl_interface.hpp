#pragma once

#include "../cl_interface.hpp"
#include "../detail/base/shared.hpp"
#include "../detail/run/execute.hpp"

namespace clrun::CLRUN_DETAIL {

CLRUN_API ProgramSlot::ProgramSlot(const Program& program) : current_(makeShared<const Program>(program)) {}

CLRUN_API ProgramSlot::ProgramSlot(const std::filesystem::path& path, const BuildOptions& options)
    : ProgramSlot(Context().loadProgram(path, options)) {}

CLRUN_API ProgramSlot::ProgramSlot(const ProgramSlot& other) : current_(other.get()) {}

CLRUN_API ProgramSlot& ProgramSlot::operator=(const ProgramSlot& other) {
  if (this == &other) return *this;
  std::shared_ptr<const Program> replaced = other.get();
  const std::lock_guard lock(mutex_);
  current_.swap(replaced);
  return *this;
}

CLRUN_API ProgramSlot::~ProgramSlot() = default;

CLRUN_API std::shared_ptr<const Program> ProgramSlot::get() const {
  const std::lock_guard lock(mutex_);
  return current_;
}

CLRUN_API void ProgramSlot::run(std::string_view name, const RangeRequest& request, ArgList args) const {
  const auto program = get();
  launch({*program->internalQueue(), program->internal()->find(name), request, args});
}

CLRUN_API Event ProgramSlot::runAsync(std::string_view name, const RangeRequest& request,
                                      ArgList args) const {
  const auto program = get();
  return Event(launch({*program->internalQueue(), program->internal()->find(name), request, args, true}));
}

inline RangeRequest requestOfLists(std::string_view name, Count block, std::size_t args, std::size_t inputs) {
  if (args == inputs) {
    fail<RangeError>({name, ": the output list is empty; give it one sized array for each output"});
  }
  return {block, inputs};
}

CLRUN_API void ProgramSlot::runLists(std::string_view name, Count block, const std::vector<Arg>& args,
                                     std::size_t inputs) const {
  run(name, requestOfLists(name, block, args.size(), inputs), ArgVector(args));
}

CLRUN_API void ProgramSlot::checkLists(std::string_view name, Count block, const std::vector<Arg>& args,
                                       std::size_t inputs) const {
  const RangeRequest request = requestOfLists(name, block, args.size(), inputs);
  const auto program = get();
  planLaunch({*program->internalQueue(), program->internal()->find(name), request, ArgVector(args)});
}

}  // namespace clrun::CLRUN_DETAIL
