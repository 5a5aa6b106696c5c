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

// One sum for each group, whose size is a power of two.
kernel void dotParts(int n, global T* x, global T* y, local T* sums, global T* parts) {
  size_t own = get_local_id(0);
  sums[own] = 0;
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) sums[own] += x[i] * y[i];
  for (size_t reach = get_local_size(0) / 2; reach > 0; reach /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (own < reach) sums[own] += sums[own + reach];
  }
  if (own == 0) parts[get_group_id(0)] = sums[0];
}
