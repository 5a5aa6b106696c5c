kernel void sigmoid(float scale, float gain, int shift, const global float* x, global float* y) {
  const size_t i = get_global_id(0);
  y[i] = scale / (1 + exp(-gain * (x[i] - shift)));
}
