#pragma once

// What clrun selftest tries: each feature, and arrays of each size and kind that has a route of its own.

#include <clrun/clrun.hpp>
#include <future>
#include <numeric>

namespace cli {

// Thrown by a check that the device has no means for.
struct NotOnThisDevice {
  const char* reason;
};

class Checks {
 public:
  struct Check {
    const char* name;
    std::function<bool()> passes;
  };

  std::vector<Check> all() {
    return {
        {"build, and read a kernel", [this] { return build(); }},
        {"load from the disk cache", [this] { return cached(); }},
        {"numbers and structs", [this] { return values(); }},
        {"double", [this] { return doubles(); }},
        {"refuse an overrun", [this] { return overrun(); }},
        {"arrays of 4 KiB", [this] { return travels(Floats(1000), "next"); }},
        {"arrays of 1 MiB", [this] { return travels(Floats(kMedium), "next"); }},
        {"arrays of 24 MiB, in pieces", [this] { return travels(Floats(kLarge), "next"); }},
        {"arrays of 24 MiB, whole", [this] { return travels(Floats(kLarge), "nextByGroup"); }},
        {"HostVector of 4 KiB", [this] { return travels(clrun::HostVector<float>(context_, 1024), "next"); }},
        {"HostVector of 24 MiB",
         [this] { return travels(clrun::HostVector<float>(context_, kLarge), "next"); }},
        {"read-only pages, and an empty array", [this] { return oddArrays(); }},
        {"views", [this] { return views(); }},
        {"buffers: fill, copy, slice, map, resize", [this] { return buffers(); }},
        {"buffers: parts, and large transfers", [this] { return bufferTransfers(); }},
        {"images", [this] { return images(); }},
        {"local memory and atomics", [this] { return groups(); }},
        {"async calls and callbacks", [this] { return async(); }},
        {"device times", [this] { return times(); }},
        {"two queues", [this] { return queues(); }},
        {"shared virtual memory", [this] { return sharedMemory(); }},
        {"split launch", [this] { return split(); }},
        {"debug mode", [this] { return debug(); }}};
  }

 private:
  using Floats = std::vector<float>;
  static constexpr std::size_t kMedium = 1 << 18, kLarge = 6 << 20;
  static constexpr const char* kSource = R"(
typedef struct { char tag; float4 at; } Body;
kernel void next(global float* x, global float* y) { size_t i = get_global_id(0); y[i] = x[i] + 1; }
kernel void nextByGroup(global float* x, global float* y) {
  size_t i = get_group_id(0) * get_local_size(0) + get_local_id(0);
  y[i] = x[i] + 1;
}
kernel void total(Body body, short n, global float* extra, int extras, global float* sum) {
  *sum = body.tag + body.at.w + n + (extras > 0 ? extra[extras - 1] : 0);
}
kernel void gather(global int* from, global float* x, global float* y) { y[get_global_id(0)] = x[from[get_global_id(0)]]; }
kernel void count(local int* marks, global int* sum) {
  marks[get_local_id(0)] = get_local_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(sum, marks[get_local_size(0) - 1 - get_local_id(0)]);
})";

  struct Body {
    cl_char tag;
    cl_float4 at;
  };

  clrun::Kernel kernel(const char* name) const { return program_.kernel(name); }

  template <class Failure, class Action>
  static bool throws(const Action& action) {
    try {
      action();
    } catch (const Failure&) {
      return true;
    }
    return false;
  }

  template <class Array>
  static Array ramp(Array values, float first = 0) {
    std::iota(values.begin(), values.end(), first);
    return values;
  }

  void requireFacts() const {
    const std::string reason = kernel("next").signature()[0].reason;
    if (!reason.empty()) throw std::runtime_error(reason);
  }

  bool build() {
    program_ = context_.compile(kSource);
    requireFacts();
    const clrun::Signature signature = kernel("next").signature();
    return signature.size() == 2 && signature[0].transfer == "to device" &&
           signature[1].transfer == "from device";
  }

  bool cached() {
    const char* source = "kernel void set(int n, global int* o) { *o = n; }";
    const std::uint64_t before = context_.stats().cacheHits;
    context_.compile(source);
    int result = 0;
    context_.compile(source).kernel("set")(clrun::Range{1}, 7., clrun::out(result));
    if (result == 7 && context_.stats().cacheHits == before)
      throw NotOnThisDevice{"the cache is off or not writable, or the driver gives no binaries"};
    return result == 7;
  }

  bool values() {
    float sum = 0;
    kernel("total")(clrun::Range{1}, Body{1, {{0, 0, 0, 20}}}, 300., Floats{4000}, 1, clrun::out(sum));
    return sum == 4321;
  }

  bool doubles() {
    if (!context_.device().hasExtension("cl_khr_fp64")) throw NotOnThisDevice{"no cl_khr_fp64"};
    double value = 1;
    context_.compile("kernel void nudge(double by, global double* v) { *v += by; }")
        .kernel("nudge")(clrun::Range{1}, 0x1p-40, clrun::inout(value));
    return value == 1 + 0x1p-40;
  }

  bool overrun() {
    requireFacts();
    Floats y(8);
    return throws<clrun::RangeError>([&] { kernel("next")(0, Floats(4), y); });
  }

  template <class Array>
  bool travels(const Array& blank, const char* name) {
    Array x = ramp(blank), y = blank;
    kernel(name)(0, x, y);
    kernel(name)(0, y, y);
    return y == ramp(blank, 2) && x == ramp(blank);
  }

