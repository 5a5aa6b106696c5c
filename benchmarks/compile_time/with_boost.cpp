// Only the headers that it needs, which is the fastest way to compile Boost.Compute.
#define CL_TARGET_OPENCL_VERSION 300
#include <boost/compute/algorithm/copy.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/core.hpp>

namespace compute = boost::compute;

int main() {
  std::vector<float> a(4, 1), b(4, 2), c(4);
  const compute::device device = compute::system::default_device();
  const compute::context context(device);
  compute::command_queue queue(context, device);
  compute::kernel kernel(compute::program::build_with_source_file("add.cl", context), "add");
  compute::vector<float> x(a.begin(), a.end(), queue), y(b.begin(), b.end(), queue), z(c.size(), context);
  kernel.set_args(x.get_buffer(), y.get_buffer(), z.get_buffer());
  queue.enqueue_1d_range_kernel(kernel, 0, c.size(), 0);
  compute::copy(z.begin(), z.end(), c.begin(), queue);
  return c[0] > 0 ? 0 : 1;
}
