// c = a * b for row-major matrices of any size. The host defines TILE.
__attribute__((reqd_work_group_size(TILE, TILE, 1))) kernel void matmul(uint rows, uint inner, uint columns,
                                                                        const global float* a,
                                                                        const global float* b,
                                                                        global float* c) {
  local float tileA[TILE][TILE], tileB[TILE][TILE];
  const size_t column = get_global_id(0), row = get_global_id(1);
  const size_t x = get_local_id(0), y = get_local_id(1);
  float sum = 0;
  for (uint start = 0; start < inner; start += TILE) {
    tileA[y][x] = row < rows && start + x < inner ? a[row * inner + start + x] : 0;
    tileB[y][x] = column < columns && start + y < inner ? b[(start + y) * columns + column] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TILE; ++k) sum += tileA[y][k] * tileB[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (row < rows && column < columns) c[row * columns + column] = sum;
}