  bool oddArrays() {
    alignas(4096) static const float kTable[1024] = {5};
    Floats y(1024);
    kernel("next")(0, kTable, y);
    float sum = 0;
    kernel("total")(clrun::Range{1}, Body{}, 3, Floats(), 0, clrun::out(sum));
    return y[0] == 6 && y[1023] == 1 && sum == 3;
  }

  bool views() {
    const auto halves = [&](std::size_t rows) {
      constexpr std::size_t kWidth = 1024;
      Floats image = ramp(Floats(rows * 2 * kWidth)), expected = image;
      for (std::size_t i = 0; i < image.size(); ++i) expected[i] -= i / kWidth % 2 == 1 ? kWidth - 1 : 0;
      kernel("next")(0, clrun::view(image.data(), {rows, kWidth}, {2 * kWidth, 1}),
                     clrun::view(&image[kWidth], {rows, kWidth}, {2 * kWidth, 1}));
      return image == expected;
    };
    return halves(3) && halves(2000);
  }

  bool buffers() {
    const std::size_t half = context_.device().sliceAlignment();
    clrun::Buffer<float> x(context_, 2 * half, 0.25f), y = x.clone();
    y.map()[0] = 5;
    kernel("next")(0, y.slice(0, half), x.slice(half, half));
    x.resize(2 * half + 1);
    Floats expected(half, 0.25f);
    expected.resize(2 * half, 1.25f), expected[half] = 6, expected.push_back(0);
    return x.read() == expected;
  }

  bool bufferTransfers() {
    const Floats values = ramp(Floats(kLarge));
    const clrun::Buffer<float> grid(context_, values);
    Floats tile(4), back(kLarge);
    grid.part({1, 2}, {2, 2}, 10).read(tile);
    grid.readAsync(back).wait();
    return tile == Floats{21, 22, 31, 32} && back == values;
  }

  bool images() {
    if (!context_.device().hasImages()) throw NotOnThisDevice{"no images"};
    const cl::ImageFormat format(CL_RGBA, CL_FLOAT);
    const clrun::Image2D source(context_, 2, 2, format, ramp(Floats(16))), target(context_, 2, 2, format);
    source.part({1, 1}, {1, 1}).fill(0.5);
    context_
        .compile(R"(kernel void twice(read_only image2d_t from, sampler_t how, write_only image2d_t to) {
      int2 at = (int2)(get_global_id(0), get_global_id(1));
      write_imagef(to, at, 2 * read_imagef(from, how, at));
    })")
        .kernel("twice")(clrun::Range{2, 2}, source, clrun::sampler(context_), target);
    const clrun::Buffer<float> column(context_, 8);
    target.part({1, 0}, {1, 2}).copyTo(column);
    return column.read() == Floats{8, 10, 12, 14, 1, 1, 1, 1};
  }

  bool groups() {
    int sum = 0;
    kernel("count")(clrun::Range::groups(10).block(8), clrun::local<int>(8), clrun::inout(sum));
    return sum == 280;
  }

  bool async() {
    Floats small(100), large(kLarge);
    const auto called = std::make_shared<std::promise<bool>>();
    const clrun::Event first = kernel("next").async(0, ramp(small), small),
                       second = kernel("next").async(0, ramp(large), large);
    second.then([called](const std::exception_ptr& failure) { called->set_value(!failure); });
    return called->get_future().get() && first.waitFor(std::chrono::seconds(60)) && small == ramp(small, 1) &&
           large == ramp(large, 1);
  }

  bool times() {
    const clrun::Buffer<float> x(context_, kLarge, 0.f);
    const auto start = std::chrono::steady_clock::now();
    const clrun::Event event = kernel("next").async(0, x, x);
    event.wait();
    std::chrono::nanoseconds time{};
    if (throws<clrun::DeviceError>([&] { time = event.duration(); }) || time < std::chrono::microseconds(1))
      throw NotOnThisDevice{"the driver gives none"};
    return time <= std::chrono::steady_clock::now() - start;
  }

  bool queues() {
    const clrun::Context second = context_.newQueue();
    const clrun::Buffer<float> x(context_, kMedium, 1.f), y(second, kMedium);
    second.waitFor(kernel("next").async(0, x, x));
    kernel("next").on(second)(0, x, y);
    return y.read() == Floats(kMedium, 3);
  }

  bool sharedMemory() {
    if (!context_.device().hasSvm()) throw NotOnThisDevice{"no SVM"};
    return travels(clrun::SvmVector<float>(context_, 1000), "next");
  }

  bool split() {
    Floats y(kLarge);
    clrun::DeviceGroup(context_).compile(kSource).runKernel("next", 0, clrun::split(ramp(y)),
                                                            clrun::split(y));
    return y == ramp(y, 1);
  }

  bool debug() {
    requireFacts();
    const clrun::Context watched(context_.device());
    watched.setDebug(true);
    const clrun::Kernel gather = watched.compile(kSource).kernel("gather");
    Floats y(2);
    gather(0, std::vector{1, 0}, Floats{3, 4}, y);
    return y == Floats{4, 3} && throws<clrun::BoundsError>([&] {
             gather(0, std::vector{1, 2}, Floats{3, 4}, y);
           });
  }

  const clrun::Context context_;
  clrun::Program program_;
};

}  // namespace cli
