// Kernel::with().

#include "support/test.hpp"

namespace test {

static clrun::Kernel lookUp(const Context& context = Context()) {
  return context
      .compile(
          "kernel void k(const global int* table, int radius, global int* o, uchar shift) {"
          "  o[get_global_id(0)] = table[get_global_id(0) + radius] + shift; }")
      .kernel("k");
}

TEST_CASE("with() gives a kernel of the remaining parameters") {
  const clrun::Kernel whole = lookUp(), part = whole.with("radius", 1).with("table", Ints{1, 2, 3});
  CHECK(part.signature().str() == "k(global int* o, uchar shift)");
  CHECK(whole.signature().size() == 4);
  Ints o(2);
  part(0, o, 10);
  CHECK(o == Ints{12, 13});
  part.with("radius", 0).on(Context().newQueue()).async(0, std::vector<clrun::Arg>{o, 20}).wait();
  CHECK(o == Ints{21, 22});
  part.with("o", std::ref(o)).with("shift", clrun::fixed(0))(0);
  CHECK(o == Ints{2, 3});
  CHECK_REFUSED(ArgumentError, part(0, o), "k(global int* o, uchar shift)", "takes 2", "got 1");
  CHECK_REFUSED(RangeError, part.with("radius", 2)(0, o, 0), "'table'", "would");
}

TEST_CASE("with() checks the name and the argument at once") {
  const clrun::Kernel kernel = lookUp();
  CHECK_REFUSED(ArgumentError, (void)kernel.with("raduis", 1), "no parameter 'raduis'",
                "did you mean 'radius'");
  CHECK_REFUSED(ArgumentError, (void)kernel.with("O", 1), "did you mean 'o'");
  CHECK_REFUSED(ArgumentError, (void)kernel.with("shift", 256), "'shift'", "cannot hold 256");
  CHECK_REFUSED(ArgumentError, (void)kernel.with("table", Floats(2)), "'table'", "array of int");
  CHECK_REFUSED(ArgumentError, (void)kernel.with("table", Buffer<int>(freshContext(), 2)),
                "another OpenCL context");
  CHECK_REFUSED(clrun::Error, (void)clrun::Kernel().with("x", 1), "Kernel");
}

TEST_CASE("with() copies a value, shares a buffer and follows a named container") {
  int radius = 0;
  Ints table, o(1);
  const clrun::Kernel kernel =
      lookUp().with("radius", radius).with("table", std::ref(table)).with("shift", 0);
  ++radius;
  table = {5, 6};
  kernel(0, o);
  CHECK(o[0] == 5);
  const clrun::Kernel onBuffer = [&] {
    const Buffer<int> buffer(Context(), 1, 0);
    const clrun::Mapped<int> mapped = buffer.map();
    const clrun::Kernel held = kernel.with("table", buffer);
    mapped[0] = 8;
    return held;
  }();
  onBuffer(0, o);
  CHECK(o[0] == 8);
}

}  // namespace test
