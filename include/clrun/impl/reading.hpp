#pragma once

// The code that reads and rewrites kernels. It runs once for each program, yet is half of the library. So
// where each source file compiles it, g++ is told to spend little time on it. What a launch or the
// application uses too is included first, and so keeps the usual optimisation.

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <forward_list>
#include <list>
#include <map>
#include <optional>
#include <set>

#include "../detail/analysis/fill.hpp"
#include "../detail/analysis/uses.hpp"
#include "../detail/base/scoped_value.hpp"
#include "../detail/base/shared.hpp"
#include "../detail/program/disk_cache.hpp"
#include "../detail/program/lane_prospects.hpp"
#include "search.hpp"

#if defined(__OPTIMIZE__) && !defined(CLRUN_COMPILED) && !defined(__clang__) && !defined(__NVCC__) && \
    __GNUC__ >= 12
#define CLRUN_READS_LIGHTLY_OPTIMISED
#pragma GCC push_options
#pragma GCC optimize("Og")
#endif

#include "../detail/program/loader.hpp"
#include "../detail/program/write_copies.hpp"

namespace clrun::CLRUN_DETAIL {

CLRUN_API std::shared_ptr<ProgramState> loadFile(const SharedContext& context, const BuildSettings& settings,
                                                 const std::filesystem::path& path,
                                                 const EmbeddedBundle* own) {
  return ProgramLoader(context, settings).fromFile(path, own);
}

CLRUN_API std::shared_ptr<ProgramState> loadText(const SharedContext& context, const BuildSettings& settings,
                                                 std::string_view text) {
  return ProgramLoader(context, settings).fromText(text);
}

CLRUN_API std::shared_ptr<ProgramState> loadHandle(const SharedContext& context, const cl::Program& program) {
  return ProgramLoader(context, {}).fromHandle(program);
}

CLRUN_API std::string writeFromUnit(ProgramState& program, FunctionRef<std::string(Unit&)> write) {
  const std::lock_guard lock(program.mutex);
  if (!program.unit) {
    auto unit = makeShared<Unit>(*program.text);
    unit->parse();
    program.unit = std::move(unit);
  }
  return write(*program.unit);
}

CLRUN_API cl::Program plainProgramOf(ProgramState& program) {
  if (!program.isUnaliased) return program.handle;
  const std::lock_guard lock(program.makingPlain);
  if (program.plain() != nullptr) return program.plain;
  const std::string text = writeFromUnit(program, [](Unit& unit) { return unit.program.source.text(); });
  Compiled compiled = buildOwnText(program, text, cat({program.flags, " -w", kArgInfo}), true);
  if (!compiled.ok() && program.context->device.quirks.argInfoBreaksEmptyKernels)
    compiled = buildOwnText(program, text, program.flags + " -w", true);
  if (!compiled.ok())
    throw BuildError(cat({"could not build ", program.name}), compiled.status, compiled.log);
  return program.plain = compiled.program;
}

CLRUN_API void makeCopy(KernelState& kernel, const CopyKind& kind, KernelBuild::Kind build,
                        KernelCopy& copy) {
  ProgramState& program = kernel.program;
  const bool isForDebugMode = build == KernelBuild::Kind::Checked;
  try {
    if (!kernel.facts.isFollowed) throw NotUnderstood{"its body was not followed"};
    // The copy would have variables of its own, and a kernel that is called would have other arrays.
    if (kernel.may(kState | kCallsKernel))
      throw NotUnderstood{"it calls a kernel, or uses a variable of the program"};
    CheckedLayout layout;
    const std::string text = writeFromUnit(
        program, [&](Unit& unit) { return writeCopy(unit, kernel, kind, isForDebugMode, layout); });
    if (text.empty()) return;
    const Compiled compiled = buildOwnText(program, text, program.flags + " -w", !isForDebugMode);
    if (compiled.ok()) {
      copy.build = buildIn(compiled.program, kernel, build);
      copy.build->checks = layout;
      return;
    }
    copy.problem = describeExcessParameters(kernel, build);
    if (!copy.problem.empty()) return;
    copy.problem = "the driver did not build clrun's copy of it";
    onFailedCopy().load()(text, compiled.log);
  } catch (const NotUnderstood& failure) {
    copy.problem = failure.reason;
  }
}

CLRUN_API LaneProspects findLaneProspects(KernelState& kernel) {
  LaneProspects prospects;
  const char* why = whyNoLanes(kernel.facts, kernel.signature);
  if (!kernel.usesBody || !kernel.program.checksRaces) why = "its body or its races are not checked";
  if (why != nullptr) return {why, {}};
  try {
    writeFromUnit(kernel.program, [&](Unit& unit) {
      for (const LaneAxes axes : {kAlongX, kAlongY, kBothAxes})
        prospects.surveys[axes] = surveyLanes(unit, *unit.kernel(kernel.signature.name).function, axes);
      return std::string();
    });
  } catch (const NotUnderstood& failure) {
    prospects.whyNone = failure.reason;
  }
  return prospects;
}

}  // namespace clrun::CLRUN_DETAIL

#ifdef CLRUN_READS_LIGHTLY_OPTIMISED
#pragma GCC pop_options
#endif
