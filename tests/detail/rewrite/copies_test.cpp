// The builds of a kernel: unaliased, plain, and with fixed integers.

#include "../../support/system.hpp"

namespace test {

// With restrict, the compiler keeps the sum in a register, and so misses what it has added to x.
constexpr const char* kSums = R"(
  kernel void sums(global int* x, global int* y, int n) { int i = get_global_id(0); for (int j = 0; j < n; ++j) y[i] += x[i]; })";

inline bool saysRestrict(const clrun::Program& program) {
  return has(program.cl().getInfo<CL_PROGRAM_SOURCE>(), "restrict");
}

TEST_CASE("Arrays that overlap get the plain build, which is made only then") {
  const Context context = freshContext();
  const clrun::Program program = context.compile(kSums, BuildOptions{}.cache(false));
  const clrun::Kernel sums = program.kernel("sums");
  const Buffer<int> resident(context, 2048, 1);
  Ints v(64, 1), other(64);
  sums(0, v, other, 5);
  sums(0, resident.slice(0, 1024), resident.slice(1024, 1024), 0);
  CHECK(other == Ints(64, 5));
  CHECK(context.stats().builds == 1);

  sums(0, v, v, 5);
  CHECK(v == Ints(64, 32));
  cl::Buffer whole = resident.cl();
  const cl_buffer_region all{0, 2048 * sizeof(int)};
  sums(0, resident, resident, 2);
  sums(0, resident.slice(1024, 64), resident.slice(1024, 64), clrun::fixed(2));
  sums(0, whole.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &all), whole, 2);
  CHECK((resident.at(0) == 16 && resident.at(1024) == 64));
  if (context.device().hasSvm()) {
    clrun::SvmVector<int> shared(context, 64, 1);
    sums(0, shared, shared, 3);
    CHECK(shared[63] == 8);
    sums(0, whole, whole, 1);
    CHECK((resident.at(0) == 32 && shared[0] == 8));
  }
  CHECK(context.stats().builds == 3);
  CHECK_FALSE(saysRestrict(program));
  CHECK(sums.signature().str() == "sums(global int* x, global int* y, int n)");

  cl::Kernel raw = sums.cl();
  resident.fill(1);
  raw.setArg(0, whole), raw.setArg(1, whole), raw.setArg(2, 4);
  CHECK(context.queue().enqueueNDRangeKernel(raw, cl::NullRange, cl::NDRange(1)) == CL_SUCCESS);
  CHECK(resident.at(0) == 16);
}

TEST_CASE("A kernel that another calls, or whose pointers lead to each other, keeps its meaning") {
  const clrun::Program program = Context().compile(kSums + std::string(R"(
    kernel void twice(global int* v) { sums(v, v, 3); }
    kernel void across(global int* x, global int* y) { int i = get_global_id(0); y[i] = 1; x[y - x + i] = 2; y[i] += 1; })"));
  Ints v(4, 1), other(4);
  program.kernel("twice")(Range{4}, v);
  CHECK(v == Ints(4, 8));
  if (isOn("Oclgrind")) return;
  program.kernel("across")(Range{4}, clrun::unchecked(other), v);
  CHECK(v == Ints(4, 3));
}

TEST_CASE("A warning quotes the text as it was written") {
  const clrun::Program program = Context().compile("kernel void k(global int* x) {\n*x == 1; *x = 2; }");
  CHECK_FALSE(has(program.log(), "restrict"));
  if (isOn("Portable")) CHECK(has(program.log(), "<source>:2:4"));
}

TEST_CASE("fixed() builds an integer in, once for each value") {
  const Context context = freshContext();
  const clrun::Kernel kernel = context
                                   .compile(R"(
    kernel void k(global long* o, const char small, long large, float real) { large += small; o[0] = large; o[1] = real; })",
                                            BuildOptions{}.cache(false))
                                   .kernel("k");
  std::vector<cl_long> o(2);
  for (const int small : {-3, 4, -3}) {
    kernel(Range{1}, o, clrun::fixed(small), clrun::fixed(cl_long{1} << 40), 2);
    CHECK(o[0] == (cl_long{1} << 40) + small);
  }
  CHECK(context.stats().builds == 3);
  CHECK_REFUSED(ArgumentError, kernel(Range{1}, o, clrun::fixed(300), 1, 2), "cannot hold 300");
  CHECK_REFUSED(ArgumentError, kernel(Range{1}, o, 1, 1, clrun::fixed(2)), "'real' is not an integer");
  CHECK(context.profile().kernel("k").count == 3);
}

TEST_CASE("Only so many fixed builds are kept", "[large]") {
  const Context context = freshContext();
  const clrun::Kernel kernel = context.compile("kernel void k(global int* o, int n) { *o = n; }").kernel("k");
  int result = 0;
  for (const int n : ramp<int>(17)) kernel(Range{1}, out(result), clrun::fixed(n));
  kernel(Range{1}, out(result), clrun::fixed(16));
  CHECK(context.stats().builds == 18);
  kernel(Range{1}, out(result), clrun::fixed(0));
  CHECK((result == 0 && context.stats().builds == 19));
}

}  // namespace test
