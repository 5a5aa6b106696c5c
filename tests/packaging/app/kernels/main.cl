#include <clrun/types.h>

#include "lib/near.h"

kernel void add(global cl_int* total) { *total += STEP; }
