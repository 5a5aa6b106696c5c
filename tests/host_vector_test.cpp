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

}  // namespace test
