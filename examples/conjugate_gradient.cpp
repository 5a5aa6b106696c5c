// Solves Poisson's equation on Eigen's own types, in float and in double. Each right-hand side is a row of a
// column-major matrix, so its elements lie apart.
#include <Eigen/SparseCore>
#include <clrun/algorithms.hpp>
#include <clrun/clrun.hpp>

#include "verdict.hpp"

template <class T>
class Solver {
 public:
  using Matrix = Eigen::SparseMatrix<T, Eigen::RowMajor>;

  Solver(const clrun::Context& context, const Matrix& a)
      : kernels_(context, "conjugate_gradient.cl", clrun::BuildOptions{}.defineType<T>("T")),
        rowStarts_(context, clrun::span(a.outerIndexPtr(), static_cast<std::size_t>(a.rows() + 1))),
        columns_(context, clrun::span(a.innerIndexPtr(), static_cast<std::size_t>(a.nonZeros()))),
        values_(context, a.coeffs()) {}

  template <class Given, class Result>
  void solve(const Given& b, Result&& solution, T tolerance) const {
    const clrun::Context context = kernels_.context();
    const Vector residual(context, b), direction = residual.clone(), product(context, b.size()),
                                       x(context, b.size(), 0);
    T error = clrun::dot(residual, residual);
    const T enough = error * tolerance * tolerance;
    for (Eigen::Index step = 0; step < b.size() && error > enough; ++step) {
      kernels_.runKernel("multiply", 0, rowStarts_, columns_, values_, direction, product);
      const T length = error / clrun::dot(direction, product), before = error;
      kernels_.runKernel("combine", 0, length, direction, 1, x);
      kernels_.runKernel("combine", 0, -length, product, 1, residual);
      error = clrun::dot(residual, residual);
      kernels_.runKernel("combine", 0, 1, residual, error / before, direction);
    }
    x.read(solution);
  }

 private:
  using Vector = clrun::Buffer<T>;

  clrun::Cl_Interface<> kernels_;
  clrun::Buffer<int> rowStarts_, columns_;
  Vector values_;
};

template <class T>
int solvesIn(const char* claim, T tolerance) {
  constexpr int kSide = 24, kCells = kSide * kSide;
  typename Solver<T>::Matrix a(kCells, kCells);
  for (int i = 0; i < kCells; ++i) {
    a.insert(i, i) = 4;
    if (i % kSide != 0) a.insert(i, i - 1) = -1, a.insert(i - 1, i) = -1;
    if (i >= kSide) a.insert(i, i - kSide) = -1, a.insert(i - kSide, i) = -1;
  }
  a.makeCompressed();

  using Dense = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
  const Dense sources = Dense::Random(2, kCells);
  Dense fields(2, kCells);
  const Solver<T> solver(clrun::Context(), a);
  for (int row = 0; row < 2; ++row) solver.solve(sources.row(row), fields.row(row), tolerance);
  return verdict(claim, (Dense(fields * a) - sources).norm() < 10 * tolerance * sources.norm());
}

int main() {
  const bool hasDouble = clrun::Context().device().hasExtension("cl_khr_fp64");
  return solvesIn("Solved in float", 1e-5f) | (hasDouble ? solvesIn("Solved in double", 1e-12) : 0);
}
