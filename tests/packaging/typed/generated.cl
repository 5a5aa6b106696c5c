#include "first.h"
#include "second.h"
kernel void k(global int* y) { *y = first * second; }
