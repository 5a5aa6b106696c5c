#pragma once

// Gives the kernel copies of the buffers and images that it must not change, must not read while it writes
// them, or cannot be given where they lie.

#include "enqueue.hpp"

namespace clrun::CLRUN_DETAIL {

inline void copyPixels(QueueState& queue, cl_mem from, cl_mem to) {
  const Shape origin{};
  const Shape sides = sidesOfImage(from);
  queue.submit("copy an image", [&](cl_command_queue handle, cl_event* event) {
    return clEnqueueCopyImage(handle, from, to, origin.data(), origin.data(), sides.data(), 0, nullptr,
                              event);
  });
}

inline cl::Memory copyOfImage(QueueState& queue, cl_mem image) {
  const auto size = [&](int name) { return info<std::size_t>(clGetImageInfo, image, name); };
  const auto format = info<cl_image_format>(clGetImageInfo, image, CL_IMAGE_FORMAT);
  cl_image_desc shape{};
  shape.image_type = info<cl_mem_object_type>(clGetMemObjectInfo, image, CL_MEM_TYPE);
  shape.image_width = size(CL_IMAGE_WIDTH);
  shape.image_height = size(CL_IMAGE_HEIGHT);
  shape.image_depth = size(CL_IMAGE_DEPTH);
  shape.image_array_size = size(CL_IMAGE_ARRAY_SIZE);
  cl_int status = CL_SUCCESS;
  cl::Memory copy(clCreateImage(queue.context.handle(), queue.context.deviceMemoryFlags(), &format, &shape,
                                nullptr, &status),
                  false);
  checkStatus(status, "copy an image");
  copyPixels(queue, image, copy());
  return copy;
}

// It must outlive the enqueueing of the kernel. The queue keeps the copies after that. Its caller has the
// launch's turn.
class StandIns {
 public:
  explicit StandIns(const LaunchPlan& plan) : plan_(plan), queue_(plan.queue) {}
  StandIns(const StandIns&) = delete;
  StandIns& operator=(const StandIns&) = delete;

  ~StandIns() {
    try {
      queue_.park(copies_, queue_.commands.marker());
    } catch (...) {
      queue_.finishQuietly();
      copies_.giveBack(*queue_.pools);
    }
  }

  void make(Substitutes& given) {
    queue_.releaseParked();
    for (std::size_t i = 0; i < plan_.args.size; ++i) {
      const Binding& binding = plan_[i];
      if (binding.route.place != Location::StandIn) continue;
      if (binding.is(Passed::Image)) {
        given.set(i, {copies_.images.emplace_back(copyOfImage(queue_, binding.memory))()});
      } else if (binding.sharing.first == i) {
        cl_mem copy =
            copies_.buffers.emplace_back(queue_.pools->pool.take(binding.arrayBytes, binding.arrayBytes))
                .handle();
        copyRegion(queue_, binding.region, copy, 0);
        given.setTwins(plan_, i, {copy});
      }
    }
  }

  void returnResults(const Substitutes& given) const {
    for (std::size_t i = 0; i < plan_.args.size; ++i) {
      const Binding& binding = plan_[i];
      if (binding.is(Passed::Image) && binding.route.place == Location::StandIn && binding.isOutput)
        copyPixels(queue_, given.of(i).handle, binding.memory);
      const bool isStandIn = binding.is(Passed::Buffer) && binding.route.place == Location::StandIn &&
                             binding.sharing.first == i;
      if (isStandIn && binding.sharing.isKept)
        copyRegion(queue_, {given.of(i).handle, {0, binding.arrayBytes}}, binding.region.root,
                   binding.region.span.begin);
    }
  }

 private:
  const LaunchPlan& plan_;
  QueueState& queue_;
  BorrowedMemory copies_;
};

}  // namespace clrun::CLRUN_DETAIL
