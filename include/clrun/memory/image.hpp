#pragma once

#include <array>
#include <memory>
#include <vector>

#include "../core/host_array.hpp"
#include "context_base.hpp"
#include "way.hpp"

namespace clrun {
namespace detail {

// What Image2D and Image3D share. Copies share the memory.
class ImageBase {
 public:
  std::size_t width() const { return extent_[0]; }
  std::size_t height() const { return extent_[1]; }
  std::size_t bytes() const { return extent_[0] * extent_[1] * extent_[2] * pixel_.size; }
  cl::ImageFormat format() const { return format_; }

  /// Host arrays are packed rows, of the channels' type or of whole pixels.
  template <class Array, IfHostArray<Array> = 0>
  void read(Array&& destination) const {
    transfer(Way::ToHost, writableViewOf(destination));
  }
  template <class T>
  std::vector<T> read() const {
    std::vector<T> contents(bytes() / sizeof(T));
    read(contents);
    return contents;
  }
  template <class Array, IfHostArray<const Array> = 0>
  void write(const Array& source) const {
    transfer(Way::ToDevice, viewOf(source));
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
  using Extent = std::array<std::size_t, 3>;

  ImageBase(const ContextBase& context, cl_mem_object_type type, const Extent& extent,
            const cl::ImageFormat& format);

  std::size_t depth() const { return extent_[2]; }

 private:
  static constexpr std::size_t kOrigin[3] = {};

  void checkExtent(cl_mem_object_type type) const;

  void transfer(Way way, const HostArray& host) const;

  std::shared_ptr<Lane> lane_;
  cl::Memory handle_;
  Extent extent_;
  cl::ImageFormat format_;
  Element pixel_;
};

}  // namespace detail

class Image2D : public detail::ImageBase {
 public:
  Image2D(const detail::ContextBase& context, Count width, Count height, const cl::ImageFormat& format)
      : ImageBase(context, CL_MEM_OBJECT_IMAGE2D,
                  {width.get("an image's width"), height.get("an image's height"), 1}, format) {}
  template <class Array, detail::IfHostArray<const Array> = 0>
  Image2D(const detail::ContextBase& context, Count width, Count height, const cl::ImageFormat& format,
          const Array& contents)
      : Image2D(context, width, height, format) {
    write(contents);
  }

  cl::Image2D cl() const { return cl::Image2D(internal()(), true); }
};

class Image3D : public detail::ImageBase {
 public:
  Image3D(const detail::ContextBase& context, Count width, Count height, Count depth,
          const cl::ImageFormat& format)
      : ImageBase(
            context, CL_MEM_OBJECT_IMAGE3D,
            {width.get("an image's width"), height.get("an image's height"), depth.get("an image's depth")},
            format) {}
  template <class Array, detail::IfHostArray<const Array> = 0>
  Image3D(const detail::ContextBase& context, Count width, Count height, Count depth,
          const cl::ImageFormat& format, const Array& contents)
      : Image3D(context, width, height, depth, format) {
    write(contents);
  }

  using ImageBase::depth;
  cl::Image3D cl() const { return cl::Image3D(internal()(), true); }
};

/// A sampler to pass for a sampler_t parameter.
cl::Sampler sampler(const detail::ContextBase& context, bool normalizedCoordinates = false,
                    cl_addressing_mode addressing = CL_ADDRESS_CLAMP_TO_EDGE,
                    cl_filter_mode filter = CL_FILTER_NEAREST);

}  // namespace clrun
