#include <thread>

#include "../../support/test.hpp"

namespace test {

struct Slow {
  static constexpr std::size_t kItems = 1 << 20;
  static constexpr int kTurns = 200;

  Context context = freshContext();
  clrun::Kernel kernel = context
                             .compile(R"(
    kernel void k(global int* o, global int* count, int turns) {
      uint s = get_global_id(0);
      for (int j = 0; j < turns; ++j) s = s * s + (s >> 3) + 1;
      o[get_global_id(0)] = s == 0x12345678 ? -2 : get_group_id(0);
      atomic_inc(count);
    })")
                             .kernel("k");
  Range range = Range{kItems}.block(4);
};

TEST_CASE_METHOD(Slow, "A long launch reports its progress", "[large]") {
  std::vector<double> reports;
  context.onProgress([&](const std::string& name, double done) {
    reports.push_back(name == "k" ? done : -1);
    return true;
  });
  Ints o(kItems), count(1);
  // A fast device needs more turns to take long.
  for (int turns = kTurns; reports.size() < 2 && turns < 1 << 28; turns *= 4) {
    reports.clear();
    count[0] = 0;
    kernel(range, o, count, turns);
  }
  REQUIRE(reports.size() >= 2);
  CHECK((reports.front() > 0 && reports.back() == 1 && std::is_sorted(reports.begin(), reports.end())));
  CHECK((o.back() == kItems / 4 - 1 && count[0] == kItems));

  reports.clear();
  context.onProgress(nullptr);
  kernel(range, o, count, kTurns);
  CHECK(reports.empty());
}

TEST_CASE_METHOD(Slow, "A cancelled launch has changed only its complete items", "[large]") {
  const int turns = context.device().computeUnits() > 64 ? 2'000'000 : 2000;
  context.onProgress([](const std::string& /*name*/, double /*done*/) { return false; });
  Ints o(4 * kItems, -1), expected = o;
  const Buffer<int> count(context, 1);
  const bool isAsync = GENERATE(false, true);
  try {
    const Range all = Range{o.size()}.block(4);
    isAsync ? kernel.async(all, out(o), count, turns).wait() : kernel(all, out(o), count, turns);
    FAIL("nothing was thrown");
  } catch (const clrun::SplitError& error) {
    REQUIRE(error.completed().size() == 1);
    CHECK(missingFrom(error.what(), {"cancelled", "complete: 0 to"}) == kNothing);
    for (std::size_t i = 0; i < error.completed()[0].end; ++i) expected[i] = static_cast<int>(i / 4);
    CHECK((o == expected && o.back() == -1));
    CHECK(static_cast<std::size_t>(count.at(0)) == error.completed()[0].end);
  }
}

TEST_CASE_METHOD(Slow, "Another thread sees a sliced launch whole, and its handler may look at it",
                 "[large]") {
  const Buffer<int> o(context, kItems), count(context, 1);
  std::thread reader;
  int seenByHandler = 0, seenByReader = 0;
  context.onProgress([&](const std::string& /*name*/, double /*done*/) {
    if (reader.joinable()) return true;
    seenByHandler = count.at(0);
    reader = std::thread([&] { seenByReader = count.at(0); });
    return true;
  });
  for (int turns = kTurns; !reader.joinable() && turns < 1 << 28; turns *= 4) {
    count.fill(0);
    kernel(Range{o.size()}.block(4), o, count, turns);
  }
  REQUIRE(reader.joinable());
  reader.join();
  CHECK(seenByHandler > 0);
  CHECK(seenByReader == kItems);
}

}  // namespace test
