#pragma once

// A transfer of its own between a host array and a buffer or an image.

#include "../base/scalar.hpp"
#include "../transfer/earlier_calls.hpp"
#include "turn.hpp"

namespace clrun::CLRUN_DETAIL {

// `place` says where it goes on the device. Waits for earlier calls that use the host's array.
inline Copy prepareCopy(const QueueState& queue, CopyDirection direction, const HostArray& host, Copy place) {
  queue.device.checkNotForked();  // before any lock, which a thread of the parent may have held
  if (host.data == nullptr && host.bytes != 0)
    fail<ArgumentError>({"a view of ", host.bytes, " bytes is at a null pointer; give it memory"});
  const bool toHost = direction == CopyDirection::ToHost;
  if (toHost && host.layout && overlapsItself(host.data, *host.layout))
    fail<ArgumentError>({"cannot read into a view whose elements overlap each other; correct its strides"});
  awaitEarlierCalls({ArrayExtent::onHost(host.data, host.bytes, host.layout.get()), toHost});
  place.host = static_cast<char*>(host.data);
  place.bytes = host.bytes;
  place.layout = host.layout.get();
  return place;
}

inline void moveInTurn(QueueState& queue, TransferBatch& transfers, CopyDirection direction, const Copy& copy,
                       const Claim& claim) {
  Turn turn(queue, {claim});
  const auto end = [&] { transfers.follows(turn.end()); };
  const FunctionRef<void()> letGo = end;
  withHostResources([&] { transfers.move(direction, {copy}, &letGo); });
  end();
}

inline void transferNow(QueueState& queue, CopyDirection direction, const HostArray& host, const Copy& place,
                        const Claim& claim, bool waits) {
  const Copy copy = prepareCopy(queue, direction, host, place);
  if (copy.bytes == 0) return;
  TransferBatch transfers(queue, waits ? TransferBatch::Mode::Blocking : TransferBatch::Mode::Detached);
  if (!waits) queue.releaseParked();
  moveInTurn(queue, transfers, direction, copy, claim);
  transfers.seal();
  transfers.complete();
  if (waits) PendingCall::reportFailures(queue);
}

inline std::shared_ptr<PendingCall> transferLater(const std::shared_ptr<QueueState>& queue,
                                                  CopyDirection direction, const HostArray& host,
                                                  const Copy& place, const Claim& claim,
                                                  std::vector<std::shared_ptr<const void>> owners) {
  const Copy copy = prepareCopy(*queue, direction, host, place);
  auto call = makeForThisProcess<PendingCall>(*queue);
  const bool isTemporary = owners[0] != nullptr;
  if (isTemporary) queue->commands.timeline->charge(copy.bytes);
  call->owners = std::move(owners);
  call->owners.push_back(host.layout);
  if (copy.bytes != 0) {
    call->hostUses.add({ArrayExtent::onHost(host.data, host.bytes, copy.layout),
                        direction == CopyDirection::ToHost, isTemporary});
    moveInTurn(*queue, call->transfers, direction, copy, claim);
  }
  call->transfers.seal();
  return call;
}

// A column-major matrix with the rows and columns of a rectangle would arrive scrambled. The rectangle's
// width is in bytes.
inline void checkNotTransposed(const HostArray& host, const std::array<std::size_t, 3>& size) {
  const auto [rowBytes, rows, slices] = size;
  if (host.lines == 0 || host.lines == rows || slices != 1) return;
  if (host.bytes != rowBytes * rows || host.lines * host.element.size != rowBytes) return;
  fail<ArgumentError>({"the array is stored as ", host.lines, " lines of ", rows, ", and the rectangle has ",
                       rows, " rows of ", host.lines,
                       "; use a row-major array, or swap the width and the height"});
}

// Such as "640x480".
inline std::string sidesOf(const std::array<std::size_t, 3>& size) {
  return cat({size[0], "x", size[1], size[2] != 1 ? cat({"x", size[2]}) : ""});
}

// Throws unless the part lies within `whole`.
inline void checkPart(const Rectangle& part, const std::array<std::size_t, 3>& whole, std::string_view of) {
  for (std::size_t d = 0; d < 3; ++d) {
    if (part.origin[d] <= whole[d] && part.size[d] <= whole[d] - part.origin[d]) continue;
    fail<ArgumentError>({"a part of ", part.size[d], " from ", std::string_view(&"xyz"[d], 1), " = ",
                         part.origin[d], " does not fit ", of, ", which has ", whole[d],
                         " there; give its origin and size as {x, y} and {width, height}"});
  }
}

}  // namespace clrun::CLRUN_DETAIL
