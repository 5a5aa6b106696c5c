// Lists every device, picks one by its abilities, and adds two raw arrays on it.
#include <clrun/clrun.hpp>
#include <iostream>
#include <numeric>

#include "verdict.hpp"

int main() {
  for (const clrun::Platform& platform : clrun::platforms()) std::cout << clrun::describe(platform) << '\n';

  const clrun::Context context(clrun::DeviceQuery{}.minOpenClC(2, 0));
  std::cout << context.selectionLog();

  const int a[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
  const int b[] = {0, 1, 2, 0, 1, 2, 0, 1, 2, 0};
  int c[10] = {};
  clrun::Cl_Interface<int>(context, "add.cl").runKernel("add_ints", 0, a, b, c);
  return verdict("The sum is 54", std::accumulate(std::begin(c), std::end(c), 0) == 54);
}
