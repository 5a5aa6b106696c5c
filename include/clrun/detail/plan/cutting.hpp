#pragma once

// Works out where a launch can be cut, and which bytes each piece needs.

#include <numeric>

#include "aliases.hpp"
#include "auto_block.hpp"

namespace clrun::CLRUN_DETAIL {

// Says which bytes of a host array some items may touch, through any of its twins. `widest` gets the access
// that accounts for most of them.
inline ArraySpans spansOf(const LaunchPlan& plan, std::size_t first, const ItemBox& items,
                          const PossibleAccess** widest = nullptr) {
  const KernelFacts& facts = plan.kernel.facts;
  const auto clamped = [&](std::int64_t at) {
    return static_cast<std::size_t>(
        std::clamp<std::int64_t>(at, 0, static_cast<std::int64_t>(plan[first].arrayBytes)));
  };
  ArraySpans spans;
  const auto add = [&](Interval bytes, bool isWrite) {
    const Span inside{clamped(bytes.low), clamped(bytes.high + 1)};
    spans.takeIn({inside, isWrite ? inside : Span{}});
  };
  forEachTwin(plan, first, [&](std::size_t i) {
    const bool isSplit = plan[i].promised != 0;
    const Interval steps = items[plan.range.dimensions - 1];
    const Interval own =
        product(between(steps.low, steps.high + 1), point(static_cast<std::int64_t>(plan[i].promised)));
    const Interval promised = isSplit ? Interval{own.low, own.high - 1} : Interval{};
    const ParameterFacts& array = facts.parameters[i];
    if (!plan.kernel.usesBody || !array.isBounded || plan.args[i].unchecked)
      return add(promised, plan[i].written);

    Footprint footprint(facts, plan.numbers);
    footprint.cover(items, originOf(array.object));
    for (const PossibleAccess& access : facts.accesses) {
      if (access.object != array.object || !footprint.mayHappen(access)) continue;
      const Interval bytes = footprint.bytesOf(access);
      const std::size_t before = spans.touched.size();
      add(isSplit && (!access.isExplained || bytes.isAnything()) ? promised : bytes, access.isWrite);
      if (widest != nullptr && spans.touched.size() > 2 * before) *widest = &access;
    }
  });
  return spans;
}

// Whether the two halves of the range could work on an array without seeing each other's writes. This is a
// quick test that spares a launch which cannot be shared the footprints of all its cells.
inline bool halvesKeepApart(const LaunchPlan& plan, std::size_t first) {
  for (std::size_t d = 0; d < plan.range.dimensions; ++d) {
    const std::size_t block = plan.kernel.may(kSeesGroups) ? plan.range.block[d] : 1;
    const auto half = static_cast<std::int64_t>(roundUp(plan.range.size[d] / 2, block));
    ItemBox front = allItems(plan.numbers);
    ItemBox back = front;
    if (half == 0 || front[d].low + half > front[d].high) continue;
    back[d].low += half;
    front[d].high = back[d].low - 1;
    if (!spansOf(plan, first, front).disturbs(spansOf(plan, first, back))) return true;
  }
  return false;
}

class Cutter {
 public:
  // The cut has at least `wanted` cells, if the range has so many groups. `mayShrinkBlock` lets it make more
  // of those.
  static Cut cut(const LaunchPlan& plan, Cut::Kind kind, std::size_t wanted, bool mayShrinkBlock) {
    Cutter cutter(plan, kind);
    const bool streams = kind == Cut::Kind::Overlap || kind == Cut::Kind::Windows;
    cutter.chooseFinestAxis();
    const std::size_t movingBytes = streams ? cutter.chooseMovingAxis() : 0;
    cutter.divide(wanted, movingBytes, mayShrinkBlock && !plan.kernel.may(kSeesGroups));
    for (std::size_t i = 0; i < plan.args.size && streams; ++i) {
      if (cutter.mayStream(i)) cutter.considerStreaming(i);
    }
    return std::move(cutter.cut_);
  }

