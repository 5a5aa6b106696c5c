#pragma once

#include "../detail/base/find.hpp"
#include "../detail/base/shared.hpp"
#include "../detail/run/execute.hpp"
#include "../device_group.hpp"

namespace clrun {

struct detail::GroupState {
  std::vector<Program> programs;  // The best device comes first.
  // Each device has its own copy of a program's variables, so the first that runs a launch runs them all.
  std::atomic<const Program*> keeperOfVariables{nullptr};
};

namespace CLRUN_DETAIL {

inline bool canReach(QueueState& queue, const ArgData& arg) {
  cl_context own = queue.context.handle();
  switch (arg.kind) {
    case ArgKind::Buffer: return bufferOf(arg).queue->context.handle() == own;
    case ArgKind::ClMemory:
      return info<cl_context>(clGetMemObjectInfo, static_cast<cl_mem>(arg.data), CL_MEM_CONTEXT) == own;
    case ArgKind::Sampler:
      return info<cl_context>(clGetSamplerInfo, static_cast<cl_sampler>(arg.data), CL_SAMPLER_CONTEXT) == own;
    default: return !arg.isSvm || arg.bytes == 0 || queue.pools->hostMemory.find(arg.data).isSvm();
  }
}

inline bool hasAllMemory(QueueState& queue, ArgList args) {
  queue.device.checkNotForked();
  for (std::size_t i = 0; i < args.size; ++i) {
    if (!canReach(queue, args[i])) return false;
  }
  return true;
}

}  // namespace CLRUN_DETAIL

CLRUN_API detail::ArgData detail::splitArg(ArgData arg, std::size_t elementsPerItem) {
  if (arg.kind != ArgKind::Array || arg.isSingle || arg.isSvm) {
    fail<ArgumentError>(
        {"split() takes a host array or a HostVector; a Buffer or an SvmVector lives on one device"});
  }
  if (elementsPerItem == 0) fail<ArgumentError>({"split() needs at least one element for each item"});
  arg.perItem = bytesOf(elementsPerItem, arg.itemBytes);
  return arg;
}

CLRUN_API detail::GroupState& GroupProgram::state() const {
  if (!state_) detail::failEmpty("GroupProgram");
  return *state_;
}

CLRUN_API std::vector<std::string> GroupProgram::kernelNames() const {
  return state().programs[0].kernelNames();
}

CLRUN_API void GroupProgram::run(std::string_view name, const detail::RangeRequest& request,
                                 detail::ArgList args) const {
  state();
  const std::shared_ptr<detail::GroupState> group = state_;  // A handler may assign to this object.
  const std::vector<Program>& programs = group->programs;
  const auto hasVariables = [](const Program& program) { return program.internal()->hasVariables; };
  const bool staysOnOneDevice = detail::anyOf(programs, hasVariables);

  const auto canTake = [&](const Program& program) {
    return detail::hasAllMemory(*program.internalQueue(), args);
  };
  const auto able = detail::findIf(programs, canTake);
  const Program* leader = able != programs.end() ? &*able : programs.data();
  if (const Program* keeper = nullptr;
      staysOnOneDevice && !group->keeperOfVariables.compare_exchange_strong(keeper, leader)) {
    leader = keeper;
    if (able != programs.end() && !canTake(*leader)) {
      detail::fail<ArgumentError>(
          {name, ": the program has variables of its own, so all its launches run on ",
           leader->internalQueue()->device.name,
           ", but an argument lies on another device of the group; keep all buffers on one"},
          CL_INVALID_CONTEXT);
    }
  }

  detail::List<detail::Helper> helpers;
  for (const Program& other : programs) {
    if (&other != leader && !staysOnOneDevice)
      helpers.push({other.internalQueue().get(), &other.internal()->find(name)});
  }
  detail::Call call{*leader->internalQueue(), leader->internal()->find(name), request, args};
  if (!helpers.empty()) call.helpers = &helpers;
  detail::launch(call);
}

CLRUN_API DeviceGroup::DeviceGroup(const std::vector<Device>& devices)
    : DeviceGroup(std::vector<Context>(devices.begin(), devices.end())) {}
CLRUN_API DeviceGroup::DeviceGroup(std::initializer_list<Device> devices)
    : DeviceGroup(std::vector<Device>(devices)) {}
CLRUN_API DeviceGroup::DeviceGroup(const Device& device) : DeviceGroup(Context(device)) {}
CLRUN_API DeviceGroup::DeviceGroup(const Context& context) : DeviceGroup(std::vector<Context>{context}) {}

CLRUN_API DeviceGroup::DeviceGroup(std::vector<Context> contexts) : contexts_(std::move(contexts)) {
  if (contexts_.empty()) {
    detail::fail<DeviceError>({"a DeviceGroup needs at least one device; is an OpenCL driver installed?"},
                              CL_DEVICE_NOT_FOUND);
  }
}

CLRUN_API GroupProgram DeviceGroup::loadProgram(const detail::GivenPath& path,
                                                const BuildOptions& options) const {
  return buildEach([&](const Context& context) { return context.loadProgram(path, options); });
}

CLRUN_API GroupProgram DeviceGroup::compile(std::string_view text, const BuildOptions& options) const {
  return buildEach([&](const Context& context) { return context.compile(text, options); });
}

CLRUN_API GroupProgram DeviceGroup::buildEach(detail::FunctionRef<Program(const Context&)> build) const {
  const auto state = detail::makeShared<detail::GroupState>();
  for (std::size_t tier = 0; tier < std::size(detail::kTiers); ++tier) {
    for (const Context& context : contexts_) {
      if (detail::tierOf(context.internal()->device) == tier) state->programs.push_back(build(context));
    }
  }
  return GroupProgram(state);
}

}  // namespace clrun
