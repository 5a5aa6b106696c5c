// Finds the median and the mean of the positive readings, without a kernel of its own.
#include <clrun/algorithms.hpp>

#include "verdict.hpp"

int main() {
  std::vector<int> readings;
  for (int i = 50'001; i > -10'000; --i) readings.push_back(i);

  const clrun::Buffer<int> all(clrun::Context(), readings);
  const clrun::Buffer<int> positive = all.slice(0, clrun::copyIf(all, all, "x > 0"));
  clrun::sort(positive);
  const int count = static_cast<int>(positive.size());
  return verdict("The median is the mean", positive.at(count / 2) == clrun::sum(positive) / count);
}
