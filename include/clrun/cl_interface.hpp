#pragma once

#include <algorithm>
#include <filesystem>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "buffer.hpp"

namespace clrun {
namespace CLRUN_DETAIL {

// A Program that can be replaced while other threads launch from it.
class ProgramSlot {
 public:
  explicit ProgramSlot(const Program& program);
  ProgramSlot(const std::filesystem::path& path, const BuildOptions& options);
  ProgramSlot(const ProgramSlot& other);
  ProgramSlot& operator=(const ProgramSlot& other);
  ~ProgramSlot();

  std::shared_ptr<const Program> get() const;

  void run(std::string_view name, const RangeRequest& request, ArgList args) const;

  Event runAsync(std::string_view name, const RangeRequest& request, ArgList args) const;

  // For the list forms: the range is that of the first output.
  void runLists(std::string_view name, Count block, const std::vector<Arg>& args, std::size_t inputs) const;
  void checkLists(std::string_view name, Count block, const std::vector<Arg>& args, std::size_t inputs) const;

 private:
  mutable std::mutex mutex_;  // guards `current_`
  std::shared_ptr<const Program> current_;
};

}  // namespace CLRUN_DETAIL

/// A kernel file whose kernels are called by name, from any number of threads. Cheap to copy.
/// I and O are the element types of the list forms, and concern nothing else.
///
///     clrun::Cl_Interface<> kernels("add.cl");
///     kernels.runKernel("add", 0, a, b, c);
template <class I = float, class O = I>
class Cl_Interface {  // NOLINT(readability-identifier-naming)
  using Inputs = std::vector<std::vector<I>>;
  using Outputs = std::vector<std::vector<O>>;

  template <class... Args>
  static constexpr bool kAreLists = std::is_same_v<void(std::decay_t<Args>...), void(Inputs, Outputs*)>;

 public:
  /// Empty: false as a bool, and an error to use until it is assigned or loads a program.
  Cl_Interface() : program_(Program()) {}
  /// On the default device.
  explicit Cl_Interface(const detail::GivenPath& path, const BuildOptions& options = {})
      : program_(path, options) {}
  Cl_Interface(const Context& context, const detail::GivenPath& path, const BuildOptions& options = {})
      : Cl_Interface(context.loadProgram(path, options)) {}
  explicit Cl_Interface(const Program& program) : program_(program) {}
  static Cl_Interface fromSource(std::string_view text, const BuildOptions& options = {}) {
    return Cl_Interface(Context().compile(text, options));
  }

  /// Replaces this object's program; copies keep theirs. On failure the old one stays.
  void loadProgram(const detail::GivenPath& path, const BuildOptions& options = {}) {
    program_ = detail::ProgramSlot((*this ? context() : Context()).loadProgram(path, options));
  }

  /// Launches over a Range, or with a block (0 to let the library choose) over the outputs. Returns when
  /// the host arguments are up to date and safe to reuse.
  template <class Items, class... Args, std::enable_if_t<!kAreLists<Args...>, int> = 0>
  void runKernel(std::string_view name, const Items& rangeOrBlock, Args&&... args) const {
    program_.run(name, detail::requestOf(rangeOrBlock),
                 detail::describeAll<detail::ArgLifetime::ForTheCall>(std::forward<Args>(args)...));
  }

  /// The same without waiting. Lvalue arrays must outlive the Event.
  template <class Items, class... Args>
  Event runKernelAsync(std::string_view name, const Items& rangeOrBlock, Args&&... args) const {
    return program_.runAsync(
        name, detail::requestOf(rangeOrBlock),
        detail::describeAll<detail::ArgLifetime::Indefinitely>(std::forward<Args>(args)...));
  }

  /// The kernel takes the inputs, then the outputs, which come sized. One work-item runs per element of the
  /// first output.
  template <class Int, detail::IfCount<Int> = 0>
  void runKernel(std::string_view name, Int block, const Inputs& input, Outputs* output) const {
    program_.runLists(name, block, hostLists(input, output), input.size());
  }

  /// The same, but the results stay on the device. `output` gives their sizes and first values, and is not
  /// changed.
  template <class Int, detail::IfCount<Int> = 0>
  std::vector<GPU_Buffer> runKernelBuffer(std::string_view name, Int block, const Inputs& input,
                                          Outputs* output) const {
    std::vector<Arg> args = hostLists(input, output);
    program_.checkLists(name, block, args, input.size());
    std::vector<GPU_Buffer> results;
    for (const auto& array : *output) results.push_back(Buffer<O>(context(), array));
    std::copy(results.begin(), results.end(), args.end() - static_cast<std::ptrdiff_t>(results.size()));
    program_.runLists(name, block, args, input.size());
    return results;
  }

  /// The list form on arrays that are on the device already.
  template <class Int, detail::IfCount<Int> = 0>
  void chainKernel(std::string_view name, Int block, const std::vector<GPU_Buffer>& input,
                   const std::vector<GPU_Buffer>& output) const {
    std::vector<Arg> args(input.begin(), input.end());
    args.insert(args.end(), output.begin(), output.end());
    program_.runLists(name, block, args, input.size());
  }

  /// Replaces `output` with the buffers' contents.
  void readResult(const std::vector<GPU_Buffer>& buffers, Outputs* output) const {
    Outputs& destination = present(output);
    Outputs results;
    for (const GPU_Buffer& buffer : buffers) results.push_back(Buffer<O>(buffer).read());
    destination = std::move(results);
  }

  explicit operator bool() const { return static_cast<bool>(program()); }
  Kernel kernel(std::string_view name) const { return program().kernel(name); }
  Program program() const { return *program_.get(); }
  Context context() const { return program().context(); }

 private:
  static Outputs& present(Outputs* output) {
    if (output == nullptr) throw ArgumentError("the output list is a null pointer; pass the address of one");
    return *output;
  }

  static std::vector<Arg> hostLists(const Inputs& input, Outputs* output) {
    std::vector<Arg> args;
    for (const auto& array : input) args.push_back(in(array));
    for (auto& array : present(output)) args.emplace_back(array);
    return args;
  }

  detail::ProgramSlot program_;
};

}  // namespace clrun

#ifdef CLRUN_DEFINITIONS
#include "impl/cl_interface.hpp"
#endif
