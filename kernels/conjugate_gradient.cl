// The steps of a conjugate-gradient solver, for any floating type T.

kernel void multiply(global int* rowStarts, global int* columns, global T* values, global T* x, global T* y) {
  size_t row = get_global_id(0);
  T sum = 0;
  for (int at = rowStarts[row]; at < rowStarts[row + 1]; ++at) sum += values[at] * x[columns[at]];
  y[row] = sum;
}

kernel void combine(T a, global T* x, T b, global T* y) {
  size_t i = get_global_id(0);
  y[i] = a * x[i] + b * y[i];
}
