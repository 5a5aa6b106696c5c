#pragma once

// Debug mode's way to place arrays: each, a Buffer too, lies between two guard zones, and its results count
// only if the kernel left all guards alone.

#include <list>

#include "check_log.hpp"
#include "enqueue.hpp"

namespace clrun::CLRUN_DETAIL {

class Guards {
 public:
  Guards(const LaunchPlan& plan, Findings& findings) : plan_(plan), queue_(plan.queue), findings_(findings) {}
  Guards(const Guards&) = delete;
  Guards& operator=(const Guards&) = delete;
  ~Guards() {
    queue_.finishQuietly();
    guarded_.clear();
    borrowed_.giveBack(*queue_.pools);
  }

  // Says in `copy` where the array travels to and from, and gives what the kernel gets.
  cl_mem placeHostArray(std::size_t index, Copy& copy) {
    const Guarded& array = addGuarded(index);
    copy.buffer = array.whole;
    copy.offset = array.guardBytes;
    if (plan_[index].route.start != Route::Start::Sent)
      move(CopyDirection::ToDevice, array.whole, array.guardBytes,
           repeated(Findings::kPoison, array.bytes).data(), array.bytes);
    return array.inner();
  }

  void placeBuffers(Substitutes& given) {
    for (std::size_t i = 0; i < plan_.args.size; ++i) {
      const Binding& binding = plan_[i];
      if (binding.is(Passed::Buffer) && binding.route.place == Location::Guarded &&
          binding.sharing.first == i)
        given.setTwins(plan_, i, {addGuarded(i).inner()});
    }
  }

  // The caller of this and the next has the launch's turn.
  void copyBuffersIn() {
    for (const Guarded& array : guarded_) {
      const Binding& binding = plan_[array.index];
      if (binding.is(Passed::Buffer)) copyRegion(queue_, binding.region, array.whole, array.guardBytes);
    }
  }

  void copyBuffersOut() {
    for (const Guarded& array : guarded_) {
      const Binding& binding = plan_[array.index];
      if (binding.is(Passed::Buffer) && binding.sharing.isKept)
        copyRegion(queue_, {array.whole, Span::at(array.guardBytes, array.bytes)}, binding.region.root,
                   binding.region.span.begin);
    }
  }

  // Once the arrays are in their places.
  void arm(Substitutes& given) {
    for (Guarded& array : guarded_) {
      if (isTakenForInput(array.index) && array.bytes <= kMostCompared) array.before = contentsOf(array);
    }
    if (!hasLog()) return;
    try {
      given.checkLog = startLog(CheckSetupWriter::roomFor(queue_.device));
    } catch (const DeviceError& error) {
      if (!isOutOfMemory(error.status())) throw;
      given.checkLog = startLog(0);
    }
  }

  // Waits for the kernel, and throws if it did anything wrong.
  void inspect(const Substitutes& given, const std::shared_ptr<Watch>& watch) {
    queue_.finish();
    if (watch) queue_.pools->watches.report(watch);
    if (hasLog()) {
      move(CopyDirection::ToHost, given.checkLog, 0, log_.bytes.data(), log_.bytes.size());
      log_.checkCauses();
      log_.checkBounds(true);
    }
    for (const Guarded& array : guarded_) checkGuards(array);
    if (hasLog()) {
      log_.checkBounds(false);
      if (plan_.overrun != nullptr) refuseOn(*plan_.overrun, plan_);
      log_.checkTheRest();
      if (!log_.firstNan().empty() && !mayHaveNanInput())
        findings_.note(kMaxSize, "NaN", {log_.firstNan(), ", though no input has one"});
    }
    for (const Guarded& array : guarded_) {
      if (!array.before.empty() && array.before != contentsOf(array)) findings_.failProof(array.index);
    }
    for (const Guarded& array : guarded_) {
      const Binding& binding = plan_[array.index];
      if (binding.is(Passed::HostArray) && binding.sharing.isWritten)
        findings_.review(array.index, contentsOf(array));
    }
  }

 private:
  static constexpr std::size_t kGuardBytes = std::size_t{64} << 10;
  static constexpr std::size_t kMostCompared = std::size_t{1} << 20;
  using Bytes = std::string;

  struct Guarded {
    std::size_t index, bytes, guardBytes;
    cl_mem whole;
    cl::Buffer inner;
    Bytes before;  // of an array that the facts call an input
  };

  // A small number as a float or a double, so that arithmetic changes it, and another for each argument, so
  // that copying one guard onto another does too.
  static cl_uint guardPattern(std::size_t index) {
    return static_cast<cl_uint>(0x3C9D43A7 + index % 4 * 0x01000000 + index % 64 * 0x010203);
  }

  // Debug mode's own traffic stays out of the counters.
  void move(CopyDirection direction, cl_mem buffer, std::size_t offset, void* host, std::size_t bytes) {
    if (bytes == 0) return;
    const Copy copy{buffer, offset, static_cast<char*>(host), bytes};
    const cl_int status = queue_.trySubmit(
        [&](cl_command_queue queue, cl_event* event) { return copy.enqueue(direction, queue, event); });
    const cl_int finished = queue_.commands.tryFinish();
    if (finished != CL_SUCCESS) queue_.finishQuietly();
    checkStatus(status != CL_SUCCESS ? status : finished, "transfer an array");
  }

