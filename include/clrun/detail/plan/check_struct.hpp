#pragma once

// Compares a host struct with the kernel's type, member by member.

#include "../buffer/host_members.hpp"
#include "words.hpp"

namespace clrun::CLRUN_DETAIL {

constexpr const char* kIfLayoutsAgree = "; if the layouts agree, wrap it in unchecked()";

// Whether a class, such as glm::ivec4, says that it holds other numbers than the kernel's vector does.
inline bool holdsOtherScalars(const Element& given, const KernelType& type) {
  return given.valueType != Scalar::Struct && type.element.base != Scalar::Struct &&
         !sameBase({given.valueType, false, given.size}, type.element);
}

// A range that is an aggregate may still have the same members as a struct of the kernel's.
inline void checkNotLazy(const LaunchPlan& plan, std::size_t index) {
  const ArgData& arg = plan.args[index];
  const bool isStruct = plan.kernel.signature[index].internal.element.base == Scalar::Struct;
  if (!arg.isLazyRange || arg.unchecked || (isStruct && arg.element.build != nullptr)) return;
  plan.refuse(index, {"is a range that does not tell where its elements lie, so its own bytes would be "
                      "passed; copy the elements to a std::array or a std::vector"});
}

// How many of the bytes from `first` up to `end` hold an integer.
inline std::size_t integerBytes(const std::vector<Member>& members, std::size_t first, std::size_t end) {
  std::size_t bytes = 0;
  for (const Member& member : members) {
    const std::size_t from = std::max(first, member.offset),
                      to = std::min(end, member.offset + bytesIn(member));
    if (from < to && (isInteger(member.base) || member.base == Scalar::Struct)) bytes += to - from;
  }
  return bytes;
}

// Whether a host member that overlaps the device's scalar at `at` may stand for it.
inline bool agree(const Member& given, const std::vector<Member>& host, const Member& wanted,
                  const std::vector<Member>& device, std::size_t at) {
  const std::size_t size = sizeOf(wanted.base), own = sizeOf(given.base);
  if (own == 0 || (size == 1 && wanted.count > 1)) return true;
  const bool isHalf = wanted.base == Scalar::Half && own == 2;
  if (own == size && (given.base == wanted.base || isHalf) &&
      (std::max(at, given.offset) - std::min(at, given.offset)) % size == 0)
    return true;
  if (!isInteger(given.base) || integerBytes(host, at, at + size) != size) return false;
  const std::size_t first = given.offset + (std::max(at, given.offset) - given.offset) / own * own;
  return own == 1 || (isInteger(wanted.base) && integerBytes(device, first, first + own) == own);
}

inline std::vector<Member> deviceMembers(const KernelType& type, const std::vector<Member>& members) {
  if (type.element.base == Scalar::Struct) return members;
  // The last of four lanes often pads three coordinates, or carries an integer.
  std::vector<Member> lanes;
  const std::size_t size = sizeOf(type.element.base),
                    count = type.isVector3 ? 3 : std::min(type.size() / size, MemberList::kMost);
  for (std::size_t i = 0; i < count; ++i)
    lanes.push_back({count <= 4 ? std::string(1, "xyzw"[i]) : cat({"s", i}), type.element.base, 1, i * size,
                     i != 3 || count != 4});
  return lanes;
}

// Words the first members that disagree, if there are any. The host's type has the size of the kernel's.
inline std::string findDisagreement(const std::vector<Member>& host, const std::vector<Member>& device,
                                    std::string_view typeName) {
  for (const Member& wanted : device) {
    if (wanted.isPointer) continue;
    for (const Member& given : host) {
      const std::size_t size = sizeOf(wanted.base),
                        end = std::min(given.offset + bytesIn(given), wanted.offset + bytesIn(wanted));
      for (std::size_t at =
               wanted.offset + (std::max(given.offset, wanted.offset) - wanted.offset) / size * size;
           wanted.isUsed && std::max(at, given.offset) < end; at += size) {
        if (agree(given, host, wanted, device, at)) continue;
        return cat({"has ", withArticle(nameOf(given.base)), " at byte ", given.offset, ", where ", typeName,
                    " has its member '", wanted.name, "', ", withArticle(nameOf(wanted.base)),
                    "; declare the same members in the same order, or wrap it in unchecked()"});
      }
    }
  }
  return {};
}

inline bool areRunsOfOneScalar(const Element& given, const std::vector<Member>& host, const KernelType& type,
                               const std::vector<Member>& members) {
  const Element mine = asScalars(given, host), theirs = asScalars(type.element, members);
  return mine.base != Scalar::Struct && theirs.base != Scalar::Struct && sameBase(mine, theirs);
}

// For an argument of which one side or both is a struct. Refuses members that disagree. Returns whether the
// two are runs of one scalar type, which makes their sizes free to differ.
inline bool compareStructs(const LaunchPlan& plan, std::size_t index, const Element& given) {
  const Parameter& parameter = plan.kernel.signature[index];
  const KernelType& type = parameter.internal;
  const std::vector<Member> host = hostMembers(given), &members = plan.kernel.facts.parameters[index].members;
  if (given.size == type.size() || given.size == type.element.size) {
    const std::string wrong =
        findDisagreement(host, deviceMembers(type, members), parseTypeName(parameter.type).base);
    if (!wrong.empty()) plan.refuse(index, {wrong});
  }
  return areRunsOfOneScalar(given, host, type, members);
}

// The same, remembered for the host type that came last.
inline bool areSameScalars(const LaunchPlan& plan, std::size_t index, const Element& given) {
  const bool hasStruct =
      given.base == Scalar::Struct || plan.kernel.signature[index].internal.element.base == Scalar::Struct;
  if (!hasStruct || given.size == 0) return false;
  const std::lock_guard lock(plan.kernel.mutex);
  ComparedType& last = plan.kernel.comparedTypes[index];
  if (last.given.build != given.build || last.given.base != given.base || last.given.size != given.size)
    last = {given, compareStructs(plan, index, given)};
  return last.isSameScalars;
}

}  // namespace clrun::CLRUN_DETAIL
