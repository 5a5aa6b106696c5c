// Arrays of other types for a char* or uchar*, and as<T>().

#include "../../support/test.hpp"

namespace test {

using Bytes = std::vector<cl_uchar>;

static clrun::Kernel withBytePointer(const std::string& body, const BuildOptions& options = {}) {
  return Context()
      .compile(R"(
    typedef struct { float scale; uchar codes[4]; } Block;
    typedef struct { float weight; int count; } Tally;
    float load(const global uchar* at) { return *(const global float*)at; }
    kernel void k(global uchar* p, global float* o) { const int i = get_global_id(0); )" +
                   body + "}",
               options)
      .kernel("k");
}

TEST_CASE("A byte pointer that is only cast takes arrays of that type, with bounds and directions") {
  const std::string body =
      GENERATE("o[i] = ((global float*)p)[i];", "o[i] = load(p + 4 * i);",
               "o[i] = vload2(i / 2, (global float*)(global void*)p)[i % 2];",
               "p = (global uchar*)((global char*)p + 4 * i); o[i] = *(global float*)p;");
  CAPTURE(body);
  const clrun::Kernel kernel = withBytePointer(body);
  Floats x{1, 2, 3, 4}, o(4);
  const clrun::Stats before = Context().stats();
  kernel(0, x, o);
  CHECK(o == x);
  CHECK(Context().stats().bytesToHost - before.bytesToHost == 16);
  kernel(0, Buffer<float>(Context(), 4, 7.F), o);
  CHECK(o == Floats(4, 7));
  kernel(0, Bytes(16), o);
  CHECK(o == Floats(4, 0));
  CHECK_REFUSED(RangeError, kernel(0, Floats(2), o), "of argument 1 'p', which has 2");
  CHECK_FALSE(has(messageOf<RangeError>([&] { kernel(0, Floats(2), o); }), "element 8"));
  CHECK_REFUSED(ArgumentError, kernel(0, Ints(4), o), "needs an array of uchar or float", "as<cl_uchar>()");
}

TEST_CASE("The range of a byte pointer's output is counted in the type that it is cast to") {
  Floats x(8, 1);
  Context()
      .compile(
          "kernel void k(global char* p, int step) { *(global float*)(p + get_global_id(0) * step) += 1; }")
      .kernel("k")(0, x, 4);
  CHECK(x == Floats(8, 2));
}

TEST_CASE("A byte pointer that is cast to a struct takes one with the same members") {
  struct Block {
    float scale;
    cl_uchar codes[4];
  };
  struct Swapped {
    int count;
    float weight;
  };
  Floats o(1);
  withBytePointer("global Block* b = (global Block*)p + i; o[i] = b->scale * b->codes[1];")(
      0, std::vector<Block>{{2, {0, 3}}}, o);
  CHECK(o[0] == 6);
  CHECK_REFUSED(ArgumentError,
                withBytePointer("o[i] = ((global Tally*)p)[i].weight;")(0, std::vector<Swapped>(1), o),
                "member 'weight'");
}

TEST_CASE("A pointer that is used as bytes refuses other types") {
  const std::string body =
      GENERATE("o[i] = p[i];", "o[i] = p[i] + ((global float*)p)[i];", "o[i] = ((global uchar4*)p)[i].x;",
               "o[i] = vload4(i, p).x;", "o[i] = p[0] + ((global Tally*)p)->weight + load(p);");
  CAPTURE(body);
  Floats o(1);
  CHECK_REFUSED(ArgumentError, withBytePointer(body)(0, Floats(2), o),
                "needs an array of uchar, got an array of float");
}

TEST_CASE("as() gives other elements over the same memory, and keeps the bounds") {
  const Interface kernels = basics();
  Bytes bytes(8);
  Floats y(2);
  kernels.runKernel("raise", 0, clrun::as<float>(bytes));
  kernels.runKernel("next", 0, in(clrun::as<float>(bytes)), y);
  CHECK(y == Floats{2, 2});
  const Buffer<cl_uchar> buffer(Context(), bytes);
  kernels.runKernel("raise", 0, clrun::as<float>(buffer.slice(4, 4)));
  kernels.runKernel("next", 0, clrun::as<float>(buffer), y);
  CHECK(y == Floats{2, 3});
  CHECK_REFUSED(RangeError, kernels.runKernel("raise", Range{3}, clrun::as<float>(bytes)), "would");
  CHECK_REFUSED(ArgumentError, kernels.runKernel("raise", 0, clrun::as<int>(buffer)), "a buffer of int");

  const clrun::Arg kept = clrun::as<float>(bytes);
  bytes.resize(7);
  CHECK_REFUSED(ArgumentError, kernels.runKernel("raise", 0, kept), "7 bytes", "4-byte");
  bytes.assign(12, 0);
  y.resize(3);
  kernels.runKernel("next", 0, kept, y);
  CHECK(y == Floats{1, 1, 1});
}

TEST_CASE("as() takes bytes that start at any address") {
  Bytes bytes(9);
  const float one = 1;
  std::memcpy(&bytes[5], &one, 4);
  Floats y(2);
  basics().runKernel("next", 0, clrun::as<float>(clrun::span(&bytes[1], 8)), y);
  CHECK(y == Floats{1, 2});
  basics().runKernel("next", 0, clrun::as<float>(Buffer<cl_uchar>(Context(), bytes).slice(5, 4)),
                     clrun::span(y.data(), 1));
  CHECK(y == Floats{2, 2});
}

TEST_CASE("A pitch that misaligns the type of a cast is refused") {
  const auto kernels = Interface::fromSource(R"(
    kernel void k(global uchar* p, int pitch, global float* y) {
      int column = get_global_id(0), row = get_global_id(1);
      y[row * 6 + column] = ((global float*)(p + row * pitch))[column];
    })");
  const Floats x = ramp(36);
  Floats y(36);
  CHECK_REFUSED(clrun::Error, kernels.runKernel("k", Range{6, 6}, x, 6, y), "'p'", "align");
  kernels.runKernel("k", Range{6, 6}, x, 24, y);
  CHECK(y == x);
}

}  // namespace test
