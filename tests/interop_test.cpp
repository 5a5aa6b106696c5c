#include "support/test.hpp"

namespace test {

TEST_CASE("The application's queue and buffers mix with the library's calls") {
  const cl::Device device = Context().device().cl();
  const cl::Context theirs(device);
  const cl::CommandQueue queue(theirs, device);
  const Context context(queue);
  CHECK(context.queue()() == queue());
  CHECK(context.cl()() == theirs());

  Floats values{1, 2, 3};
  const cl::Buffer raw(theirs, CL_MEM_READ_WRITE, 12);
  REQUIRE(queue.enqueueWriteBuffer(raw, CL_FALSE, 0, 12, values.data()) == CL_SUCCESS);
  const Interface kernels = basics(context);
  kernels.runKernel("raise", 0, raw);
  const Buffer<float> wrapped(context, raw);
  kernels.runKernel("raise", 0, wrapped);
  CHECK(wrapped.cl()() == raw());

  cl::Kernel byHand = kernels.kernel("raise").cl();
  REQUIRE(byHand.setArg(0, raw) == CL_SUCCESS);
  REQUIRE(queue.enqueueNDRangeKernel(byHand, cl::NullRange, cl::NDRange(3)) == CL_SUCCESS);
  const cl::Buffer other(theirs, CL_MEM_READ_WRITE, 12);
  kernels.runKernel("raise", 0, wrapped);
  REQUIRE(byHand.setArg(0, other) == CL_SUCCESS);
  kernels.runKernel("raise", 0, wrapped);
  CHECK(wrapped.read() == Floats{6, 7, 8});
  CHECK_REFUSED(DeviceError, kernels.runKernelAsync("raise", 0, raw).duration(), "CL_QUEUE_PROFILING_ENABLE");
  CHECK_REFUSED(ArgumentError, basics().runKernel("raise", 0, raw), "another OpenCL context");
  CHECK_REFUSED(ArgumentError, Buffer<float>(Context(), raw), "another OpenCL context");
}

TEST_CASE("A cl::Buffer is refused while it is mapped, and taken once its unmapping is enqueued") {
  const Interface kernels = basics();
  const cl::CommandQueue queue = kernels.context().queue();
  const Buffer<float> buffer(kernels.context(), 4, 0.f), busy(kernels.context(), 20'000, 0.f);
  auto* view =
      static_cast<float*>(queue.enqueueMapBuffer(buffer.cl(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, 16));
  view[0] = 5;
  if (buffer.cl().getInfo<CL_MEM_MAP_COUNT>() == 0)  // the mapCountAlwaysZero quirk
    CHECK((isOn("Oclgrind") || isOn("rusticl")));
  else
    CHECK_REFUSED(ArgumentError, kernels.runKernel("raise", 0, buffer.cl()), "mapped");
  kernels.runKernel("raise", 0, busy);
  REQUIRE(queue.enqueueUnmapMemObject(buffer.cl(), view) == CL_SUCCESS);
  kernels.runKernel("raise", 0, buffer.cl());
  CHECK(buffer.read() == Floats{6, 1, 1, 1});
}

TEST_CASE("An adopted queue must be in order, and is timed if it profiles") {
  const Context base;
  const cl::Device device = base.device().cl();
  CHECK_REFUSED(DeviceError, Context{cl::CommandQueue()}, "null queue");
  cl_int status = CL_SUCCESS;
  const cl::CommandQueue unordered(base.cl(), device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, &status);
  if (status == CL_SUCCESS) CHECK_REFUSED(DeviceError, Context{unordered}, "out-of-order");

  const Context timed(cl::CommandQueue(base.cl(), device, CL_QUEUE_PROFILING_ENABLE));
  Floats v(5000);
  CHECK(basics(timed).runKernelAsync("raise", 0, v).duration().count() > 0);
  CHECK(v == Floats(5000, 1));
}

}  // namespace test
