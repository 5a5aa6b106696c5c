#pragma once

// Decides what travels between host and device, where each array lies meanwhile, and when the caller waits.

#include "../analysis/fill.hpp"
#include "../base/find.hpp"
#include "aliases.hpp"
#include "auto_block.hpp"

namespace clrun::CLRUN_DETAIL {

// What travels

// Whether out() spares the upload of an array that the kernel is not proved to fill. It does unless the body
// shows that the kernel needs the values, or leaves some of them.
inline bool takesOutAtItsWord(const LaunchPlan& plan, std::size_t index) {
  const ParameterFacts& facts = plan.kernel.facts.parameters[index];
  return !plan.kernel.usesBody || (!facts.mayRead && (!facts.isExplained || plan.args[index].unchecked));
}

inline bool fills(const LaunchPlan& plan, std::size_t index) {
  const ParameterFacts& facts = plan.kernel.facts.parameters[index];
  if (!plan.kernel.usesBody || facts.mayRead || plan.args[index].unchecked) return false;
  return bytesSurelyWritten(plan.kernel.facts, facts.object, plan.numbers) ==
         static_cast<std::int64_t>(plan[index].arrayBytes);
}

// Short runs, and many small planes, cost more commands and calls than their gaps would.
inline bool travelsWell(const StridedBox& box) {
  if (box.rank == 0) return true;
  const auto planeBytes = static_cast<std::size_t>(box.run) * box.axes[0].count;
  return box.rank <= 2 && box.run >= 16 && (box.axisOrOnce(1).count <= 8 || planeBytes >= 4096);
}

// Gives exactly the bytes that these items write to an output, if they are a few boxes that travel well.
inline bool findWrittenBoxes(const LaunchPlan& plan, std::size_t index, const ItemBox& items,
                             List<StridedBox>& boxes) {
  const KernelFacts& facts = plan.kernel.facts;
  const auto isGood = [&](const StridedBox& box) {
    return box.start >= 0 && box.pastHighest() <= static_cast<std::int64_t>(plan[index].arrayBytes) &&
           travelsWell(box);
  };
  return findBytesWritten(facts, facts.parameters[index].object, plan.numbers, items, boxes) &&
         allOf(boxes, isGood);
}

inline bool fillsBoxes(const LaunchPlan& plan, std::size_t index) {
  const ArgData& arg = plan.args[index];
  if (!plan.kernel.usesBody || !plan.kernel.facts.parameters[index].writesAreSure) return false;
  List<StridedBox> boxes;
  return !arg.unchecked && arg.layout == nullptr &&
         findWrittenBoxes(plan, index, allItems(plan.numbers), boxes);
}

inline Route travelOf(const LaunchPlan& plan, std::size_t index) {
  const Sharing& sharing = plan[index].sharing;
  const Access access = plan.args[index].access;
  Route route;
  route.start = Route::Start::Sent;
  if (!sharing.isKept) return route;
  route.result = Route::Result::Whole;
  if (sharing.hasTwins || access == Access::InOut) return route;
  if (fills(plan, index)) {
    route.start = Route::Start::Unset;
  } else if (!plan.settings.debug && fillsBoxes(plan, index)) {
    route.start = Route::Start::Unset;
    route.result = Route::Result::WrittenBoxes;
  } else if (!plan.settings.debug && access == Access::Out && takesOutAtItsWord(plan, index)) {
    route.start = Route::Start::Zeros;
  }
  return route;
}

inline void chooseTravel(LaunchPlan& plan) {
  for (std::size_t i = 0; i < plan.args.size; ++i) {
    Binding& binding = plan[i];
    if (binding.is(Passed::HostArray)) binding.route = travelOf(plan, i);
    // A new buffer needs no zeros if this launch fills it.
    const DeviceMemory* memory = binding.claim.memory;
    const bool isNewAndWhole =
        binding.isOutput && memory != nullptr && memory->isBlank && binding.arrayBytes == memory->bytes;
    if (isNewAndWhole && fills(plan, i)) binding.claim.touch = Touch::Fills;
  }
}

// When the caller waits

// An array that only the facts show to be an input still counts as written, so that they never make a call
// return earlier.
inline HostUse hostUseOf(const LaunchPlan& plan, std::size_t index) {
  const Binding& binding = plan[index];
  const ArgData& arg = plan.args[index];
  const bool isTemporary = arg.isTemporary && !arg.isHeld;
  if (binding.is(Passed::HostArray))
    return {binding.extent, binding.sharing.isKept || (binding.looksLikeOutput && !arg.isTemporary),
            isTemporary};
  if (!binding.is(Passed::Svm)) return {};
  // The host must keep off all of it while it is unmapped.
  const HostAllocation block = plan.queue.pools->hostMemory.find(binding.svm);
  return {block.kind == HostKind::CoarseSvm ? ArrayExtent{block.span()} : binding.extent, true, isTemporary};
}

// Whether the host's memory is more than small inputs, which can be copied at the call.
inline bool needsWait(const LaunchPlan& plan) {
  if (!plan.hasHostMemory()) return false;
  // For a discrete GPU, inputs well past the small ones are copied on the host anyway.
  const std::size_t most = plan.queue.device.discreteGpu() ? 8 * kSmallInputBytes : kSmallInputBytes;
  for (std::size_t i = 0; i < plan.args.size; ++i) {
    if (hostUseOf(plan, i).written) return true;
  }
  return plan.largestHostBytes > most;
}

inline Waits waitsOf(const LaunchPlan& plan, bool isAsync) {
  if (plan.settings.debug || (plan.cut && plan.cut->kind != Cut::Kind::QueuedSlices))
    return Waits::BetweenSteps;
  if (isAsync) return Waits::Later;
  return needsWait(plan) ? Waits::AtEnd : Waits::Never;
}

// Where arrays lie. Each `index` is that of the first of its twins.

inline bool canUseInPlace(const LaunchPlan& plan, std::size_t index) {
  const DeviceInfo& device = plan.queue.device;
  const ArgData& arg = plan.args[index];
  const Sharing& sharing = plan[index].sharing;
  // OpenCL leaves overlapping buffers over host memory undefined, even if they are only read.
  if (arg.layout != nullptr || sharing.overlapsOthers || (sharing.isWritten && !sharing.isKept)) return false;
  if (!isAligned(arg.data, assumedAlignment(plan, index))) return false;
  if (!device.unified) return true;
  const Quirks& quirks = device.quirks;
  return !quirks.copiesHostPointers && arg.bytes % quirks.inPlaceGrain == 0 &&
         isAligned(arg.data, quirks.inPlaceAlignment);
}

// Whether the kernel is faster reaching across the bus for this memory than after a copy of it.
inline bool isCheapAcrossBus(const LaunchPlan& plan, std::size_t index) {
  constexpr double kMostCost = 1 << 19;  // about what the two commands cost that it spares
  constexpr std::size_t kSmallBytes = 16 << 10;
  const DeviceInfo& device = plan.queue.device;
  if (!device.quirks.reachesHostMemory || !device.discreteGpu() || plan[index].sharing.hasTwins) return false;
  if (!plan.kernel.usesBody || !isGlobalPointer(plan.kernel.signature[index])) return false;
  const ParameterFacts& facts = plan.kernel.facts.parameters[index];
  const bool isSmall = plan[index].arrayBytes <= kSmallBytes;
  // Each further dimension would touch the same elements again. Narrow ones waste most of each packet.
  const bool isTouchedOnce = facts.isTouchedOnce && plan.range.size[1] * plan.range.size[2] == 1;
  if (isTouchedOnce && (facts.ownBytes >= 4 || isSmall) && facts.ownBytes <= 16) return true;
  return isSmall && static_cast<double>(facts.busCost) * itemsIn(plan.range) <= kMostCost;
}

inline Location placeOfHostArray(const LaunchPlan& plan, std::size_t index) {
  const DeviceInfo& device = plan.queue.device;
  if (plan.cut && plan.cut->find(index) != nullptr) return Location::Window;
  if (plan.settings.debug && !plan.cut) return Location::Guarded;
  if (isCheapAcrossBus(plan, index)) return Location::AcrossBus;
  if (!device.unified) return Location::Pooled;
  if (plan[index].route.mayBeInPlace) return Location::HostMemory;
  return plan.args[index].layout != nullptr && !device.quirks.copiesHostPointers ? Location::Packed
                                                                                 : Location::Pooled;
}

// A buffer that is tagged in() must keep its values, whatever the kernel does.
inline Location placeOfBuffer(const LaunchPlan& plan, std::size_t index) {
  const Binding& binding = plan[index];
  // Copies of buffers that overlap would hide their sharing.
  if (plan.settings.debug && !plan.cut && !binding.sharing.overlapsOthers) return Location::Guarded;
  return binding.sharing.isWritten && !binding.sharing.isKept ? Location::StandIn : binding.route.place;
}

// The same goes for an image. OpenCL also leaves it undefined to read one that is written, so there each twin
// has a place of its own.
inline Location placeOfImage(const LaunchPlan& plan, std::size_t index) {
  const Binding& binding = plan[index];
  const Parameter& parameter = plan.kernel.signature[index];
  if (parameter.kind != ParameterKind::Image) return Location::Given;
  if (binding.sharing.isKept ? parameter.isConst : binding.written) return Location::StandIn;
  // Debug mode keeps results only if it finds nothing.
  const bool isChecked = plan.build->kind == KernelBuild::Kind::Checked && binding.written;
  const bool isAlone = !binding.sharing.hasTwins && !binding.sharing.overlapsOthers;
  const auto isOfBuffer = [&] {
    return info<cl_mem_object_type>(clGetMemObjectInfo, binding.memory, CL_MEM_TYPE) ==
           CL_MEM_OBJECT_IMAGE1D_BUFFER;
  };
  return isChecked && isAlone && !isOfBuffer() ? Location::StandIn : Location::Given;
}

inline void routeHostArray(LaunchPlan& plan, std::size_t index) {
  Route& route = plan[index].route;
  route.mayBeInPlace = plan.waits != Waits::Never && canUseInPlace(plan, index);
  plan.setPlace(index, placeOfHostArray(plan, index));
  // A launch whose pieces are waited for may stop early, and must then leave the other elements as they were.
  if (!plan.cut || plan.waits != Waits::BetweenSteps || route.place == Location::Window) return;
  route.start = Route::Start::Sent;
  if (route.result == Route::Result::WrittenBoxes) route.result = Route::Result::Whole;
}

inline void choosePlaces(LaunchPlan& plan) {
  for (std::size_t i = 0; i < plan.args.size; ++i) {
    Binding& binding = plan[i];
    if (binding.is(Passed::Image)) {
      plan.setPlace(i, placeOfImage(plan, i));
    } else if (binding.sharing.first != i) {
      binding.route = plan[binding.sharing.first].route;
    } else if (binding.is(Passed::Buffer)) {
      plan.setPlace(i, placeOfBuffer(plan, i));
    } else if (binding.is(Passed::HostArray)) {
      routeHostArray(plan, i);
    }
  }
}

}  // namespace clrun::CLRUN_DETAIL
