// The functions that clrun_add_kernels() makes of kernels/typed.cl. compile_fail/ has the calls that they
// refuse.

#include "support/test.hpp"

#ifndef near
#define near 1 +  // NOLINT(readability-identifier-naming): a macro may have a parameter's name
#endif
#include "blas.cl.hpp"
#include "typed.cl.hpp"

namespace test {

TEST_CASE("A typed call takes what runKernel takes") {
  const Floats x{1, 2, 3}, expected{12, 14, 16};
  Floats y(3);
  const auto gives = [&] { return std::exchange(y, Floats(3)) == expected; };
  typed::scale(0, x, y, 2);
  CHECK(gives());
  typed::scale(Range{3}, in(Floats{1, 2, 3}), out(y), 2.0);
  CHECK(gives());
  typed::scale(Range::groups(1).block(3), std::array<float, 3>{1, 2, 3}, clrun::span(y.data(), 3),
               clrun::Arg(2));
  CHECK(gives());
  typed::scale(0, Buffer<float>(Context(), x), std::ref(y), clrun::unchecked(2.F));
  CHECK(gives());
  typed::scaleAsync(0, Floats{1, 2, 3}, clrun::split(y), 2).wait();
  CHECK(gives());
  const std::vector<clrun::Arg> list{x, y, 2};
  typed::scale(0, list);
  CHECK((y == expected));
  y.assign(3, 0);
  typed::scaleAsync(Context(), 0, list).wait();
  CHECK(gives());
  CHECK_REFUSED(RangeError, typed::scale(Range{4}, x, y, 2), "would");

  int total = 1;
  typed::sum(Range{4}.block(2), Ints{1, 2, 3, 4}, clrun::local<int>(2), inout(total));
  CHECK(total == 11);

  struct Point {
    float x, y;
  };
  std::vector<Point> points{{1, 2}};
  Floats pairs{1, 2};
  typed::move(0, points, Point{10, 20}, cl_float2{{100, 200}});
  typed::move(0, pairs, std::array<float, 2>{10, 20}, Point{100, 200});
  CHECK((points[0].y == 222 && pairs == Floats{111, 222}));

  const std::vector<cl_uchar> bytes{12, 14, 16};
  typed::raw(0, y, bytes);
  CHECK(gives());
  typed::raw(Range{3}, y, clrun::as<cl_uchar>(Ints{0x100E0C}));
  CHECK(gives());

  const clrun::Image2D image(Context(), 1, 1, {CL_RGBA, CL_FLOAT}, Floats{4, 0, 0, 0});
  typed::first(Range{1}, image, clrun::sampler(Context()), y);
  CHECK(y[0] == 4);
}

TEST_CASE("Each context builds a typed file once, and a call runs on the queue that it names") {
  const Context context = freshContext(), other = context.newQueue();
  const Buffer<float> x(context, 2, 1.F);
  typed::scale(context, 0, x, x, 2);
  typed::scaleAsync(other, 0, x, x, 2).wait();
  typed::program(context).kernel("scale").with("factor", 1)(0, x, x);
  CHECK(x.at(1) == 44);
  CHECK((context.stats().launches == 3 &&
         typed::program(other).internal() == typed::program(context).internal()));
  CHECK(typed::program(other).context().queue()() == other.queue()());
  CHECK_REFUSED(ArgumentError, typed::scale(0, x, x, 2), "another OpenCL context");
}

TEST_CASE("The arrays choose among a file's TYPES") {
  Floats floats{1};
  std::vector<cl_long> longs{cl_long{1} << 40};
  blas::axpy(0, 2, floats, floats);
  blas::axpyAsync(0, 2, Buffer<cl_long>(Context(), longs), longs).wait();
  CHECK((floats[0] == 4 && longs[0] == (cl_long{3} << 40) + 1));
  blas::axpy(0, std::vector<clrun::Arg>{1, longs, longs});
  CHECK(longs[0] == (cl_long{6} << 40) + 3);
  CHECK_REFUSED(ArgumentError, blas::axpy(0, 1, clrun::Arg(floats), longs),
                "fit none of REAL=float, REAL=long");

  struct Pair {
    float x, y;
  };
  std::vector<Pair> pairs{{1, 2}};
  blas::axpy(0, 1, pairs, pairs);
  CHECK(pairs[0].y == 5);

  int n = 0;
  CHECK_REFUSED(ArgumentError, blas::table(0, out(n)), "the arrays do not say");
  blas::count(0, out(n));
  CHECK(n == 1);
  CHECK_REFUSED(ArgumentError, blas::width(0, out(n)), "width: the arrays do not say", "Kernels");
}

TEST_CASE("Kernels takes build options when the program runs") {
  const blas::Kernels stepped(Context(), BuildOptions{}.define("STEP", 5)),
      wide(BuildOptions{}.defineType<cl_long>("REAL"));
  Floats floats{1};
  stepped.axpy(0, 2, floats, floats);
  blas::Kernels(stepped).axpyAsync(0, std::vector<clrun::Arg>{0, floats, floats}).wait();
  CHECK(floats[0] == 13);
  int n = 0;
  wide.width(0, out(n));
  CHECK(n == 8);
  CHECK(wide.program().kernelNames().size() == 6);
  CHECK_REFUSED(ArgumentError, wide.axpy(0, 1, floats, floats), "needs an array of long");
  CHECK_REFUSED(BuildError, stepped.program(), "a program for each of its TYPES");
  CHECK_REFUSED(BuildError, blas::Kernels(BuildOptions{}.define("REAL", "half")),
                "add it to the file's TYPES");
  blas::new_(0, out(n));
  CHECK(n == 2);
}

TEST_CASE("Names that C++ has taken get an underscore") {
  int x = 0;
  typed::new_(0, out(x), 1, 2, 3, clrun::fixed(4));
  CHECK(x == 10);
  typed::newAsync_(0, out(x), 1, 1, 1, 1).wait();
  CHECK(x == 4);
  typed::newAsync(0, out(x));
  CHECK(x == 7);
}

TEST_CASE("What depends on the device is checked by the launch") {
  std::vector<double> doubles{3};
  Floats floats{3};
  const auto halveDoubles = [&] { typed::half_of(0, doubles); };
  const auto halveFloats = [&] { typed::half_of(0, floats); };
  // The compiler decides, and that of a simulated device has the macro even if the device has no double.
  const bool isDouble =
      Context()
          .compile("#ifdef cl_khr_fp64\nkernel void yes(int n) {}\n#else\nkernel void no(int n) {}\n#endif")
          .kernelNames()[0] == "yes";
  CHECK_REFUSED(ArgumentError, isDouble ? halveFloats() : halveDoubles(), "needs an array of real");
  isDouble ? halveDoubles() : halveFloats();
  CHECK(doubles[0] + double{floats[0]} == 4.5);
  int x = 0;
  typed::varies(0, out(x));
  CHECK(x == 5);
  CHECK_REFUSED(ArgumentError, typed::varies(0, out(x), 1), "takes 1 argument");
}

}  // namespace test
