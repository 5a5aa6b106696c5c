#pragma once

#include <array>
#include <initializer_list>
#include <string>

#include "count.hpp"

namespace clrun {
namespace CLRUN_DETAIL {

using Shape = std::array<std::size_t, 3>;

struct RangeData {
  std::size_t dimensions = 1;
  Shape size{1, 1, 1};
  Shape offset{};
  Shape block{};  // zeros let the library choose
  bool roundUp = false, tune = false;
  bool inGroups = false;  // `size` counts blocks, until the plan has settled them

  bool empty() const { return size[0] == 0 || size[1] == 0 || size[2] == 0; }

  // Such as "640x480".
  std::string str(const Shape& shape) const;
};

}  // namespace CLRUN_DETAIL

/// The work-items of a launch, in one to three dimensions. Exactly these run, unless roundUp() is given.
///
///     kernel(clrun::Range{width, height}.block(16, 16), source, target);
class Range {
 public:
  explicit Range(Count x) : Range({x}, 1) {}
  explicit Range(Count x, Count y) : Range({x, y}, 2) {}
  explicit Range(Count x, Count y, Count z) : Range({x, y, z}, 3) {}

  /// Range::groups(x, y, z) is this many work-groups, of the size that block() or the kernel's
  /// reqd_work_group_size gives. It is a type, so that range.groups(2), which would drop a size, does not
  /// compile.
  class groups;

  /// The work-group size. Dimensions left out get 1; 0 in all lets the library choose.
  Range& block(Count x) { return setBlock({x}); }
  Range& block(Count x, Count y) { return setBlock({x, y}); }
  Range& block(Count x, Count y, Count z) { return setBlock({x, y, z}); }

  /// Where get_global_id starts.
  Range& offset(Count x) { return set(data_.offset = {}, {x}, "an offset"); }
  Range& offset(Count x, Count y) { return set(data_.offset = {}, {x, y}, "an offset"); }
  Range& offset(Count x, Count y, Count z) { return set(data_.offset = {}, {x, y, z}, "an offset"); }

  /// Pads each dimension to a multiple of the block. The kernel must skip the extra items itself.
  Range& roundUp() {
    data_.roundUp = true;
    return *this;
  }

  /// Tries other automatic blocks on the next launches of this size, keeps the fastest, and remembers it in
  /// the disk cache. No kernel runs an extra time.
  Range& tune() {
    data_.tune = true;
    return *this;
  }

  const detail::RangeData& internal() const { return data_; }

 private:
  Range(std::initializer_list<Count> sizes, std::size_t dimensions) {
    data_.dimensions = dimensions;
    set(data_.size, sizes, "a range");
  }

  Range& set(detail::Shape& field, std::initializer_list<Count> values, const char* what);
  Range& setBlock(std::initializer_list<Count> values);

  detail::RangeData data_;
};

class Range::groups : public Range {  // NOLINT(readability-identifier-naming)
 public:
  explicit groups(Count x) : Range(x) { data_.inGroups = true; }
  explicit groups(Count x, Count y) : Range(x, y) { data_.inGroups = true; }
  explicit groups(Count x, Count y, Count z) : Range(x, y, z) { data_.inGroups = true; }
  using Range::operator=;
};

namespace CLRUN_DETAIL {

// What a call says about its work-items.
struct RangeRequest {
  enum class From : std::uint8_t { Range, Outputs, OneArgument };

  RangeRequest(const Range& given) : range(given.internal()) {}
  explicit RangeRequest(Count given) : from(From::Outputs) {
    const std::size_t block = given.get<RangeError>("a block");
    if (block != 0) range.block = {block, 1, 1};
  }
  RangeRequest(Count block, std::size_t index) : RangeRequest(block) {
    from = From::OneArgument;
    argument = index;
  }

  RangeData range;
  From from = From::Range;
  std::size_t argument = 0;
};

// A Range or a block. Being deduced, it cannot be {n}, which could mean either.
template <class T>
RangeRequest requestOf(const T& given) {
  constexpr bool kIsRequest = kIsCount<T> || std::is_base_of_v<Range, T> || std::is_same_v<T, RangeRequest>;
  static_assert(kIsRequest,
                "clrun: give a clrun::Range or a block (0 to let the library choose) before the kernel's "
                "arguments");
  if constexpr (kIsRequest) {
    return RangeRequest(given);
  } else {
    return RangeRequest(Count(0));
  }
}

}  // namespace CLRUN_DETAIL
}  // namespace clrun

#ifdef CLRUN_DEFINITIONS
#include "impl/range.hpp"
#endif
