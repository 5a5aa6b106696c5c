#pragma once

// An application's own matrix class, which knows nothing of clrun.

#include <vector>

class Matrix {
 public:
  Matrix(std::size_t rows, std::size_t columns) : columns_(columns), cells_(rows * columns) {}

  // Small whole numbers, whose products are exact in any order.
  static Matrix sample(std::size_t rows, std::size_t columns) {
    Matrix matrix(rows, columns);
    for (std::size_t i = 0; i < matrix.cells_.size(); ++i)
      matrix.cells_[i] = static_cast<float>(i * 7 % 11) - 5;
    return matrix;
  }

  std::size_t rows() const { return cells_.size() / columns_; }
  std::size_t columns() const { return columns_; }
  float* cells() { return cells_.data(); }
  const float* cells() const { return cells_.data(); }

  bool operator==(const Matrix& other) const { return columns_ == other.columns_ && cells_ == other.cells_; }

  Matrix operator*(const Matrix& other) const {
    Matrix product(rows(), other.columns_);
    for (std::size_t at = 0; at < product.cells_.size(); ++at) {
      const std::size_t row = at / other.columns_, column = at % other.columns_;
      for (std::size_t k = 0; k < columns_; ++k) {
        product.cells_[at] += cells_[row * columns_ + k] * other.cells_[k * other.columns_ + column];
      }
    }
    return product;
  }

 private:
  std::size_t columns_;
  std::vector<float> cells_;
};
