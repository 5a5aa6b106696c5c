#pragma once

#include "memory/lane.hpp"
#include "program.hpp"
#include "program/program_state.hpp"

namespace clrun {

CLRUN_API std::vector<std::string> Program::kernelNames() const { return state_->kernelNames(); }

CLRUN_API std::string Program::log() const { return state_->log; }

CLRUN_API Kernel Program::kernel(std::string_view name) const {
  return {lane_, {state_, &state_->find(name)}};
}

CLRUN_API Program Program::on(const detail::ContextBase& queue) const {
  detail::checkSameContext(*queue.internal(), lane_->context.handle(), "the program");
  return {queue.internal(), state_};
}

CLRUN_API cl::Program Program::cl() const { return state_->handle; }

}  // namespace clrun
