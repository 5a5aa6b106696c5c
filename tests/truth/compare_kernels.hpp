#pragma once

// Holds what clrun reads in generated kernels against what they do on Oclgrind. A twin of each kernel runs
// with the analysis off, and records its accesses. Then:
// - a launch may be refused only if Oclgrind reported the twin;
// - otherwise both give the same results, though Oclgrind copies every array;
// - each recorded access lies in the footprint of its item, and of a box around it.
// The kernel itself is optimised, and runs as its unaliased, its plain or a fixed build. Some
// also run with each group as a piece, on windows of their arrays, and with a failure at some step.
// Kernels whose items meet are their own twins. Each launch is also made in debug mode, and with the kernel
// spelt in another way, after a history of other calls. Neither may lose a finding.

#include <clrun/clrun.hpp>
#include <clrun/detail/program/program_state.hpp>
#include <clrun/detail/transfer/queue_state.hpp>
#include <fstream>
#include <iostream>

#include "../faults/driver.hpp"
#include "kernel_rules.hpp"
#include "one_verdict.hpp"
#include "together_rules.hpp"

namespace truth {

namespace detail = clrun::detail;
using Ints = std::vector<int>;
using Trace = std::vector<cl_ulong>;

struct Tally {
  std::size_t kernels = 0, followed = 0, launches = 0, faulty = 0, refused = 0, accesses = 0, spared = 0,
              cut = 0, retried = 0, disagreements = 0;
  std::size_t races = 0, missedRaces = 0;  // These count launches in which Oclgrind reports one.
};

struct Launch {
  detail::RangeData range;
  int n, m;
  std::vector<Ints> arrays;
  bool isAliased = false;  // If so, `x` is given the memory of `w`.
  bool isFixed = false;    // If so, `m` is built into the kernel, but not into its twin.
  bool isCut = false;

  std::size_t bytes() const {
    std::size_t sum = 0;
    for (const Ints& array : arrays) sum += array.size() * sizeof(int);
    return sum;
  }

  detail::LaunchNumbers numbers() const {
    detail::LaunchNumbers all(range);
    for (const Ints& array : arrays)
      all.values[all.count++] = static_cast<std::int64_t>(array.size() * sizeof(int));
    for (const int value : {n, m}) all.values[all.count++] = value;
    return all;
  }

  template <class Array, class... More>
  void run(const clrun::Kernel& kernel, std::vector<Array>& v, More&... more) const {
    kernel(clrun::Range{range.size[0], range.size[1]}.block(range.block[0]).offset(range.offset[0]), v[0],
           v[1], v[2], v[isAliased ? 2 : 3], v[4], n,
           isFixed && std::is_same_v<Array, Ints> ? clrun::fixed(m) : clrun::Arg(m), more...);
  }

  std::vector<Ints> results(const clrun::Kernel& kernel) const {
    std::vector<Ints> copies = arrays;
    run(kernel, copies);
    return copies;
  }

