#pragma once

// Hands one piece of a planned launch, whose arrays are all on the device, to the driver.

#include "../base/find.hpp"
#include "../plan/aliases.hpp"
#include "../plan/pace.hpp"
#include "../plan/words.hpp"
#include "../program/copies.hpp"
#include "lane_parts.hpp"

namespace clrun::CLRUN_DETAIL {

// The whole groups, then each combination of remainders: one part if the block divides the range, up to eight
// if not.
class GridParts {
 public:
  struct Part {
    Shape offset, size, block;
  };

  GridParts(const RangeData& range, const DeviceInfo& device) {
    parts_[0] = {range.offset, range.size, range.block};
    for (std::size_t d = 0; d < range.dimensions; ++d) {
      const std::size_t rest = range.block[d] == 1 ? 0 : range.size[d] % range.block[d];
      if (rest == 0) continue;
      const std::size_t whole = range.size[d] - rest;
      for (std::size_t i = 0, before = count_; i < before; ++i) {
        if (whole != 0) parts_[count_++] = parts_[i];
        Part& remainder = whole != 0 ? parts_[count_ - 1] : parts_[i];
        parts_[i].size[d] = whole;
        remainder.offset[d] += whole;
        remainder.size[d] = rest;
        remainder.block[d] = device.quirks.compilesPerBlockSize ? 1 : rest;
      }
    }
  }

  const Part* begin() const { return parts_; }
  const Part* end() const { return parts_ + count_; }

 private:
  Part parts_[8];
  std::size_t count_ = 1;
};

struct KernelEvents {
  bool wanted = false;
  bool timed = false;
  cl::Event first, last;  // `first` is null if there was only one launch
  std::shared_ptr<Watch> watch;
  bool hasStarted = false, isEnqueued = false;  // Some part of the range is in the queue, or all are.
};

// The memory that arrays were given when the plan was carried out, which the driver gets in place of the
// plan's own handles.
class Substitutes {
 public:
  struct Memory {
    cl_mem handle = nullptr;
    std::int64_t shift = 0;  // The array starts so many bytes into it, which for a window is before it.
  };

  cl_mem checkLog = nullptr;  // A watch leaves its findings here too.
  cl_mem shadows = nullptr;
  std::string watchSetup;

  Memory of(std::size_t index) const { return index < memory_.size() ? memory_[index] : Memory{}; }

  void set(std::size_t index, Memory memory) {
    memory_.growTo(index + 1);
    memory_[index] = memory;
  }

  void setTwins(const LaunchPlan& plan, std::size_t first, Memory memory) {
    forEachTwin(plan, first, [&](std::size_t twin) { set(twin, memory); });
  }

