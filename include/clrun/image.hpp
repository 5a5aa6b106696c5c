#pragma once

#include <array>
#include <memory>
#include <vector>

#include "context.hpp"

namespace clrun {
namespace CLRUN_DETAIL {

// What Image2D and Image3D share. Copies share the memory.
class ImageBase {
 public:
  std::size_t width() const { return size_[0]; }
  std::size_t height() const { return size_[1]; }
  std::size_t bytes() const { return size_[0] * size_[1] * size_[2] * pixel_.size; }
  cl::ImageFormat format() const { return format_; }

  /// Host arrays are packed rows, of the channels' type or of whole pixels.
  template <class Array, IfHostArray<Array> = 0>
  void read(Array&& destination) const {
    transfer(CopyDirection::ToHost, writableViewOf(destination));
  }
  template <class T>
  std::vector<T> read() const {
    std::vector<T> contents(bytes() / sizeof(T));
    read(contents);
    return contents;
  }
  template <class Array, IfHostArray<const Array> = 0>
  void write(const Array& source) const {
    transfer(CopyDirection::ToDevice, viewOf(source));
  }

  /// Takes red, green, blue and alpha as a kernel would write them: 0 to 1 for a normalised format.
  void fill(double red, double green, double blue, double alpha) const;
  void fill(double all) const { fill(all, all, all, all); }
  template <class Color, class = decltype(Color::s)>
  void fill(const Color& color) const {
    fill(color.s[0], color.s[1], color.s[2], color.s[3]);
  }

  /// Copies on the device. The target must have the same size and format.
  void copyTo(const ImageBase& target) const;

  const cl::Memory& internal() const { return handle_; }

 protected:
  using Size = std::array<std::size_t, 3>;

  ImageBase(const Context& context, cl_mem_object_type type, const Size& size, const cl::ImageFormat& format);

  std::size_t depth() const { return size_[2]; }

 private:
  static constexpr std::size_t kOrigin[3] = {};

  void checkSize(cl_mem_object_type type) const;

  void transfer(CopyDirection direction, const HostArray& host) const;

  std::shared_ptr<QueueState> queue_;
  cl::Memory handle_;
  Size size_;
  cl::ImageFormat format_;
  Element pixel_;
};

}  // namespace CLRUN_DETAIL

/// An image on the device. Copies share the memory.
///
///     clrun::Image2D photo(context, 640, 480, cl::ImageFormat(CL_RGBA, CL_UNORM_INT8), pixels);
class Image2D : public detail::ImageBase {
 public:
  Image2D(const Context& context, Count width, Count height, const cl::ImageFormat& format)
      : ImageBase(context, CL_MEM_OBJECT_IMAGE2D,
                  {width.get("an image's width"), height.get("an image's height"), 1}, format) {}
  template <class Array, detail::IfHostArray<const Array> = 0>
  Image2D(const Context& context, Count width, Count height, const cl::ImageFormat& format,
          const Array& contents)
      : Image2D(context, width, height, format) {
    write(contents);
  }

  cl::Image2D cl() const { return cl::Image2D(internal()(), true); }
};

/// A volume on the device. Copies share the memory.
///
///     clrun::Image3D scan(context, 64, 64, 64, cl::ImageFormat(CL_RGBA, CL_FLOAT));
class Image3D : public detail::ImageBase {
 public:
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

  using ImageBase::depth;
  cl::Image3D cl() const { return cl::Image3D(internal()(), true); }
};

/// A sampler to pass for a sampler_t parameter.
cl::Sampler sampler(const Context& context, bool normalizedCoordinates = false,
                    cl_addressing_mode addressing = CL_ADDRESS_CLAMP_TO_EDGE,
                    cl_filter_mode filter = CL_FILTER_NEAREST);

}  // namespace clrun

#ifdef CLRUN_DEFINITIONS
#include "impl/image.hpp"
#endif
