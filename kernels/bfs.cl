// One level of a breadth-first search. Node i's neighbours are edges[starts[i]] to edges[starts[i + 1] - 1],
// and a depth of -1 means not reached yet.
kernel void expand(const global int* starts, const global int* edges, int level, global int* depths,
                   global int* grew) {
  const size_t node = get_global_id(0);
  if (depths[node] != level) return;
  for (int edge = starts[node]; edge < starts[node + 1]; ++edge) {
    if (depths[edges[edge]] >= 0) continue;
    depths[edges[edge]] = level + 1;
    *grew = 1;
  }
}
