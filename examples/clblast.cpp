// clrun launches and a CLBlast matrix product, on the application's queue and the same buffers.
#include <clrun/clrun.hpp>
// After clrun, which chooses the OpenCL version.
#include <clblast.h>

#include "matrix.hpp"
#include "verdict.hpp"

int main() {
  const cl::Device device = clrun::selectDevice().cl();
  const cl::Context theirs(device);
  cl::CommandQueue queue(theirs, device);

  constexpr std::size_t kSide = 48, kCells = kSide * kSide;
  const Matrix m = Matrix::sample(kSide, kSide);
  const clrun::Context context(queue);
  const clrun::Kernel scale = context.loadProgram("scale.cl").kernel("scale");
  clrun::Buffer<float> a(context, clrun::span(m.cells(), kCells)), product(context, kCells, 0.f);

  scale(0, 2, a);
  const clblast::StatusCode status = clblast::Gemm(
      clblast::Layout::kRowMajor, clblast::Transpose::kNo, clblast::Transpose::kNo, kSide, kSide, kSide, 1.f,
      a.cl()(), 0, kSide, a.cl()(), 0, kSide, 0.f, product.cl()(), 0, kSide, &queue());
  scale(0, 0.25, product);

  Matrix result(kSide, kSide);
  product.read(clrun::span(result.cells(), kCells));
  clblast::ClearCache();
  return verdict("(2m * 2m) / 4 = m * m", status == clblast::StatusCode::kSuccess && result == m * m);
}
