kernel void add(const global float* a, const global float* b, global float* c) {
  const size_t i = get_global_id(0);
  c[i] = a[i] + b[i];
}

kernel void add_ints(const global int* a, const global int* b, global int* c) {
  const size_t i = get_global_id(0);
  c[i] = a[i] + b[i];
}
