#pragma once

#include <memory>
#include <vector>

#include "context.hpp"
#include "detail/base/function_ref.hpp"

namespace clrun {
namespace CLRUN_DETAIL {

struct GroupState;

ArgData splitArg(ArgData arg, std::size_t elementsPerItem);

}  // namespace CLRUN_DETAIL

/// Promises that work-item i touches only element i of the array, or only its i-th run of `elementsPerItem`.
/// That lets a launch be cut where clrun cannot work out the array's footprint.
template <class Array>
detail::ArrayArg<Array> split(Array&& array, Count elementsPerItem = 1) {
  return {std::in_place,
          detail::splitArg(detail::describeArg<detail::ArgLifetime::Indefinitely>(std::forward<Array>(array)),
                           elementsPerItem.get("the elements per item"))};
}

/// A program built for every device of a DeviceGroup. Cheap to copy, and callable from any number of threads.
///
///     program.runKernel("scale", 0, 2.f, values);
class GroupProgram {
 public:
  /// Empty: false as a bool, and an error to use.
  GroupProgram() = default;
  explicit GroupProgram(std::shared_ptr<detail::GroupState> state) : state_(std::move(state)) {}
  // No moves, so that one that was moved from still works.
  GroupProgram(const GroupProgram&) = default;
  GroupProgram& operator=(const GroupProgram&) = default;
  ~GroupProgram() = default;

  /// The same call as a Kernel's. The devices share the items if each writes elements of its own. Any other
  /// launch runs on the best device, or on the one that has its buffers.
  template <class Items, class... Args>
  void runKernel(std::string_view name, const Items& rangeOrBlock, Args&&... args) const {
    run(name, detail::requestOf(rangeOrBlock),
        detail::describeAll<detail::ArgLifetime::ForTheCall>(std::forward<Args>(args)...));
  }

  explicit operator bool() const { return state_ != nullptr; }
  std::vector<std::string> kernelNames() const;

 private:
  detail::GroupState& state() const;
  void run(std::string_view name, const detail::RangeRequest& request, detail::ArgList args) const;

  std::shared_ptr<detail::GroupState> state_;
};

/// One or more devices that share the work of launches. Cheap to copy.
///
///     const clrun::GroupProgram program = clrun::DeviceGroup(clrun::devices()).loadProgram("scale.cl");
class DeviceGroup {
 public:
  explicit DeviceGroup(const std::vector<Device>& devices);
  explicit DeviceGroup(std::initializer_list<Device> devices);
  explicit DeviceGroup(const Device& device);
  /// Uses existing contexts, so that their HostVectors, settings and counters apply.
  explicit DeviceGroup(const Context& context);
  explicit DeviceGroup(std::vector<Context> contexts);

  GroupProgram loadProgram(const detail::GivenPath& path, const BuildOptions& options = {}) const;
  GroupProgram compile(std::string_view text, const BuildOptions& options = {}) const;

  std::size_t size() const { return contexts_.size(); }
  /// One for each device, in the order given. A HostVector is fastest on the device of its own context.
  const std::vector<Context>& contexts() const { return contexts_; }

 private:
  GroupProgram buildEach(detail::FunctionRef<Program(const Context&)> build) const;

  std::vector<Context> contexts_;
};

}  // namespace clrun

#ifdef CLRUN_DEFINITIONS
#include "impl/device_group.hpp"
#endif
