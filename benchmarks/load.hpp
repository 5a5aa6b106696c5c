#pragma once

#include <string>

namespace bench {

// With this option the benchmark is the second process: it loads a program in the given way, prints the
// microseconds that took, and exits with 0 if the kernel then works.
inline const std::string kLoadOption = "--load";
int loadAndReport(const std::string& way);

}  // namespace bench
