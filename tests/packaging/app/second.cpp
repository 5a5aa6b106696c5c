// Another setting than the other source files have.
#define CL_HPP_ENABLE_EXCEPTIONS
#include "app.hpp"

void addInStatic(const clrun::Buffer<int>& total) {
  clrun::Cl_Interface<>("static.cl").runKernel("add", 0, total);
}
