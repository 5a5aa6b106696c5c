kernel void scale(int n, global int* v) { v[get_global_id(0)] *= n; }
