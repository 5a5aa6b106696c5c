#pragma once

#include <memory>
#include <vector>

#include "../context.hpp"
#include "../core/function_ref.hpp"
#include "split.hpp"

namespace clrun {
namespace detail {

// A program on one device of a group, with the queues that its pieces go through.
struct GroupMember {
  Program program;
  std::vector<Context> queues;
};

}  // namespace detail

/// A program built for every device of a DeviceGroup. Cheap to copy, and callable from any number of threads.
class GroupProgram {
 public:
  explicit GroupProgram(const std::vector<detail::GroupMember>& members);
  // No moves: a GroupProgram is never left empty.
  GroupProgram(const GroupProgram&) = default;
  GroupProgram& operator=(const GroupProgram&) = default;
  ~GroupProgram() = default;

  /// Runs one work-item per item of the split() arguments, and returns when all results are on the host.
  /// Other arrays are sent whole, once per device, and must be read-only.
  template <class Int, detail::IfCount<Int> = 0, class... Args>
  void runKernel(std::string_view name, Int blocksize, Args&&... args) const {
    run(std::string(name), blocksize,
        detail::describeAll<detail::Hold::ForTheCall>(std::forward<Args>(args)...));
  }

  std::vector<std::string> kernelNames() const;

 private:
  struct State;

  void run(const std::string& name, Count blocksize, detail::ArgList args) const;

  std::shared_ptr<State> state_;
};

/// One or more devices that share the work of split launches. Cheap to copy.
class DeviceGroup {
 public:
  explicit DeviceGroup(const std::vector<Device>& devices)
      : DeviceGroup(std::vector<Context>(devices.begin(), devices.end())) {}
  explicit DeviceGroup(std::initializer_list<Device> devices) : DeviceGroup(std::vector<Device>(devices)) {}
  explicit DeviceGroup(const Device& device) : DeviceGroup(Context(device)) {}
  /// Uses existing contexts, so that their HostVectors, settings and counters apply.
  explicit DeviceGroup(const Context& context) : DeviceGroup(std::vector<Context>{context}) {}
  explicit DeviceGroup(std::vector<Context> contexts);

  GroupProgram loadProgram(const std::filesystem::path& path, const BuildOptions& options = {}) const;
  GroupProgram compile(std::string_view text, const BuildOptions& options = {}) const;

  std::size_t size() const { return contexts_.size(); }
  /// One for each device, in the order given. A HostVector is fastest on the device of its own context.
  const std::vector<Context>& contexts() const { return contexts_; }

 private:
  GroupProgram buildEach(detail::FunctionRef<Program(const Context&)> build) const;

  std::vector<Context> contexts_;
  std::vector<std::vector<Context>> queues_;
};

}  // namespace clrun
