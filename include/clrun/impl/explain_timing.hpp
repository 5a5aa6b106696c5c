#pragma once

// Times a call without changing its arrays.

#include "../buffer.hpp"
#include "../detail/plan/aliases.hpp"

namespace clrun::CLRUN_DETAIL {

class Rehearsal {
 public:
  // The plan has checked the call.
  Rehearsal(const Kernel& kernel, const LaunchPlan& plan, const RangeRequest& given)
      : kernel_(kernel), plan_(plan), request_(Range{1}) {
    request_.range = plan.range;
    request_.range.roundUp = request_.range.tune = false;
    if (given.range.block[0] == 0 && !plan.kernel.may(kSeesGroups)) request_.range.block = {};
  }

  // The best of five runs with all arrays on the device, or of three if two are needed to time the transfers.
  double secondsOnDevice() {
    onDevice_ = copyArguments([&](std::size_t index, ArgData& arg) { placeOnDevice(index, arg); });
    double best = 0;
    for (int run = 0; run < (plan_.has(Passed::HostArray) ? 3 : 5); ++run) {
      for (const Scratch& scratch : scratches_) {
        if (run == 0 || scratch.isRead) scratch.original.copyTo(scratch.copy);
      }
      const double seconds = std::chrono::duration<double>(launch(onDevice_, true).duration()).count();
      best = run == 0 ? seconds : std::min(best, seconds);
    }
    return best;
  }

  // Gives `look` the plan of those runs, and then frees their memory.
  void lookAtPlan(FunctionRef<void(LaunchPlan&)> look) {
    kernel_.internalPlan(request_, {onDevice_.data(), onDevice_.size()}, true, look);
    onDevice_.clear();
    scratches_.clear();
  }

  // The second of two whole calls, with the host arrays that were given.
  double secondsOfCall() {
    plan_.queue.pools->hasMadeLargeCall = true;  // So the first of the two sets up what later calls use.
    double seconds = 0;
    std::vector<std::vector<cl_long16>> outputs(plan_.args.size);
    for (int run = 0; run < 2; ++run) {
      const std::vector<ArgData> args = copyArguments([&](std::size_t index, ArgData& arg) {
        if (!plan_[index].sharing.isKept) return;
        if (!plan_[index].is(Passed::HostArray)) {
          arg.access = Access::In;
          return;
        }
        outputs[index].resize(arg.bytes / sizeof(cl_long16) + 1);
        hostCopyOf(arg).packInto(outputs[index].data());
        arg.data = outputs[index].data();
        arg.layout = nullptr;
      });
      const std::uint64_t start = hostNanos();
      launch(args, false);
      kernel_.context().finish();
      seconds = static_cast<double>(hostNanos() - start) * 1e-9;
    }
    return seconds;
  }

 private:
  struct Scratch {
    GPU_Buffer original, copy;
    bool isRead;
  };

  // `move` may give an array another place, which its twins then share.
  std::vector<ArgData> copyArguments(FunctionRef<void(std::size_t, ArgData&)> move) const {
    std::vector<ArgData> args;
    for (std::size_t i = 0; i < plan_.args.size; ++i) {
      const std::size_t first = plan_[i].sharing.first;
      args.push_back(first != i ? args[first] : plan_.args[i]);
      if (first == i) move(i, args[i]);
      if (plan_[i].sharing.hasTwins) args[i].unchecked = true;  // Twins may have different types.
      if (plan_[i].sharing.hasTwins && plan_[i].sharing.isKept) args[i].isConst = false;
    }
    return args;
  }

  Event launch(const std::vector<ArgData>& args, bool isAsync) const {
    const std::shared_ptr<PendingCall> pending =
        kernel_.internalLaunch(request_, {args.data(), args.size()}, isAsync);
    return pending ? Event(pending) : Event();
  }

  GPU_Buffer bytesOnDevice(std::size_t index) const {
    const ArgData& arg = plan_.args[index];
    const Context context = kernel_.context();
    if (arg.kind == ArgKind::Buffer) return GPU_Buffer(bufferOf(arg).shared_from_this());
    if (arg.kind == ArgKind::ClMemory)
      return Buffer<cl_uchar>(context, cl::Buffer(static_cast<cl_mem>(arg.data), true));
    awaitEarlierCalls({plan_[index].extent});
    const auto made = BufferState::create(context.internal(), arg.bytes, elementOf<cl_uchar>(), 1);
    made->transfer(CopyDirection::ToDevice,
                   {arg.data, arg.bytes, elementOf<cl_uchar>(), {arg.owner, arg.layout}});
    return GPU_Buffer(made);
  }

  // With in(), clrun itself keeps an image or shared virtual memory as it is.
  void placeOnDevice(std::size_t index, ArgData& arg) {
    const Binding& binding = plan_[index];
    const bool isWritten = binding.sharing.isWritten;
    if (binding.is(Passed::Image) || binding.is(Passed::Svm)) {
      arg.access = Access::In;
      return;
    }
    if (!binding.is(Passed::HostArray) && !(binding.is(Passed::Buffer) && isWritten)) return;

    GPU_Buffer buffer = bytesOnDevice(index);
    if (isWritten) {
      const bool isRead = plan_.kernel.signature[index].mayRead || binding.sharing.hasTwins;
      const BufferState& like = *buffer.internal();
      const GPU_Buffer copy(
          BufferState::create(kernel_.context().internal(), buffer.bytes(), like.element, like.stride));
      buffer = scratches_.emplace_back(Scratch{buffer, copy, isRead}).copy;
    }
    ArgData placed = describeArg<ArgLifetime::Indefinitely>(buffer);
    // The call has been checked, so the buffer takes the parameter's own type.
    const KernelType& type = plan_.kernel.signature[index].internal;
    if (type.known() && buffer.bytes() % type.element.size == 0)
      recast(placed, type.element, type.element.size);
    placed.unchecked = arg.unchecked || !placed.isRecast;
    placed.isRacy = arg.isRacy;
    arg = std::move(placed);
  }

  const Kernel kernel_;
  const LaunchPlan& plan_;
  RangeRequest request_;
  std::vector<ArgData> onDevice_;
  std::vector<Scratch> scratches_;
};

}  // namespace clrun::CLRUN_DETAIL
