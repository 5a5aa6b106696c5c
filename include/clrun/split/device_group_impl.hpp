#pragma once

#include <map>
#include <mutex>

#include "split_launch.hpp"

namespace clrun {

struct GroupProgram::State {
  std::vector<detail::GroupMember> members;
  std::mutex mutex;
  std::map<std::string, detail::Speeds> speeds;  // by kernel
};

CLRUN_API GroupProgram::GroupProgram(const std::vector<detail::GroupMember>& members)
    : state_(std::make_shared<State>()) {
  state_->members = members;
}

CLRUN_API std::vector<std::string> GroupProgram::kernelNames() const {
  return state_->members[0].program.kernelNames();
}

CLRUN_API void GroupProgram::run(const std::string& name, Count blocksize, detail::ArgList args) const {
  std::unique_lock lock(state_->mutex);
  detail::Speeds speeds = state_->speeds[name];
  lock.unlock();

  detail::SplitLaunch(state_->members, name, blocksize.get<RangeError>("a blocksize"), args).run(speeds);
  lock.lock();
  state_->speeds[name] = speeds;
}

CLRUN_API DeviceGroup::DeviceGroup(std::vector<Context> contexts) : contexts_(std::move(contexts)) {
  if (contexts_.empty()) {
    detail::fail<DeviceError>({"a DeviceGroup needs at least one device; is an OpenCL driver installed?"},
                              CL_DEVICE_NOT_FOUND);
  }
  for (const Context& context : contexts_) {
    std::vector<Context>& queues = queues_.emplace_back();
    while (queues.size() < detail::Schedule::kQueues) queues.push_back(context.newQueue());
  }
}

CLRUN_API GroupProgram DeviceGroup::loadProgram(const std::filesystem::path& path,
                                                const BuildOptions& options) const {
  return buildEach([&](const Context& context) { return context.loadProgram(path, options); });
}

CLRUN_API GroupProgram DeviceGroup::compile(std::string_view text, const BuildOptions& options) const {
  return buildEach([&](const Context& context) { return context.compile(text, options); });
}

CLRUN_API GroupProgram DeviceGroup::buildEach(detail::FunctionRef<Program(const Context&)> build) const {
  std::vector<detail::GroupMember> members;
  members.reserve(contexts_.size());
  for (std::size_t i = 0; i < contexts_.size(); ++i) members.push_back({build(contexts_[i]), queues_[i]});
  return GroupProgram(members);
}

}  // namespace clrun