 private:
  List<Memory> memory_;
};

// The driver would not launch a copy of the kernel, which will not be chosen for such a launch again.
class CopyRefused : public RangeError {
  using RangeError::RangeError;
};

using AddArgument = FunctionRef<void(const void*, std::size_t)>;

inline void addArgumentsOfPiece(const LaunchPlan& plan, const Substitutes& given, const RangeData& piece,
                                AddArgument add) {
  const RangeData& whole = plan.range;
  std::size_t axis = plan.watch ? plan.watch->axis : 0;
  if (plan.cut) axis = plan.cut->axis;
  const std::size_t firstGroup = (piece.offset[axis] - whole.offset[axis]) / piece.block[axis];
  const cl_ulong cut[4] = {axis, whole.size[axis], whole.offset[axis], firstGroup};
  add(cut, sizeof cut);
  for (std::size_t i = 0; i < plan.args.size; ++i) {
    const cl_long shift =
        given.of(i).handle != nullptr ? given.of(i).shift : static_cast<cl_long>(plan[i].shift);
    if (isGlobalPointer(plan.kernel.signature[i])) add(&shift, sizeof shift);
  }
}

// Sets the arguments that a copy has in front of the kernel's own, and gives their number.
inline cl_uint setAddedArguments(const LaunchPlan& plan, KernelBuild::Kind kind, const Substitutes& given,
                                 const RangeData& piece, cl_kernel kernel) {
  cl_uint count = plan.lanes ? 1 : 0;  // Each part of the launch sets that one.
  const auto add = [&](const void* value, std::size_t bytes) {
    checkStatus(clSetKernelArg(kernel, count++, bytes, value), "set an argument");
  };
  if (KernelBuild::takesCut(kind)) addArgumentsOfPiece(plan, given, piece, add);
  if (kind == KernelBuild::Kind::Checked || KernelBuild::isWatch(kind)) add(&given.checkLog, sizeof(void*));
  if (!KernelBuild::isWatch(kind)) return count;
  add(&given.shadows, sizeof(void*));
  add(given.watchSetup.data(), given.watchSetup.size());
  return count;
}

// The caller holds the build's lock.
inline void setArguments(const LaunchPlan& plan, KernelBuild& build, const Substitutes& given,
                         const RangeData& piece, cl_kernel kernel) {
  std::vector<std::uint64_t>& bound = build.boundSerials;
  const bool remembers = kernel == build.handle() && !bound.empty();
  const cl_uint first = setAddedArguments(plan, build.kind, given, piece, kernel);
  for (cl_uint i = 0; i < plan.args.size; ++i) {
    const Binding& binding = plan[i];
    cl_mem memory = given.of(i).handle;
    const std::uint64_t serial = memory != nullptr ? 0 : binding.serial;
    if (remembers && serial != 0 && bound[i] == serial) continue;

    const void* value = memory != nullptr ? &memory : plan.valueOf(i);
    const cl_int status = binding.is(Passed::Svm)
                              ? newerCalls().setSvmArgument(kernel, first + i, binding.svm)
                              : clSetKernelArg(kernel, first + i, binding.valueBytes, value);
    if (remembers) bound[i] = status == CL_SUCCESS ? serial : 0;
    if (status == CL_SUCCESS) continue;
    if (isOutOfMemory(status)) checkStatus(status, "set an argument");
    plan.refuse(i,
                {"was refused by the driver (", statusName(status), "): got ", wordsFor(plan.args[i]), " of ",
                 binding.valueBytes, " bytes; pass exactly the kernel's type"},
                status);
  }
}

// Only some devices hold all constant arrays together to the limit of one, so this is not refused beforehand.
inline void explainConstantMemory(const LaunchPlan& plan, cl_int status) {
  const DeviceInfo& device = plan.queue.device;
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < plan.args.size; ++i) {
    if (plan.kernel.signature[i].addressSpace == AddressSpace::Constant) bytes += plan[i].arrayBytes;
  }
  if (!isOutOfMemory(status) || bytes <= device.constantMem) return;
  plan.refuse({"its constant arrays have ", bytes, " bytes together, over the limit of ", device.constantMem,
               " for constant memory on ", device.name, "; make some of them const global"},
              status);
}

[[noreturn]] inline void failLaunch(const LaunchPlan& plan, KernelBuild& build, cl_int status) {
  explainConstantMemory(plan, status);
  const Shape& block = plan.range.block;
  std::string why = describeExcessParameters(plan.kernel, build.kind);
  const bool hasExcess = !why.empty();
  if (!hasExcess && volumeOf(block) > build.maxBlock) {
    why = cat({"block ", plan.range.str(block), " needs more registers than ", plan.queue.device.name,
               " has for a group; use a smaller block: ", build.maxBlock, " items always fit"});
  }
  if (why.empty() || (status != CL_OUT_OF_RESOURCES && status != CL_INVALID_WORK_GROUP_SIZE))
    failDriver(status, {"launch ", plan.kernel.signature.str(), " over ", plan.rangeInWords()});
  if (build.kind == KernelBuild::Kind::AsWritten) plan.refuse<RangeError>({why}, status);
  build.refusedBlock = hasExcess ? 0 : volumeOf(block);
  plan.refuse<CopyRefused>({why}, status);
}

