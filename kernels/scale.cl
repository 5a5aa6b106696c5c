kernel void scale(float factor, global float* x) { x[get_global_id(0)] *= factor; }

// For split launches: `first` is where this piece starts in the whole array.
kernel void scale_by_table(const global float* x, global float* y, constant float* table, ulong first) {
  const size_t i = get_global_id(0);
  y[i] = x[i] * table[(first + i) % 4];
}
