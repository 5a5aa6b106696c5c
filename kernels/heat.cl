// One step of heat diffusion. The range covers the inner cells, and the border is only read.
kernel void diffuse(uint width, const global float* before, global float* after) {
  const size_t at = get_global_id(1) * width + get_global_id(0);
  const float around = before[at - 1] + before[at + 1] + before[at - width] + before[at + width];
  after[at] = 0.5f * before[at] + 0.125f * around;
}
