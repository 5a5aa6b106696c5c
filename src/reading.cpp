// The other half of clrun::compiled, which builds beside launching.cpp.
#define CLRUN_READING_DEFINITIONS
#include <clrun/impl/reading.hpp>
