#pragma once

#include "binding.hpp"
#include "cut.hpp"

namespace clrun::CLRUN_DETAIL {

// A launch as it was asked for.
struct Call {
  QueueState& queue;
  KernelState& kernel;
  const RangeRequest& request;
  ArgList args;
  bool isAsync = false;
  const List<Helper>* helpers = nullptr;  // It is set on each device of a group that has several.
  bool lacksMemory = false;               // It was tried whole, and others hold the device's memory.
};

// Whether this thread is running a progress handler, whose own launches do not report.
CLRUN_SHARED inline bool& isInProgressHandler() {
  thread_local bool isInside = false;
  return isInside;
}

// Other threads may change these at any time, so a launch reads each once.
struct Settings {
  bool debug = false;
  std::shared_ptr<const ProgressHandler> onProgress;

  static Settings of(const Call& call) {
    Settings settings{call.queue.context.debugging(), call.queue.context.progressHandler()};
    for (std::size_t i = 0; call.helpers != nullptr && i < call.helpers->size() && !settings.onProgress; ++i)
      settings.onProgress = (*call.helpers)[i].queue->context.progressHandler();
    if (settings.onProgress && isInProgressHandler()) settings.onProgress = nullptr;
    return settings;
  }
};

// When the caller waits for the device.
enum class Waits : std::uint8_t {
  Never,  // It has only buffers and small inputs.
  Later,  // It gets an Event.
  AtEnd,
  BetweenSteps,  // It is in debug mode, or its pieces are not all enqueued at once.
};

struct BlockCandidate;

// How the device decides the suspicions about a launch.
struct WatchPlan {
  std::string setup;  // This is a CheckSetup with its objects.
  std::size_t shadowBytes = 0;
  // A part of the range may be sure to keep to its arrays. If it has a build, it is a launch of its own.
  std::size_t axis = 0;
  Span inner;  // This is in items along the axis.
  KernelBuild* innerBuild = nullptr;
  std::shared_ptr<KernelCopy> innerCopy;
};

// How a lanes copy runs the launch. It has no lanes if none does.
struct LanePlan {
  LaneShape shape;
  Shape block{};  // This is of the copy's own grid.
  // If it is not 0, only the items below it in x and in y have lanes. It keeps those whose lanes would
  // disagree from taking far longer than the others.
  Shape innerEnd{};
  bool hasWideIds = false;

  explicit operator bool() const { return shape.count() != 0; }
};

// Such as "argument 2 'x'".
inline std::string labelOf(const Signature& signature, std::size_t index) {
  const std::string& name = signature[index].name;
  return name.empty() ? cat({"argument ", index + 1}) : cat({"argument ", index + 1, " '", name, "'"});
}

// All that was decided about a launch before anything is enqueued. It has its own copy of each value, and it
// holds its handles if any code of the user's may run before it is done.
class LaunchPlan {
 public:
  explicit LaunchPlan(const Call& call)
      : queue(call.queue),
        kernel(call.kernel),
        args(call.args),
        isShared(call.helpers != nullptr),
        settings(Settings::of(call)),
        range(call.request.range) {
    if (args.size > kBindingsOnStack) spilledBindings_.resize(args.size);
  }

  QueueState& queue;
  KernelState& kernel;
  const ArgList args;
  const bool isShared;  // Other devices may run parts of the launch.
  Settings settings;

  bool isOnlyChecked = false;     // It will not run.
  bool dependsOnHistory = false;  // Earlier launches, or a handler, have had a say in it.

  // The arguments
  std::size_t arrayBytes = 0;  // This is the size of all arrays, with twins counted each time.
  std::size_t hostBytes = 0;   // This is the size of the host arrays together.
  std::size_t largestHostBytes = 0;
  bool writesOverlap = false;  // Some pointer that may be written may meet another, or another item's.
  std::vector<std::shared_ptr<const void>> held;

  // The grid
  RangeData range;                        // In the end, its size and block are settled.
  std::size_t rangeFrom = kMaxSize;       // This is the argument that the range was inferred from.
  Tuner* tuner = nullptr;                 // It is set if that chose the block.
  std::shared_ptr<BlockCandidate> trial;  // It is set if the tuner wants this launch timed.
  std::uint64_t tunedIntegers = 0;        // It has a bit for each argument that the tuner wants fixed.

  LanePlan lanes;  // Until the copy is chosen, it is only what the range calls for.

  // The verdict
  LaunchNumbers numbers{range};
  SharedVerdict verdict;             // The user has let its mistakes pass, but for the next.
  const Witness* overrun = nullptr;  // Debug mode runs the launch to say how far this goes.

