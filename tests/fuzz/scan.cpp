#include <clrun/detail/source/scan.hpp>

#include "fuzz.hpp"

// Whatever follows a kernel that observes its groups, the scan must say that it does.
static void fuzz(std::string_view input) {
  using namespace clrun::detail;
  const SourceScan scan(
      cat({"int f() { return get_local_id(0); }\nkernel void k() { f(); }\n", input, "\n"}));
  expect((scan.factsOf("k") & kSeesGroups) != 0);
}
