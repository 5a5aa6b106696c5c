// A call has one verdict, however its kernel is spelt and whatever came before.

#include "../../support/bodies.hpp"
#include "../../support/system.hpp"

namespace test {

using clrun::KernelError;
using clrun::racy;

TEST_CASE("A sure mistake is refused before the launch, in both modes") {
  if (!hasBlocksOf64()) return;
  const Mistake mistakes[] = {
      {"b[a[i] & 15]++;", "more than 16 items each update one of 16 elements"},
      {"b[a[i] & 15] = b[a[i] & 15] + 1;", "more than 16 items"},
      {"local int h[16]; if (l < 16) h[l] = 0; WAIT; h[a[i] % 16]++; WAIT; b[i] = h[l % 16];",
       "of local 'h'"},
      {"local int s; if (!l) s = 0; WAIT; atomic_add(&s, a[i]); if (!l) b[g] = s;", "put a barrier"},
      {"local int h[64]; h[l] = 0; WAIT; atomic_inc(h + l / 2); b[i] = h[l];", "does not order a plain"},
      {"local int t[64]; t[l] = a[i]; WAIT; if (l) t[l - 1] = t[l]; WAIT; b[i] = t[l];", "local 't'"},
      {"volatile global float* v = y; float t = v[0]; v[0] = t + x[i];", "both write"},
      {"volatile global int4* v = (global int4*)b; v[0] += a[i];", "both write"},
      {"b[1 + atomic_inc(b) % 64] = 1; y[0] += x[i];", "element 0 of argument 4"},
      {"if (i == 0) b[0] = 0; atomic_add(b, a[i]);", "its first value before the launch"},
      {"b[0] = 0; b[0] += a[i];", "its first value before the launch"},
      {"b[0] |= 1;", "racy()"},
      {"local float t[64]; event_t e = async_work_group_copy(t, x + g * 64, 64, 0); y[i] = t[63 - l]; "
       "wait_group_events(1, &e);",
       "a copy by the group"},
      {"local float t[64]; t[l] = x[i]; event_t e = async_work_group_copy(y + g * 64, t, 64, 0); "
       "wait_group_events(1, &e);",
       "a barrier before the copy"},
      {"local float t[64]; t[l] = 1; WAIT; event_t e = async_work_group_copy(y, t, 64, 0); "
       "wait_group_events(1, &e);",
       "each group its own part"},
      {"int v[4]; v[__builtin_popcount(5) & 3] = __builtin_sqrtf(4); v[i] = 1;", "private 'v'"},
      {"local int s[64]; if (l < n) s[l] = 1; WAIT; int most = 0; if (s[l] > 0) most = 1; b[i] = most;",
       "nothing wrote"}};
  Bodies bodies(Bodies::of(mistakes));
  for (const bool debug : {false, true}) {
    bodies.context.setDebug(debug);
    for (std::size_t i = 0; i < std::size(mistakes); ++i) {
      CAPTURE(mistakes[i].body, debug);
      CHECK_REFUSED(clrun::Error, bodies.run(i), mistakes[i].words);
    }
  }
  CHECK(bodies.context.stats().launches == 0);
}

TEST_CASE("A bad value that nothing uses is no mistake, and neither is a race that an atomic orders",
          "[unsafe]") {
  if (!hasBlocksOf64()) return;
  const struct {
    const char* body;
    int first;
  } rights[] = {{"float best; int at = -1; for (int q = 0; q < 4; ++q) { float d = x[q]; if ((at < 0) | (d > "
                 "best)) { best = d; at = q; } } b[i] = at;"
                 "local int c; if (!l) atomic_and(&c, 0); WAIT; atomic_inc(&c); WAIT; if (!l) b[i] += c;",
                 67},
                {"float v; if (l < n) v = x[i]; int lo = 0, hi = 16; while (hi > lo + 1) { int m = (lo + hi) "
                 "/ 2; if (v >= m) lo = m; else hi = m; }"
                 "local int s[64]; if (l < n) s[l] = lo; WAIT; int t = l ? s[l - 1] : 0; WAIT; if (t > s[l]) "
                 "s[l] = t; WAIT; if (l < n) b[i] = s[l];",
                 1},
                {"local int t[65]; if (!l) t[0] = a[i - 1]; t[l + 1] = a[i + 1]; WAIT; if (i > 0 && i < 127) "
                 "b[i - 1] = t[l] + t[l + 1];",
                 72},
                {"if (l == 0 && g) while (!atomic_or(a + 1, 0)); WAIT; y[i] = g ? y[63] * 0 : 1; WAIT; if (l "
                 "== 0) atomic_xchg(a + 1, 1);"
                 "if (a[64 + l] > b[0]) atomic_max(b, a[64 + l]);",
                 60},
                {"local int s[64]; s[l] = 1; WAIT; for (int w = 1; w < 64; w *= 2) { int o = s[l ^ w]; if (l "
                 "% (2 * w) == 0) s[l] += o; WAIT; }"
                 "if (a[i] > 3 && a[i - 1] != a[i] && i > 0) y[i] = 1; if (!l) b[g] = s[0];",
                 64},
                {"int4 v = vload4(0, a + 127 - i); b[i] = v.x + (i > 2 ? v.w : 0);", 13}};
  Bodies bodies(Bodies::of(rights));
  for (std::size_t i = 0; i < std::size(rights); ++i) {
    for (const bool debug : {false, true}) {
      CAPTURE(rights[i].body, debug);
      bodies.context.setDebug(debug);
      bodies.reset();
      bodies.run(i);
      CHECK(bodies.b[0] == rights[i].first);
    }
  }
}

TEST_CASE("A read past the end that goes through local memory is refused if it is used") {
  if (!hasBlocksOf64()) return;
  Bodies bodies({"local int t[64]; t[l] = a[i + 1]; WAIT; if (l < n) b[i] = t[63 - l];"});
  CHECK_REFUSED(RangeError, bodies.run(0), "item 127 would read element 128");
}

TEST_CASE("Debug mode finds what only data or a barrier's flags show", "[unsafe]") {
  if (!hasShadows()) return;
  const Mistake mistakes[] = {
      {"b[i] = a[i]; barrier(CLK_LOCAL_MEM_FENCE); a[i] = b[g * 64 + 63 - l];", "CLK_GLOBAL_MEM_FENCE"},
      {"local int h[64]; h[l] = 0; WAIT; atomic_inc(h + a[i]); b[i] = h[l];", "of local 'h'"},
      {"local float t[64]; event_t e = async_work_group_copy(t, x + a[g], 64, 0); y[i] = t[a[i]]; "
       "wait_group_events(1, &e);",
       "a copy by the group"},
      {"local float t[64]; event_t e = async_work_group_strided_copy(t, x + a[g], 64, 2, 0); "
       "wait_group_events(1, &e); y[i] = t[l];",
       "past the end of argument 3"},
      {"local float t[64]; for (int q = 0; q < 6; ++q) { if (x[i] < 2) break; t[l] = x[i] /= 2; WAIT; y[i] "
       "+= t[l]; WAIT; }",
       "reached a barrier"}};
  Bodies bodies(Bodies::of(mistakes));
  bodies.context.setDebug(true);
  for (std::size_t i = 0; i < std::size(mistakes); ++i) {
    CAPTURE(mistakes[i].body);
    CHECK_REFUSED(KernelError, bodies.run(i), mistakes[i].words, "No array was changed", "()");
  }
}

TEST_CASE("Debug mode runs group copies, and a choice between the pointers of two arrays") {
  if (!hasBlocksOf64()) return;
  Bodies bodies(
      {"local uchar t[64], u[64]; local uchar* p = n ? t : u; p[l] = 3; local float s[64];"
       "event_t e = async_work_group_copy(s, x + g * 64, 64, 0); wait_group_events(1, &e); s[l] *= p[l]; "
       "WAIT;"
       "e = async_work_group_copy(y + g * 64, s, 64, 0); wait_group_events(1, &e);"});
  bodies.context.setDebug(true);
  bodies.run(0);
  CHECK(bodies.y[127] == 3 * bodies.x[127]);
}

TEST_CASE("restrict forbids one element through two pointers, and not one array") {
  const clrun::Kernel spread =
      Context()
          .compile(
              "kernel void k(global int* restrict d, global const int* restrict s, int from) {"
              "  int i = get_global_id(0); d[2 * i] = s[2 * i + from]; }")
          .kernel("k");
  Ints v = ramp<int>(8);
  spread(Range{4}, v, v, 1);
  CHECK(v == Ints{1, 1, 3, 3, 5, 5, 7, 7});
  CHECK_REFUSED(ArgumentError, spread(Range{4}, v, v, 0), "is declared restrict", "onFinding");
}

TEST_CASE("A mistake is refused after any number of right launches", "[large]") {
  const Context context = freshContext();
  const clrun::Kernel kernel = context
                                   .compile(
                                       "kernel void k(global float* x, global float* y, int step, int t) {"
                                       "  int i = get_global_id(0); y[i * step] += x[i ^ t]; }")
                                   .kernel("k");
  Buffer<float> x(context, 1024), y(context, 1024), few(context, 1000);
  for (int t = 0; t < 1000; ++t) kernel(Range{1024}, x, y, 1, t);
  CHECK_REFUSED(RangeError, kernel(Range{1024}, few, y, 1, 1000), "'x', which has 1000");
  CHECK_REFUSED(KernelError, kernel(Range{1024}, x, y, 0, 1001), "both write");
  CHECK_REFUSED(RangeError, kernel(Range{1024}, x, y, 1, 1024), "'x', which has 1024");
}

TEST_CASE("A scalar that keeps changing is checked when it reaches a new magnitude", "[large]") {
  const Context context = freshContext();
  const clrun::Kernel kernel =
      context
          .compile("kernel void k(global float* y, int t) { y[t < 4096 ? get_global_id(0) ^ 1 : 0] += 1; }")
          .kernel("k");
  Buffer<float> y(context, 1024);
  for (int t = 2048; t < 4000; ++t) kernel(Range{1024}, y, t);
  CHECK_REFUSED(KernelError, kernel(Range{1024}, y, 5000), "both write");
}

TEST_CASE("A misspelt or a compiler's built-in function switches no check off") {
  CHECK_REFUSED(BuildError, Context().compile("kernel void k(global int* o) { atom_o(o, 1); }"), "atom_o");
  Bodies bodies({"b[i + n] = __builtin_clz(1) + __builtin_bswap32(2) + __builtin_fabsf(3);"});
  CHECK_REFUSED(RangeError, bodies.run(0, Range{128}), "would write element 128");
}

TEST_CASE("Images are checked as arrays are", "[unsafe]") {
  if (!Context().device().hasImages()) return;
  const Context context = freshContext();
  context.onDebugNote([](const std::string& /*note*/) {});
  const clrun::Program program = context.compile(R"(
    #define HERE (int2)(get_global_id(0), get_global_id(1))
    #define KERNEL(name) kernel void name(read_only image2d_t s, write_only image2d_t d, global const int* at)
    KERNEL(copy) { if (get_global_id(0) < get_image_width(d)) write_imagef(d, HERE, read_imagef(s, HERE)); }
    KERNEL(shift) { write_imagef(d, HERE, read_imagef(s, HERE + 1)); }
    KERNEL(squash) { write_imagef(d, HERE / 2, read_imagef(s, CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST, HERE + 1)); }
    KERNEL(scatter) { write_imagef(d, (int2)(at[get_global_id(0)], get_global_id(1)), read_imagef(s, HERE)); })");
  const cl::ImageFormat format(CL_RGBA, CL_FLOAT);
  const clrun::Image2D source(context, 4, 2, format, ramp(32)), target(context, 4, 2, format);
  const auto run = [&](const char* name, const Range& range, const Ints& at = {0}) {
    program.kernel(name)(range, source, target, at);
  };
  for (const bool debug : {false, true}) {
    context.setDebug(debug);
    CHECK_REFUSED(clrun::Error, run("copy", Range{2, 4}), "a pixel at y = 2", "whose height is 2");
    CHECK_REFUSED(clrun::Error, run("shift", Range{4, 1}), "would read a pixel at x = 4 of argument 1 's'");
    CHECK_REFUSED(KernelError, run("squash", Range{4, 2}), "both write pixel (", "racy()");
  }
  CHECK_REFUSED(clrun::BoundsError, run("scatter", Range{4, 2}, {0, 1, 2, -1}), "wrote a pixel at x = -1");
  if (hasShadows())
    CHECK_REFUSED(KernelError, run("scatter", Range{4, 2}, {0, 1, 3, 3}), "both write pixel (3, ");
  CHECK(target.read<float>() == Floats(32));
  run("scatter", Range{4, 2}, {0, 1, 2, 3});
  CHECK(target.read<float>() == ramp(32));
}

TEST_CASE("racy(), onFinding and CLRUN_CHECKS let findings through, each as far as it says", "[unsafe]") {
  const std::vector<std::string> body{"b[0] += 1; y[i / n] = i + 1; x[i] = 2;"};
  Bodies bodies(body);
  const auto run = [&](auto&& b, std::size_t items, int n) {
    bodies.kernel(0)(Range{items}.block(1), bodies.a, b, bodies.x, bodies.y, n);
  };
  std::vector<std::string> heard;
  for (const bool debug : {false, true}) {
    CAPTURE(debug);
    bodies.context.setDebug(debug);
    bodies.context.onFinding({});
    bodies.reset();
    run(racy(bodies.b), 128, 1);
    CHECK(bodies.b[0] != 0);
    CHECK_REFUSED(KernelError, run(racy(bodies.b), 128, 2), "argument 4 'y'");
    CHECK_REFUSED(clrun::Error, run(racy(bodies.b), 129, 1), "128");

    heard.clear();
    bodies.context.onFinding(
        [&](const clrun::Error& finding) { return has(heard.emplace_back(finding.what()), "'b'"); });
    bodies.reset();
    run(bodies.b, 128, 1);
    run(bodies.b, 128, 1);
    CHECK((heard.size() == 2 && bodies.y[127] == 128));
    CHECK_REFUSED(KernelError, run(bodies.b, 128, 2), "argument 4 'y'");
    CHECK_REFUSED(ArgumentError, run(bodies.y, 128, 1), "argument 2");
  }

  const Variable warn("CLRUN_CHECKS", "warn");
  Bodies warned(body);
  const StandardError printed;
  for (const int n : {2, 4}) warned.run(0, Range{128}.block(1), n);
  CHECK(warned.x == Floats(128, 2));
  const std::string text = printed.text();
  for (const char* array : {"argument 2 'b'", "argument 4 'y'"})
    CHECK((has(text, array) && text.find(array) == text.rfind(array)));
  const Variable misspelt("CLRUN_CHECKS", "wran");
  CHECK_REFUSED(clrun::Error, freshContext(), "CLRUN_CHECKS is 'wran'");
}

}  // namespace test
