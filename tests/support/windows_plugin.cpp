// A DLL with static objects whose threads have started.
#include <clrun/clrun.hpp>
#include <future>

extern "C" __declspec(dllexport) int work() {
  static const clrun::Context context(clrun::selectDevice());
  static const clrun::Kernel raise =
      context.compile("kernel void raise(global int* v) { v[get_global_id(0)] += 1; }").kernel("raise");
  static const clrun::Buffer<int> resident(context, 4, 0);
  std::vector<int> v(1 << 20);
  // Packing a view of this size starts the copy threads.
  raise(0, clrun::view(v.data(), {1 << 19}, {2}));
  std::promise<void> called;
  raise.async(0, resident).then([&](const std::exception_ptr&) { called.set_value(); });
  called.get_future().get();
  return v[0] + v[1] + resident.at(0);
}
