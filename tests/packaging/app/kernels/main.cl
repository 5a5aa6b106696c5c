#include "lib/near.h"

kernel void add(global int* total) { *total += STEP; }