  // The library's own buffers may be larger than their arrays, which would hide overruns from Oclgrind.
  template <class... More>
  std::vector<Ints> exactResults(const clrun::Kernel& twin, More&... more) const {
    std::vector<Ints> copies = arrays;
    std::vector<cl::Buffer> exact;
    exact.reserve(copies.size());
    for (Ints& array : copies)
      exact.emplace_back(twin.context().cl(), CL_MEM_COPY_HOST_PTR, array.size() * sizeof(int), array.data());
    run(twin, exact, more...);
    for (std::size_t i = 0; i < copies.size(); ++i)
      clrun::Buffer<int>(twin.context(), exact[i]).read(copies[i]);
    return copies;
  }
};

inline Launch randomLaunch(std::mt19937& random, bool itemsMeet) {
  // At an offset, Oclgrind's race detector puts items into the wrong groups.
  const std::size_t width = 4 + 4 * (random() % 3), height = random() % 4 == 0 ? 2 : 1,
                    offset = random() % 8 == 0 && !itemsMeet ? 1 : 0;
  const std::size_t items = width * height;
  const auto near = [&](std::size_t size) { return size - 1 + (random() % 6 == 0 ? random() % 3 : 1); };
  Launch launch{{2, {width, height, 1}, {offset, 0, 0}, {4, 1, 1}},
                static_cast<int>(near(items)),
                static_cast<int>(random() % 4),
                {}};
  for (std::size_t i = 0; i < 5; ++i) {
    Ints& array = launch.arrays.emplace_back(itemsMeet ? 2 * items
                                                       : near(i == 4              ? 2 * (items + offset)
                                                              : random() % 3 == 0 ? items
                                                                                  : 4 * items));
    for (int& value : array)
      value = static_cast<int>(i < 2 ? random() % 4
                                     : 100 + random() % 1000 * 1000 +
                                           static_cast<std::size_t>(&value - array.data()) * 7 + i);
  }
  launch.isAliased = random() % 4 == 0;
  if (launch.isAliased) launch.arrays[3] = launch.arrays[2];
  return launch;
}

// It tries each step along the first `rank` axes.
inline bool holds(const detail::StridedBox& box, std::int64_t offset, std::size_t rank) {
  if (rank == 0) return offset >= 0 && offset < box.run;
  const detail::Axis& axis = box.axes[rank - 1];
  for (std::size_t step = 0; step < axis.count && offset >= 0; ++step, offset -= axis.step) {
    if (holds(box, offset, rank - 1)) return true;
  }
  return false;
}

inline bool isInFootprint(const detail::KernelFacts& facts, const detail::LaunchNumbers& numbers,
                          const detail::ItemBox& items, std::uint32_t array, std::int64_t byte) {
  detail::Footprint footprint(facts, numbers);
  footprint.cover(items);
  for (const detail::PossibleAccess& access : facts.accesses) {
    detail::StridedBox bytes;
    if (access.object != array || !footprint.mayHappen(access)) continue;
    if (footprint.bytesOf(access).isAnything()) return true;
    if (byte < footprint.bytesOf(access).low || byte > footprint.bytesOf(access).high) continue;
    footprint.stridedBytesOf(access, bytes);
    if (holds(bytes, byte - bytes.start, bytes.rank)) return true;
  }
  return !facts.parameters[array].isBounded;
}

// Says which access lies outside its footprint, if one does.
inline std::string checkTrace(const detail::KernelFacts& facts, const Launch& launch, const Trace& trace,
                              Tally& tally) {
  const detail::LaunchNumbers numbers = launch.numbers();
  const detail::ItemBox all = detail::allItems(numbers);
  for (std::size_t item = 0; (item + 1) * kTraceLength < trace.size(); ++item) {
    const auto x = static_cast<std::int64_t>(item % launch.range.size[0]) + all[0].low,
               y = static_cast<std::int64_t>(item / launch.range.size[0]);
    const cl_ulong* own = &trace[(item + 1) * kTraceLength];
    for (std::size_t at = 1; at < own[0]; at += 2, ++tally.accesses) {
      std::uint32_t array = 0;
      while (array < 4 && own[at] - trace[array] >= launch.arrays[array].size() * sizeof(int)) ++array;
      for (const cl_ulong byte : {own[at] - trace[array], own[at] - trace[array] + own[at + 1] - 1}) {
        for (const detail::ItemBox& box : {all,
                                           {detail::point(x), detail::point(y), all[2]},
                                           {detail::between(x, all[0].high), all[1], all[2]}}) {
          if (!isInFootprint(facts, numbers, box, array, static_cast<std::int64_t>(byte)))
            return detail::cat({"item ", x, ", ", y, " touched byte ", byte, " of array ", array,
                                ", outside its footprint"});
        }
      }
    }
  }
  return {};
}

class KernelComparison {
 public:
  static constexpr std::size_t kKernelsInAProgram = 20;

  // Oclgrind writes its reports to the file `log`.
  KernelComparison(const char* log, bool itemsMeet) : log_(log), itemsMeet_(itemsMeet) {
    context_.onDebugNote([](const std::string& /*note*/) {});
  }

  Tally tally;

