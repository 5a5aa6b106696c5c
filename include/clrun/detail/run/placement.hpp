#pragma once

// Gives each host array the place that the plan has chosen for it, and lists what must travel.

#include "../plan/routes.hpp"
#include "guards.hpp"

namespace clrun::CLRUN_DETAIL {

struct Traffic {
  Copies uploads, downloads;
};

// Adds the downloads of the boxes that these items fill. `whole` is the copy of all of the array. Its offset
// may lie before the buffer, if that is only a window. Returns false if the boxes are not known.
inline bool addWrittenBoxes(const LaunchPlan& plan, std::size_t index, const ItemBox& items,
                            const Copy& whole, Copies& downloads) {
  List<StridedBox> boxes;
  if (!findWrittenBoxes(plan, index, items, boxes)) return false;
  for (const StridedBox& box : boxes) {
    const Axis rows = box.axisOrOnce(0);
    const Axis planes = box.axisOrOnce(1);
    for (std::size_t plane = 0; plane < planes.count; ++plane) {
      const std::size_t start =
          static_cast<std::size_t>(box.start) + plane * static_cast<std::size_t>(planes.step);
      Copy& copy = downloads.emplace_back(
          whole.part(start, static_cast<std::size_t>(box.run + StridedBox::reachOf(rows))));
      copy.packedAt = 0;
      copy.pitch = static_cast<std::size_t>(rows.step);
      copy.rowBytes = static_cast<std::size_t>(box.run);
    }
  }
  return true;
}

// The kernel works on shared virtual memory itself, so what must not change is saved and put back.
inline void preserveSvm(const LaunchPlan& plan, TransferBatch& transfers) {
  bool mayHoldPointers = false;
  for (std::size_t i = 0; i < plan.args.size; ++i)
    mayHoldPointers =
        mayHoldPointers || (plan[i].is(Passed::Svm) && plan.args[i].element.base == Scalar::Struct);
  for (std::size_t i = 0; i < plan.args.size; ++i) {
    const Binding& binding = plan[i];
    const ArgData& arg = plan.args[i];
    if (!binding.is(Passed::Svm)) continue;
    const bool mayChange = binding.written || (mayHoldPointers && arg.access == Access::In);
    const bool isInput = mayChange && !binding.sharing.isKept && !arg.isTemporary;
    if (isInput || (plan.settings.debug && !plan.cut))
      transfers.preserve(binding.svm, binding.arrayBytes, isInput);
  }
}

class Placement {
 public:
  // `guards` is null outside debug mode.
  Placement(const LaunchPlan& plan, TransferBatch& transfers, Guards* guards)
      : plan_(plan), transfers_(transfers), guards_(guards) {}

  Traffic placeAll(Substitutes& given) && {
    transfers_.expect(plan_.hostBytes);
    for (std::size_t i = 0; i < plan_.args.size; ++i) {
      if (!isFirstHostArray(plan_, i) || plan_[i].route.place == Location::Window) continue;
      Copy copy = hostCopyOf(plan_.args[i]);
      isInPlace_ = false;
      given.setTwins(plan_, i, {place(i, copy)});
      addStart(plan_[i].route, copy);
      addResult(i, copy);
    }
    return std::move(traffic_);
  }

 private:
  // The largest buffer that every parameter with this memory takes.
  std::size_t sizeLimit(std::size_t index) const {
    std::size_t limit = plan_.queue.device.maxAlloc;
    forEachTwin(plan_, index, [&](std::size_t twin) {
      const Parameter& parameter = plan_.kernel.signature[twin];
      if (parameter.addressSpace == AddressSpace::Constant)
        limit = std::min(limit, plan_.queue.device.constantMem);
      if (parameter.kind == ParameterKind::Unknown) limit = plan_[index].arrayBytes;
    });
    return limit;
  }

  // Says in `copy` where the array travels to and from, and gives what the kernel gets.
  cl_mem place(std::size_t index, Copy& copy) {
    const Route& route = plan_[index].route;
    if (route.place == Location::Guarded) return guards_->placeHostArray(index, copy);
    if (route.place == Location::Packed) return copy.buffer = transfers_.borrowToPack(copy, sizeLimit(index));
    if (route.place == Location::AcrossBus) {
      if (cl_mem across = transfers_.reach(copy, route.mayBeInPlace)) return across;
    }
    if (route.place == Location::HostMemory) {
      copy.buffer = transfers_.useInPlace(copy.host, copy.bytes, plan_[index].sharing.isKept);
      isInPlace_ = copy.buffer != nullptr;
    }
    return isInPlace_ ? copy.buffer : copy.buffer = transfers_.borrow(copy.bytes, sizeLimit(index));
  }

  void addStart(const Route& route, const Copy& copy) {
    if (route.start == Route::Start::Unset) return;
    if (isInPlace_) {
      if (route.start == Route::Start::Sent) plan_.queue.context.recorder.toDevice.add(copy.bytes);
    } else if (route.start == Route::Start::Sent) {
      traffic_.uploads.push_back(copy);
    } else if (copy.bounce == nullptr) {
      transfers_.fillWithZeros(copy);  // Borrowed memory holds another call's data.
    } else if (copy.bounce != copy.host) {
      traffic_.uploads.push_back(copy);  // What the host fills anyway gets the host's own values.
    }
  }

  // Reading a buffer into its own host memory copies nothing, unless the device kept a copy.
  void addResult(std::size_t index, const Copy& copy) {
    const Route::Result result = plan_[index].route.result;
    if (result == Route::Result::Whole) traffic_.downloads.push_back(copy);
    if (result == Route::Result::WrittenBoxes)
      addWrittenBoxes(plan_, index, allItems(plan_.numbers), copy, traffic_.downloads);
  }

  const LaunchPlan& plan_;
  TransferBatch& transfers_;
  Guards* const guards_;
  Traffic traffic_;
  bool isInPlace_ = false;  // This is of the array in hand.
};

}  // namespace clrun::CLRUN_DETAIL
