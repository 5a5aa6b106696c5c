#pragma once

// The private and local memory of items that are run on the host. An object is a row of cells, each as wide
// as its narrowest scalar. A value that is read back in another shape than it was written in is unknown.

#include <numeric>

#include "../analysis/footprint.hpp"
#include "host_value.hpp"

namespace clrun::CLRUN_DETAIL {

class ScratchMemory {
 public:
  struct Cell {
    HostValue value;
    Scalar type = Scalar::Struct;
    std::uint8_t bytes = 0, part = 0;  // A cell of 0 bytes has its value in any shape.
  };

  struct Change {
    std::size_t cell;
    Cell before;
  };

  // Local memory is followed only for a `group` of some size. Objects that do not fit have no cells, and read
  // as unknown.
  ScratchMemory(const Code& code, const LaunchNumbers& launch, std::size_t group, bool isThorough) {
    const std::size_t localRoom = isThorough   ? 1 << 17
                                  : group != 0 ? 16384
                                               : 0,
                      privateRoom = group != 0 ? 32768 / group : 4096;
    for (const Space space : {Space::Local, Space::Private}) {
      places_.growTo(code.objects.size());
      std::size_t used = 0;
      for (std::size_t i = 0; i < code.objects.size(); ++i) {
        const Object& object = code.objects[i];
        const bool isArray = i < code.arrays;
        const std::size_t grain = isArray ? grainOfArgument(code, i, isThorough) : object.grain,
                          count =
                              (isArray ? static_cast<std::size_t>(launch[kArrayBytes + i]) : object.bytes) /
                              grain;
        if (object.space == Space::Local) local |= originOf(i);
        if (object.space != space || used + count > (space == Space::Local ? localRoom : privateRoom))
          continue;
        places_[i] = {shared_ + used, count, grain, space == Space::Private};
        used += count;
      }
      (space == Space::Local ? shared_ : own_) = used;
    }
    cells.growTo(shared_, {{0, HostValue::kNeverWritten}});
    work = shared_;
  }

  Origins local = 0;
  List<Cell> cells;
  List<Change> trail;  // While `keepsTrail` is set, changes are noted here, so that they can be taken back.
  bool keepsTrail = false;

  void switchTo(std::size_t item) {
    shift_ = item * own_;
    cells.growTo(shared_ + shift_ + own_);
  }
  std::size_t cellsOfEach() const { return own_; }

  HostValue load(std::size_t object, std::int64_t offset, const Instruction& access) const {
    const Place& place = places_[object];
    const std::size_t first = cellAt(place, offset, access.bytes);
    if (first == kMaxSize) return {};
    const Cell& cell = cells[first];
    bool isWhole = access.bytes % place.grain == 0 && bitsOf(offset) % place.grain == 0;
    for (std::size_t i = 0; i * place.grain < access.bytes; ++i) {
      const Cell& part = cells[first + i];
      isWhole = isWhole && (cell.bytes == 0 ? part.bytes == 0 && part.value.kind == cell.value.kind &&
                                                  part.value.fault == cell.value.fault
                                            : part.bytes == access.bytes && part.part == i);
    }
    if (!isWhole) return {};
    if (cell.bytes == 0 || cell.type == access.type) return cell.value;
    if (isInteger(cell.type) && isInteger(access.type) && cell.value.isKnown())
      return known(wrapped(bitsOf(cell.value.bits), access.type), cell.value.fault);
    return {0, cell.value.fault};
  }

  void store(std::size_t object, std::int64_t offset, const Instruction& access, const HostValue& value) {
    const Place& place = places_[object];
    const std::size_t first = cellAt(place, offset, access.bytes);
    if (first == kMaxSize) return fill(object, {});
    const bool isWhole =
        access.bytes <= 8 && access.bytes % place.grain == 0 && bitsOf(offset) % place.grain == 0;
    const std::size_t last = (static_cast<std::size_t>(offset) + access.bytes - 1) / place.grain -
                             static_cast<std::size_t>(offset) / place.grain;
    for (std::size_t i = 0; i <= last; ++i)
      set(first + i, isWhole ? Cell{value, access.type, static_cast<std::uint8_t>(access.bytes),
                                    static_cast<std::uint8_t>(i)}
                             : Cell{});
  }

  void fill(std::size_t object, const HostValue& value) {
    const Place& place = places_[object];
    for (std::size_t i = 0; i < place.count; ++i) set(cellAt(place, 0, 0) + i, {value});
  }

  void forget(Origins origins) {
    for (std::size_t object = 0; object < places_.size(); ++object) {
      if ((origins & originOf(object)) != 0) fill(object, {});
    }
  }

  void set(std::size_t cell, const Cell& contents) {
    if (keepsTrail) trail.push({cell, cells[cell]});
    cells[cell] = contents;
    ++work;
  }

  std::size_t work = 0;

 private:
  struct Place {
    std::size_t first = 0, count = 0, grain = 1;
    bool isPrivate = false;
  };

  // A quick run takes an argument for one of ints or floats.
  static std::size_t grainOfArgument(const Code& code, std::size_t object, bool isThorough) {
    std::size_t grain = 4;
    for (std::size_t pc = 0; isThorough && pc < code.instructions.size(); ++pc) {
      const Instruction& at = code.instructions[pc];
      if (at.kind == Instruction::Kind::Store && (at.origins & originOf(object)) != 0)
        grain = std::gcd(grain, std::size_t{at.bytes});
    }
    return grain;
  }

  // It is kMaxSize unless all of the bytes have cells.
  std::size_t cellAt(const Place& place, std::int64_t offset, std::size_t bytes) const {
    if (offset < 0 || bitsOf(offset) + bytes > place.count * place.grain) return kMaxSize;
    return place.first + (place.isPrivate ? shift_ : 0) + static_cast<std::size_t>(offset) / place.grain;
  }

  List<Place> places_;
  std::size_t shared_ = 0, own_ = 0, shift_ = 0;
};

}  // namespace clrun::CLRUN_DETAIL