// The caller holds the queue's order.
inline void enqueueBuild(const LaunchPlan& plan, KernelBuild& build, const Substitutes& given,
                         const RangeData& piece, KernelEvents& events) {
  QueueState& queue = plan.queue;
  Tracking tracking{events.wanted ? &events.last : nullptr, &plan.kernel.tally, plan.arrayBytes,
                    events.timed};
  if (queue.device.quirks.spinsWhileWaiting) tracking.ofKernel = durationOf(plan);

  // A kernel object that has had an SVM pointer is not trusted with buffers again; see quirks.hpp.
  const cl::Kernel own =
      plan.has(Passed::Svm)
          ? createKernel(build.program, infoText(clGetKernelInfo, build.handle(), CL_KERNEL_FUNCTION_NAME))
          : cl::Kernel();
  cl_kernel kernel = own() != nullptr ? own() : build.handle();

  const std::lock_guard lock(build.mutex);
  setArguments(plan, build, given, piece, kernel);
  const auto launch = [&](const GridParts::Part& part) {
    if (events.timed && events.first() == nullptr) events.first = std::move(events.last);
    const auto enqueue = [&](cl_command_queue handle, cl_event* event) {
      const bool isMoved = (part.offset[0] | part.offset[1] | part.offset[2]) != 0;
      return clEnqueueNDRangeKernel(handle, kernel, static_cast<cl_uint>(piece.dimensions),
                                    isMoved ? part.offset.data() : nullptr, part.size.data(),
                                    part.block.data(), 0, nullptr, event);
    };
    const cl_int status = queue.trySubmit(enqueue, tracking);
    if (status != CL_SUCCESS) failLaunch(plan, build, status);
    events.hasStarted = true;
  };
  if (!plan.lanes) {
    for (const GridParts::Part& part : GridParts(piece, queue.device)) launch(part);
    return;
  }
  forEachLanePart(plan, piece, [&](const LanePart& part) {
    checkStatus(part.setRange(kernel, plan.lanes.hasWideIds), "set an argument");
    launch({{}, part.grid, plan.lanes.block});
  });
}

// Only the borders run under the watch.
inline void enqueueAroundInnerPart(const LaunchPlan& plan, const Substitutes& given, KernelEvents& events) {
  const WatchPlan& watch = *plan.watch;
  const auto enqueue = [&](KernelBuild& build, Span along) {
    RangeData part = plan.range;
    part.offset[watch.axis] += along.begin;
    part.size[watch.axis] = along.size();
    enqueueBuild(plan, build, given, part, events);
  };
  enqueue(*plan.build, {0, watch.inner.begin});
  enqueue(*watch.innerBuild, watch.inner);
  enqueue(*plan.build, {watch.inner.end, plan.range.size[watch.axis]});
}

inline void enqueueKernel(const LaunchPlan& plan, const Substitutes& given, const RangeData& piece,
                          KernelEvents& events) {
  QueueState& queue = plan.queue;
  const auto order = queue.commands.exclusive();
  if (plan.watch && plan.watch->innerBuild != nullptr) {
    enqueueAroundInnerPart(plan, given, events);
  } else {
    enqueueBuild(plan, *plan.build, given, piece, events);
  }
  events.isEnqueued = true;
  queue.commands.timeline->noteLaunch(plan.kernel.tally);
  if (queue.device.quirks.waitsForFlush) queue.commands.flush();
}

// Coarse-grained SVM belongs to the host except around a kernel that takes it.
inline void handOverSvm(const LaunchPlan& plan, FunctionRef<void()> enqueue) {
  QueueState& queue = plan.queue;
  List<HostAllocation> unmapped;
  const auto remap = [&] {
    cl_int status = CL_SUCCESS;
    for (const HostAllocation& block : unmapped) {
      const cl_int result = queue.trySubmit([&](cl_command_queue handle, cl_event* event) {
        return HostMemory::mapSvm(handle, block, CL_FALSE, event);
      });
      if (result != CL_SUCCESS) status = result;
    }
    return status;
  };

  const auto order = queue.commands.exclusive();
  const std::lock_guard lock(queue.pools->svmHandover);
  try {
    for (std::size_t i = 0; i < plan.args.size; ++i) {
      if (!plan[i].is(Passed::Svm)) continue;
      const HostAllocation block = queue.pools->hostMemory.find(plan[i].svm);
      const auto isSame = [&](const HostAllocation& other) { return other.data == block.data; };
      if (block.kind != HostKind::CoarseSvm || anyOf(unmapped, isSame)) continue;
      queue.submit("unmap shared virtual memory", [&](cl_command_queue handle, cl_event* event) {
        return HostMemory::unmapSvm(handle, block, event);
      });
      unmapped.push(block);
    }
    enqueue();
  } catch (...) {
    remap();
    throw;
  }
  checkStatus(remap(), "map shared virtual memory");
}

}  // namespace clrun::CLRUN_DETAIL
