#pragma once

#include "test.hpp"

namespace test {

// Kernels that differ only in their bodies, in one program. `a` and `x` hold small numbers, and `b` and `y`
// zeros. Each kernel has its ids in i and j, its local id in l and its group in g.
class Bodies {
 public:
  explicit Bodies(const std::vector<std::string>& bodies, const BuildOptions& options = {})
      : program(context.compile(sourceOf(bodies), BuildOptions(options).flag("-w"))) {
    context.onDebugNote([](const std::string& /*note*/) {});
    reset();
  }

  // `rows` each have a `body`.
  template <class Rows>
  static std::vector<std::string> of(const Rows& rows) {
    std::vector<std::string> bodies;
    for (const auto& row : rows) bodies.emplace_back(row.body);
    return bodies;
  }

  void reset(std::size_t size = 128) {
    a.assign(size, 0);
    x.assign(size, 0);
    b.assign(size, 0);
    y.assign(size, 0);
    for (std::size_t i = 0; i < size; ++i) {
      a[i] = static_cast<int>((i * 37 + 11) % 61);
      x[i] = 1 + static_cast<float>(i * 29 % 53) / 4;
    }
  }

  clrun::Kernel kernel(std::size_t index) const { return program.kernel("k" + std::to_string(index)); }
  void run(std::size_t index, const Range& range = Range{128}.block(64), int n = 50) {
    kernel(index)(range, a, b, x, y, n);
  }

  Context context = freshContext();
  clrun::Program program;
  Ints a, b;
  Floats x, y;

 private:
  static std::string sourceOf(const std::vector<std::string>& bodies) {
    std::string source = "#define WAIT barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)\n";
    for (std::size_t i = 0; i < bodies.size(); ++i) {
      source += "kernel void k" + std::to_string(i) +
                "(global int* a, global int* b, global float* x, global float* y, int n) { int i = "
                "get_global_id(0), "
                "j = get_global_id(1), l = get_local_id(0), g = get_group_id(0); " +
                bodies[i] + " }\n";
    }
    return source;
  }
};

struct Mistake {
  const char *body, *words;
};

inline bool hasBlocksOf64() { return !isOn("rusticl"); }
inline bool hasShadows() { return Context().device().hasExtension("cl_khr_int64_base_atomics"); }

}  // namespace test
