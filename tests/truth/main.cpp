// Usage: clrun_truth accesses|meetings|routes|lanes FIRST_SEED COUNT. scripts/truth.sh gives it Oclgrind for
// a driver.

#include "compare_kernels.hpp"
#include "compare_lanes.hpp"
#include "compare_macros.hpp"
#include "compare_routes.hpp"
#include "compare_types.hpp"

namespace {

bool analysisAgrees(const char* log, bool itemsMeet, unsigned seed, std::size_t kernels) {
  truth::KernelComparison comparison(log, itemsMeet);
  truth::Tally& tally = comparison.tally;
  std::size_t macros = 0;
  for (; tally.kernels < kernels; ++seed) {
    comparison.compareProgram(seed);
    for (unsigned i = 0; i < 4 && !itemsMeet; ++i) {
      const truth::Verdict verdict = truth::compareMacros(4 * seed + i, std::string(log) + ".cl");
      macros += verdict == truth::Verdict::Same ? 1 : 0;
      tally.disagreements += verdict == truth::Verdict::Different ? 1 : 0;
    }
  }
  std::cout << tally.kernels << " kernels (" << tally.followed << " followed), " << tally.launches
            << " launches (" << tally.faulty << " faulty, " << tally.refused << " refused, " << tally.spared
            << " with an upload spared, " << tally.cut << " cut, " << tally.retried
            << " settled by a second run), " << tally.accesses << " accesses, " << macros
            << " sets of macros, " << tally.races << " launches with a race (" << tally.missedRaces
            << " missed): " << tally.disagreements << " disagreements\n";
  // An analysis that concluded nothing would agree too.
  const bool hasConcluded = 10 * tally.followed > 9 * tally.kernels && 2 * tally.refused > tally.faulty &&
                            (itemsMeet || (macros != 0 && tally.spared != 0 && tally.cut != 0));
  // Oclgrind also reports a read beside a store that changes nothing. A short run may meet a few of those.
  return tally.disagreements == 0 && hasConcluded && tally.missedRaces <= 4 + tally.races / 50;
}

bool routesAgree(const char* log, unsigned seed, std::size_t programs) {
  truth::RouteComparison routes;
  truth::TypeTally types;
  for (; routes.programs < programs; ++seed) {
    routes.compareFile(seed);
    truth::compareTypes(seed, std::string(log) + ".cl", types);
  }
  const std::size_t disagreements = routes.disagreements + types.disagreements;
  std::cout << routes.programs << " programs (" << routes.cut << " cut, " << routes.spared
            << " with an upload spared), " << types.compared << " types: " << disagreements
            << " disagreements\n";
  // Routes that were never taken would agree too.
  return disagreements == 0 && 4 * routes.cut > routes.programs && routes.spared != 0;
}

bool lanesAgree(unsigned seed, std::size_t kernels) {
  truth::LaneComparison lanes;
  for (; lanes.kernels < kernels; ++seed) lanes.compareFile(seed);
  std::cout << lanes.kernels << " kernels (" << lanes.withLanes << " with lanes): " << lanes.disagreements
            << " disagreements\n";
  return lanes.disagreements == 0 && 4 * lanes.withLanes > 3 * lanes.kernels;
}

}  // namespace

int main(int argc, char** argv) {
  const char* log = std::getenv("OCLGRIND_LOG");
  if (argc != 4 || log == nullptr) {
    std::cerr << "Run this with ./dev truth\n";
    return 2;
  }
  try {
    const std::string_view part = argv[1];
    const auto seed = static_cast<unsigned>(std::stoul(argv[2]));
    const std::size_t count = std::stoul(argv[3]);
    if (part == "lanes") return lanesAgree(seed, count) ? 0 : 1;
    const bool agrees = part == "routes" ? routesAgree(log, seed, count)
                                         : analysisAgrees(log, part == "meetings", seed, count);
    return agrees ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
