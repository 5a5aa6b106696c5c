// A tiled matrix product, with the application's own matrix type as an argument.
#include <clrun/clrun.hpp>

#include "matrix.hpp"
#include "verdict.hpp"

// M is Matrix or const Matrix, so a const one is never written.
template <>
struct clrun::ArgTraits<Matrix> {
  template <class M>
  static auto get(M& matrix) {
    return clrun::span(matrix.cells(), matrix.rows() * matrix.columns());
  }
};

int main() {
  const Matrix a = Matrix::sample(45, 70), b = Matrix::sample(70, 33);
  Matrix c(a.rows(), b.columns());

  // The block comes from the kernel's reqd_work_group_size.
  const clrun::Cl_Interface<> kernels("matmul.cl", clrun::BuildOptions{}.define("TILE", 8));
  kernels.runKernel("matmul", clrun::Range{c.columns(), c.rows()}.roundUp(), a.rows(), a.columns(),
                    b.columns(), a, b, clrun::out(c));
  return verdict("c = a * b", c == a * b);
}
