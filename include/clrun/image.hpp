#pragma once

#include <array>
#include <memory>
#include <vector>

#include "buffer.hpp"

namespace clrun {
namespace CLRUN_DETAIL {
struct Claim;
struct ImageState;
}  // namespace CLRUN_DETAIL

/// A rectangle or box of an image, or all of it. Host arrays and buffers are packed rows, of the channels'
/// type or of whole pixels; read() and write() them with or without waiting.
///
///     photo.part({x, y}, {width, height}).read(pixels);
class ImagePart : public detail::mixin::HostTransfers<ImagePart, Event> {
 public:
  /// False if it was default-constructed; using it is then an error.
  explicit operator bool() const { return state_ != nullptr; }
  Context context() const;

  std::size_t width() const { return box_.size[0]; }
  std::size_t height() const { return box_.size[1]; }
  std::size_t depth() const { return box_.size[2]; }
  std::size_t bytes() const { return box_.volume() * pixel_.size; }
  cl::ImageFormat format() const { return format_; }

  using HostTransfers::read;
  template <class T>
  std::vector<T> read() const {
    std::vector<T> contents = detail::vectorOf<T>(bytes() / sizeof(T));
    read(contents);
    return contents;
  }

  /// Takes red, green, blue and alpha as a kernel would write them: 0 to 1 for a normalised format.
  void fill(double red, double green, double blue, double alpha) const;
  void fill(double all) const { fill(all, all, all, all); }
  template <class Color, class = decltype(Color::s)>
  void fill(const Color& color) const {
    fill(color.s[0], color.s[1], color.s[2], color.s[3]);
  }

  /// Copies on the device. The target must have the same size, and an image the same format.
  void copyTo(const ImagePart& target) const;
  void copyTo(const GPU_Buffer& target) const;

 protected:
  ImagePart() { box_.size = {}; }
  ImagePart(const Context& context, cl_mem_object_type type, const std::array<std::size_t, 3>& size,
            const cl::ImageFormat& format);

  ImagePart partOf(const detail::Rectangle& box) const;
  void moveTo(const Context& queue);
  const cl::Memory& handle() const;
  cl_mem publishedHandle() const;

 private:
  friend HostTransfers;
  friend GPU_Buffer;

  detail::QueueState& queue() const;
  detail::Claim claim(bool writes) const;
  void checkSize(cl_mem_object_type type) const;
  void checkFits(const detail::Element& element, std::size_t given) const;
  void copyWith(const detail::BufferState& buffer, bool toImage, detail::QueueState& on) const;
  void transfer(detail::CopyDirection direction, const detail::HostArray& host) const;
  Event transferAsync(detail::CopyDirection direction, const detail::HostArray& host,
                      const std::shared_ptr<const void>& owner) const;

  std::shared_ptr<detail::QueueState> queue_;
  std::shared_ptr<const detail::ImageState> state_;
  detail::Rectangle box_;
  cl::ImageFormat format_{0, 0};
  detail::Element pixel_;
};

namespace CLRUN_DETAIL {

// A whole image, which alone can be a kernel's argument.
class ImageBase : public ImagePart {
 public:
  const cl::Memory& internal() const { return handle(); }

 protected:
  ImageBase() = default;
  ImageBase(const Context& context, cl_mem_object_type type, const std::array<std::size_t, 3>& size,
            const cl::ImageFormat& format)
      : ImagePart(context, type, size, format) {}
};

}  // namespace CLRUN_DETAIL

/// An image on the device, which starts as zeros. Copies share the memory.
///
///     clrun::Image2D photo(context, 640, 480, cl::ImageFormat(CL_RGBA, CL_UNORM_INT8), pixels);
class Image2D : public detail::ImageBase {
 public:
  Image2D() = default;
  Image2D(const Context& context, Count width, Count height, const cl::ImageFormat& format)
      : ImageBase(context, CL_MEM_OBJECT_IMAGE2D,
                  {width.get("an image's width"), height.get("an image's height"), 1}, format) {}
  template <class Array, detail::IfHostArray<const Array> = 0>
  Image2D(const Context& context, Count width, Count height, const cl::ImageFormat& format,
          const Array& contents)
      : Image2D(context, width, height, format) {
    write(contents);
  }

  ImagePart part(const Count (&origin)[2], const Count (&size)[2]) const { return partOf({origin, size}); }

  /// The same memory, with its transfers on another queue of the same context.
  Image2D on(const Context& queue) const {
    Image2D same = *this;
    same.moveTo(queue);
    return same;
  }

  cl::Image2D cl() const { return cl::Image2D(publishedHandle(), true); }
};

/// A volume on the device, which starts as zeros. Copies share the memory.
///
///     clrun::Image3D scan(context, 64, 64, 64, cl::ImageFormat(CL_RGBA, CL_FLOAT));
class Image3D : public detail::ImageBase {
 public:
  Image3D() = default;
  Image3D(const Context& context, Count width, Count height, Count depth, const cl::ImageFormat& format)
      : ImageBase(
            context, CL_MEM_OBJECT_IMAGE3D,
            {width.get("an image's width"), height.get("an image's height"), depth.get("an image's depth")},
            format) {}
  template <class Array, detail::IfHostArray<const Array> = 0>
  Image3D(const Context& context, Count width, Count height, Count depth, const cl::ImageFormat& format,
          const Array& contents)
      : Image3D(context, width, height, depth, format) {
    write(contents);
  }

  ImagePart part(const Count (&origin)[3], const Count (&size)[3]) const { return partOf({origin, size}); }

  Image3D on(const Context& queue) const {
    Image3D same = *this;
    same.moveTo(queue);
    return same;
  }

  cl::Image3D cl() const { return cl::Image3D(publishedHandle(), true); }
};

/// A sampler to pass for a sampler_t parameter.
cl::Sampler sampler(const Context& context, bool normalizedCoordinates = false,
                    cl_addressing_mode addressing = CL_ADDRESS_CLAMP_TO_EDGE,
                    cl_filter_mode filter = CL_FILTER_NEAREST);

}  // namespace clrun

#ifdef CLRUN_DEFINITIONS
#include "impl/image.hpp"
#endif