  void compareProgram(unsigned seed) {
    std::mt19937 random(seed);
    Grammar grammar(itemsMeet_ ? kTogetherRules : kKernelRules, random);
    const std::string prelude = grammar.expand(itemsMeet_ ? kTogetherPrelude : kPrelude);
    std::vector<std::string> kernels;
    std::string source = prelude;
    while (kernels.size() < kKernelsInAProgram)
      source += kernels.emplace_back("kernel void k" + std::to_string(kernels.size()) +
                                     grammar.expand(itemsMeet_ ? kTogetherKernel : kKernel));
    std::string otherSource = prelude;
    for (const std::string& kernel : kernels) otherSource += respell(kernel);
    // Oclgrind's search for unset values fails on some instructions of optimised code.
    const auto options = clrun::BuildOptions{}.flag(itemsMeet_ ? "-w -cl-opt-disable" : "-w").cache(false);
    const clrun::Program read = context_.compile(kPlainMacros + source, options),
                         twin = context_.compile(
                             kTracingMacros + withBarriersInPlace(source),
                             clrun::BuildOptions(options).flag("-cl-opt-disable").analyse(false));
    const clrun::Program respelt = context_.compile(kPlainMacros + otherSource, options);
    for (std::size_t k = 0; k < kernels.size(); ++k, ++tally.kernels) {
      const std::string name = "k" + std::to_string(k);
      const detail::KernelFacts& facts = read.internal()->find(name).facts;
      tally.followed += facts.isFollowed ? 1 : 0;
      for (int turn = 0; turn < 4; ++turn, ++tally.launches) {
        Launch launch = randomLaunch(random, itemsMeet_);
        launch.isFixed = k == 1 && turn == 0;
        launch.isCut = k % 5 == 0;
        std::string problem = itemsMeet_ ? compareMeeting(launch, read.kernel(name), twin.kernel(name))
                                         : compareLaunch(launch, read.kernel(name), twin.kernel(name), facts);
        addHistory(respelt.internal()->find(name), launch.numbers());
        if (problem.empty()) problem = compareVerdicts(launch, read.kernel(name), respelt.kernel(name));
        context_.trim();  // Oclgrind clears its records of every buffer at each launch.
        if (problem.empty()) continue;
        if (isOclgrindsFault(problem, launch, read.kernel(name), source, options)) {
          ++tally.retried;
          continue;
        }
        ++tally.disagreements;
        std::cout << "Seed " << seed << ": " << problem << "\nRange " << launch.range.str(launch.range.size)
                  << " at " << launch.range.offset[0] << ", n = " << launch.n << ", m = " << launch.m
                  << (launch.isAliased ? ", aliased" : "") << ", lengths";
        for (const Ints& array : launch.arrays) std::cout << ' ' << array.size();
        std::cout << '\n'
                  << (itemsMeet_ ? "" : prelude.substr(0, prelude.find("typedef struct { int at")))
                  << kernels[k] << std::endl;
        break;
      }
    }
  }

 private:
  std::string newReports() {
    std::ifstream file(log_);
    file.seekg(static_cast<std::streamoff>(seen_));
    std::string text(std::istreambuf_iterator<char>(file), {});
    seen_ += text.size();
    return text;
  }

  // Oclgrind gets some optimised switch statements wrong, with or without the library's help. It also keeps
  // one write for each element, so two of the same value can hide a third from it, unless it reports those
  // too.
  bool isOclgrindsFault(const std::string& problem, const Launch& launch, const clrun::Kernel& kernel,
                        const std::string& source, clrun::BuildOptions options) {
    options.analyse(false);
    if (!itemsMeet_) {
      const clrun::Kernel plain = context_.compile(kPlainMacros + source, options).kernel(kernel.name());
      return problem == "the results differ" && launch.exactResults(plain) == launch.results(kernel);
    }
    const std::string log = std::string(log_) + ".strict";
    setenv("OCLGRIND_LOG", log.c_str(), 1);
    setenv("OCLGRIND_UNIFORM_WRITES", "1", 1);
    launch.exactResults(
        clrun::Context(context_.device()).compile(kPlainMacros + source, options).kernel(kernel.name()));
    std::ifstream file(log);
    return detail::contains(problem, "nothing to order") &&
           detail::contains(std::string(std::istreambuf_iterator<char>(file), {}), "data race");
  }

  std::string compareLaunch(const Launch& launch, const clrun::Kernel& kernel, const clrun::Kernel& twin,
                            const detail::KernelFacts& facts) {
    Trace trace((launch.range.size[0] * launch.range.size[1] + 1) * kTraceLength);
    newReports();
    expected_ = launch.exactResults(twin, trace);
    reports_ = newReports();
    const bool overran = detail::contains(reports_, "Invalid ");
    tally.faulty += overran ? 1 : 0;
    const std::uint64_t before = context_.stats().bytesToDevice;
    if (std::string problem = attempt(launch, kernel, isFound_); !problem.empty()) return problem;
    tally.spared += !isFound_ && context_.stats().bytesToDevice - before < launch.bytes() ? 1U : 0U;
    if (launch.isCut && !overran && !agreesInPieces(launch, kernel, expected_))
      return "the results differ in pieces";
    return overran || !facts.isFollowed || launch.isAliased ? "" : checkTrace(facts, launch, trace, tally);
  }

