#pragma once

#include <cmath>

#include "../detail/base/find.hpp"
#include "../detail/base/shared.hpp"
#include "../detail/buffer/buffer_state.hpp"
#include "../detail/transfer/open_queue.hpp"
#include "../image.hpp"

namespace clrun {
namespace CLRUN_DETAIL {

// The memory behind an image and its parts.
struct ImageState {
  ImageState() = default;
  ImageState(const ImageState&) = delete;
  ImageState& operator=(const ImageState&) = delete;
  ~ImageState() {
    if (!memory) return;
    if (home) home->recorder.residentBytes -= memory->bytes;
    const auto shared = SharedMemory::lock();
    memory->abandon();
  }

  std::shared_ptr<ContextState> home;  // It is null for an adopted image.
  cl::Memory handle;
  std::shared_ptr<DeviceMemory> memory;
};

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
inline bool hasImageFormat(cl_context context, cl_mem_object_type type, const cl_image_format& wanted) {
  cl_image_format formats[512];
  cl_uint count = 0;
  if (clGetSupportedImageFormats(context, CL_MEM_READ_WRITE, type, 512, formats, &count) != CL_SUCCESS)
    return true;
  return detail::anyOf(formats, formats + std::min(count, 512U), [&](const cl_image_format& format) {
    return format.image_channel_order == wanted.image_channel_order &&
           format.image_channel_data_type == wanted.image_channel_data_type;
  });
}

}  // namespace CLRUN_DETAIL

CLRUN_API void ImagePart::fill(double red, double green, double blue, double alpha) const {
  queue().commands.throttle();
  if (bytes() == 0) return;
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
  detail::Turn turn(*queue_, {claim(true)});
  queue_->submit("fill an image", [&](cl_command_queue queue, cl_event* event) {
    return clEnqueueFillImage(queue, handle()(), color, box_.origin.data(), box_.size.data(), 0, nullptr,
                              event);
  });
  turn.end();
}

CLRUN_API void ImagePart::copyTo(const ImagePart& target) const {
  detail::checkSameContext(queue(), target.queue().context.handle(), "the target image");
  if (box_.size != target.box_.size || format_.image_channel_order != target.format_.image_channel_order ||
      format_.image_channel_data_type != target.format_.image_channel_data_type) {
    detail::fail<ArgumentError>(
        {"copyTo() needs two images of the same size and format, got ",
         box_.size != target.box_.size
             ? detail::cat({detail::sidesOf(box_.size), " and ", detail::sidesOf(target.box_.size)})
             : "two formats"},
        CL_IMAGE_FORMAT_MISMATCH);
  }
  if (bytes() == 0 || (state_ == target.state_ && box_.origin == target.box_.origin)) return;
  if (state_ == target.state_) {  // the parts may overlap, which OpenCL refuses
    const auto between = detail::BufferState::create(queue_, bytes(), pixel_, pixel_.size);
    copyWith(*between, false, *queue_);
    return target.copyWith(*between, true, *queue_);
  }
  queue_->commands.throttle();
  detail::Turn turn(*queue_, {claim(false), target.claim(true)});
  queue_->submit("copy an image", [&](cl_command_queue queue, cl_event* event) {
    return clEnqueueCopyImage(queue, handle()(), target.handle()(), box_.origin.data(),
                              target.box_.origin.data(), box_.size.data(), 0, nullptr, event);
  });
  turn.end();
}

CLRUN_API void ImagePart::copyTo(const GPU_Buffer& target) const { copyWith(target.state(), false, queue()); }

// Here because only a holder of an image can call it.
CLRUN_API void GPU_Buffer::copyTo(const ImagePart& target) const {
  target.copyWith(state(), true, *state().queue);
}

CLRUN_API void ImagePart::copyWith(const detail::BufferState& buffer, bool toImage,
                                   detail::QueueState& on) const {
  detail::checkSameContext(queue(), buffer.queue->context.handle(), "the buffer");
  checkFits(buffer.element, buffer.region.span.size());
  buffer.admitCommand();
  if (bytes() == 0) return;
  const detail::Region& region = buffer.region;
  const std::size_t *origin = box_.origin.data(), *size = box_.size.data();
  detail::Turn turn(on, {claim(toImage), toImage ? buffer.reading() : buffer.writing(region.span.size())});
  on.submit("copy between an image and a buffer", [&](cl_command_queue queue, cl_event* event) {
    return toImage ? clEnqueueCopyBufferToImage(queue, region.root, handle()(), region.span.begin, origin,
                                                size, 0, nullptr, event)
                   : clEnqueueCopyImageToBuffer(queue, handle()(), region.root, origin, size,
                                                region.span.begin, 0, nullptr, event);
  });
  turn.end();
}

CLRUN_API detail::QueueState& ImagePart::queue() const {
  if (!*this) detail::failEmpty("image");
  return *queue_;
}

CLRUN_API const cl::Memory& ImagePart::handle() const {
  queue();
  return state_->handle;
}

CLRUN_API cl_mem ImagePart::publishedHandle() const {
  detail::QueueState& own = queue();
  detail::SharedMemory::clear(own, *state_->memory);
  return state_->handle();
}

CLRUN_API detail::Claim ImagePart::claim(bool writes) const {
  using detail::Touch;
  detail::DeviceMemory* memory = state_->memory.get();
  return {memory, !writes ? Touch::Reads : box_.size == memory->imageSize ? Touch::Fills : Touch::Writes};
}

CLRUN_API Context ImagePart::context() const {
  queue();
  return Context(detail::forCallers(queue_));
}

CLRUN_API ImagePart ImagePart::partOf(const detail::Rectangle& box) const {
  queue();
  detail::checkPart(box, box_.size, "the image");
  ImagePart part = *this;
  part.box_ = box;
  return part;
}

CLRUN_API void ImagePart::moveTo(const Context& queue) {
  detail::checkSameContext(*queue.internal(), this->queue().context.handle(), "the image");
  queue_ = queue.internal()->self.lock();
}

CLRUN_API ImagePart::ImagePart(const Context& context, cl_mem_object_type type,
                               const std::array<std::size_t, 3>& size, const cl::ImageFormat& format)
    : queue_(context.internal()->self.lock()), format_(format) {
  box_.size = size;
  queue_->commands.throttle();
  checkSize(type);
  cl_image_desc description{};
  description.image_type = type;
  description.image_width = size[0];
  description.image_height = size[1];
  description.image_depth = size[2];
  const auto made = detail::makeForThisProcess<detail::ImageState>();
  state_ = made;
  const cl_int status = queue_->pools->pool.withRoom([&] {
    cl_int result = CL_SUCCESS;
    made->handle() = clCreateImage(queue_->context.handle(), queue_->context.deviceMemoryFlags(), &format_,
                                   &description, nullptr, &result);
    return result;
  });
  // Drivers give any of several codes for it.
  if (status != CL_SUCCESS && !detail::hasImageFormat(queue_->context.handle(), type, format)) {
    detail::fail<DeviceError>({queue_->device.name, " does not have this image format (order 0x",
                               detail::hexOf(format.image_channel_order), ", type 0x",
                               detail::hexOf(format.image_channel_data_type),
                               "); CL_RGBA with CL_UNORM_INT8 or CL_FLOAT works everywhere"},
                              status);
  }
  detail::checkStatus(status, "create an image");
  ++queue_->context.recorder.allocations;
  pixel_ = {detail::channelScalar(format.image_channel_data_type), false,
            detail::info<std::size_t>(clGetImageInfo, handle()(), CL_IMAGE_ELEMENT_SIZE)};
  made->memory = detail::makeShared<detail::DeviceMemory>(*queue_, handle()(), bytes());
  made->home = queue_->pools->context;
  made->home->recorder.residentBytes += bytes();
  made->memory->imageSize = size;
  made->memory->isBlank = true;
  detail::SharedMemory::publish(made->memory);
}

CLRUN_API void ImagePart::checkSize(cl_mem_object_type type) const {
  const detail::DeviceInfo& device = queue_->device;
  if (!device.images)
    detail::fail<DeviceError>({device.name, " has no images; use a Buffer"}, CL_INVALID_OPERATION);
  const bool flat = type == CL_MEM_OBJECT_IMAGE2D;
  const int limits[] = {flat ? CL_DEVICE_IMAGE2D_MAX_WIDTH : CL_DEVICE_IMAGE3D_MAX_WIDTH,
                        flat ? CL_DEVICE_IMAGE2D_MAX_HEIGHT : CL_DEVICE_IMAGE3D_MAX_HEIGHT,
                        CL_DEVICE_IMAGE3D_MAX_DEPTH};
  constexpr const char* kNames[] = {"width", "height", "depth"};
  for (std::size_t i = 0; i < (flat ? 2 : 3); ++i) {
    const auto limit = detail::info<std::size_t>(clGetDeviceInfo, device.id, limits[i]);
    if (box_.size[i] != 0 && box_.size[i] <= limit) continue;
    detail::fail<ArgumentError>(
        {"an image's ", kNames[i], " must be from 1 to ", limit, " on ", device.name, ", got ", box_.size[i]},
        CL_INVALID_IMAGE_SIZE);
  }
}

CLRUN_API void ImagePart::checkFits(const detail::Element& element, std::size_t given) const {
  using detail::Scalar;
  // A whole pixel may also be one struct, or one integer such as a 32-bit RGBA word.
  const bool wholePixels =
      element.size == pixel_.size && pixel_.base != Scalar::Float && element.base <= Scalar::ULong;
  const bool pixelStruct = element.size == pixel_.size && element.base == Scalar::Struct;
  if (given == bytes() && (wholePixels || pixelStruct || sameBase(element, pixel_))) return;
  detail::fail<ArgumentError>({"the image needs ", bytes(), " bytes of ", nameOf(pixel_), ", got ", given,
                               " bytes of ", nameOf(element)});
}

CLRUN_API void ImagePart::transfer(detail::CopyDirection direction, const detail::HostArray& host) const {
  queue().commands.throttle();
  checkFits(host.element, host.bytes);
  checkNotTransposed(host, {width() * pixel_.size, height(), depth()});
  transferNow(*queue_, direction, host, detail::Copy::ofImage(handle()(), box_),
              claim(direction == detail::CopyDirection::ToDevice), true);
}

CLRUN_API Event ImagePart::transferAsync(detail::CopyDirection direction, const detail::HostArray& host,
                                         const std::shared_ptr<const void>& owner) const {
  queue().commands.throttle();
  checkFits(host.element, host.bytes);
  checkNotTransposed(host, {width() * pixel_.size, height(), depth()});
  return Event(transferLater(queue_, direction, host, detail::Copy::ofImage(handle()(), box_),
                             claim(direction == detail::CopyDirection::ToDevice), {owner, state_}));
}

CLRUN_API cl::Sampler sampler(const Context& context, bool normalizedCoordinates,
                              cl_addressing_mode addressing, cl_filter_mode filter) {
  detail::ContextState& owner = context.internal()->context;
  owner.device.checkNotForked();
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
