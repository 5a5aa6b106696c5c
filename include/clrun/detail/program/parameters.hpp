#pragma once

// Puts a kernel's facts in the words of its public signature.

#include "../../signature.hpp"
#include "../source/reach.hpp"

namespace clrun::CLRUN_DETAIL {

// Whether a launch of the right size leaves no byte of the array unwritten, judged by one such launch.
CLRUN_COLD inline bool fillsItsArray(const KernelFacts& facts, std::size_t index,
                                     const Signature& signature) {
  constexpr std::size_t kSide = 8;
  const Shape block = signature.requiredBlock[0] != 0 ? signature.requiredBlock : Shape{1, 1, 1};
  const RangeData range{3, {kSide * block[0], kSide * block[1], kSide * block[2]}, {}, block};
  const auto argument = [&](std::size_t) { return point(static_cast<std::int64_t>(range.size[0])); };
  const std::size_t bytes = bytesSurelyWritten(facts, index, {range, argument});
  return !facts.parameters[index].mayRead &&
         bytes > ((facts.uses & kKnowsItem) != 0 ? facts.parameters[index].writtenBytes : 0) &&
         ((facts.uses & kKnowsItem) == 0 || bytes >= 2 * signature[index].internal.size());
}

// What is left of the facts under analyse(false).
CLRUN_COLD inline void forgetBody(KernelFacts& facts) {
  facts.isFollowed = false;
  facts.accesses.clear();
  facts.storesIdWith = ~Sources{0};
  for (ParameterFacts& parameter : facts.parameters) {
    parameter.mayRead = parameter.mayWrite = true;
    parameter.ownBytes = 0;
    parameter.idIndexesWith = ~Sources{0};
    parameter.isTouchedOnce = false;
    parameter.busCost = kUnaffordable;
  }
}

CLRUN_COLD inline void showFacts(const KernelFacts& facts, bool analyse, Signature& signature) {
  for (std::size_t i = 0; i < signature.size(); ++i) {
    Parameter& parameter = signature.parameters[i];
    const bool isArray = parameter.kind == ParameterKind::Pointer,
               isUnknown = parameter.kind == ParameterKind::Unknown;
    const bool hasMemory = isArray || isUnknown || parameter.kind == ParameterKind::Image;
    parameter.mayRead = hasMemory && facts.parameters[i].mayRead && !parameter.isWriteOnly;
    parameter.mayWrite =
        isArray && facts.isFollowed ? facts.parameters[i].mayWrite : hasMemory && !parameter.isConst;
    parameter.reason = isArray && !analyse ? "direction and bounds not proved (analysis is switched off)"
                                           : facts.parameters[i].reason;
    if (isUnknown) parameter.reason = "nothing is checked: the driver does not describe it";
    if (!isArray || parameter.addressSpace == AddressSpace::Local) {
      parameter.transfer = isUnknown                                ? "unknown"
                           : parameter.kind == ParameterKind::Value ? "by value"
                                                                    : "none";
    } else if (!parameter.mayWrite || parameter.mayRead || parameter.transfer != "from device") {
      parameter.transfer = parameter.mayWrite ? "to device and back" : "to device";
    }
  }
}

}  // namespace clrun::CLRUN_DETAIL
