#include <clrun/clrun.hpp>

int main() {
  std::vector<int> v{1, 2, 3};
  clrun::Cl_Interface<>::fromSource("kernel void k(int n, global int* v) { v[get_global_id(0)] *= n; }")
      .runKernel("k", 0, 7, v);
  return v == std::vector{7, 14, 21} ? 0 : 1;
}