  // The way to run it
  KernelBuild* build = &kernel.usual;
  std::shared_ptr<KernelCopy> copy;  // It owns the build, if that is a copy which was made for such calls.
  std::string whyUnchecked;          // In debug mode, it says why the build is no checked copy.
  std::shared_ptr<const Cut> cut;    // Without one, the launch is a single piece.
  std::shared_ptr<const WatchPlan> watch;
  Waits waits = Waits::Never;

  Binding& operator[](std::size_t index) { return const_cast<Binding&>(std::as_const(*this)[index]); }
  const Binding& operator[](std::size_t index) const {
    return args.size > kBindingsOnStack ? spilledBindings_[index] : bindings_[index].binding;
  }

  // Whether any argument is passed so, or has such a place.
  bool has(Passed kind) const { return (passed_ & bitOf(kind)) != 0; }
  bool has(Location place) const { return (places_ & bitOf(place)) != 0; }
  bool hasHostMemory() const { return has(Passed::HostArray) || has(Passed::Svm); }

  void setPassed(std::size_t index, Passed kind) {
    (*this)[index].passed = kind;
    passed_ |= bitOf(kind);
  }

  void setPlace(std::size_t index, Location place) {
    (*this)[index].route.place = place;
    places_ |= bitOf(place);
  }

  void setBinding(std::size_t index, const Binding& binding) {
    ::new (&(*this)[index]) Binding(binding);
    if (binding.isArray()) arrayBytes += binding.arrayBytes;
    setPassed(index, binding.passed);
    setPlace(index, binding.route.place);
  }

  // The host arrays may not fit the device.
  bool isOversized() const {
    return largestHostBytes > queue.device.maxAlloc || hostBytes > queue.context.cutLimits.wholeBytes;
  }

  // Copies a value, and pads it with zeros or cuts it to `bytes`.
  void keepValue(std::size_t index, const void* value, std::size_t givenBytes, std::size_t bytes) {
    Binding& binding = (*this)[index];
    binding.valueBytes = bytes;
    if (bytes > sizeof binding.scalar && bytes <= sizeof values_ - valuesUsed_) {
      binding.valueAt = std::exchange(valuesUsed_, valuesUsed_ + bytes);
    } else if (bytes > sizeof binding.scalar) {
      binding.valueAt = sizeof values_ + spilledValues_.size();
      spilledValues_.growTo(spilledValues_.size() + bytes);
    }
    void* kept = const_cast<void*>(valueOf(index));
    std::memset(kept, 0, bytes);
    std::memcpy(kept, value, std::min(givenBytes, bytes));
  }

  // What clSetKernelArg takes for the argument.
  const void* valueOf(std::size_t index) const {
    const Binding& binding = (*this)[index];
    if (binding.is(Passed::Local)) return nullptr;
    if (binding.valueBytes <= sizeof binding.scalar) return &binding.scalar;
    return binding.valueAt < sizeof values_ ? &values_[binding.valueAt]
                                            : &spilledValues_[binding.valueAt - sizeof values_];
  }

  std::string label(std::size_t index) const { return labelOf(kernel.signature, index); }

  std::string rangeInWords() const {
    return cat({"range ", range.str(range.size), " in blocks of ", range.str(range.block),
                range.offset != Shape{} ? " at " + range.str(range.offset) : ""});
  }

  template <class Failure = ArgumentError>
  [[noreturn]] void refuse(Message why, cl_int status = CL_INVALID_ARG_VALUE) const {
    constexpr std::size_t kLongest = 300;  // past which the cause would be lost behind the signature
    const std::string signature = kernel.signature.str();
    fail<Failure>(
        {signature.size() <= kLongest ? signature : kernel.signature.name + "(...)", ": ", cat(why)}, status);
  }

  [[noreturn]] void refuse(std::size_t index, Message why, cl_int status = CL_INVALID_ARG_VALUE) const {
    refuse({label(index), " ", cat(why)}, status);
  }

 private:
  static constexpr std::size_t kBindingsOnStack = 64;

  // A binding costs nothing until its argument is bound.
  union Slot {
    Slot() {}
    Binding binding;
  };

  template <class Kind>
  static unsigned bitOf(Kind kind) {
    return 1U << static_cast<unsigned>(kind);
  }

  unsigned passed_ = 0, places_ = 0;
  Slot bindings_[kBindingsOnStack];
  std::vector<Binding> spilledBindings_;
  char values_[1024];
  std::size_t valuesUsed_ = 0;
  List<char> spilledValues_;
};

}  // namespace clrun::CLRUN_DETAIL
