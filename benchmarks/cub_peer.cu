#include <algorithm>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include "cuda_peer.hpp"

namespace bench {
namespace {

class Cub : public CubPeer {
 public:
  explicit Cub(const std::vector<unsigned>& numbers) : size_(static_cast<int>(numbers.size())), bytes_(numbers.size() * sizeof(unsigned)) {
    for (unsigned** array : {&x_, &y_}) cudaMalloc(array, bytes_);
    cudaMemcpy(x_, numbers.data(), bytes_, cudaMemcpyHostToDevice);
    std::size_t needed[3] = {};
    cub::DeviceReduce::Sum(nullptr, needed[0], x_, y_, size_);
    cub::DeviceScan::InclusiveSum(nullptr, needed[1], x_, y_, size_);
    cub::DeviceRadixSort::SortKeys(nullptr, needed[2], x_, y_, size_);
    scratchBytes_ = *std::max_element(needed, needed + 3);
    cudaMalloc(&scratch_, scratchBytes_);
  }
  ~Cub() override {
    for (void* memory : std::initializer_list<void*>{x_, y_, scratch_}) cudaFree(memory);
  }

  unsigned sum() override {
    unsigned total = 0;
    cub::DeviceReduce::Sum(scratch_, scratchBytes_, x_, y_, size_);
    cudaMemcpy(&total, y_, sizeof total, cudaMemcpyDeviceToHost);
    return total;
  }

  void scan() override {
    cub::DeviceScan::InclusiveSum(scratch_, scratchBytes_, x_, y_, size_);
    cudaDeviceSynchronize();
  }

  void sort() override {
    cub::DeviceRadixSort::SortKeys(scratch_, scratchBytes_, x_, y_, size_);
    cudaDeviceSynchronize();
  }

  std::vector<unsigned> takeResult() override {
    std::vector<unsigned> result(static_cast<std::size_t>(size_));
    cudaMemcpy(result.data(), y_, bytes_, cudaMemcpyDeviceToHost);
    cudaMemset(y_, 0, bytes_);
    cudaDeviceSynchronize();
    return result;
  }

 private:
  const int size_;
  const std::size_t bytes_;
  unsigned *x_ = nullptr, *y_ = nullptr;
  void* scratch_ = nullptr;
  std::size_t scratchBytes_ = 0;
};

}  // namespace

std::unique_ptr<CubPeer> CubPeer::make(const std::vector<unsigned>& numbers) { return std::make_unique<Cub>(numbers); }

}  // namespace bench
