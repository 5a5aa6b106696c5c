#include <algorithm>

#include "cuda_peer.hpp"

namespace bench {
namespace {

__global__ void add(const float* a, const float* b, float* c, std::size_t size) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < size) c[i] = a[i] + b[i];
}

class Runtime : public CudaPeer {
 public:
  Runtime(const float* a, const float* b, std::size_t size) : size_(size) {
    for (float*& array : device_) cudaMalloc(&array, size * sizeof(float));
    for (float*& array : host_) cudaMallocHost(&array, size * sizeof(float));
    for (cudaStream_t& stream : streams_) cudaStreamCreate(&stream);
    std::copy_n(a, size, host_[0]);
    std::copy_n(b, size, host_[1]);
  }
  ~Runtime() override {
    for (float* array : device_) cudaFree(array);
    for (float* array : host_) cudaFreeHost(array);
    for (cudaStream_t stream : streams_) cudaStreamDestroy(stream);
  }

  void plain(const float* a, const float* b, float* c) override {
    enqueue(streams_[0], a, b, c, 0, size_);
    cudaStreamSynchronize(streams_[0]);
  }

  void pinned(bool overlapped) override {
    const std::size_t pieces = overlapped ? std::clamp<std::size_t>(size_ >> 18, 1, 16) : 1;
    for (std::size_t piece = 0; piece < pieces; ++piece)
      enqueue(streams_[piece % 3], host_[0], host_[1], host_[2], piece * (size_ / pieces), size_ / pieces);
    for (std::size_t i = 0; i < std::min<std::size_t>(pieces, 3); ++i) cudaStreamSynchronize(streams_[i]);
  }

  float* pinnedResult() override { return host_[2]; }

 private:
  void enqueue(cudaStream_t stream, const float* a, const float* b, float* c, std::size_t first, std::size_t size) {
    const std::size_t bytes = size * sizeof(float);
    cudaMemcpyAsync(device_[0] + first, a + first, bytes, cudaMemcpyHostToDevice, stream);
    cudaMemcpyAsync(device_[1] + first, b + first, bytes, cudaMemcpyHostToDevice, stream);
    add<<<(size + 255) / 256, 256, 0, stream>>>(device_[0] + first, device_[1] + first, device_[2] + first, size);
    cudaMemcpyAsync(c + first, device_[2] + first, bytes, cudaMemcpyDeviceToHost, stream);
  }

  const std::size_t size_;
  float *device_[3] = {}, *host_[3] = {};
  cudaStream_t streams_[3] = {};
};

}  // namespace

std::unique_ptr<CudaPeer> CudaPeer::make(const float* a, const float* b, std::size_t size) {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) return nullptr;
  return std::make_unique<Runtime>(a, b, size);
}

}  // namespace bench
