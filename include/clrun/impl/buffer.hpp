#pragma once

#include "../buffer.hpp"
#include "../detail/buffer/mapping.hpp"
#include "../detail/transfer/open_queue.hpp"

namespace clrun {

CLRUN_API GPU_Buffer::GPU_Buffer(std::shared_ptr<const detail::BufferState> state)
    : state_(std::move(state)) {}

CLRUN_API GPU_Buffer::GPU_Buffer(const Context& context, std::size_t bytes, const detail::Element& element,
                                 std::size_t stride)
    : state_(detail::BufferState::create(context.internal(), bytes, element, stride)) {}

CLRUN_API GPU_Buffer::GPU_Buffer(const Context& context, const cl::Buffer& buffer,
                                 const detail::Element& element, std::size_t stride)
    : state_(detail::BufferState::adopt(context.internal(), buffer, element, stride)) {}

CLRUN_API GPU_Buffer::GPU_Buffer(const GPU_Buffer& other, const detail::Element& element, std::size_t stride)
    : state_(other.state_ ? other.state_->viewAs(other.state_->queue, element, stride) : nullptr) {}

CLRUN_API std::size_t GPU_Buffer::size() const {
  return state_ ? state_->region.span.size() / state_->stride : 0;
}

CLRUN_API std::size_t GPU_Buffer::bytes() const { return state_ ? state_->region.span.size() : 0; }

CLRUN_API std::string GPU_Buffer::elementType() const { return detail::nameOf(state().element); }

CLRUN_API void GPU_Buffer::copyTo(const GPU_Buffer& target) const { state().copyTo(target.state()); }

CLRUN_API cl::Buffer GPU_Buffer::cl() const {
  return empty() ? cl::Buffer() : cl::Buffer(state_->publishedHandle(), true);
}

CLRUN_API detail::Overlap GPU_Buffer::internalOverlapWith(const GPU_Buffer& other) const {
  if (empty() || other.empty() || state_->region.root != other.state_->region.root)
    return detail::Overlap::Not;
  const detail::Span own = state_->region.span, others = other.state_->region.span;
  if (own.begin == others.begin && own.end == others.end) return detail::Overlap::Wholly;
  return own.meets(others) ? detail::Overlap::Partly : detail::Overlap::Not;
}

CLRUN_API void GPU_Buffer::fillWith(const void* value) const {
  detail::awaitWriters(value, state().stride);
  state_->fill(value);
}

CLRUN_API GPU_Buffer GPU_Buffer::cloned() const { return GPU_Buffer(state().clone()); }

CLRUN_API GPU_Buffer GPU_Buffer::sliced(Count offset, Count count) const {
  return GPU_Buffer(state().slice(offset.get("a slice's offset"), count.get("a slice's size")));
}

CLRUN_API GPU_Buffer GPU_Buffer::element(Count index) const {
  const std::size_t at = index.get("an element's index");
  if (state_ && at >= size())
    detail::fail<ArgumentError>(
        {"there is no element ", at, " in a buffer of ", size(), "; check the index, or resize() it"});
  return sliced(at, 1);
}

CLRUN_API void GPU_Buffer::resizeWith(Count count, const void* value) {
  const std::size_t wanted = count.get("a buffer's size");
  if (value != nullptr) detail::awaitWriters(value, state().stride);
  if (!state_ || wanted != size()) state_ = state().resized(wanted, value);
}

CLRUN_API Context GPU_Buffer::context() const { return Context(detail::forCallers(state().queue)); }

CLRUN_API BufferPart GPU_Buffer::partOf(const detail::Rectangle& part, Count gridWidth,
                                        Count gridHeight) const {
  return {state_,
          state().partOfGrid(part, gridWidth.get("a grid's width"), gridHeight.get("a grid's height"))};
}

CLRUN_API void GPU_Buffer::copyTo(const BufferPart& target) const {
  state().copyPart(nullptr, *target.buffer_, &target.box_);
}

CLRUN_API void BufferPart::copyTo(const BufferPart& target) const {
  buffer_->copyPart(&box_, *target.buffer_, &target.box_);
}

CLRUN_API void BufferPart::copyTo(const GPU_Buffer& target) const {
  buffer_->copyPart(&box_, target.state(), nullptr);
}

CLRUN_API void BufferPart::transfer(detail::CopyDirection direction, const detail::HostArray& host) const {
  buffer_->transfer(direction, host, &box_);
}

CLRUN_API Event BufferPart::transferAsync(detail::CopyDirection direction, const detail::HostArray& host,
                                          const std::shared_ptr<const void>& owner) const {
  return Event(buffer_->transferAsync(direction, host, owner, &box_));
}

CLRUN_API GPU_Buffer GPU_Buffer::movedTo(const Context& queue) const {
  detail::checkSameContext(*queue.internal(), state().queue->context.handle(), "the buffer");
  return GPU_Buffer(state_->viewAs(queue.internal(), state_->element, state_->stride));
}

CLRUN_API std::shared_ptr<void> GPU_Buffer::mapped() const {
  state();
  return detail::Mapping::of(state_);
}

CLRUN_API void GPU_Buffer::transfer(detail::CopyDirection direction, const detail::HostArray& host) const {
  state().transfer(direction, host);
}

CLRUN_API Event GPU_Buffer::transferAsync(detail::CopyDirection direction, const detail::HostArray& host,
                                          const std::shared_ptr<const void>& owner) const {
  return Event(state().transferAsync(direction, host, owner));
}

CLRUN_API const detail::BufferState& GPU_Buffer::state() const {
  if (!state_)
    detail::fail<ArgumentError>(
        {"the buffer was default-constructed or moved from; make one from a Context"});
  return *state_;
}

}  // namespace clrun
