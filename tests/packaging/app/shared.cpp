#include "app.hpp"

// This works only if the library shares the executable's default context.
void addInShared(const clrun::Buffer<int>& total) {
  clrun::Cl_Interface<>("kernels/lib/shared.cl").runKernel("add", 0, total);
}