  bool agreesInPieces(const Launch& launch, const clrun::Kernel& kernel, const std::vector<Ints>& expected) {
    detail::CutLimits& limits = context_.internal()->context.cutLimits;
    const detail::CutLimits usual = std::exchange(limits, {0, 1, 1, 1});
    const std::uint64_t before = context_.stats().launches;
    bool agrees = launch.results(kernel) == expected;
    const std::uint64_t pieces = context_.stats().launches - before;
    tally.cut += pieces > 1 ? 1 : 0;
    for (const char* call : {"clEnqueueWriteBuffer", "clEnqueueNDRangeKernel", "clEnqueueReadBuffer"}) {
      std::vector<Ints> arrays = launch.arrays;
      fault::failOnce(static_cast<long>(tally.launches % (2 * pieces)), CL_DEVICE_NOT_AVAILABLE, call);
      try {
        if (pieces > 1) launch.run(kernel, arrays);
      } catch (const clrun::SplitError& error) {
        Ints own = launch.arrays[4];
        for (const clrun::ItemRange items : error.completed()) {
          for (std::size_t at = 2 * (items.begin + launch.range.offset[0]);
               at < std::min(2 * (items.end + launch.range.offset[0]), own.size()); ++at)
            own[at] = expected[4][at];
        }
        agrees = agrees && arrays[4] == own;
      }
      fault::endPlan();
    }
    limits = usual;
    return agrees;
  }

  std::string compareMeeting(const Launch& launch, const clrun::Kernel& kernel, const clrun::Kernel& twin) {
    newReports();
    expected_ = launch.exactResults(twin);
    reports_ = newReports();
    tally.faulty += reports_.empty() ? 0U : 1U;
    return attempt(launch, kernel, isFound_);
  }

  // Says what is wrong with the outcome, if anything. A finding must be one that Oclgrind reports too.
  std::string attempt(const Launch& launch, const clrun::Kernel& kernel, bool& isFound) const {
    isFound = false;
    try {
      return launch.results(kernel) != expected_ && reports_.empty() ? "the results differ" : "";
    } catch (const clrun::Error& error) {
      isFound = true;
      const auto says = [&](const char* words) { return detail::contains(error.what(), words); };
      const char* report = "Invalid ";
      if (says("nothing ")) report = "nitialized";
      if (says("a barrier (")) report = "divergence";
      if (says("nothing to order")) report = "data race";
      // After a divergence, Oclgrind's items no longer do what a device's would.
      if (detail::contains(reports_, report) || detail::contains(reports_, "divergence")) return "";
      return error.what() + ("\nOclgrind: " + reports_.substr(0, 200));
    }
  }

  std::string compareVerdicts(const Launch& launch, const clrun::Kernel& kernel,
                              const clrun::Kernel& respelt) {
    tally.refused += isFound_ ? 1 : 0;
    bool isFoundAgain = false;
    if (std::string problem = attempt(launch, respelt, isFoundAgain); !problem.empty()) return problem;
    if (isFoundAgain != isFound_)
      return isFound_ ? "the other spelling loses the finding" : "only the other spelling has a finding";

    context_.setDebug(true);
    std::string problem = attempt(launch, kernel, isFoundAgain);
    context_.setDebug(false);
    if (problem.empty() && isFound_ && !isFoundAgain) problem = "debug mode loses the finding";
    const bool races = detail::contains(reports_, "data race");
    tally.races += races ? 1 : 0;
    tally.missedRaces += races && !isFoundAgain ? 1 : 0;

    return problem;
  }

  const clrun::Context context_;  // A second one would start the log again.
  const char* log_;
  const bool itemsMeet_;
  std::size_t seen_ = 0;

  // These are of the launch in hand.
  std::vector<Ints> expected_;
  std::string reports_;
  bool isFound_ = false;  // Outside debug mode, clrun found a mistake in it.
};

}  // namespace truth
