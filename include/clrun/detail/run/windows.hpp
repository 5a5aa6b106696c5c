#pragma once

// The device's memory for the streamed arrays of a cut launch, and what travels for each piece.

#include "../base/find.hpp"
#include "placement.hpp"

namespace clrun::CLRUN_DETAIL {

class Windows {
 public:
  explicit Windows(const LaunchPlan& plan)
      : plan_(plan), cut_(*plan.cut), queue_(plan.queue), windows_(cut_.streamed.size()) {
    memory_.buffers.resize(windows_.size());
  }

  Windows(const Windows&) = delete;
  Windows& operator=(const Windows&) = delete;
  ~Windows() { memory_.giveBack(*queue_.pools); }

  // Makes room for what a run of cells touches. A cut for overlap keeps whole buffers from run to run.
  void open(Span cells, TransferBatch& transfers, Substitutes& given) {
    const bool areWhole = cut_.kind != Cut::Kind::Windows;
    for (std::size_t w = 0; w < windows_.size(); ++w) {
      const StreamedArray& array = cut_.streamed[w];
      if (areWhole && windows_[w].whole.buffer != nullptr) continue;
      const Span span =
          aligned(array, areWhole ? Span{0, plan_[array.index].arrayBytes} : array.over(cells).touched);
      openOne(w, span, transfers);
      given.setTwins(plan_, array.index, {windows_[w].whole.buffer, -static_cast<std::int64_t>(span.begin)});
    }
  }

  void addTraffic(Span cells, Pipeline& work) {
    for (std::size_t w = 0; w < windows_.size(); ++w) addTraffic(cells, cut_.streamed[w], windows_[w], work);
  }

  bool isInPlace(cl_mem buffer) const {
    return anyOf(windows_, [&](const Window& window) { return window.inPlace() == buffer; });
  }

 private:
  struct Window {
    Copy whole;  // It stands for all of the array, so its offset wraps to before the buffer.
    Span sent;
    cl::Buffer inPlace;  // It is set if the window is the host's memory. A second try outlives the batch.
  };

  bool mayBeInPlace(const StreamedArray& array) const {
    return queue_.device.unified && plan_[array.index].route.mayBeInPlace;
  }

  Span aligned(const StreamedArray& array, Span span) const {
    const Quirks& quirks = queue_.device.quirks;
    if (span.empty()) span = {0, 1};
    span.begin -= span.begin % std::max(array.alignment, mayBeInPlace(array) ? quirks.inPlaceAlignment : 1);
    if (mayBeInPlace(array)) span.end = roundUp(span.end, quirks.inPlaceGrain);
    return span;
  }

  void openOne(std::size_t w, Span span, TransferBatch& transfers) {
    const StreamedArray& array = cut_.streamed[w];
    Window& window = windows_[w] = {hostCopyOf(plan_.args[array.index]), {}, {}};
    Copy& whole = window.whole;
    whole.offset = 0 - span.begin;
    if (mayBeInPlace(array)) {
      whole.buffer =
          transfers.useInPlace(whole.host + span.begin, span.size(), plan_[array.index].sharing.isKept);
      window.inPlace = cl::Buffer(whole.buffer, true);
    }
    if (whole.buffer != nullptr) return;
    PooledBuffer& own = memory_.buffers[w];
    if (own.capacity < span.size()) own = queue_.pools->pool.exchange(std::exchange(own, {}), span.size());
    whole.buffer = own.handle();
    if (queue_.device.discreteGpu() && transfers.isPinned(whole)) whole.bounce = whole.host;
  }

  void addTraffic(Span cells, const StreamedArray& array, Window& window, Pipeline& work) const {
    const Route& route = plan_[array.index].route;
    const bool isInPlace = window.inPlace() != nullptr;
    const bool hasBoxes = route.result == Route::Result::WrittenBoxes;
    if (hasBoxes && !isInPlace &&
        addWrittenBoxes(plan_, array.index, cut_.itemsOf(cells), window.whole, work.downloads))
      return;

    const auto add = [&](Copies& copies, Span span) {
      if (!span.empty()) copies.push_back(window.whole.part(span.begin, span.size()));
    };
    const ArraySpans spans = array.over(cells);
    if (route.result != Route::Result::Dropped) add(work.downloads, spans.written);
    const bool isFilled = route.start == Route::Start::Unset && !hasBoxes;
    if (isFilled && array.isApart) return;

    // What has been sent is one span, which grows to take in the piece's.
    const Span before = hasBoxes ? Span{} : window.sent;
    window.sent = before;
    window.sent.takeIn(spans.touched);
    if (isInPlace) {
      queue_.context.recorder.toDevice.add(window.sent.size());
    } else if (before.empty()) {
      add(work.uploads, window.sent);
    } else {
      add(work.uploads, {window.sent.begin, before.begin});
      add(work.uploads, {before.end, window.sent.end});
    }
  }

  const LaunchPlan& plan_;
  const Cut& cut_;
  QueueState& queue_;
  std::vector<Window> windows_;
  BorrowedMemory memory_;
};

}  // namespace clrun::CLRUN_DETAIL
