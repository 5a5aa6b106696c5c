#pragma once

#include <cmath>

#include "binding.hpp"

namespace clrun::CLRUN_DETAIL {

// A kernel's last plan, if its arguments were all numbers and Buffers. The same call again needs no checking.
class LastPlan {
 public:
  // Fills in the plan, and returns true, if it is for the same call.
  bool repeat(const RangeRequest& request, LaunchPlan& plan) const {
    const RangeData &asked = request.range, &before = request_.range;
    if (!isValid_ || &plan.queue != queue_ || plan.args.size != arguments_.size() ||
        request.from != request_.from || request.argument != request_.argument || asked.size != before.size ||
        asked.block != before.block || asked.offset != before.offset ||
        asked.dimensions != before.dimensions || asked.inGroups != before.inGroups ||
        asked.roundUp != before.roundUp || asked.tune) {
      return false;
    }
    for (std::size_t i = 0; i < plan.args.size; ++i) {
      if (!arguments_[i].matches(plan.args[i], plan.kernel.owner)) return false;
      plan[i] = arguments_[i].binding;
    }
    plan.range = range_;
    return true;
  }

  void remember(const RangeRequest& request, const LaunchPlan& plan) {
    isValid_ = !request.range.tune && plan.overrun.empty();
    arguments_.resize(plan.args.size);
    for (std::size_t i = 0; i < plan.args.size && isValid_; ++i) {
      const ArgData& arg = plan.args[i];
      arguments_[i] = {plan[i],  arg.number, arg.bytes,   arg.element.base,
                       arg.kind, arg.access, arg.isConst, arg.unchecked};
      isValid_ = arg.kind == ArgKind::Number || (arg.kind == ArgKind::Buffer && plan[i].serial != 0);
    }
    queue_ = &plan.queue;
    request_ = request;
    range_ = plan.range;
  }

 private:
  struct Argument {
    Binding binding;
    Number number;
    std::size_t bytes;
    Scalar type;
    ArgKind kind;
    Access access;
    bool isConst, unchecked;

    bool matches(const ArgData& arg, const ContextState& context) const {
      if (arg.kind != kind || arg.access != access || arg.isConst != isConst || arg.unchecked != unchecked)
        return false;
      if (kind == ArgKind::Buffer) {
        const BufferState& buffer = bufferOf(arg);
        return buffer.serial == binding.serial && &buffer.queue->context == &context &&
               buffer.allocation->maps.load(std::memory_order_relaxed) == 0;
      }
      return arg.bytes == bytes && arg.element.base == type && arg.number.form == number.form &&
             arg.number.bits == number.bits && arg.number.real == number.real &&
             std::signbit(arg.number.real) == std::signbit(number.real);
    }
  };

  bool isValid_ = false;
  const QueueState* queue_ = nullptr;
  RangeRequest request_{Count(0)};
  RangeData range_;
  std::vector<Argument> arguments_;
};

}  // namespace clrun::CLRUN_DETAIL
