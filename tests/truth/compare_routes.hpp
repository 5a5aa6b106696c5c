#pragma once

// Holds clrun's results for generated programs against the C API's, bit for bit and by each route.

#include <clrun/detail/program/compiler.hpp>
#include <iostream>

#include "../support/c_api.hpp"
#include "route_rules.hpp"

namespace truth {

class RouteComparison {
 public:
  static constexpr std::size_t kProgramsInAFile = 10;

  std::size_t programs = 0, cut = 0, spared = 0, disagreements = 0;

  RouteComparison() {
    context_.onDebugNote([](const std::string& /*note*/) {});
  }

  void compareFile(unsigned seed) {
    std::mt19937 random(seed);
    Grammar grammar(kRouteRules, random);
    std::vector<std::string> texts;
    std::string source = kRoutePrelude;
    while (texts.size() < kProgramsInAFile) source += texts.emplace_back(grammar.expand(kRouteProgram));
    const cl::Program byHand = c_api::build(context_, source, "-w");
    const clrun::Program program = context_.compile(source, clrun::BuildOptions{}.flag("-w").cache(false));
    for (std::size_t i = 0; i < texts.size(); ++i, ++programs) {
      const std::string name = "kj" + std::to_string(i + 1);
      const c_api::Memory expected = c_api::resultOf(context_, byHand, name);
      const std::string problem = compareRoutes(program.kernel(name), expected, i == 0);
      if (problem.empty()) continue;
      ++disagreements;
      std::cout << "Seed " << seed << ": " << problem << texts[i] << std::endl;
    }
  }

 private:
  std::string compareRoutes(const clrun::Kernel& kernel, const c_api::Memory& expected, bool isFirst) {
    using c_api::Route;
    for (const Route route : {Route::Whole, Route::Async, Route::Windows, Route::OddSlices, Route::Debug,
                              Route::Fixed, Route::Lanes}) {
      if ((route == Route::Fixed || route == Route::Lanes) && !isFirst) continue;
      const clrun::Stats before = context_.stats();
      try {
        if (c_api::resultBy(route, kernel) != expected)
          return std::string("the results differ ") + c_api::nameOf(route);
      } catch (const clrun::Error& error) {
        return std::string("it is refused ") + c_api::nameOf(route) + ": " + error.what();
      }
      const clrun::Stats after = context_.stats();
      const std::uint64_t sent = after.bytesToDevice - before.bytesToDevice;
      if (route == Route::Whole && sent <= c_api::kLength * sizeof(int)) ++spared;
      if (route == Route::Windows && after.launches > before.launches + 1) ++cut;
    }
    return {};
  }

  const clrun::Context context_;
};

}  // namespace truth
