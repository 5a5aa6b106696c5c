#pragma once

// The host's side of debug mode's log. It starts the log, and turns what the checked copy found into errors.

#include "../base/find.hpp"
#include "device_findings.hpp"
#include "findings.hpp"

namespace clrun::CLRUN_DETAIL {

class CheckLogReader {
 public:
  CheckLogReader(const LaunchPlan& plan, const CheckedLayout& layout, Findings& findings)
      : plan_(plan), layout_(layout), findings_(findings) {}

  std::string bytes;  // This is the log without its shadows.

  // Starts the log. Returns its size with the shadows, which is at most `room` unless there are none.
  std::size_t start(std::size_t room) {
    const std::size_t headerBytes =
        sizeof(CheckLog) + sizeof(CheckSetup) + layout_.grains.size() * sizeof(CheckedObject);
    const CheckSetupWriter setup(plan_, layout_, headerBytes / 8, room);
    CheckLog log{};
    for (std::uint32_t site = 0; site < std::min<std::size_t>(layout_.sites.size(), kLastSite + 1); ++site) {
      if (isUnusedRead(reader_.at(site))) log.unusedReads[site / 32] |= 1U << site % 32;
    }
    bytes = cat({bytesOfKey(log), setup.text()});
    for (std::uint32_t i = 0; i < layout_.grains.size(); ++i) {
      if ((setup.unshadowed & originOf(i)) != 0) noteGap(words_.array(i).name);
    }
    if (setup.lacksGroups)
      noteGap(cat({"the local memory of all but the first ", setup.setup.shadowedGroups, " groups"}));
    return setup.bytes;
  }

  // A failed assert, or a barrier that some items missed, explains whatever else went wrong.
  void checkCauses() const {
    if (const Finding found = finding(Finding::Assertion); found.ticket != 0)
      report(
          reader_.witnessOf(Witness::Kind::Absent, found),
          {"an assert failed in item ", item(found.item), " (", where(found.site), "). ", kPastAnyFinding});
    if (const Finding found = finding(Finding::Divergence); found.ticket != 0)
      report(reader_.witnessOf(Witness::Kind::Divergence, found),
             {"item ", item(found.item), " reached a barrier (", where(found.site), ") on a path that item ",
              item(found.otherItem), " of its group did not take. ", kBarrierAdvice, ". ", kPastAnyFinding});
  }

  void checkBounds(bool writes) const {
    for (std::uint32_t i = 0; i < layout_.grains.size(); ++i) {
      const auto overruns =
          readAs<CheckLog::Overruns>(&bytes[offsetof(CheckLog, overruns) + i * sizeof(CheckLog::Overruns)]);
      for (const bool after : {true, false}) {
        const int kind = (writes ? 0 : 2) + (after ? 0 : 1);
        const std::uint32_t reach = overruns.farthest[kind];
        if (reach == 0) continue;
        const Witness overrun{Witness::Kind::Overrun, &reader_.at(overruns.site[kind]), {}, i};
        findings_.judge(subjectOf(words_.code, overrun), [&] {
          const std::string past = writes ? kPastAnyFinding : pastBounds(words_.code, i);
          findings_.failBounds(words_.array(i), writes, after, reach, reach == 0xFFFFFFFF,
                               where(overruns.site[kind]), past);
        });
      }
    }
  }

  void checkTheRest() const {
    for (std::size_t kind = Finding::Outside; kind < Finding::Assertion; ++kind) {
      const Finding found = finding(kind);
      if (found.ticket == 0) continue;
      const Witness overrun = reader_.overrunOf(found);
      report<BoundsError>(overrun, {reader_.describeOverrun(overrun)});
    }
    if (const Finding found = finding(Finding::Misalignment); found.ticket != 0)
      report(reader_.witnessOf(Witness::Kind::Misaligned, found),
             {"item ", item(found.item), " used ",
              describeMisalignment(words_, reader_.at(found.site), found.object, found.offset)});
    if (const Finding found = finding(Finding::Race); found.ticket != 0) {
      const Witness race = reader_.raceOf(found);
      report(race, {describeRace(words_, race)});
    }
    if (const Finding found = finding(Finding::Unset); found.ticket != 0)
      report(reader_.witnessOf(Witness::Kind::Unset, found),
             {"item ", item(found.item), " used ", words_.array(found.object).elementAt(found.offset),
              ", which nothing gave a first value (", where(found.site),
              "). Local memory does not start as zeros. ", kPastAnyFinding});
  }

  // It is empty if the kernel stored no NaN.
  std::string firstNan() const {
    const Finding found = finding(Finding::NotANumber);
    if (found.ticket == 0) return {};
    return cat({"item ", item(found.item), " stored a NaN in ",
                words_.array(found.object).elementAt(found.offset), " (", where(found.site), ")"});
  }

 private:
  // The host has followed what such a read gets, and nothing uses it.
  bool isUnusedRead(const Instruction& site) const {
    if (!plan_.verdict || site.writes()) return false;
    // Another call of the same helper may have an index that the host could not follow.
    for (const PossibleAccess& access : plan_.kernel.facts.accesses) {
      if (access.isFromData && words_.code.areSpeltAlike(words_.code.instructions[access.instruction], site))
        return false;
    }
    const auto isHere = [&](const Instruction* read) { return words_.code.areSpeltAlike(*read, site); };
    return anyOf(plan_.verdict->unusedReads, isHere);
  }

  void noteGap(const std::string& what) const {
    const char* why = CheckSetupWriter::whyNoShadows(plan_);
    findings_.note(kMaxSize, cat({"shadow of ", what.substr(0, 20)}).c_str(),
                   {"races are not checked in ", what, ": ",
                    why != nullptr ? why : "its shadow does not fit the device"});
  }

  Finding finding(std::size_t kind) const {
    return readAs<Finding>(&bytes[offsetof(CheckLog, findings) + kind * sizeof(Finding)]);
  }
  const char* where(std::uint32_t site) const { return words_.code.where(reader_.at(site)); }
  std::string item(std::uint64_t index) const { return words_.item(reader_.itemOf(index)); }

  template <class Failure = KernelError>
  void report(const Witness& witness, Message why) const {
    findings_.judge(subjectOf(words_.code, witness), [&] {
      failKernel<Failure>(plan_.kernel, {cat(why), findings_.closing()});
    });
  }

  const LaunchPlan& plan_;
  const CheckedLayout& layout_;
  Findings& findings_;
  const LaunchWords& words_ = findings_.words;
  const FindingReader reader_{words_, layout_};
};

}  // namespace clrun::CLRUN_DETAIL
