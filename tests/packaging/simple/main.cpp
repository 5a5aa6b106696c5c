#include <clrun/types.h>

#include <clrun/clrun.hpp>

int main() {
  std::vector<cl_int> v{1, 2, 3};
  clrun::Cl_Interface<>::fromSource(
      "#include <clrun/types.h>\nkernel void k(int n, global cl_int* v) { v[get_global_id(0)] *= n; }")
      .runKernel("k", 0, 7, v);
  return v == std::vector{7, 14, 21} ? 0 : 1;
}
