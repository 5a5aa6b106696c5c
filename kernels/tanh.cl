kernel void apply_tanh(const global float* x, global float* y) {
  const size_t i = get_global_id(0);
  y[i] = tanh(x[i]);
}
