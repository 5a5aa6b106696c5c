// How items meet: races, barriers, scratch memory and values that nothing wrote.

#include "../../support/test.hpp"

namespace test {

using clrun::KernelError;

struct Together {
  // `x` holds 0, 1, 2 and so on. The kernel has its id in i, its local id in l, and a local array t.
  Ints run(const std::string& body, const Range& range = Range{32}.block(8), int n = 32,
           const BuildOptions& options = {}) {
    const std::string tile = has(body, "t[") ? "local int t[8];" : "";
    const clrun::Kernel kernel =
        context
            .compile(
                "#define SYNC barrier(CLK_LOCAL_MEM_FENCE);\nvoid sync(void) { SYNC }\n"
                "kernel void k(global int* x, global int* y, int n) { int i = get_global_id(0), l = "
                "get_local_id(0); " +
                    tile + "\n" + body + "\n}",
                BuildOptions(options).flag("-w"))
            .kernel("k");
    kernel(range, x = ramp<int>(32), y = Ints(32), n);
    return y;
  }

  Context context = freshContext();
  Ints x, y;
};

struct Case {
  const char *body, *words;
};

TEST_CASE_METHOD(Together, "A race is refused with its items, its element, its lines and a fix", "[unsafe]") {
  CHECK_REFUSED(KernelError, run("y[0] += x[i];"), "k(...): items ",
                " both write element 0 of argument 2 'y'", "(<source>:4: y[0])", "Use an atomic", "racy()");
  CHECK_REFUSED(KernelError, run("t[l] = i;\ny[i] = t[7 - l];"),
                "item 3 reads element 4 of local 't' while item 4 writes it",
                "<source>:5: t[7 - l]; <source>:4: t[l]", "Put a barrier");
  CHECK(context.stats().launches == 0);
  const Case cases[] = {
      {"if (i > 0) x[i] += x[i - 1];", "second array"},
      {"x[i] = x[n - 1 - i];", "second array"},
      {"if (i < 19) x[i] = x[i + 13];", "second array"},
      {"y[i / 2] = x[i];", "both write"},
      {"y[0] = get_group_id(0);", "both write"},
      {"x[i] = 1; barrier(CLK_GLOBAL_MEM_FENCE); y[i] = x[(i + 8) % n];", "only the items of one group"},
      {"if (i == 0) y[0] = 0; atomic_inc(y);", "both write"},
      {"t[l] = 1; SYNC for (int s = 4; s; s /= 2) if (l < s) t[l] += t[l + s]; y[i] = t[l];", "local 't'"},
      {"for (int j = 0; j < n; ++j) { t[l] = j; sync(); y[i] += t[7 - l]; }", "local 't'"},
      {"local int c; if (l == 0) c = 0; SYNC atomic_inc(&c); y[i] = c;", "local 'c'"},
      {"t[l] = 1; SYNC volatile local int* v = t; if (l < 4) { v[l] += v[l + 4]; v[l] += v[l + 2]; } y[i] = "
       "t[l];",
       "local 't'"}};
  for (const auto& mistake : cases) {
    CAPTURE(mistake.body);
    if (!has(mistake.body, "volatile") || !isOn("AMD"))
      CHECK_REFUSED(KernelError, run(mistake.body), mistake.words);
  }
  CHECK_REFUSED(KernelError, run("y[i] += 1;", Range{8, 4}), "a range of one dimension");
}

TEST_CASE_METHOD(Together, "A group with too much work to run whole is still judged rightly") {
  const auto body = [](const std::string& last) {
    return "int s = 1; for (int j = 0; j < 9; ++j) { for (int h = n; h != 1; h = h % 2 ? 3 * h + 1 : h / 2) "
           "s += h; SYNC } t[l] = s;" +
           last + "y[i] = t[7 - l];";
  };
  CHECK(run(body("SYNC "), Range{32}.block(8), 871)[0] > 871);
  CHECK_REFUSED(KernelError, run(body(""), Range{32}.block(8), 27), "local 't'");
}

TEST_CASE_METHOD(Together, "checkRaces(false) lets a race through, and nothing else", "[unsafe]") {
  const BuildOptions wanted = BuildOptions{}.checkRaces(false);
  for (const bool debug : {false, true}) {
    context.setDebug(debug);
    CHECK(run("y[0] = i + 1;", Range{32}, 32, wanted)[0] != 0);
    CHECK_REFUSED(KernelError, run("if (l < 4) { SYNC } SYNC y[i] = 1;", Range{32}.block(8), 32, wanted),
                  "barrier");
  }
}

TEST_CASE("One array for two pointers is judged as one") {
  const clrun::Program program = Context().compile(R"(
    kernel void shift(global const int* x, global int* y) { int i = get_global_id(0); if (i > 0) y[i] = x[i - 1]; }
    kernel void apart(global const int* restrict x, global int* y, int at) { int i = get_global_id(0); y[at + i] = x[i]; })");
  Ints v = ramp<int>(8), other(8);
  const Buffer<int> resident(Context(), v);
  program.kernel("shift")(0, v, other);
  CHECK_REFUSED(KernelError, program.kernel("shift")(0, v, v), "the same memory", "Pass separate arrays");
  CHECK_REFUSED(KernelError, program.kernel("shift")(0, resident, resident.slice(0, 8)), "the same memory");
  CHECK_REFUSED(ArgumentError, program.kernel("apart")(Range{4}, v, v, 0), "'x' is declared restrict");
  program.kernel("apart")(Range{4}, v, v, 4);
  CHECK(v[7] == 3);
}

TEST_CASE_METHOD(Together, "Barriers that differ, unset values and endless loops are refused") {
  const Case cases[] = {
      {"if (l < 4) { SYNC }", "item 4 of its group ends without it"},
      {"if (l < 4) { SYNC } else { SYNC }", "item 4 of its group waits at another"},
      {"for (int j = 0; j <= l; ++j) SYNC sync();", "waits at another"},
      {"int s; for (int j = 0; j < 100 * n; ++j) s += x[j % n]; y[i] = s;", "nothing wrote"},
      {"int v[2]; v[0] = 1; y[i] = v[l % 2];", "reaches memory"},
      {"int j; if (j < n) y[i] = 1;", "reaches a branch"},
      {"int4 v; vstore4(v + 1, i / 4, y);", "nothing wrote"},
      {"if (l < 7) t[l] = 1; SYNC y[i] = t[l];", "item 7 uses a value that nothing wrote (<source>:4: t[l])"},
      {"for (size_t j = n; j >= 0; --j) y[i] += 1;", "can never leave a loop (<source>:4: j >= 0)"},
      {"for (uchar j = 0; j < 10 * n; ++j) y[i] += 1;", "never leave"},
      {"for (int s = 0, turns = 0; s < n; s *= 2) y[i] = ++turns;", "never leave"},
      {"for (int j = 0; j < n; j += n / 64) y[i] += x[i];", "never leave"}};
  for (const Case& wrong : cases) {
    CAPTURE(wrong.body);
    CHECK_REFUSED(KernelError, run(wrong.body), wrong.words);
  }
  CHECK_REFUSED(RangeError, run("t[l] = 1;", Range{32}.block(16)),
                "item 8 would write element 8 of local 't', which has 8", "the block is 16");
  CHECK_REFUSED(RangeError, run("int v[4]; for (int j = 0; j < n; ++j) v[j] = j;"),
                "element 4 of private 'v'");
  CHECK_REFUSED(RangeError,
                run("event_t e = async_work_group_copy(&t[0], x, 9, 0); wait_group_events(1, &e);"),
                "local 't'");
  CHECK_REFUSED(RangeError, run("SYNC y[i] = 1;", Range{30}.block(8)), "roundUp", "do not return early");
}

TEST_CASE_METHOD(Together, "A return before a barrier runs only where the vendor says that it may",
                 "[unsafe]") {
  const char* body = "if (i >= n) return; t[l] = i; SYNC y[i] = t[0];";
  if (!isOn("NVIDIA") && !isOn("AMD"))
    CHECK_REFUSED(KernelError, run(body, Range{32}.block(8), 30), "item 30 of its group ends without it");
  if (isOn("NVIDIA")) CHECK(run(body, Range{32}.block(8), 30)[29] == 24);
  context.setDebug(true);
  CHECK_REFUSED(KernelError, run(body, Range{32}.block(8), 30), "item 30");
}

TEST_CASE_METHOD(Together, "Correct kernels that look like mistakes run, in debug mode too", "[unsafe]") {
  const std::pair<const char*, int> cases[] = {
      {"t[l] = x[i]; for (int s = 4; s; s /= 2) { sync(); if (l < s) t[l] += t[l + s]; } if (l == 0) y[i / "
       "8] = t[0];",
       28},
      {"if (x[i] > 3) y[0] = 1;", 1},
      {"y[0] = x[5] * 2 + n;", 42},
      {"y[0] = x[l % 2] + x[1 - l % 2];", 1},
      {"y[i / 4] = floor(i / 4.1f + 0.1f * (i % 4 == 0)) * 0 + 3;", 3},
      {"if (i < 31) { y[i] = i * x[2]; y[i + 1] = i * x[2] + x[2]; }", 0},
      {"global int2* v = (global int2*)x; int s = 0; for (int j = 0; j < 16; ++j) { int2 o = v[j]; if (o.x > "
       "3) s += 1; } if (i < 16) v[i].y = s; y[i] = s;",
       14},
      {"local int c; c = n; y[i] = c;", 32},
      {"if (i % 2 && i < n - 1) x[i] = x[i - 1] + x[i + 1]; y[i] = 7;", 7},
      {"if (x[i / 8 * 8] > 0) return; t[l] = i; SYNC y[i] = t[7 - l];", 7},
      {"for (int j = l; j < 20; j += 8) { if (x[j] < 0) return; } SYNC y[i] = 4;", 4},
      {"if (x[i] > 3) { if (n < 0) SYNC } y[i] = 5;", 5},
      {"for (int j = 0;; ++j) { SYNC if (j > x[1]) break; if (x[i] > 3) continue; y[i] += 1; }", 2},
      {"if (l < 7) t[l] = l + 1; SYNC int next = t[l]; y[i] = l < 7 ? next : 0;", 1},
      {"int v; if (x[i] >= 0) v = 6; y[i] = v;", 6},
      {"int v; for (int j = 0; j < 100 * n; ++j) if (j == 1000) v = 8; y[i] = v;", 8},
      {"int2 v; v.x = 9; if (i < 16) vstore2(v, i, y);", 9},
      {"int old = y[0], was; do { was = old; } while ((old = atomic_cmpxchg(y, was, was + 1)) != was);", 32},
      {"if (l == 0) { y[1 + i / 8] = 1; mem_fence(CLK_GLOBAL_MEM_FENCE); if (atomic_inc(y + 9) == 3) y[0] = "
       "atomic_or(y + 1, 0) + (y[4] >= 0); }",
       2}};
  for (const auto& [body, first] : cases) {
    for (const bool debug : {false, true}) {
      CAPTURE(body, debug);
      context.onDebugNote(
          [](const std::string& note) { CHECK((!has(note, "not checked") || isAboutTheDevice(note))); });
      context.setDebug(debug);
      CHECK(run(body)[0] == first);
    }
  }
}

TEST_CASE_METHOD(Together, "Debug mode finds the same where data decides, and changes no array", "[unsafe]") {
  context.setDebug(true);
  const Case cases[] = {
      {"y[i] = 1; if (x[i] > 20) SYNC", "reached a barrier (<source>:4: barrier"},
      {"y[i] = 1; if (x[i] == 20) return; sync();", "on a path that item 20 of its group did not take"},
      {"y[i] = 1; for (int j = 0; j < x[i] % 2; ++j) sync();", "reached a barrier (<source>:2"},
      {"y[i] = 1; for (int j = l; j < 20; j += 8) { if (x[j] == 9) return; } if (n > 0) SYNC",
       "reached a barrier"},
      {"y[i] = 1; t[l] = 1; SYNC y[i] = t[x[i]];", "past the end of local 't' (index 31 of 8"},
      {"int v[4] = {0}; v[x[i] / 4] = 1; y[i] = v[0];", "past the end of private 'v'"},
      {"y[i] = (*(global int2*)(x + x[i] % 2)).y;",
       "byte 4 of argument 1 'x' through a pointer that must be aligned to 8"},
      {"y[i] = 1;\nassert(x[i] != 17);", "an assert failed in item 17 (<source>:5: assert(x[i] != 17))"},
      {"y[x[i] / 2] += 1;", "both write element"},
      {"y[x[i] / 2] = i;", "both write element"},
      {"y[i] = 1; y[i] += y[x[i] ^ 1];", "while item"},
      {"t[l] = l; y[i] = t[x[l] ^ 1];", "of local 't' while item"},
      {"if (x[i] != 20) t[l] = 1; SYNC y[i] = t[l];",
       "item 20 used element 4 of local 't', which nothing gave a first value"},
      {"atomic_inc(&t[x[l]]); SYNC atomic_add(y, 1); y[i / 8 * 8 + 1] = t[0];",
       "nothing gave a first value"}};
  for (const Case& wrong : cases) {
    CAPTURE(wrong.body);
    if (!context.device().hasExtension("cl_khr_int64_base_atomics") && &wrong >= &cases[7]) break;
    CHECK_REFUSED(KernelError, run(wrong.body), wrong.words, "No array was changed");
    CHECK(y == Ints(32));
  }
}

TEST_CASE_METHOD(Together, "Outside debug mode an assert does nothing, and a program may have its own") {
  CHECK(run("assert(++y[i] < 0); y[i] += 2;")[0] == 2);
  for (const char* own : {"#define assert(x) *y = x\n", "void assert(int x) {}\n"}) {
    Ints v(1);
    context.setDebug(true);
    context.compile(own + std::string("kernel void k(global int* y) { assert(0); *y += 1; }"))
        .kernel("k")(Range{1}, v);
    CHECK(v[0] == 1);
  }
}

TEST_CASE_METHOD(Together, "Debug mode notes a warning, an idle dimension and the first NaN") {
  std::vector<std::string> notes;
  context.setDebug(true);
  context.onDebugNote([&](const std::string& note) {
    if (!isAboutTheDevice(note)) notes.push_back(note);
  });
  const clrun::Kernel root = context
                                 .compile(
                                     "kernel void root(global const float* x, global float* y) "
                                     "{\ny[get_global_id(0)] = sqrt(x[get_global_id(0)]); }")
                                 .kernel("root");
  Floats results(2);
  root(0, Floats{1, std::numeric_limits<float>::quiet_NaN()}, results);
  CHECK(notes.empty());
  root(0, Floats{1, -1}, results);
  run("y[i + get_global_id(1)] = 1;");
  REQUIRE(notes.size() == 2);
  CHECK(has(notes[0], "item 1 stored a NaN in element 1 of argument 2 'y' (<source>:2: y["));
  CHECK(has(notes[1], "second dimension"));
  for (const std::size_t count : {3U, 3U}) {
    const clrun::Program program =
        context.compile("#warning look here\nkernel void k(global int* y) { *y = 1; }");
    program.kernel("k")(Range{1}, y = Ints(1));
    CHECK(notes.size() == (has(program.log(), "look here") ? count : 2));
  }
}

TEST_CASE("A pointer that a kernel finds in a struct must point into the call's SvmVectors") {
  if (!Context().device().hasSvm()) return;
  struct Link {
    int* target;
  };
  const clrun::Kernel follow = Context()
                                   .compile(
                                       "typedef struct { global int* target; } Link;\n"
                                       "kernel void k(global const Link* links, global int* all) { "
                                       "*links[get_global_id(0)].target += 1; }",
                                       BuildOptions{}.flag("-cl-std=CL3.0"))
                                   .kernel("k");
  int onHost = 0;
  clrun::SvmVector<int> all(Context(), 2), others(Context(), 1);
  CHECK_REFUSED(ArgumentError, follow(Range{2}, std::vector<Link>{{all.data()}, {&onHost}}, all),
                "'target' of element 1", "SvmVector");
  CHECK_REFUSED(ArgumentError,
                follow(Range{1}, clrun::SvmVector<Link>(Context(), {Link{others.data()}}), all),
                "'target' of element 0");
  follow(Range{2}, std::vector<Link>{{all.data()}, {&all[1]}}, all);
  CHECK(all[1] == 1);
}

TEST_CASE("A sampler that does not suit the read is refused") {
  if (!Context().device().hasImages()) return;
  const clrun::Program program = Context().compile(R"(
    constant sampler_t smooth = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_LINEAR;
    kernel void given(read_only image2d_t p, sampler_t s, global int* y) { *y = read_imagei(p, s, (int2)(0)).x; }
    kernel void own(read_only image2d_t p, global int* y) { *y = read_imagei(p, smooth, (float2)(0)).x; })");
  const clrun::Image2D image(Context(), 1, 1, cl::ImageFormat(CL_RGBA, CL_SIGNED_INT32), Ints(4, 5));
  Ints y(1);
  CHECK_REFUSED(ArgumentError, program.kernel("given")(Range{1}, image, clrun::sampler(Context(), true), y),
                "normalised", "integer coordinates");
  CHECK_REFUSED(ArgumentError, program.kernel("own")(Range{1}, image, y), "filters linearly", "read_imagei");
  program.kernel("given")(Range{1}, image, clrun::sampler(Context()), y);
  CHECK(y[0] == 5);
}

TEST_CASE_METHOD(Together, "A branch on a bad value spoils only what it assigns") {
  const std::string start = "int s = atomic_add(&x[i], 0), u, other = 0; if (u > 0) other = 1;";
  CHECK(run(start + "y[i] = s;") == ramp<int>(32));
  CHECK_REFUSED(KernelError, run(start + "y[i] = s + other;"), "nothing wrote");
}

}  // namespace test
