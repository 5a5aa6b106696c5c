#pragma once

// One array may serve a restrict pointer and another, unless an element that is written is reached through
// both.

#include "host_item.hpp"

namespace clrun::CLRUN_DETAIL {

class RestrictChecker {
 public:
  RestrictChecker(const KernelFacts& facts, const LaunchNumbers& launch, Evidence& evidence)
      : facts_(facts), launch_(launch), evidence_(evidence) {}

  void see(const HostAccess& seen) {
    if (launch_[kAliases] == 0 || seen.object >= facts_.code.arrays || !launch_.isChecked(seen.object))
      return;
    const Touch touch{seen.at, seen.item->id, seen.object, seen.address.bits, seen.isConditional};
    const std::uint32_t root = launch_.rootOf(seen.object);
    const std::size_t index = index_.find(mixed(root, bitsOf(touch.offset)), [&](std::uint32_t known) {
      return touches_[known].offset == touch.offset && launch_.rootOf(touches_[known].object) == root;
    });
    Touch& earlier = index < touches_.size() ? touches_[index] : touches_.push(touch);
    // Data may well keep two items apart, and hardly two accesses of one item.
    const bool meet = earlier.item == touch.item || (!earlier.isConditional && !touch.isConditional);
    if (meet && earlier.object != touch.object && (isRestrict(earlier.object) || isRestrict(touch.object))) {
      if (touch.at->writes()) prove(earlier, touch);
      if (earlier.at->writes()) prove(touch, earlier);
    }
    if (touch.at->writes() || earlier.isConditional) earlier = touch;
  }

 private:
  struct Touch {
    const Instruction* at;
    ItemId item;
    std::uint32_t object;
    std::int64_t offset;
    bool isConditional;
  };

  bool isRestrict(std::uint32_t object) const {
    return facts_.parameters[facts_.code.objects[object].parameter].isRestrict;
  }

  void prove(const Touch& access, const Touch& write) {
    evidence_.prove({Witness::Kind::Restrict, access.at, access.item, access.object, access.offset, write.at,
                     write.item, write.object});
  }

  const KernelFacts& facts_;
  const LaunchNumbers& launch_;
  Evidence& evidence_;
  List<Touch> touches_;
  HashIndex index_;
};

}  // namespace clrun::CLRUN_DETAIL
