#include "support/test.hpp"

namespace test {

TEST_CASE("A HostVector is a vector and an argument") {
  const Interface kernels = basics();
  clrun::HostVector<float> x(kernels.context(), {1.f, 2.f}), y(kernels.context(), 3);
  x.push_back(3);
  const clrun::HostVector<float> copy = x;
  kernels.runKernel("scribble", 0, in(x), out(y));
  CHECK(x == copy);
  kernels.runKernelAsync("raise", 0, clrun::span(y.data() + 1, 2)).wait();
  basics(freshContext()).runKernel("raise", 0, y);
  CHECK(Floats(y.begin(), y.end()) == Floats{3, 5, 6});
}

TEST_CASE("Pointers into an SvmVector hold on both sides") {
  struct Node {
    Node* next;
    int value;
  };
  const Context context;
  if (!context.device().hasSvm()) {
    CHECK_REFUSED(DeviceError, clrun::SvmVector<Node>(context, 3), "no shared virtual memory");
    return;
  }
  const clrun::Kernel walk = context
                                 .compile(R"(
    typedef struct Node { global struct Node* next; int value; } Node;
    kernel void walk(global Node* node) { for (; node->next; node = node->next) node->next->value += node->value; })")
                                 .kernel("walk");
  clrun::SvmVector<Node> nodes(context, 3);
  nodes[0] = {&nodes[2], 1};
  nodes[2] = {&nodes[1], 10};
  nodes[1] = {nullptr, 100};
  walk(Range{1}, nodes);
  CHECK(nodes[1].value == 111);
  nodes[0].value = 1000;
  walk.async(Range{1}, nodes).wait();
  CHECK(nodes[1].value == 1122);

  clrun::SvmVector<Node> foreign(freshContext(), 1);
  CHECK_REFUSED(ArgumentError, walk(Range{1}, foreign), "another Context");
}

TEST_CASE("Shared virtual memory is one array, whatever handles lead to it") {
  const Context context;
  if (!context.device().hasSvm()) return;
  const clrun::Kernel doubles = context
                                    .compile(R"(
    kernel void k(global int* o, global const int* a, int n) { int i = get_global_id(0); while (n--) o[i] += a[i]; }
  )")
                                    .kernel("k");
  clrun::SvmVector<int> shared(context, 64, 1);
  const auto bufferOverIt = [&] {
    return cl::Buffer(context.cl(), cl_mem_flags{CL_MEM_USE_HOST_PTR}, std::size_t{256}, shared.data());
  };
  doubles(Range{64}, shared, bufferOverIt(), 4);
  CHECK(shared[63] == 16);

  const Buffer<int> first(context, bufferOverIt()), second(context, bufferOverIt());
  doubles(Range{64}, first, second, 4);
  CHECK(first.read() == Ints(64, 256));
}

TEST_CASE("A part of an SvmVector that is not aligned for the kernel's type is refused") {
  const Context context;
  if (!context.device().hasSvm()) return;
  clrun::SvmVector<float> shared(context, 33, 2.f);
  const auto kernels =
      Interface::fromSource("kernel void k(global float16* y) { y[get_global_id(0)] *= 2; }");
  CHECK_REFUSED(clrun::Error, kernels.runKernel("k", 0, clrun::span(shared.data() + 1, 32)), "'y'",
                "multiple of 64 bytes");
}

}  // namespace test
