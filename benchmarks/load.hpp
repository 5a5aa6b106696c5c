#pragma once

#include <string>

namespace bench {

// With this option the benchmark is the second process: it loads a program in the given way, prints the
// microseconds that took, and exits with 0 if the kernel then works.
inline const std::string kLoadOption = "--load";
int loadAndReport(const std::string& way);

// With this one it repeats a launch so many times through the C API, and prints the microseconds for each and
// its memory.
inline const std::string kRepeatOption = "--repeat";
int repeatAndReport(std::size_t launches);

}  // namespace bench
