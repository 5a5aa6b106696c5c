#include <clrun/clrun.hpp>

// Call sites whose argument types all differ.
template <std::size_t... kSizes>
void moreCalls(const clrun::Cl_Interface<>& kernels, std::vector<float>& c,
               std::index_sequence<kSizes...> /*sizes*/) {
  (kernels.runKernel("add", 0, std::array<float, 4 + kSizes>{}, c, clrun::out(c)), ...);
}

int main() {
  std::vector<float> a(4, 1), b(4, 2), c(4);
  const clrun::Cl_Interface<> kernels("add.cl");
  kernels.runKernel("add", 0, a, b, clrun::out(c));
#ifdef MORE_CALLS
  moreCalls(kernels, c, std::make_index_sequence<20>());
#endif
  return c[0] > 0 ? 0 : 1;
}