 private:
  Cutter(const LaunchPlan& plan, Cut::Kind kind) : plan_(plan) {
    cut_.kind = kind;
    cut_.range = plan.range;
  }

  bool mayStream(std::size_t index) const {
    bool may = isFirstHostArray(plan_, index);
    if (may)
      forEachTwin(plan_, index,
                  [&](std::size_t i) { may = may && isGlobalPointer(plan_.kernel.signature[i]); });
    return may;
  }

  // The last dimension is best, since its pieces are runs of items.
  void chooseFinestAxis() {
    const auto groupsIn = [&](std::size_t d) { return cut_.range.size[d] / cut_.range.block[d]; };
    for (std::size_t d = 1; d < cut_.range.dimensions; ++d) {
      if (groupsIn(d) >= std::min<std::size_t>(groupsIn(cut_.axis), 256)) cut_.axis = d;
    }
  }

  // Takes the dimension along which most bytes move, and gives how many do in the largest such array.
  std::size_t chooseMovingAxis() {
    const ItemBox all = allItems(plan_.numbers);
    std::size_t most = 0;
    std::size_t largest = 0;
    for (std::size_t d = 0; d < std::min(cut_.range.dimensions, all.size()); ++d) {
      ItemBox middle = all;
      middle[d] = point(all[d].low + (all[d].high - all[d].low) / 2);
      std::size_t moving = 0;
      std::size_t longest = 0;
      for (std::size_t i = 0; i < plan_.args.size; ++i) {
        const std::size_t touched = mayStream(i) ? spansOf(plan_, i, all).touched.size() : 0;
        if (touched == 0 || spansOf(plan_, i, middle).touched.size() > touched / 4 * 3) continue;
        moving += touched;
        longest = std::max(longest, touched);
      }
      if (moving == 0 || moving < most) continue;
      cut_.axis = d;
      most = moving;
      largest = longest;
    }
    return largest;
  }

  // Each piece costs its commands, and the first and the last overlap with nothing.
  std::size_t bytesPerPiece(std::size_t movingBytes) const {
    const std::size_t least = limits_.pieceBytes;
    const std::size_t wanted = std::max(std::min(movingBytes / 8, 2 * least), movingBytes / 64);
    const std::size_t bytes = std::min(std::clamp(wanted, least, 4 * least), limits_.windowBytes / 4);
    return std::max<std::size_t>(bytes, 1);
  }

  // A piece must fill the device, and twice over if its items may take unequal times.
  std::size_t countPieces(std::size_t movingBytes) const {
    const double fewestItems =
        static_cast<double>(limits_.pieceItems * std::max<std::size_t>(plan_.lanes.shape.count() / 4, 1)) *
        (plan_.kernel.may(kLoops) ? 2 : 1);
    const std::size_t most = std::max<std::size_t>(movingBytes / bytesPerPiece(movingBytes), 1);
    return static_cast<std::size_t>(
        std::clamp(itemsIn(cut_.range) / fewestItems, 1., static_cast<double>(most)));
  }

  // So many cells give each compute unit a group. Groups that may wait for each other stay together as far as
  // the device could hold them at once.
  std::size_t countFewestCells() const {
    const bool mayWait = plan_.kernel.may(kLoops) && plan_.kernel.may(kAtomics | kFences);
    const std::size_t inGroup =
        std::max(volumeOf(cut_.range.block), plan_.lanes.shape.count() * volumeOf(plan_.lanes.block));
    const std::size_t items = plan_.queue.device.computeUnits * (mayWait ? 4096 : inGroup);
    return static_cast<std::size_t>(std::ceil(static_cast<double>(items) / itemsIn(cut_.rangeOf({0, 1}))));
  }

  void shrinkBlock(std::size_t cells) {
    const bool mustFit = cut_.kind == Cut::Kind::Windows && plan_.isOversized();
    const std::size_t smallest = plan_.queue.device.type == DeviceType::Gpu && !mustFit ? 32 : 1;
    std::size_t& side = cut_.range.block[cut_.axis];
    while (cut_.range.size[cut_.axis] / side < cells && side > 1 && volumeOf(cut_.range.block) > smallest)
      side /= 2;
  }

