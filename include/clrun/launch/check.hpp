#pragma once

// The check step: every argument against its parameter. It enqueues nothing.

#include "check_memory.hpp"
#include "check_value.hpp"

namespace clrun::detail {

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

[[noreturn]] CLRUN_COLD inline void refuseKind(const Call& call, std::size_t index) {
  const Parameter& parameter = call.kernel.signature[index];
  const ArgData& arg = call.args[index];
  if (parameter.kind == ParameterKind::Image) call.refuse(index, {"needs an image, got ", wordsFor(arg)});
  if (parameter.kind == ParameterKind::Sampler)
    call.refuse(index, {"needs a sampler, got ", wordsFor(arg), "; make one with clrun::sampler()"});
  if (parameter.addressSpace == AddressSpace::Local)
    call.refuse(index, {"needs scratch memory, got ", wordsFor(arg), "; pass clrun::local<T>(count)"});
  const bool variable = arg.kind == ArgKind::Number || arg.kind == ArgKind::Struct;
  call.refuse(index, {"needs an array of ", wordsFor(parameter), ", got ", wordsFor(arg),
                      variable ? "; to pass one variable, wrap it in in(), out() or inout()" : ""});
}

inline void bindArgument(Call& call, std::size_t index) {
  const ArgData& arg = call.args[index];
  const Parameter& parameter = call.kernel.signature[index];
  call.bindings[index] = {};
  call.bindings[index].sameAs = index;
  if (arg.perItem != 0 || arg.kind == ArgKind::SplitOffset) {
    call.refuse(index, {"uses split() or splitOffset(); load the program from a DeviceGroup"});
  }
  if (parameter.kind == ParameterKind::Value) return bindValue(call, index);
  if (!accepts(parameter, arg.kind)) refuseKind(call, index);
  switch (arg.kind) {
    case ArgKind::Buffer: return bindBuffer(call, index);
    case ArgKind::Array: return bindHostArray(call, index);
    case ArgKind::ClMemory: return bindClMemory(call, index);
    case ArgKind::Sampler: return bindSampler(call, index);
    case ArgKind::Local: return bindLocal(call, index);
    case ArgKind::Null: return call.bindings[index].passMemory(nullptr);
    default: return bindValue(call, index);
  }
}

inline void checkCount(const Call& call) {
  const std::size_t count = call.kernel.signature.size();
  if (call.args.size != count) {
    call.refuse({"takes ", count, count == 1 ? " argument" : " arguments", ", got ", call.args.size,
                 call.args.size + 1 == count ? " after the blocksize or Range" : ""},
                CL_INVALID_KERNEL_ARGS);
  }
}

inline void checkLocalMemory(const Call& call) {
  const DeviceInfo& device = call.lane.device;
  std::size_t given = 0;
  std::size_t own = call.kernel.localBytes;
  for (std::size_t i = 0; i < call.args.size; ++i) {
    if (call.args[i].kind != ArgKind::Local) continue;
    const std::size_t alignment = call.kernel.signature[i].internal.alignment;
    if (given == 0 && alignment != 0 && device.quirks.phantomLocalMemory) own = roundUp(own, alignment);
    given += std::min(call.args[i].bytes, kMaxSize - given);
  }
  if (own <= device.localMem && given <= device.localMem - own) return;
  call.refuse(
      {"needs ", given, " bytes of local memory as arguments and ", own, " of its own, over the limit of ",
       device.localMem, " on ", device.name, "; use smaller tiles"},
      CL_OUT_OF_RESOURCES);
}

inline void checkArguments(Call& call) {
  checkCount(call);
  for (std::size_t i = 0; i < call.args.size; ++i) bindArgument(call, i);
  checkLocalMemory(call);
  if (call.hasHostMemory) mergeAliases(call);
}

}  // namespace clrun::detail
