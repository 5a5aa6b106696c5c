#include "support/test.hpp"

namespace test {

inline Interface imageKernels() {
  return Interface::fromSource(R"(
    kernel void shift(read_only image2d_t from, sampler_t how, write_only image2d_t to) {
      int2 at = (int2)(get_global_id(0), get_global_id(1));
      write_imagef(to, at, read_imagef(from, how, at + (int2)(1, 0)));
    }
    kernel void voxel(read_only image3d_t from, global int4* o) { *o = read_imagei(from, (int4)(1, 0, 2, 0)); })");
}

TEST_CASE("Images are written, sampled, filled and copied") {
  const Context context;
  const cl::ImageFormat format(CL_RGBA, CL_FLOAT);
  const clrun::Image2D from(context, 2, 1, format, ramp(8)), to(context, 2, 1, format);
  imageKernels().runKernel("shift", Range{from.width(), from.height()}, from, clrun::sampler(context),
                           to.cl());
  CHECK(to.read<float>() == Floats{4, 5, 6, 7, 4, 5, 6, 7});
  from.fill(1, 2, 3, 4);
  from.copyTo(to);
  CHECK(to.read<cl_float4>()[1].s[2] == 3);

  const clrun::Image3D volume(context, 2, 2, 3, cl::ImageFormat(CL_RGBA, CL_SIGNED_INT32), ramp<int>(48));
  Ints voxel(4);
  imageKernels().runKernel("voxel", Range{1}, volume, voxel);
  CHECK(voxel == Ints{36, 37, 38, 39});
  volume.fill(-2);
  CHECK(volume.read<int>() == Ints(48, -2));
}

TEST_CASE("Images are checked by kind, access and size") {
  const Context context;
  const Interface kernels = imageKernels();
  const cl::ImageFormat format(CL_RGBA, CL_FLOAT);
  const clrun::Image2D flat(context, 2, 2, format);
  const cl::Image2D readOnly(context.cl(), CL_MEM_READ_ONLY, format, 2, 2);
  const cl::Sampler how = clrun::sampler(context);
  const Range one{1, 1};
  CHECK_REFUSED(ArgumentError, kernels.runKernel("voxel", one, flat, Ints(4)), "image3d_t", "2D image");
  CHECK_REFUSED(ArgumentError, kernels.runKernel("shift", one, Floats(16), how, flat), "needs an image");
  CHECK_REFUSED(ArgumentError, kernels.runKernel("shift", one, flat, 0, flat), "needs a sampler");
  CHECK_REFUSED(ArgumentError, kernels.runKernel("shift", one, flat, how, readOnly), "CL_MEM_READ_ONLY");
  CHECK_REFUSED(ArgumentError, basics().runKernel("raise", one, flat), "got a 2D image");
  CHECK_REFUSED(ArgumentError, flat.write(Floats(15)), "64 bytes", "60 bytes");
  CHECK_REFUSED(ArgumentError, flat.copyTo(clrun::Image2D(context, 2, 3, format)), "same size", "and 2x3");
  CHECK_REFUSED(ArgumentError, clrun::Image2D(context, 1 << 30, 1, format), "width must be from 1 to");
}

TEST_CASE("One image may be both read and written") {
  const auto kernels = Interface::fromSource(
      "kernel void mirror(read_only image2d_t s, write_only image2d_t d) { int x = get_global_id(0); "
      "write_imagef(d, (int2)(x, 0), read_imagef(s, (int2)(7 - x, 0))); }");
  const clrun::Image2D image(kernels.context(), 8, 1, {CL_R, CL_FLOAT}, ramp(8));
  kernels.runKernel("mirror", Range{8}, image, image);
  CHECK(image.read<float>() == Floats{7, 6, 5, 4, 3, 2, 1, 0});
  kernels.runKernelAsync("mirror", Range{8}, image, image).wait();
  CHECK(image.read<float>() == ramp(8));
}

TEST_CASE("The wrong function for an image's format is refused where it is sure to run") {
  const auto kernels = Interface::fromSource(R"(
    uint whole(read_only image2d_t image) { return read_imageui(image, (int2)(0, 0)).x; }
    kernel void get(read_only image2d_t image, int asFloat, global uint* o) {
      *o = asFloat ? (uint)(read_imagef(image, (int2)(0, 0)).x * 255 + 0.5f) : whole(image);
    })");
  const std::vector<std::uint8_t> pixel(4, 200);
  const clrun::Image2D normalised(kernels.context(), 1, 1, {CL_RGBA, CL_UNORM_INT8}, pixel);
  const clrun::Image2D integers(kernels.context(), 1, 1, {CL_RGBA, CL_UNSIGNED_INT8}, pixel);
  cl_uint a = 0, b = 0;
  kernels.runKernel("get", Range{1}, normalised, 1, out(a));
  kernels.runKernel("get", Range{1}, integers, 0, out(b));
  CHECK((a == 200 && b == 200));
  CHECK_REFUSED(ArgumentError, kernels.runKernel("get", Range{1}, normalised, 0, out(a)), "'image'",
                "only read_imagef", "<source>:2: read_imageui");
  CHECK_REFUSED(ArgumentError, kernels.runKernel("get", Range{1}, integers, 1, out(a)), "only read_imageui");
}

TEST_CASE("A format that the device lacks is named as the cause", "[unsafe]") {
  int lacking = 0;
  for (const cl::ImageFormat& format : {cl::ImageFormat(CL_RGB, CL_UNORM_INT8),
                                        cl::ImageFormat(CL_RGB, CL_UNORM_SHORT_565), cl::ImageFormat(0, 0)}) {
    const std::string message = messageOf<DeviceError>([&] { clrun::Image2D(Context(), 4, 4, format); });
    if (message == "nothing was thrown") continue;
    CHECK(has(message, "does not have this image format"));
    ++lacking;
  }
  CHECK(lacking != 0);
}

TEST_CASE("Parts of an image are read, written, filled and copied") {
  const Context context;
  const cl::ImageFormat format(CL_RGBA, CL_UNSIGNED_INT8);
  using Pixels = std::vector<cl_uint>;
  const clrun::Image2D image(context, 3, 2, format, Pixels{1, 2, 3, 4, 5, 6});
  Pixels padded(6);
  image.part({1, 0}, {2, 2}).read(clrun::view(padded.data(), {2, 2}, {3, 1}));
  CHECK(padded == Pixels{2, 3, 0, 5, 6, 0});
  image.part({0, 0}, {2, 1}).copyTo(image.part({1, 0}, {2, 1}));
  image.part({0, 1}, {1, 1}).fill(9, 0, 0, 0);
  image.part({2, 1}, {1, 1}).writeAsync(Pixels{8}).wait();
  CHECK(image.read<cl_uint>() == Pixels{1, 1, 2, 9, 5, 8});
  CHECK_REFUSED(ArgumentError, image.part({0, 1}, {1, 2}), "y = 1", "the image");

  const clrun::Image3D volume(context, 2, 2, 2, format, ramp<cl_uint>(8));
  CHECK(volume.part({1, 0, 1}, {1, 2, 1}).read<cl_uint>() == Pixels{5, 7});
}

TEST_CASE("Images and buffers copy to each other, and images move to other queues", "[large]") {
  const Context context, second = context.newQueue();
  const clrun::Image2D image(context, 2, 1, cl::ImageFormat(CL_RGBA, CL_FLOAT));
  const Buffer<float> buffer(context, ramp(12));
  buffer.slice(4, 8).copyTo(image);
  image.part({1, 0}, {1, 1}).copyTo(buffer.slice(0, 4));
  CHECK(buffer.slice(0, 5).read() == Floats{8, 9, 10, 11, 4});
  CHECK_REFUSED(ArgumentError, image.copyTo(buffer), "needs 32 bytes");
  CHECK_REFUSED(ArgumentError, Buffer<int>(context, 8).copyTo(image), "of float4", "of int");

  Floats pixels(8);
  Gate gate(context);
  image.on(second).readAsync(pixels).wait();
  CHECK(pixels == ramp(8, 4.f));
  CHECK_REFUSED(ArgumentError, image.on(freshContext()), "another OpenCL context");
}

}  // namespace test
