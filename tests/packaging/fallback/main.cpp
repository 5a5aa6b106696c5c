// An application with a CPU path of its own. It prints which way it took.
#include <clrun/clrun.hpp>
#include <iostream>

int main() {
  std::vector<cl::Platform> platforms;
  if (clrun::devices().empty()) {
    try {
      clrun::Context();
    } catch (const clrun::DeviceError& error) {
      std::cout << "without: " << error.what() << '\n';
    }
    return cl::Platform::get(&platforms) != CL_SUCCESS && cl::Context(CL_DEVICE_TYPE_ALL)() == nullptr ? 0
                                                                                                       : 1;
  }
  // The application's own calls, of which the library makes some and never others.
  const clrun::Context context;
  const cl::CommandQueue queue(context.cl(), context.device().cl());
  const cl::Buffer raw(context.cl(), CL_MEM_READ_WRITE, sizeof(int));
  if (queue.enqueueFillBuffer(raw, 6, 0, sizeof(int)) != CL_SUCCESS ||
      queue.enqueueMigrateMemObjects({raw}, 0) != CL_SUCCESS || queue.finish() != CL_SUCCESS)
    return 1;
  context.compile("kernel void k(global int* v) { *v *= 7; }").kernel("k")(0, raw);
  std::cout << "with: " << clrun::Buffer<int>(context, raw).at(0) << '\n';
}