  // A cell has whole groups. It also has whole tiles of lanes, unless it may have to be as small as it can.
  std::size_t grainOfCells() const {
    const Shape tile{plan_.lanes.shape.width(), plan_.lanes.shape.y, 1};
    const std::size_t side = cut_.range.block[cut_.axis];
    return plan_.lanes && cut_.kind != Cut::Kind::Windows ? std::lcm(side, tile[cut_.axis]) : side;
  }

  void divide(std::size_t wanted, std::size_t movingBytes, bool mayShrinkBlock) {
    const std::size_t pieces = countPieces(movingBytes);
    const std::size_t needed =
        cut_.kind == Cut::Kind::Windows ? movingBytes / bytesPerPiece(movingBytes) + 1 : pieces;
    wanted = std::max(wanted, needed);
    if (mayShrinkBlock) shrinkBlock(wanted);

    const std::size_t size = cut_.range.size[cut_.axis];
    const std::size_t leftOver = cut_.leftOverItems();
    cut_.cellWidth = roundUp((size - 1) / wanted + 1, grainOfCells());
    cut_.cells = (size - leftOver + cut_.cellWidth - 1) / cut_.cellWidth + (leftOver != 0 ? 1 : 0);
    cut_.cellsPerPiece = std::max<std::size_t>(cut_.cells / pieces, 1);
    cut_.fewestCells = countFewestCells();
  }

  StreamedArray measure(std::size_t index) const {
    StreamedArray array;
    array.index = index;
    array.alignment = assumedAlignment(plan_, index);
    ArraySpans before;
    bool rises = true;
    bool falls = true;
    for (std::size_t cell = 0; cell < cut_.cells; ++cell) {
      const ArraySpans spans = array.cells.push(spansOf(plan_, index, cut_.itemsOf({cell, cell + 1})));
      if (!spans.written.empty() && !before.written.empty()) {
        rises = rises && spans.written.begin >= before.written.end;
        falls = falls && spans.written.end <= before.written.begin;
      }
      array.isApart = rises || falls;
      array.isIsolated = array.isIsolated && array.isApart && !spans.disturbs(before);
      before.takeIn(spans);
    }
    return array;
  }

  bool gainsFromStreaming(const StreamedArray& array) const {
    std::size_t widest = 0;
    for (const ArraySpans& cell : array.cells) widest = std::max(widest, cell.touched.size());
    const std::size_t bytes = plan_[array.index].arrayBytes;
    const bool moves = array.isApart && widest <= array.over({0, cut_.cells}).touched.size() / 4 * 3;
    if (cut_.kind == Cut::Kind::Overlap) return moves && bytes > limits_.pieceBytes / 16;
    return moves || bytes > plan_.queue.device.maxAlloc ||
           (bytes > limits_.windowBytes && widest <= bytes / 4 * 3);
  }

  void considerStreaming(std::size_t index) {
    StreamedArray array = measure(index);
    // What is written and not read back lives only on the device, so no later window would see it.
    const bool losesWrites = !plan_[index].sharing.isKept && !array.isIsolated;
    if (gainsFromStreaming(array) && !losesWrites) cut_.streamed.push_back(std::move(array));
  }

  const LaunchPlan& plan_;
  const CutLimits& limits_ = plan_.queue.context.cutLimits;
  Cut cut_;
};

// Whether devices that do not see each other's memory give the same results.
inline bool canBeShared(const LaunchPlan& plan, const Cut& cut) {
  for (std::size_t i = 0; i < plan.args.size; ++i) {
    if (!isFirstHostArray(plan, i) || !plan[i].sharing.isWritten) continue;
    if (cut.find(i) == nullptr || !cut.find(i)->isIsolated) return false;
  }
  return cut.cells > 1;
}

}  // namespace clrun::CLRUN_DETAIL
