#pragma once

// Each fuzzer is one source file that defines fuzz().

#include <cstdint>
#include <cstdlib>
#include <string_view>

static void fuzz(std::string_view input);

inline void expect(bool holds) {
  if (!holds) std::abort();
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
