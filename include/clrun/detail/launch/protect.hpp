#pragma once

// Gives the kernel copies of memory on the device that it must not change, or read while it writes it.

#include "binding.hpp"

namespace clrun::CLRUN_DETAIL {

inline Region residentRegion(const LaunchPlan& plan, std::size_t index) {
  const ArgData& arg = plan.args[index];
  if (!plan[index].isArray || arg.kind == ArgKind::Array) return {};
  return arg.kind == ArgKind::Buffer ? bufferOf(arg).region : regionOf(static_cast<cl_mem>(arg.data));
}

// An in() buffer that the kernel may write, unless the same memory is an output too; or an image that is both
// read and written, which OpenCL leaves undefined.
inline bool needsCopy(const LaunchPlan& plan, std::size_t index) {
  const ArgData& arg = plan.args[index];
  const Parameter& parameter = plan.kernel.signature[index];
  const bool isRead = parameter.kind == ParameterKind::Image && parameter.isConst;
  const bool isProtected = arg.kind != ArgKind::Array && arg.access == Access::In && plan[index].written &&
                           plan[index].arrayBytes != 0;
  for (std::size_t i = 0; (isRead || isProtected) && i < plan.args.size; ++i) {
    if (plan[i].memory != plan[index].memory || plan.args[i].kind != arg.kind) continue;
    if (isRead ? !plan.kernel.signature[i].isConst : plan[i].isOutput) return isRead;
  }
  return isProtected;
}

CLRUN_COLD inline cl::Memory copyOfImage(QueueState& queue, cl_mem image) {
  const auto size = [&](int name) { return info<std::size_t>(clGetImageInfo, image, name); };
  const auto format = info<cl_image_format>(clGetImageInfo, image, CL_IMAGE_FORMAT);
  cl_image_desc shape{};
  shape.image_type = info<cl_mem_object_type>(clGetMemObjectInfo, image, CL_MEM_TYPE);
  shape.image_width = size(CL_IMAGE_WIDTH), shape.image_height = size(CL_IMAGE_HEIGHT);
  shape.image_depth = size(CL_IMAGE_DEPTH), shape.image_array_size = size(CL_IMAGE_ARRAY_SIZE);
  cl_int status = CL_SUCCESS;
  cl::Memory copy(clCreateImage(queue.context.handle(), CL_MEM_READ_WRITE, &format, &shape, nullptr, &status),
                  false);
  checkStatus(status, "copy an image that the kernel both reads and writes");
  std::size_t origin[3] = {}, region[3] = {shape.image_width, 1, 1}, next = 1;
  for (const std::size_t side : {shape.image_height, shape.image_depth, shape.image_array_size}) {
    if (side != 0 && next < 3) region[next++] = side;
  }
  queue.submit("copy an image", [&](cl_command_queue handle, cl_event* event) {
    return clEnqueueCopyImage(handle, image, copy(), origin, origin, region, 0, nullptr, event);
  });
  return copy;
}

// The copies may be released once the kernel is enqueued.
CLRUN_COLD inline std::vector<cl::Memory> passCopies(LaunchPlan& plan, bool isGuarded) {
  std::vector<cl::Memory> copies(plan.args.size);
  for (std::size_t i = 0; i < plan.args.size; ++i) {
    if (!needsCopy(plan, i) || (isGuarded && plan[i].isArray)) continue;
    for (std::size_t j = 0; j < i; ++j) {
      if (plan[j].memory == plan[i].memory && copies[j]() != nullptr) copies[i] = copies[j];
    }
    if (copies[i]() != nullptr) continue;
    copies[i] = plan[i].isArray ? cl::Memory(plan.queue.pools->pool.create(plan[i].arrayBytes))
                                : copyOfImage(plan.queue, plan[i].memory);
    if (plan[i].isArray) copyRegion(plan.queue, residentRegion(plan, i), copies[i](), 0);
  }
  for (std::size_t i = 0; i < plan.args.size; ++i) {
    if (copies[i]() != nullptr) plan[i].passMemory(copies[i]());
  }
  return copies;
}

}  // namespace clrun::CLRUN_DETAIL
