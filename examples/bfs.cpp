// Breadth-first search. The graph stays on the device, and each level reads back one flag.
#include <clrun/clrun.hpp>
#include <queue>
#include <random>

#include "verdict.hpp"

static std::vector<int> searchOnHost(const std::vector<int>& starts, const std::vector<int>& edges,
                                     std::vector<int> depths) {
  for (std::queue<std::size_t> open({0}); !open.empty(); open.pop()) {
    const std::size_t node = open.front();
    for (int edge = starts[node]; edge < starts[node + 1]; ++edge) {
      const auto next = static_cast<std::size_t>(edges[static_cast<std::size_t>(edge)]);
      if (depths[next] >= 0) continue;
      depths[next] = depths[node] + 1;
      open.push(next);
    }
  }
  return depths;
}

int main() {
  constexpr int kNodes = 5000;
  std::mt19937 random(1);
  std::vector<int> starts{0}, edges, unreached(kNodes, -1);
  for (int node = 0; node < kNodes; ++node) {
    for (int edge = 0; edge < 2; ++edge) edges.push_back(static_cast<int>(random() % kNodes));
    starts.push_back(static_cast<int>(edges.size()));
  }
  unreached[0] = 0;

  const clrun::Cl_Interface<> kernels("bfs.cl");
  const clrun::Buffer<int> deviceStarts(kernels.context(), starts), deviceEdges(kernels.context(), edges);
  clrun::Buffer<int> depths(kernels.context(), unreached);
  for (int level = 0, grew = 1; grew != 0; ++level) {
    grew = 0;
    kernels.runKernel("expand", 0, deviceStarts, deviceEdges, level, depths, clrun::inout(grew));
  }
  return verdict("Every depth matches", depths.read() == searchOnHost(starts, edges, unreached));
}
