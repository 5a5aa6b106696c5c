#pragma once

// The conversions and refusals that must be the same from source and from the disk cache.

#include "test.hpp"

namespace test {

constexpr const char* kConversions = R"(
typedef float real;
typedef struct { int x, y; } point;
kernel void put(float a, ulong b, int c, global float* o) { o[0] = a; o[1] = b; o[2] = c; }
kernel void count(global int* n) { *n += 1; }
kernel void named(point p, real r, global real* o) { o[0] = p.x + p.y + r; }
)";

inline void checkConversions(const Interface& kernels) {
  const Range one{1};
  Floats o(3);
  kernels.runKernel("put", one, 0.25, 7, std::size_t{9}, o);
  CHECK(o == Floats{0.25f, 7, 9});

  const std::uint64_t launches = kernels.context().stats().launches;
  CHECK_REFUSED(ArgumentError, kernels.runKernel("put", one, 1, -1, 1, o), "argument 2 'b'", "ulong", "-1");
  CHECK_REFUSED(ArgumentError, kernels.runKernel("put", one, 1, 1, 2.5, o), "argument 3 'c'", "int", "2.5");
  CHECK_REFUSED(ArgumentError, kernels.runKernel("put", one, 1, 1, 1), "takes 4 arguments, got 3");
  CHECK_REFUSED(ArgumentError, kernels.runKernel("count", one, o), "array of int, got an array of float");
  CHECK_REFUSED(ArgumentError, kernels.runKernel("count", one, std::int64_t{4096}), "needs an array", "4096");
  CHECK_REFUSED(ArgumentError, kernels.runKernel("putt", one), "'putt'", "put", "count", "named");
  CHECK(kernels.context().stats().launches == launches);
  CHECK(o == Floats{0.25f, 7, 9});

  const struct { int x, y; } point{1, 2};
  kernels.runKernel("named", one, point, 0.5, o);
  CHECK(o[0] == 3.5f);
  CHECK_REFUSED(ArgumentError, kernels.runKernel("named", one, point, 0.5, std::vector<double>(1)),
                "real (float)");
}

}  // namespace test
