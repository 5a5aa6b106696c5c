#pragma once

// Holds the lanes copies of generated kernels against the C API, bit for bit. Each kernel gets a range, a
// shape of lanes and a route of its own.

#include <iostream>

#include "../support/c_api.hpp"
#include "lane_rules.hpp"

namespace truth {

class LaneComparison {
 public:
  std::size_t kernels = 0, withLanes = 0, disagreements = 0;

  void compareFile(unsigned seed) {
    constexpr std::size_t kKernelsInAFile = 10;
    std::mt19937 random(seed);
    Grammar grammar(kLaneRules, random);
    std::vector<std::string> texts;
    std::string source = kLanePrelude;
    while (texts.size() < kKernelsInAFile) source += texts.emplace_back(grammar.expand(kLaneProgram));
    const cl::Program byHand = c_api::build(context_, source, "-w");
    const clrun::Program program = context_.compile(source, clrun::BuildOptions{}.flag("-w").cache(false));
    for (const std::string& text : texts) {
      const std::size_t start = text.find("Program ") + std::strlen("Program ");
      const std::string name = "k" + text.substr(start, text.find('\n', start) - start);
      const std::string problem = compare(byHand, program.kernel(name), random);
      ++kernels;
      if (problem.empty()) continue;
      ++disagreements;
      std::cout << "Seed " << seed << ": " << problem << text << std::endl;
    }
  }

 private:
  // The ids stay below 16, 8 and 2.
  static c_api::Grid drawGrid(std::mt19937& random) {
    constexpr std::size_t kEnds[] = {16, 8, 2}, kLargestBlocks[] = {4, 2, 1};
    c_api::Grid grid{1 + (random() % 5 + 1) / 2 % 3, {1, 1, 1}, {}, {1, 1, 1}, 1024};
    for (std::size_t d = 0; d < grid.dimensions; ++d) {
      grid.block[d] = 1 + random() % kLargestBlocks[d];
      grid.offset[d] = random() % 2 * (random() % (kEnds[d] / 4 + 1));
      const std::size_t mostGroups = (kEnds[d] - grid.offset[d]) / grid.block[d];
      grid.size[d] = (mostGroups - random() % ((mostGroups + 1) / 2)) * grid.block[d];
    }
    return grid;
  }

  std::string compare(const cl::Program& byHand, const clrun::Kernel& kernel, std::mt19937& random) {
    using c_api::Route;
    constexpr Route kRoutes[] = {Route::Whole,     Route::Async,   Route::Fixed,
                                 Route::OddSlices, Route::Windows, Route::TimeSlices};
    constexpr clrun::detail::LaneShape kShapes[] = {{2, 1}, {3, 1, 2}, {1, 2}, {2, 2}, {2, 2, 3},
                                                    {3, 2}, {1, 3},    {2, 2}, {1, 1}};
    const c_api::Grid grid = drawGrid(random);
    const Route route = kRoutes[random() % std::size(kRoutes)];
    const clrun::detail::LaneShape shape = kShapes[random() % std::size(kShapes)];
    const std::string how = std::string(c_api::nameOf(route)) + " with " + std::to_string(shape.x) + " by " +
                            std::to_string(shape.y) + " lanes";
    const c_api::ForcedLanes forced(context_, shape);
    try {
      if (c_api::resultBy(route, kernel, grid) != c_api::resultOf(context_, byHand, kernel.name(), grid))
        return "the results differ " + how;
    } catch (const clrun::Error& error) {
      return "it is refused " + how + ": " + error.what();
    }
    withLanes += forced.haveRun() ? 1 : 0;
    return {};
  }

  const clrun::Context context_;
};

}  // namespace truth
