#include <clrun/device_query.hpp>

#include "fuzz.hpp"

static void fuzz(std::string_view input) {
  const clrun::Version version = clrun::Version::parse(input);
  expect(version.major >= 0 && version.minor >= 0);
  expect(clrun::Version::parse("OpenCL " + version.str()).str() == version.str());
}
