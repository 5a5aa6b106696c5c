// One half of clrun::compiled: all but the code that reads, searches and rewrites kernels.
#define CLRUN_DEFINITIONS
#include <clrun/clrun.hpp>
