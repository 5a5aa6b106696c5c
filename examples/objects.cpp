// Vector addition through the objects underneath Cl_Interface.
#include <clrun/clrun.hpp>
#include <iostream>

#include "verdict.hpp"

int main() {
  const clrun::Device device = clrun::selectDevice();
  const clrun::Platform platform = device.platform();
  std::cout << platform.name() << ": " << device.name() << '\n';

  const clrun::Context context(device);
  const clrun::Kernel add = context.loadProgram("add.cl").kernel("add");
  const clrun::Buffer<float> a(context, {1.f, 2.f, 3.f, 4.f});
  const clrun::Buffer<float> b(context, a.size(), 10.f);
  clrun::Buffer<float> c(context, a.size());
  add(clrun::Range{c.size()}.block(1), a, b, c);
  return verdict("c = a + b", c.read() == std::vector{11.f, 12.f, 13.f, 14.f});
}
