#include <iostream>

#include "app.hpp"

// Loaded before main() starts.
const clrun::Cl_Interface<> kKernels("kernels/main.cl");

int main() {
  try {
    const clrun::Cl_Interface<> unlisted("main.cl");
    return 1;
  } catch (const clrun::BuildError& error) {
    if (std::string(error.what()).find("listed under: kernels/main.cl") == std::string::npos) throw;
  }
  const clrun::Buffer<int> total(kKernels.context(), 1, 0);
  kKernels.runKernel("add", 0, total);
  addInStatic(total);
  addInShared(total);
  std::cout << total.read()[0] << '\n';
}
