#include <clrun/detail/transfer/queue_state.hpp>
#include <map>
#include <random>

#include "../../support/test.hpp"

namespace test {

using clrun::detail::BounceArena;

TEST_CASE("The arena's parts never overlap, and all of it comes back") {
  const Context context = freshContext();
  BounceArena& arena = context.internal()->pools->arena;
  char* const start = arena.take(BounceArena::kBytes);
  REQUIRE(start != nullptr);
  CHECK(arena.take(1) == nullptr);
  arena.giveBack(start);

  std::mt19937 random(9);
  std::map<char*, std::size_t> taken;
  int refused = 0, faults = 0;
  for (int step = 0; step < 5000; ++step) {
    const std::size_t bytes = 1 + random() % (std::size_t{1} << random() % 23);
    char* const part = arena.take(bytes);
    refused += part == nullptr;
    faults += part != nullptr && !taken.emplace(part, bytes).second;
    char* end = start;
    for (const auto& [other, size] : taken) {
      faults += other < end || (other - start) % 256 != 0;
      end = other + size;
    }
    faults += end > start + BounceArena::kBytes;
    if (part != nullptr && random() % 3 != 0) continue;
    const auto victim = std::next(taken.begin(), static_cast<std::ptrdiff_t>(random() % taken.size()));
    arena.giveBack(victim->first);
    taken.erase(victim);
  }
  CHECK(faults == 0);
  CHECK(refused > 0);
  for (const auto& part : taken) arena.giveBack(part.first);
  CHECK(arena.take(BounceArena::kBytes) == start);
}

}  // namespace test
