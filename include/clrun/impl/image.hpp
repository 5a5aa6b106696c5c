#pragma once

#include <cmath>

#include "../detail/core/scalar.hpp"
#include "../detail/transfer/pending_call.hpp"
#include "../image.hpp"

namespace clrun {
namespace CLRUN_DETAIL {

// The host type of one channel; of the whole pixel for the packed formats.
inline Scalar channelScalar(cl_channel_type type) {
  switch (type) {
    case CL_SNORM_INT8:
    case CL_SIGNED_INT8: return Scalar::Char;
    case CL_UNORM_INT8:
    case CL_UNSIGNED_INT8: return Scalar::UChar;
    case CL_SNORM_INT16:
    case CL_SIGNED_INT16: return Scalar::Short;
    case CL_SIGNED_INT32: return Scalar::Int;
    case CL_UNSIGNED_INT32:
    case CL_UNORM_INT_101010: return Scalar::UInt;
    case CL_HALF_FLOAT: return Scalar::Half;
    case CL_FLOAT: return Scalar::Float;
    default: return Scalar::UShort;
  }
}

// True if the driver does not say.
CLRUN_COLD inline bool hasImageFormat(cl_context context, cl_mem_object_type type,
                                      const cl_image_format& wanted) {
  cl_image_format formats[512];
  cl_uint count = 0;
  if (clGetSupportedImageFormats(context, CL_MEM_READ_WRITE, type, 512, formats, &count) != CL_SUCCESS)
    return true;
  return std::any_of(formats, formats + std::min(count, 512U), [&](const cl_image_format& format) {
    return format.image_channel_order == wanted.image_channel_order &&
           format.image_channel_data_type == wanted.image_channel_data_type;
  });
}

CLRUN_API void ImageBase::fill(double red, double green, double blue, double alpha) const {
  queue_->commands.throttle();
  const cl_channel_type type = format_.image_channel_data_type;
  const bool integers = type >= CL_SIGNED_INT8 && type <= CL_UNSIGNED_INT32;
  const double given[] = {red, green, blue, alpha};
  cl_float floats[4];
  cl_uint wholes[4];
  for (std::size_t i = 0; i < 4; ++i) {
    floats[i] = static_cast<cl_float>(given[i]);
    wholes[i] = static_cast<cl_uint>(std::llround(given[i]));
  }
  const void* color = integers ? static_cast<const void*>(wholes) : floats;
  queue_->submit("fill an image", [&](cl_command_queue queue, cl_event* event) {
    return clEnqueueFillImage(queue, handle_(), color, kOrigin, size_.data(), 0, nullptr, event);
  });
}

CLRUN_API void ImageBase::copyTo(const ImageBase& target) const {
  checkSameContext(*queue_, target.queue_->context.handle(), "the target image");
  if (size_ != target.size_ || format_.image_channel_order != target.format_.image_channel_order ||
      format_.image_channel_data_type != target.format_.image_channel_data_type) {
    fail<ArgumentError>({"copyTo() needs two images of the same size and format"}, CL_IMAGE_FORMAT_MISMATCH);
  }
  if (handle_() == target.handle_()) return;
  queue_->commands.throttle();
  queue_->submit("copy an image", [&](cl_command_queue queue, cl_event* event) {
    return clEnqueueCopyImage(queue, handle_(), target.handle_(), kOrigin, kOrigin, size_.data(), 0, nullptr,
                              event);
  });
}

CLRUN_COLD CLRUN_API ImageBase::ImageBase(const Context& context, cl_mem_object_type type, const Size& size,
                                          const cl::ImageFormat& format)
    : queue_(context.internal()), size_(size), format_(format) {
  checkSize(type);
  cl_image_desc description{};
  description.image_type = type;
  description.image_width = size[0];
  description.image_height = size[1];
  description.image_depth = size[2];
  const cl_int status = queue_->pools->pool.withRoom([&] {
    cl_int result = CL_SUCCESS;
    handle_() =
        clCreateImage(queue_->context.handle(), CL_MEM_READ_WRITE, &format_, &description, nullptr, &result);
    return result;
  });
  // Drivers give any of several codes for it.
  if (status != CL_SUCCESS && !hasImageFormat(queue_->context.handle(), type, format)) {
    fail<DeviceError>(
        {queue_->device.name,
         " does not have this image format; CL_RGBA with CL_UNORM_INT8 or CL_FLOAT works everywhere"},
        status);
  }
  checkStatus(status, "create an image");
  ++queue_->context.recorder.allocations;
  pixel_ = {channelScalar(format.image_channel_data_type), false,
            info<std::size_t>(clGetImageInfo, handle_(), CL_IMAGE_ELEMENT_SIZE)};
}

CLRUN_COLD CLRUN_API void ImageBase::checkSize(cl_mem_object_type type) const {
  const DeviceInfo& device = queue_->device;
  if (!device.images) fail<DeviceError>({device.name, " has no images; use a Buffer"}, CL_INVALID_OPERATION);
  const bool flat = type == CL_MEM_OBJECT_IMAGE2D;
  const int limits[] = {flat ? CL_DEVICE_IMAGE2D_MAX_WIDTH : CL_DEVICE_IMAGE3D_MAX_WIDTH,
                        flat ? CL_DEVICE_IMAGE2D_MAX_HEIGHT : CL_DEVICE_IMAGE3D_MAX_HEIGHT,
                        CL_DEVICE_IMAGE3D_MAX_DEPTH};
  constexpr const char* kNames[] = {"width", "height", "depth"};
  for (std::size_t i = 0; i < (flat ? 2 : 3); ++i) {
    const auto limit = info<std::size_t>(clGetDeviceInfo, device.id, limits[i]);
    if (size_[i] != 0 && size_[i] <= limit) continue;
    fail<ArgumentError>(
        {"an image's ", kNames[i], " must be from 1 to ", limit, " on ", device.name, ", got ", size_[i]},
        CL_INVALID_IMAGE_SIZE);
  }
}

CLRUN_API void ImageBase::transfer(CopyDirection direction, const HostArray& host) const {
  // A whole pixel may also be one struct, or one integer such as a 32-bit RGBA word.
  const bool wholePixels =
      host.element.size == pixel_.size && pixel_.base != Scalar::Float && host.element.base <= Scalar::ULong;
  const bool pixelStruct = host.element.size == pixel_.size && host.element.base == Scalar::Struct;
  if (host.bytes != bytes() || !(wholePixels || pixelStruct || sameBase(host.element, pixel_))) {
    fail<ArgumentError>({"the image needs ", bytes(), " bytes of ", nameOf(pixel_), ", got ", host.bytes,
                         " bytes of ", nameOf(host.element)});
  }
  PendingCall::settle({host.data, host.bytes, direction == CopyDirection::ToHost});
  Tally& tally = direction == CopyDirection::ToDevice ? queue_->context.recorder.toDevice
                                                      : queue_->context.recorder.toHost;
  TransferBatch transfers(*queue_, TransferBatch::Mode::Blocking);
  transfers.touchHost();
  cl::Event done;
  queue_->submit("transfer an image",
                 [&](cl_command_queue queue, cl_event* event) {
                   return direction == CopyDirection::ToDevice
                              ? clEnqueueWriteImage(queue, handle_(), CL_FALSE, kOrigin, size_.data(), 0, 0,
                                                    host.data, 0, nullptr, event)
                              : clEnqueueReadImage(queue, handle_(), CL_FALSE, kOrigin, size_.data(), 0, 0,
                                                   host.data, 0, nullptr, event);
                 },
                 {&done, &tally, host.bytes});
  tally.add(host.bytes);
  transfers.seal(done);
  transfers.complete();
}

}  // namespace CLRUN_DETAIL

CLRUN_API cl::Sampler sampler(const Context& context, bool normalizedCoordinates,
                              cl_addressing_mode addressing, cl_filter_mode filter) {
  detail::ContextState& owner = context.internal()->context;
  const cl_bool normalized = normalizedCoordinates ? CL_TRUE : CL_FALSE;
  const std::lock_guard lock(owner.samplersMutex);
  cl::Sampler& made = owner.samplers[{normalized, addressing, filter}];
  cl_int status = CL_SUCCESS;
  if (made() == nullptr)
    made() = detail::createSampler12(owner.handle(), normalized, addressing, filter, &status);
  detail::checkStatus(status, "create a sampler");
  return made;
}

}  // namespace clrun
