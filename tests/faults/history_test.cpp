// What a launch does must not depend on how much came before it.

#include <future>
#include <set>

#include "../support/system.hpp"
#include "driver.hpp"

namespace test {

struct OnACard : fault::Scope {
  explicit OnACard(const char* pose = "discrete") : context((fault::poseAs(pose), clrun::selectDevice())) {}

  // PoCL would compile each kernel again for each block.
  const Variable unspecialised{"POCL_WORK_GROUP_SPECIALIZATION", "0"};
  const Context context;
};

TEST_CASE("The automatic block does not depend on how many sizes came before") {
  const OnACard card("reaching");
  const char* rows = R"(
    kernel void k(global const float* a, global float* b, int w) {
      for (int x = 0; x < w; ++x) b[get_global_id(0)] += a[get_global_id(0) * w + x];
    })";
  const Buffer<float> a(card.context, 1 << 16), b(card.context, 1024);
  card.context.compile(rows).kernel("k")(Range{256}, a, b, 64);
  const std::size_t first = fault::lastBlock();
  const clrun::Kernel used = card.context.compile(rows).kernel("k");
  for (int size = 512; size < 560; ++size) used(Range{size}, a, b, 64);
  used(Range{256}, a, b, 64);
  CHECK(fault::lastBlock() == first);
}

TEST_CASE_METHOD(OnACard, "tune() still tunes after hundreds of other sizes") {
  const clrun::Kernel raise = context.compile(kBasics, BuildOptions{}.cache(false)).kernel("raise");
  const Buffer<float> v(context, 1 << 16);
  for (int size = 1024; size < 1024 + 300; ++size) raise(Range{size}.tune(), v);
  std::set<std::size_t> tried;
  for (int launch = 0; launch < 20; ++launch) {
    raise(Range{1 << 16}.tune(), v);
    context.finish();
    tried.insert(fault::lastBlock());
  }
  CHECK(tried.size() > 1);
}

TEST_CASE_METHOD(OnACard, "The copies of many kernels do not push each other out") {
  std::string text;
  for (int i = 0; i < 17; ++i)
    text += "kernel void k" + std::to_string(i) + "(global int* y) { y[get_global_id(0)] += 1; }\n";
  const clrun::Program program = context.compile(text);
  const Buffer<int> odd = Buffer<int>(context, 100).slice(1, 50);
  std::uint64_t builds[2] = {};
  for (std::uint64_t& afterRound : builds) {
    for (const std::string& name : program.kernelNames()) program.kernel(name)(0, odd);
    afterRound = context.stats().builds;
  }
  CHECK(builds[1] == builds[0]);
  CHECK(odd.read() == Ints(50, 34));
}

TEST_CASE_METHOD(OnACard, "The temporaries of finished calls do not pile up behind slow callbacks") {
  const clrun::Kernel raise = basics(context).kernel("raise");
  std::promise<void> end;
  const std::shared_future<void> ended = end.get_future().share();
  const std::size_t before = fault::liveBufferBytes();
  std::size_t peak = 0;
  for (int call = 0; call < 200; ++call) {
    raise.async(Range{1}, Buffer<float>(context, 1 << 20))
        .then([ended](const std::exception_ptr&) { ended.wait_for(std::chrono::milliseconds(20)); })
        .detach();
    peak = std::max(peak, fault::liveBufferBytes());
  }
  end.set_value();
  context.finish();
  CHECK(peak < before + (400 << 20));
}

TEST_CASE_METHOD(OnACard, "A queue waits for memory that another has finished with, and does not only poll") {
  const Context second = context.newQueue();
  const Buffer<float> v(context, 8);
  const clrun::Kernel raise = basics(context).kernel("raise");
  const clrun::Event first = raise.async(0, v);
  raise.on(second)(0, Buffer<float>(second, 8));
  cl_int status = CL_QUEUED;
  while (status != CL_COMPLETE) first.cl().getInfo(CL_EVENT_COMMAND_EXECUTION_STATUS, &status);

  const auto waits = [] {
    return fault::callsOf("clWaitForEvents") + fault::callsOf("clFinish") +
           fault::callsOf("clEnqueueBarrierWithWaitList");
  };
  const long before = waits();
  raise.on(second)(0, v);
  CHECK(waits() > before);
  CHECK(v.read() == Floats(8, 2));
}

}  // namespace test
