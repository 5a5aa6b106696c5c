namespace clrun {
class Kernel;  // users may declare the public classes themselves
}

#include <clrun/context.hpp>

extern "C" float pluginSum();

int main() {
  std::vector<float> a(8, 1), c(8);
  const clrun::Kernel add = clrun::Context().loadProgram("add.cl").kernel("add");
  const clrun::Event pending = add.async(0, a, a, c);
  const float theirs = pluginSum();
  pending.wait();
  return theirs == 4 && c[7] == 2 ? 0 : 1;
}
