// Random operations on several queues and threads give what a model on the host gives.

#include <clrun/detail/transfer/queue_state.hpp>
#include <future>
#include <mutex>
#include <random>

#include "support/test.hpp"

namespace test {

using Words = std::vector<cl_uint>;

constexpr const char* kModelKernels = R"(
kernel void mix(global const uint* x, global uint* y, uint salt) {
  size_t i = get_global_id(0); y[i] = 3 * y[i] + x[i] + salt;
}
)";

// An array, on the device or the host, with what it should hold. Whoever has the lock may use it next.
struct Modelled {
  std::mutex mutex;
  Buffer<cl_uint> buffer;
  Words onHost, expected;
};

class Model {
 public:
  static constexpr std::size_t kLength = 192, kBuffers = 4, kHostArrays = 3;

  explicit Model(const Context& context) : queues_{context, context.newQueue(), context.newQueue()} {
    for (Modelled& array : buffers_) array.buffer = Buffer<cl_uint>(context, kLength);
    for (Modelled& array : buffers_) array.expected.resize(kLength);
    for (Modelled& array : hostArrays_) array.onHost = array.expected = ramp<cl_uint>(kLength);
  }

  // Returns the number of the first step that saw a wrong value, or -1.
  int run(unsigned seed, int steps) {
    std::mt19937 random(seed);
    for (int step = 0; step < steps; ++step) {
      if (!takeStep(random)) return step;
    }
    return -1;
  }

  void checkAll() {
    for (const Context& queue : queues_) queue.finish();
    for (const Modelled& array : buffers_) CHECK(array.buffer.read() == array.expected);
    for (const Modelled& array : hostArrays_) CHECK(array.onHost == array.expected);
  }

 private:
  using Part = clrun::span<cl_uint>;

  static void mix(Part x, Part y, cl_uint salt) {
    for (std::size_t i = 0; i < y.size(); ++i) y.data()[i] = 3 * y.data()[i] + x.data()[i] + salt;
  }

  static void copy(Part from, Part to) { std::copy_n(from.data(), from.size(), to.data()); }
  static bool areEqual(Part a, Part b) { return std::equal(a.data(), a.data() + a.size(), b.data()); }

  // No step waits for an earlier one by itself. Only clrun orders them.
  bool takeStep(std::mt19937& random) {
    const auto below = [&](std::size_t limit) { return static_cast<std::size_t>(random() % limit); };
    const std::size_t first = below(kBuffers), second = (first + 1 + below(kBuffers - 1)) % kBuffers;
    Modelled &x = buffers_[first], &y = buffers_[second], &h = hostArrays_[below(kHostArrays)];
    const std::scoped_lock lock(x.mutex, y.mutex, h.mutex);

    const Context& queue = queues_[below(std::size(queues_))];
    const std::size_t count = below(4) == 0 ? kLength : 8 * (1 + below(12));
    const std::size_t xAt = below(kLength - count + 1), yAt = below(kLength - count + 1);
    const std::size_t hAt = below(kLength - count + 1);
    const Buffer<cl_uint> xs = x.buffer.slice(xAt, count).on(queue),
                          ys = y.buffer.slice(yAt, count).on(queue);
    const Part hs(&h.onHost[hAt], count);
    const Part xModel(&x.expected[xAt], count), yModel(&y.expected[yAt], count),
        hModel(&h.expected[hAt], count);
    const auto salt = static_cast<cl_uint>(random());
    const bool isAsync = below(2) == 0;
    const auto launch = [&](const auto& source, const auto& target) {
      const Range range = Range{count}.block(4);
      isAsync ? mix_.on(queue).async(range, source, target, salt).detach()
              : mix_.on(queue)(range, source, target, salt);
    };

    switch (below(12)) {
      case 0:
        launch(xs, ys);
        mix(xModel, yModel, salt);
        return true;
      case 1:
        launch(ys, ys);
        mix(yModel, yModel, salt);
        return true;
      case 2:
        launch(hs, ys);
        mix(hModel, yModel, salt);
        return true;
      case 3:
        launch(xs, hs);
        mix(xModel, hModel, salt);
        return isAsync || areEqual(hs, hModel);
      case 4:
        launch(hs, hs);
        mix(hModel, hModel, salt);
        return isAsync || areEqual(hs, hModel);
      case 5:
        ys.fill(salt);
        std::fill_n(yModel.data(), count, salt);
        return true;
      case 6:
        xs.copyTo(ys);
        copy(xModel, yModel);
        return true;
      case 7:
        isAsync ? ys.writeAsync(hs).detach() : ys.write(hs);
        copy(hModel, yModel);
        return true;
      case 8:
        isAsync ? xs.readAsync(hs).detach() : xs.read(hs);
        copy(xModel, hModel);
        return isAsync || areEqual(hs, hModel);
      case 9: {
        const clrun::Mapped<cl_uint> mapped = ys.map();
        const bool isRight = areEqual({mapped.data(), count}, yModel);
        mapped[0] = yModel.data()[0] = salt;
        return isRight;
      }
      case 10: {
        // The copy takes the place of the buffer, whose memory goes back to the pool while it is in use.
        y.buffer = y.buffer.on(queue).clone();
        return true;
      }
      default: return areEqual({xs.read().data(), count}, xModel);
    }
  }

  const Context queues_[3];
  const clrun::Kernel mix_ = queues_[0].compile(kModelKernels).kernel("mix");
  Modelled buffers_[kBuffers], hostArrays_[kHostArrays];
};

TEST_CASE("Random operations on three queues and three threads match the model", "[large]") {
  const std::string way = GENERATE("whole", "in windows", "with progress", "in debug mode");
  CAPTURE(way);
  const Context context = freshContext();
  if (way == "in windows") context.internal()->context.cutLimits = {0, 400, 1, 1};
  if (way == "with progress") context.onProgress([](const std::string&, double) { return true; });
  context.setDebug(way == "in debug mode");
  context.onDebugNote([](const std::string& /*note*/) {});

  Model model(context);
  std::vector<std::future<int>> threads;
  for (unsigned seed = 1; seed <= 3; ++seed)
    threads.push_back(std::async(std::launch::async, [&model, seed] { return model.run(seed, 400); }));
  for (std::future<int>& firstWrongStep : threads) CHECK(firstWrongStep.get() == -1);
  model.checkAll();
}

}  // namespace test
