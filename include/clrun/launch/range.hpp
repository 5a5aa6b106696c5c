#pragma once

#include <array>
#include <initializer_list>
#include <string>

#include "../core/count.hpp"

namespace clrun {
namespace detail {

struct RangeData {
  std::size_t dimensions = 1;
  std::array<std::size_t, 3> size{1, 1, 1};
  std::array<std::size_t, 3> offset{};
  std::array<std::size_t, 3> block{};  // zeros let the library choose
  bool roundUp = false, tune = false;

  bool empty() const { return size[0] == 0 || size[1] == 0 || size[2] == 0; }

  // Such as "640x480".
  CLRUN_COLD std::string str(const std::array<std::size_t, 3>& shape) const {
    std::string text;
    for (std::size_t i = 0; i < dimensions; ++i) append(text, {i == 0 ? "" : "x", shape[i]});
    return text;
  }
};

}  // namespace detail

/// The work-items of a launch, in one to three dimensions. Exactly these run, unless roundUp() is given.
class Range {
 public:
  explicit Range(Count x) : Range({x}, 1) {}
  explicit Range(Count x, Count y) : Range({x, y}, 2) {}
  explicit Range(Count x, Count y, Count z) : Range({x, y, z}, 3) {}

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

  Range& set(std::array<std::size_t, 3>& field, std::initializer_list<Count> values, const char* what) {
    if (values.size() > data_.dimensions) {
      detail::fail<RangeError>(
          {what, " of ", values.size(), " dimensions does not fit a range of ", data_.dimensions});
    }
    std::size_t* next = field.data();
    for (const Count value : values) *next++ = value.get<RangeError>(what);
    return *this;
  }

  Range& setBlock(std::initializer_list<Count> values) {
    std::array<std::size_t, 3> block{1, 1, 1};
    set(block, values, "a block");
    const auto zeros = static_cast<std::size_t>(std::count(block.begin(), block.end(), 0U));
    if (zeros != 0 && zeros != values.size()) {
      detail::fail<RangeError>(
          {"block ", data_.str(block), " has a zero; give every dimension, or 0 for all"});
    }
    data_.block = zeros != 0 ? decltype(block){} : block;
    return *this;
  }

  detail::RangeData data_;
};

namespace detail {

// What a call says about its work-items.
struct Extent {
  enum class From : std::uint8_t { Range, Outputs, OneArgument };

  Extent(const Range& given) : range(given.internal()) {}
  explicit Extent(Count blocksize) : from(From::Outputs) {
    const std::size_t block = blocksize.get<RangeError>("a blocksize");
    if (block != 0) range.block = {block, 1, 1};
  }
  Extent(Count blocksize, std::size_t index) : Extent(blocksize) {
    from = From::OneArgument;
    argument = index;
  }

  RangeData range;
  From from = From::Range;
  std::size_t argument = 0;
};

// A Range or a blocksize. Being deduced, it cannot be {n}, which could mean either.
template <class T>
Extent extentOf(const T& given) {
  constexpr bool kIsExtent = kIsCount<T> || std::is_same_v<T, Range>;
  static_assert(kIsExtent,
                "clrun: give a blocksize (0 to let the library choose) or a clrun::Range before the kernel's "
                "arguments");
  if constexpr (kIsExtent) {
    return Extent(given);
  } else {
    return Extent(Count(0));
  }
}

}  // namespace detail
}  // namespace clrun
