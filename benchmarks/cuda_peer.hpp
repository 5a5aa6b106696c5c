#pragma once

#include <cstddef>
#include <memory>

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

}  // namespace bench
