// A sum with local memory: each pass leaves one value per group, until one is left.
#include <clrun/clrun.hpp>
#include <numeric>

#include "verdict.hpp"

int main() {
  std::vector<cl_uint> numbers(50'003);
  std::iota(numbers.begin(), numbers.end(), 1U);

  const clrun::Cl_Interface<> kernels("reduce.cl");
  std::size_t block = 64;  // a power of two
  while (block > kernels.kernel("partial_sums").maxBlockSize()) block /= 2;
  clrun::Buffer<cl_uint> values(kernels.context(), numbers);
  while (values.size() > 1) {
    const clrun::Buffer<cl_uint> sums(kernels.context(), (values.size() + block - 1) / block);
    kernels.runKernel("partial_sums", clrun::Range{values.size()}.block(block).roundUp(), values,
                      values.size(), clrun::local<cl_uint>(block), sums);
    values = sums;
  }
  return verdict("The sum matches", values.read()[0] == std::accumulate(numbers.begin(), numbers.end(), 0U));
}
