#pragma once

#include <memory>
#include <utility>

namespace clrun::detail {

class Lane;

// The part of Context that buffers and images need.
class ContextBase {
 public:
  explicit ContextBase(std::shared_ptr<Lane> lane) : lane_(std::move(lane)) {}
  // No moves: a Context is never left empty.
  ContextBase(const ContextBase&) = default;
  ContextBase& operator=(const ContextBase&) = default;
  ~ContextBase() = default;

  const std::shared_ptr<Lane>& internal() const { return lane_; }

 private:
  std::shared_ptr<Lane> lane_;
};

}  // namespace clrun::detail
