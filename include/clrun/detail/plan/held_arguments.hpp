#pragma once

// The arguments that Kernel::with() has given, and how a call's own are merged with them.

#include "check_arguments.hpp"

namespace clrun::CLRUN_DETAIL {

// It never changes once it is made, so threads can share it.
struct HeldArguments {
  std::vector<ArgData> args;  // There is one for each parameter.
  List<bool> isHeld;
  Signature remaining;
};

// How many letters must be added, dropped or changed to turn one name into the other.
inline std::size_t editDistance(std::string_view a, std::string_view b) {
  List<std::size_t> row;
  for (std::size_t j = 0; j <= b.size(); ++j) row.push(j);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j)
      diagonal = std::exchange(
          row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter != b[j - 1] ? 1 : 0)}));
  }
  return row.back();
}

inline std::size_t findParameter(const LaunchPlan& plan, std::string_view name) {
  const Signature& signature = plan.kernel.signature;
  if (!signature.hasArgInfo)
    plan.refuse({"the driver does not name the parameters; pass '", name, "' by its position"});
  if (signature.empty()) plan.refuse({"has no parameter '", name, "', nor any other"});
  std::size_t nearest = 0, least = kMaxSize;
  for (std::size_t i = 0; i < signature.size(); ++i) {
    if (signature[i].name == name) return i;
    const std::size_t distance = editDistance(lowerCase(name), lowerCase(signature[i].name));
    if (distance < least) nearest = i;
    least = std::min(least, distance);
  }
  plan.refuse({"has no parameter '", name, "'; did you mean '", signature[nearest].name, "'?"});
}

// `earlier` may be null.
inline HeldArguments holdArgument(QueueState& queue, KernelState& kernel, const HeldArguments* earlier,
                                  std::string_view name, const ArgData& arg) {
  queue.device.checkNotForked();
  HeldArguments held = earlier != nullptr ? *earlier : HeldArguments{};
  held.args.resize(kernel.signature.size());
  held.isHeld.growTo(held.args.size());
  const RangeRequest none(Count(0));
  LaunchPlan plan({queue, kernel, none, {held.args.data(), held.args.size()}});
  const std::size_t index = findParameter(plan, name);
  held.args[index] = currentOf(arg);
  try {
    bindArgument(plan, index);
  } catch (const ArgumentError& error) {
    if (error.status() != CL_INVALID_OPERATION) throw;  // A buffer may be unmapped by the time of a launch.
  }
  held.args[index] = arg;
  held.args[index].isHeld = held.isHeld[index] = true;
  held.remaining = kernel.signature;
  held.remaining.parameters.clear();
  for (std::size_t i = 0; i < held.args.size(); ++i) {
    if (!held.isHeld[i]) held.remaining.parameters.push_back(kernel.signature[i]);
  }
  return held;
}

// It points at the arguments where they lie, since copies would cost more than describing them anew.
class AllArguments {
 public:
  AllArguments(const HeldArguments* held, ArgList given) : list(given) {
    if (held != nullptr) merge(*held, given);
  }
  AllArguments(const AllArguments&) = delete;
  AllArguments& operator=(const AllArguments&) = delete;

  ArgList list;

 private:
  void merge(const HeldArguments& held, ArgList given) {
    if (given.size != held.remaining.size()) {
      fail<ArgumentError>(
          {held.remaining.str(), ": takes ", held.remaining.size(), " more after with(), got ", given.size},
          CL_INVALID_KERNEL_ARGS);
    }
    const std::size_t count = held.args.size();
    if (count > std::size(onStack_)) spilled_.growTo(count);
    const ArgData** places = spilled_.empty() ? onStack_ : spilled_.begin();
    for (std::size_t i = 0, next = 0; i < count; ++i) {
      places[i] = held.isHeld[i] ? &held.args[i] : &given[next++];
      if (!held.isHeld[i] || held.args[i].describeAgain == nullptr) continue;
      containers_.reserve(count);
      places[i] = &containers_.emplace_back(currentOf(held.args[i]));
    }
    list = {nullptr, count, places};
  }

  const ArgData* onStack_[64];
  List<const ArgData*> spilled_;
  std::vector<ArgData> containers_;  // These may have changed since they were given.
};

}  // namespace clrun::CLRUN_DETAIL
