// One partial sum for each group, whose size is a power of two.
kernel void partial_sums(const global uint* x, uint count, local uint* scratch, global uint* sums) {
  const size_t i = get_global_id(0), lane = get_local_id(0);
  scratch[lane] = i < count ? x[i] : 0;
  for (size_t reach = get_local_size(0) / 2; reach > 0; reach /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < reach) scratch[lane] += scratch[lane + reach];
  }
  if (lane == 0) sums[get_group_id(0)] = scratch[0];
}
