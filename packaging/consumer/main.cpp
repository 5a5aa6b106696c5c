#include <clrun/clrun.hpp>

int main() {
  std::vector<int> v{1, 2, 3};
  clrun::Cl_Interface<>("scale.cl").runKernel("scale", 0, 7, v);
  return v == std::vector{7, 14, 21} ? 0 : 1;
}
