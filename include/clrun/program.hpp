#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernel.hpp"

namespace clrun {
namespace detail {
struct ProgramState;
}

/// A built program, tied to the queue of the Context that loaded it. Cheap to copy.
class Program {
 public:
  Program(std::shared_ptr<detail::Lane> lane, std::shared_ptr<detail::ProgramState> state)
      : lane_(std::move(lane)), state_(std::move(state)) {}
  // No moves: a Program is never left empty.
  Program(const Program&) = default;
  Program& operator=(const Program&) = default;
  ~Program() = default;

  std::vector<std::string> kernelNames() const;
  /// The compiler's warnings.
  std::string log() const;
  Kernel kernel(std::string_view name) const;

  /// The same program on another queue of the same context.
  Program on(const detail::ContextBase& queue) const;

  cl::Program cl() const;
  detail::ProgramState& internal() const { return *state_; }
  const std::shared_ptr<detail::Lane>& internalLane() const { return lane_; }

 private:
  std::shared_ptr<detail::Lane> lane_;
  std::shared_ptr<detail::ProgramState> state_;
};

}  // namespace clrun
