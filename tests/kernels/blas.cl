#ifndef STEP
#define STEP 0
#endif

kernel void axpy(REAL a, const global REAL* x, global REAL* y) {
  y[get_global_id(0)] += a * x[get_global_id(0)] + STEP;
}

kernel void count(global int* n) { *n = STEP; }

kernel void width(global int* n) { *n = sizeof(REAL); }

constant int kSizes[] = {sizeof(REAL), 1};
kernel void table(global int* n) { *n = kSizes[get_global_id(0)]; }

kernel void new (global int* n) { *n = 1; }

kernel void new_(global int* n) { *n = 2; }
