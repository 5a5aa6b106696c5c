// The mean of each pixel's 3 by 3 neighbourhood. The range is the picture's, and pixels have three channels.
kernel void boxFilter(global uchar* source, global uchar* target) {
  int2 at = (int2)(get_global_id(0), get_global_id(1)), size = (int2)(get_global_size(0), get_global_size(1));
  int3 sum = 0;
  for (int tap = 0; tap < 9; ++tap) {
    int2 from = clamp(at + (int2)(tap % 3 - 1, tap / 3 - 1), (int2)0, size - 1);
    sum += convert_int3(vload3(from.y * size.x + from.x, source));
  }
  vstore3(convert_uchar3((sum + 4) / 9), at.y * size.x + at.x, target);
}
