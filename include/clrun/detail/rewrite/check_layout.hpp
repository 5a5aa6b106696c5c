#pragma once

// What the host and a checked copy of a kernel tell each other. device_checks.hpp has the same structs for
// the device.

#include "../analysis/code.hpp"

namespace clrun::CLRUN_DETAIL {

constexpr std::size_t kScratchBytes = 1024;  // A bad access goes here. A larger one is only noted.
constexpr const char* kWideAtomics = "cl_khr_int64_base_atomics";
constexpr double kMostShadowedItems = (1 << 28) - 1;
constexpr std::uint32_t kLastSite = 511;  // In a shadow word, this stands for all later sites too.
constexpr std::size_t kMostCheckedObjects = 63;
constexpr std::uint64_t kNotGiven = ~std::uint64_t{0};

// The first mistake of one kind. A watch has only the kinds before Assertion. Accesses outside have several
// places, which their sites share, so that one does not hide another.
struct Finding {
  enum Kind : std::uint8_t {
    Race,
    Outside,
    Assertion = 8,
    Divergence,
    Misalignment,
    Unset,
    NotANumber,
    kKinds
  };

  std::uint32_t ticket;  // The rest is of the launch with this ticket.
  std::uint32_t site, otherSite;
  std::uint16_t object, isUnfenced;
  std::uint64_t item, otherItem;  // They are counted group by group.
  // Any item may be the last to note an access outside, so that is all in here: the offset times 2^22, the
  // object times 2^16, and the site. In an image, the offset is four times a coordinate, plus its dimension.
  std::int64_t offset;
};

// A checked copy gets this, and then a CheckedObject for each object.
struct CheckSetup {
  std::uint32_t ticket = 1;
  std::uint32_t slot = 0;  // A watch's findings lie at this place among those of others.
  Origins racy = 0;
  std::uint64_t shadowedGroups = 1, wordsOfGroup = 0;  // So many groups have shadows of their local memory.
  std::uint64_t offset[3] = {}, block[3] = {}, groups[2] = {};
  std::uint64_t innerFirst = 0, innerCount = 0;  // Items with these ids along a watch's axis need no checks.
};

struct CheckedObject {
  // It is kNotGiven if the object is not to be checked. An image has its width here, its height times 2^29
  // and its depth times 2^47.
  std::uint64_t bytes;
  std::uint64_t shadow;  // This counts words from the start of the shadows' buffer, or is kNotGiven.
};

// Debug mode's log. The setup follows it, and then the shadows.
struct CheckLog {
  // In bytes, and at which site: writes past the end and before the start, then reads.
  struct Overruns {
    std::uint32_t farthest[4], site[4];
  };

  char scratch[kScratchBytes];
  Finding findings[Finding::kKinds];
  std::uint32_t unusedReads[(kLastSite + 1) / 32];  // It has a bit for each site that may read outside.
  Overruns overruns[kMostCheckedObjects];
};

// What the host needs to run the copy, and to read its findings.
struct CheckedLayout {
  List<std::uint32_t> sites;  // Each is an instruction of the kernel's Code.
  List<std::uint8_t>
      grains;  // An object's shadow has words for each so many bytes. It needs none if this is 0.
  std::size_t wordsOfGrain = 3;
  Origins checked = 0;
  Origins uncompared = 0;  // The copy does not see the values of all stores to these.
};

// What a watch is to check.
struct WatchList {
  List<std::uint32_t> accesses;  // Each is an instruction of the kernel's Code.
  Origins shadowed = 0;          // All stores to these are compared.
  std::size_t innerAxis = 3;     // It is 3 unless some items need no checks.

  bool empty() const { return accesses.empty(); }
};

// What a site does, and what is checked there.
enum SiteFlag : std::uint16_t {
  kSiteFollowsOthers = 1,  // These two are as race_rules.hpp has them.
  kSiteFollowsOwnGroup = 2,
  kSiteWrites = 4,
  kSiteReads = 8,
  kSiteIsAtomic = 16,
  kSiteLooks = 32,
  kSiteNeedsValue = 64,  // What it reads is sure to be used.
  kSiteIsShadowed = 128,
  kSiteTellsValue = 256,  // Its write is recorded afterwards, with the value.
  kSiteIsCopy = 512
};

}  // namespace clrun::CLRUN_DETAIL
