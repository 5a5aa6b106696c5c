#include "support/test.hpp"

namespace test {

TEST_CASE("Status codes have their names") {
  CHECK(clrun::statusName(CL_SUCCESS) == "CL_SUCCESS");
  CHECK(clrun::statusName(CL_KERNEL_ARG_INFO_NOT_AVAILABLE) == "CL_KERNEL_ARG_INFO_NOT_AVAILABLE");
  CHECK(clrun::statusName(CL_INVALID_VALUE) == "CL_INVALID_VALUE");
  CHECK(clrun::statusName(CL_INVALID_WORK_GROUP_SIZE) == "CL_INVALID_WORK_GROUP_SIZE");
  CHECK(clrun::statusName(CL_INVALID_SPEC_ID) == "CL_INVALID_SPEC_ID");
  for (const int unknown : {1, -25, -9999})
    CHECK(clrun::statusName(unknown) == "OpenCL status " + std::to_string(unknown));
}

TEST_CASE("An error is a runtime_error with a status") {
  static_assert(std::is_base_of_v<std::runtime_error, clrun::Error>);
  try {
    basics().kernel("absent");
    FAIL("nothing was thrown");
  } catch (const clrun::Error& error) {
    CHECK(error.status() == CL_INVALID_KERNEL_NAME);
  }
}

TEST_CASE("A negative size is an error wherever it is given") {
  Floats v(4);
  CHECK_REFUSED(RangeError, Range{-1}, "negative", "-1");
  CHECK_REFUSED(RangeError, Range{4}.block(-2), "negative");
  CHECK_REFUSED(RangeError, Range{4}.offset(-2L), "negative");
  CHECK_REFUSED(RangeError, basics().runKernel("raise", -1, v), "a block cannot be negative");
  CHECK_REFUSED(ArgumentError, Buffer<float>(Context(), -1), "negative");
  CHECK_REFUSED(ArgumentError, clrun::HostVector<float>(Context(), -1), "negative");
  CHECK_REFUSED(ArgumentError, clrun::local<float>(-1), "negative");
}

}  // namespace test
