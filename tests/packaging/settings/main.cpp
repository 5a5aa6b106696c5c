// Built under several CL_HPP_* settings, with opencl.hpp before or after the library.

#ifdef OPENCL_FIRST
#include <CL/opencl.hpp>
#endif

// As X11 and Windows define them.
#define None 0L
#define Success 0
#define Status int
#define Bool int
#define Always 2
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#define IN
#define OUT
#define near
#define far
#define small char

#include <clrun/clrun.hpp>
// After the library, unless it came first.
#include <CL/opencl.hpp>

#if !defined(IN) || !defined(OUT)
#error "a macro was lost"
#endif
static_assert(None + Success + min(1, 2) + max(3, 4) + sizeof(Bool) == 9);

template <class Failure, class Action>
bool failsWith(cl_int status, const Action& action) {
  try {
    action();
  } catch (const Failure& error) {
    return error.status() == status;
  }
  return false;
}

int main() {
  const clrun::Context context;
  const clrun::Kernel raise =
      context.compile("kernel void k(global int* v) { v[get_global_id(0)] += 1; }").kernel("k");
  std::vector<int> v(3);
  raise(0, v);
  const bool sameErrors =
      failsWith<clrun::BuildError>(CL_BUILD_PROGRAM_FAILURE, [&] { context.compile("oops"); }) &&
      failsWith<clrun::ArgumentError>(CL_INVALID_KERNEL_ARGS, [&] { raise(0); }) &&
      failsWith<clrun::DeviceError>(CL_INVALID_DEVICE, [] { clrun::Device{cl_device_id{}}; });
  return sameErrors && v == std::vector(3, 1) ? 0 : 1;
}
