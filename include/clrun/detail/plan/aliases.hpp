#pragma once

// Finds the arguments that share memory. This is the only place that compares two arguments' bytes: restrict,
// races, placement and debug mode's guards all ask the Sharing that it leaves in each Binding.

#include "launch_plan.hpp"

namespace clrun::CLRUN_DETAIL {

// Whether the caller will see what the kernel writes through this very argument.
inline bool reachesCaller(const ArgData& arg, const Binding& binding) {
  if (arg.kind != ArgKind::Array) return binding.written && arg.access != Access::In;
  return binding.isOutput && (!arg.isTemporary || arg.isHeld);
}

// A host array gets a place of its own on the device, so only its twins can meet it there.
inline bool meetOnDevice(const Binding& a, const Binding& b) {
  return !a.is(Passed::HostArray) && !b.is(Passed::HostArray);
}

inline bool areTwins(const Binding& a, const Binding& b) {
  if (a.is(Passed::Image) || b.is(Passed::Image)) return a.passed == b.passed && a.memory == b.memory;
  return a.extent == b.extent && (a.passed == b.passed || meetOnDevice(a, b));
}

// An unchecked() pointer may leave its array for any other part of the same memory.
inline bool mayStrayInto(const LaunchPlan& plan, std::size_t i, std::size_t j) {
  return (plan.args[i].unchecked || plan.args[j].unchecked) && meetOnDevice(plan[i], plan[j]);
}

inline void compareMemory(LaunchPlan& plan, std::size_t later, std::size_t earlier) {
  Binding& a = plan[later];
  Binding& b = plan[earlier];
  const bool overlaps = overlap(a.extent, b.extent);
  const bool isTwin = overlaps && areTwins(a, b);
  if (isTwin) {
    a.sharing.first = b.sharing.first;
    a.sharing.hasTwins = b.sharing.hasTwins = true;
  } else if (overlaps) {
    a.sharing.overlapsOthers = b.sharing.overlapsOthers = true;
  }
  const bool mayMeet = isTwin || (overlaps && meetOnDevice(a, b)) || mayStrayInto(plan, later, earlier);
  const Signature& signature = plan.kernel.signature;
  if (mayMeet && (signature[later].mayWrite || signature[earlier].mayWrite)) plan.writesOverlap = true;
}

// OpenCL leaves it undefined to write through one of two handles to the same memory, so twins get one handle.
// That is the address, if one of them is shared virtual memory.
inline void joinTwins(LaunchPlan& plan) {
  for (std::size_t i = 0; i < plan.args.size; ++i) {
    const Binding& twin = plan[i];
    Binding& first = plan[twin.sharing.first];
    first.sharing.isWritten = first.sharing.isWritten || twin.sharing.isWritten;
    first.sharing.isKept = first.sharing.isKept || twin.sharing.isKept;
    if (!twin.is(Passed::Svm)) continue;
    first.passed = Passed::Svm;
    first.svm = twin.svm;
    first.serial = first.shift = 0;
    first.region = {};
  }
  for (std::size_t i = 0; i < plan.args.size; ++i) {
    Binding& twin = plan[i];
    const Binding& first = plan[twin.sharing.first];
    twin.sharing = first.sharing;
    twin.passed = first.passed;
    twin.scalar = first.scalar;
    twin.serial = first.serial;
    twin.shift = first.shift;
    twin.region = first.region;
  }
}

// Two parts of one memory cannot become one array, so a result in one of them would have no sure value.
// Shared virtual memory is also what a buffer over it has, in the C API too.
inline bool mustNotOverlap(const Binding& a, const Binding& b) {
  if (a.sharing.first == b.sharing.first || !a.isArray() || !b.isArray()) return false;
  if (a.is(Passed::Buffer) != b.is(Passed::Buffer))
    return !meetOnDevice(a, b) && a.sharing.isKept && b.sharing.isKept;
  if (!a.is(Passed::Buffer)) return a.sharing.isKept || b.sharing.isKept;
  return a.region.root == b.region.root && (a.isOutput || b.isOutput);
}

inline void refusePartialOverlaps(const LaunchPlan& plan) {
  for (std::size_t i = 1; i < plan.args.size; ++i) {
    for (std::size_t j = 0; j < i && plan[i].sharing.overlapsOthers; ++j) {
      if (!mustNotOverlap(plan[i], plan[j]) || !overlap(plan[i].extent, plan[j].extent)) continue;
      plan.refuse(
          i,
          {"partly overlaps ", plan.label(j),
           ", and one of them may be written; if both are only read, wrap them in in(), else pass a copy"});
    }
  }
}

inline void findAliases(LaunchPlan& plan) {
  bool anyShares = false;
  for (std::size_t i = 0; i < plan.args.size; ++i) {
    Binding& binding = plan[i];
    if (binding.extent.span.empty()) continue;
    if (plan.args[i].isRacy) plan.writesOverlap = true;
    binding.sharing.isWritten = binding.written;
    binding.sharing.isKept = reachesCaller(plan.args[i], binding);
    for (std::size_t j = 0; j < i; ++j) {
      if (plan[j].extent.memory == binding.extent.memory && !plan[j].extent.span.empty())
        compareMemory(plan, i, j);
    }
    anyShares = anyShares || binding.sharing.hasTwins || binding.sharing.overlapsOthers;
    if (!binding.is(Passed::HostArray) || binding.sharing.first != i) continue;
    plan.hostBytes += binding.arrayBytes;
    plan.largestHostBytes = std::max(plan.largestHostBytes, binding.arrayBytes);
  }
  if (!anyShares) return;
  joinTwins(plan);
  refusePartialOverlaps(plan);
}

// Calls `visit` with an argument that is the first of its twins, and then with each of the others.
inline void forEachTwin(const LaunchPlan& plan, std::size_t first, FunctionRef<void(std::size_t)> visit) {
  const std::size_t end = plan[first].sharing.hasTwins ? plan.args.size : first + 1;
  for (std::size_t i = first; i < end; ++i) {
    if (plan[i].sharing.first == first) visit(i);
  }
}

// Whether it is a host array, and the one that stands for all of its twins.
inline bool isFirstHostArray(const LaunchPlan& plan, std::size_t index) {
  return plan[index].is(Passed::HostArray) && plan[index].sharing.first == index;
}

// The most that the kernel may assume of an array's address, through any of its twins.
inline std::size_t assumedAlignment(const LaunchPlan& plan, std::size_t first) {
  std::size_t alignment = 1;
  forEachTwin(plan, first, [&](std::size_t i) {
    const std::size_t byAccesses = plan.kernel.facts.parameters[i].alignment;
    const KernelType& type = plan.kernel.signature[i].internal;
    const bool isKnown = byAccesses != 0 && type.known();
    alignment =
        std::max({alignment, byAccesses, type.alignment, isKnown ? 1 : plan.queue.device.baseAlignment});
  });
  return alignment;
}

}  // namespace clrun::CLRUN_DETAIL
