// The library's non-template code, for programs that define CLRUN_COMPILED to compile it only once.
#define CLRUN_IMPLEMENTATION
#include <clrun/clrun.hpp>
