#pragma once

#include <cstddef>
#include <memory>
#include <vector>

namespace bench {

// c = a + b through the CUDA runtime, with its buffers and streams made once.
class CudaPeer {
 public:
  // Null if CUDA finds no device. It keeps pinned copies of the inputs.
  static std::unique_ptr<CudaPeer> make(const float* a, const float* b, std::size_t size);
  virtual ~CudaPeer() = default;

  virtual void plain(const float* a, const float* b, float* c) = 0;
  // If `overlapped`, in up to 16 pieces on three streams.
  virtual void pinned(bool overlapped) = 0;
  virtual float* pinnedResult() = 0;
};

// CUB's algorithms on numbers that are on the device, with their scratch memory made once. Each is finished.
class CubPeer {
 public:
  static std::unique_ptr<CubPeer> make(const std::vector<unsigned>& numbers);
  virtual ~CubPeer() = default;

  virtual unsigned sum() = 0;
  virtual void scan() = 0;
  virtual void sort() = 0;
  // It leaves the output spoilt.
  virtual std::vector<unsigned> takeResult() = 0;
};

}  // namespace bench
