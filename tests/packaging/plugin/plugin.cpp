// Built against a clrun of another version, whose internals differ from its host's.
#include <clrun/context.hpp>

extern "C" __attribute__((visibility("default"))) float pluginSum() {
  std::vector<float> a(8, 2), c(8);
  clrun::Context().loadProgram("add.cl").kernel("add").async(0, a, a, c).wait();
  return c[7];
}