  bool hasLog() const { return plan_.build->kind == KernelBuild::Kind::Checked; }

  const Guarded& addGuarded(std::size_t index) {
    const Binding& binding = plan_[index];
    const std::size_t bytes = binding.arrayBytes;
    const std::size_t guardBytes = bytes + 2 * kGuardBytes <= queue_.device.maxAlloc ? kGuardBytes : 0;

    Guarded& array = guarded_.emplace_back(Guarded{index, bytes, guardBytes, {}, {}, {}});
    array.whole = borrow(bytes + 2 * guardBytes);
    array.inner = subBuffer(array.whole, guardBytes, bytes);

    Bytes guard = repeated(guardPattern(index), guardBytes);
    move(CopyDirection::ToDevice, array.whole, 0, guard.data(), guardBytes);
    move(CopyDirection::ToDevice, array.whole, guardBytes + bytes, guard.data(), guardBytes);
    return array;
  }

  Bytes contentsOf(const Guarded& array) {
    Bytes bytes(array.bytes, '\0');
    move(CopyDirection::ToHost, array.whole, array.guardBytes, bytes.data(), bytes.size());
    return bytes;
  }

  bool isTakenForInput(std::size_t index) const {
    return !plan_[index].sharing.isWritten && !plan_.kernel.signature[index].isConst;
  }

  cl_mem borrow(std::size_t bytes) {
    return borrowed_.buffers.emplace_back(queue_.pools->pool.take(bytes, queue_.device.maxAlloc)).handle();
  }

  cl_mem startLog(std::size_t room) {
    const std::size_t bytes = log_.start(room);
    cl_mem log = borrow(bytes);
    queue_.submit("clear debug mode's shadows", [&](cl_command_queue queue, cl_event* /*none*/) {
      return enqueueZeros(queue_.device, queue, log, bytes);
    });
    move(CopyDirection::ToDevice, log, 0, log_.bytes.data(), log_.bytes.size());
    return log;
  }

  // An argument still has the value that the kernel got.
  Bytes inputOf(std::size_t index) {
    const Binding& binding = plan_[index];
    if (binding.is(Passed::Value))
      return {static_cast<const char*>(plan_.valueOf(index)), binding.valueBytes};
    Bytes values(binding.arrayBytes, '\0');
    if (binding.is(Passed::Buffer))
      move(CopyDirection::ToHost, binding.region.root, binding.region.span.begin, values.data(),
           values.size());
    if (binding.is(Passed::Svm)) Copy::ofHost(binding.svm, values.size()).packInto(values.data());
    if (binding.is(Passed::HostArray)) hostCopyOf(plan_.args[index]).packInto(values.data());
    return values;
  }

  // A struct is searched as if it held only floats.
  bool mayHaveNanInput() {
    for (std::size_t i = 0; i < plan_.args.size; ++i) {
      const Parameter& parameter = plan_.kernel.signature[i];
      const Scalar base = parameter.internal.element.base;
      const bool isRead = plan_[i].is(Passed::Value) || (plan_[i].isArray() && parameter.mayRead);
      if (plan_[i].is(Passed::Image) || (plan_[i].isArray() && base == Scalar::Half)) return true;
      if (!isRead || isInteger(base) || base == Scalar::Half) continue;
      const Bytes values = inputOf(i);
      const Scalar type = base == Scalar::Double ? base : Scalar::Float;
      for (std::size_t at = 0; at + sizeOf(type) <= values.size(); at += sizeOf(type)) {
        if (RealFields(bitsAt(&values[at], type), type).isNan) return true;
      }
    }
    return false;
  }

  void checkGuards(const Guarded& array) {
    const Bytes intact = repeated(guardPattern(array.index), array.guardBytes);

    for (const bool after : {true, false}) {
      Bytes guard(array.guardBytes, '\0');
      move(CopyDirection::ToHost, array.whole, after ? array.guardBytes + array.bytes : 0, guard.data(),
           guard.size());
      // The farthest changed byte, counted from the array.
      std::size_t reach = guard.size();
      const auto at = [&] { return after ? reach - 1 : guard.size() - reach; };
      while (reach != 0 && guard[at()] == intact[at()]) --reach;
      if (reach == 0) continue;
      findings_.judge(cat({"guard ", array.index}), [&] {
        findings_.failBounds(NamedArray::ofArgument(plan_, array.index), true, after, reach,
                             reach + 8 > guard.size(), {}, kPastAnyFinding);
      });
    }
  }

  const LaunchPlan& plan_;

  QueueState& queue_;
  Findings& findings_;
  CheckLogReader log_{plan_, plan_.build->checks, findings_};
  BorrowedMemory borrowed_;
  std::list<Guarded> guarded_;
};

}  // namespace clrun::CLRUN_DETAIL
