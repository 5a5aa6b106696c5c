#include <clrun/device_query.hpp>

#include "fuzz.hpp"

// Only a blank selector asks for nothing.
static void fuzz(std::string_view input) {
  expect(clrun::DeviceQuery::parse(input).str().empty() == clrun::detail::trim(input).empty());
}
