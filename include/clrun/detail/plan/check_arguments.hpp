#pragma once

// Checks every argument against its parameter, and makes a Binding of it.

#include "check_memory.hpp"
#include "check_value.hpp"

namespace clrun::CLRUN_DETAIL {

inline bool accepts(const Parameter& parameter, ArgKind kind) {
  switch (parameter.kind) {
    case ParameterKind::Image: return kind == ArgKind::ClMemory;
    case ParameterKind::Sampler: return kind == ArgKind::Sampler;
    case ParameterKind::Pointer:
      if (parameter.addressSpace == AddressSpace::Local) return kind == ArgKind::Local;
      return kind == ArgKind::Buffer || kind == ArgKind::Array || kind == ArgKind::ClMemory ||
             kind == ArgKind::Null;
    default: return true;
  }
}

[[noreturn]] inline void refuseKind(const LaunchPlan& plan, std::size_t index) {
  const Parameter& parameter = plan.kernel.signature[index];
  const ArgData& arg = plan.args[index];
  if (parameter.kind == ParameterKind::Image) plan.refuse(index, {"needs an image, got ", wordsFor(arg)});
  if (parameter.kind == ParameterKind::Sampler)
    plan.refuse(index, {"needs a sampler, got ", wordsFor(arg), "; make one with clrun::sampler()"});
  if (parameter.addressSpace == AddressSpace::Local)
    plan.refuse(index, {"needs scratch memory, got ", wordsFor(arg), "; pass clrun::local<T>(count)"});
  const bool variable = arg.kind == ArgKind::Number || arg.kind == ArgKind::Struct;
  plan.refuse(index, {"needs an array of ", wordsFor(parameter), ", got ", wordsFor(arg),
                      variable ? "; to pass one variable, wrap it in in(), out() or inout()" : ""});
}

inline void bindArgument(LaunchPlan& plan, std::size_t index) {
  const ArgData& arg = plan.args[index];
  const Parameter& parameter = plan.kernel.signature[index];
  static constexpr Binding kBlank{};  // GCC would clear it with a string instruction, which is slow to start.
  ::new (&plan[index]) Binding(kBlank);
  plan[index].sharing.first = static_cast<std::uint32_t>(index);
  if (parameter.kind == ParameterKind::Value) return bindValue(plan, index);
  if (!accepts(parameter, arg.kind)) refuseKind(plan, index);
  switch (arg.kind) {
    case ArgKind::Buffer: return bindBuffer(plan, index);
    case ArgKind::Array: return bindHostArray(plan, index);
    case ArgKind::ClMemory: return bindClMemory(plan, index);
    case ArgKind::Sampler: return bindSampler(plan, index);
    case ArgKind::Local: return bindLocal(plan, index);
    case ArgKind::Null: plan.setPassed(index, Passed::Null); return plan[index].passMemory(nullptr);
    default: return bindValue(plan, index);
  }
}

inline void checkCount(const LaunchPlan& plan) {
  const std::size_t count = plan.kernel.signature.size();
  if (plan.args.size != count) {
    plan.refuse({"takes ", count, count == 1 ? " argument" : " arguments", ", got ", plan.args.size,
                 plan.args.size + 1 == count ? " after the block or Range" : ""},
                CL_INVALID_KERNEL_ARGS);
  }
}

inline void checkLocalMemory(const LaunchPlan& plan) {
  const DeviceInfo& device = plan.queue.device;
  std::size_t given = 0;
  std::size_t own = plan.kernel.localBytes;
  for (std::size_t i = 0; i < plan.args.size; ++i) {
    if (plan.args[i].kind != ArgKind::Local) continue;
    const std::size_t alignment = plan.kernel.signature[i].internal.alignment;
    if (given == 0 && alignment != 0 && device.quirks.phantomLocalMemory) own = roundUp(own, alignment);
    given += std::min(plan.args[i].bytes, kMaxSize - given);
  }
  if (own <= device.localMem && given <= device.localMem - own) return;
  plan.refuse(
      {"needs ", given, " bytes of local memory as arguments and ", own, " of its own, over the limit of ",
       device.localMem, " on ", device.name, "; use smaller tiles"},
      CL_OUT_OF_RESOURCES);
}

// A kernel sees each matrix as a flat array, so it would pair the wrong elements of two that are stored in
// different orders.
inline void checkStorageOrders(const LaunchPlan& plan) {
  for (std::size_t i = 0; i < plan.args.size; ++i) {
    const StorageOrder order = plan.args[i].unchecked ? StorageOrder() : plan.args[i].order;
    for (std::size_t j = 0; j < i && order.rank != 0; ++j) {
      if (plan.args[j].unchecked || order.agreesWith(plan.args[j].order)) continue;
      plan.refuse(i, {"is stored ", order.name(), " and ", plan.label(j), " ", plan.args[j].order.name(),
                      ", so equal indices would be different elements; copy one into the other's order, or "
                      "pass clrun::view() to say which order the kernel expects"});
    }
  }
}

// For a driver that has no null pointers. A kernel that never looks cannot tell the difference.
inline void replaceNullPointers(LaunchPlan& plan) {
  for (std::size_t i = 0; i < plan.args.size; ++i) {
    Binding& binding = plan[i];
    if (!binding.is(Passed::Null) && !binding.is(Passed::Empty)) continue;
    if (plan.kernel.may(kTestsPointers)) {
      plan.refuse(i,
                  {"is null or empty, but ", plan.queue.device.name,
                   " has no null pointers, and the kernel may test for one; pass an array and a flag"},
                  CL_INVALID_MEM_OBJECT);
    }
    binding.passMemory(plan.queue.pools->pool.placeholder());
  }
}

inline void checkArguments(LaunchPlan& plan) {
  checkCount(plan);
  for (std::size_t i = 0; i < plan.args.size; ++i) bindArgument(plan, i);
  checkLocalMemory(plan);
  if (plan.hasHostMemory()) checkStorageOrders(plan);
}

}  // namespace clrun::CLRUN_DETAIL
