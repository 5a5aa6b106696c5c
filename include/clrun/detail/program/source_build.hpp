#pragma once

// Builds a program from its text, and learns what the disk cache keeps of it.

#include <functional>
#include <optional>

#include "../base/find.hpp"
#include "../frontend/recursion.hpp"
#include "../rewrite/faster_copies.hpp"
#include "ask_conditions.hpp"
#include "cache_entry.hpp"
#include "confirm.hpp"
#include "parameters.hpp"
#include "probe.hpp"

namespace clrun::CLRUN_DETAIL {

class SourceBuild {
 public:
  SourceBuild(const ContextState& context, std::string given) : flags(std::move(given)), context_(context) {}

  std::string flags;
  ProgramEntry entry;
  cl::Program program;

  // Each wrong guess at a condition may bring new ones to light, so this goes on until the driver agrees.
  void compile(ProgramText& text, const BuildSettings& settings) {
    for (;;) {
      Unit unit(text);
      const std::vector<Condition>& conditions = unit.program.conditions;
      const bool asksFirst = anyOf(conditions, std::mem_fn(&Condition::isDoubtful));
      const auto wasMisjudged = [&] { return askConditions(context_, unit.program, flags, text.answers); };
      if (asksFirst && wasMisjudged()) continue;

      unit.parse();
      std::vector<Reading> readings = readKernels(unit);
      entry.unaliased = settings.analyse ? writeUnaliased(unit, readings, !settings.checkRaces) : "";
      std::optional<TypeProbe> types(std::in_place, context_, unit, flags);
      // Only a copy carries the claims, since its failure falls back on the source, and on a probe.
      if (!entry.unaliased.empty())
        append(entry.unaliased, {"\n", unit.program.undefines, types->claimLayouts()});

      const Source& source = unit.program.source;
      const Compiled compiled = build(entry.unaliased.empty() ? source.text() : entry.unaliased);
      if (!compiled.ok() && !asksFirst && wasMisjudged()) continue;
      if (entry.unaliased.empty()) {
        acceptWithSignatures(compiled, source);
      } else if (!acceptCopy(compiled, source, readings)) {
        types.emplace(context_, unit, flags);
      }
      refuseRecursion(unit);
      keepFacts(unit, *types, readings);
      entry.lookups = text.files.lookups();
      entry.answers = text.answers;
      entry.hasVariables = unit.parser.hasState || (unit.mayHaveState() && contains(flags, "-cl-std="));
      entry.mayKeepBinary = mayKeepBinary(unit);
      return;
    }
  }

  // The same for an entry from an earlier build, which has no binary.
  void compileAgain(ProgramText& text, const BuildSettings& settings) {
    const Compiled compiled =
        build(entry.unaliased.empty() ? Unit(text).program.source.text() : entry.unaliased);
    program = compiled.program;
    if (!compiled.ok()) compile(text, settings);
  }

  Compiled withArgInfo(FunctionRef<Compiled(const std::string& flags)> buildWith) {
    Compiled compiled = buildWith(flags + kArgInfo);
    lostArgInfo_ =
        !compiled.ok() && device_.quirks.argInfoBreaksEmptyKernels && contains(compiled.log, "ptxas");
    return lostArgInfo_ ? buildWith(flags) : compiled;
  }

  // Throws a BuildError unless the build succeeded.
  void accept(const Compiled& compiled, const Source& source) {
    entry.log = source.inUserTerms(compiled.log, device_.quirks.logPositionPrefix);
    program = compiled.program;
    if (compiled.ok()) return;
    std::string message = cat({"could not build ", source.name(), " for ", device_.name});
    if (compiled.status != CL_BUILD_PROGRAM_FAILURE)
      append(message, {" (", statusName(compiled.status), ")"});
    if (!flags.empty()) append(message, {" with flags", flags});
    // They come with text from web pages, and no log shows them.
    if (contains(source.text(), "\xC2\xA0"))
      message += " (it holds no-break spaces, U+00A0; replace any in the code with plain ones)";
    throw BuildError(message, compiled.status, entry.log);
  }

  // Reads the signatures from a copy in which every kernel has a parameter. The first spelling fails where
  // such a kernel is also called, and the second where it is also declared.
  void recoverSignatures(const std::string& source) {
    for (const char* parameter : {"int clrun_unused", "clrun_unused"}) {
      std::string prelude = "__constant int clrun_unused = 0;\n";
      for (const Signature& kernel : entry.signatures) {
        if (kernel.empty())
          append(prelude, {"#define ", kernel.name, "(nothing) ", kernel.name, "(", parameter, ")\n"});
      }
      const Compiled copy = compileText(context_, prelude + source, cat({flags, kArgInfo, " -w"}));
      if (!copy.ok()) continue;
      for (Signature& kernel : entry.signatures) {
        if (!kernel.empty()) kernel = readSignature(createKernel(copy.program, kernel.name)(), device_);
      }
      return;
    }
  }

  void leaveUnread(const char* kind) {
    entry.facts.clear();
    for (const Signature& kernel : entry.signatures)
      entry.facts.push_back(unfollowed(kernel.size(), cat({kind, " is not read"})));
  }

 private:
  Compiled build(const std::string& text) {
    return withArgInfo([&](const std::string& all) { return compileText(context_, text, all); });
  }

  void acceptWithSignatures(const Compiled& compiled, const Source& source) {
    accept(compiled, source);
    entry.signatures = readSignatures(program, device_);
    if (lostArgInfo_) recoverSignatures(source.text());
  }

  // Builds the source in its place, and returns false, unless the copy was built and can be trusted.
  bool acceptCopy(const Compiled& copy, const Source& source, std::vector<Reading>& readings) {
    if (copy.ok()) acceptWithSignatures(copy, source);
    if (copy.ok() && confirmsUnaliased(readings)) {
      // Warnings must quote the text as it was written.
      if (contains(entry.log, "warning"))
        entry.log = source.inUserTerms(compileText(context_, source.text(), flags).log,
                                       device_.quirks.logPositionPrefix);
      return true;
    }
    const std::string text = std::exchange(entry.unaliased, {});
    acceptWithSignatures(build(source.text()), source);
    if (!copy.ok() && !contains(copy.log, "clrun_layout")) onFailedCopy().load()(text, copy.log);
    for (Reading& reading : readings) reading.facts.isUnaliased = false;
    return false;
  }

  // Whether the driver sees each unaliased kernel as the parser did.
  bool confirmsUnaliased(const std::vector<Reading>& readings) const {
    const auto isConfirmed = [&](const Reading& reading) {
      const auto agrees = [&](const Signature& signature) {
        return nameInSource(signature.name, device_) == reading.name &&
               findMismatch(*reading.kernel, signature).empty();
      };
      return !reading.facts.isUnaliased || anyOf(entry.signatures, agrees);
    };
    return allOf(readings, isConfirmed);
  }

  static void refuseRecursion(const Unit& unit) {
    for (const Unit::Declaration& declaration : unit.declarations) {
      if (declaration.function == nullptr || !declaration.function->isKernel) continue;
      const Node* call = findRecursion(*declaration.function);
      if (call == nullptr) continue;
      throw BuildError(cat({"could not build ", unit.program.source.name()}), CL_BUILD_PROGRAM_FAILURE,
                       cat({unit.program.vocabulary.position(*call->name), ": error: '", call->name->text(),
                            "' is called recursively, which OpenCL C does not allow; use a loop"}));
    }
  }

  // Pairs what was read with the kernels that the driver has built.
  void keepFacts(Unit& unit, TypeProbe& types, std::vector<Reading>& readings) {
    types.resolve(entry.signatures);
    entry.facts.clear();
    for (const Signature& signature : entry.signatures) {
      const std::string name = nameInSource(signature.name, device_);
      const auto isNamed = [&](const Reading& reading) { return reading.name == name; };
      const auto reading = findIf(readings, isNamed);
      std::size_t noBudget = 0;
      KernelFacts& facts = entry.facts.emplace_back(
          confirmed(reading != readings.end() ? std::move(*reading) : readKernel(unit, name, noBudget), unit,
                    signature));
      for (std::size_t i = 0; i < signature.size(); ++i) {
        types.describe(signature[i], facts.parameters[i]);
        facts.parameters[i].isFilled = fillsItsArray(facts, i, signature);
      }
    }
  }

  bool mayKeepBinary(const Unit& unit) const {
    // Where a binary costs a compilation for each kernel, a large program makes do with the driver's cache.
    constexpr std::size_t kFewKernels = 4;
    const std::string& text = unit.program.source.text();
    if (entry.signatures.empty() || contains(text, "__TIME") || contains(text, "__DATE__")) return false;
    return !device_.quirks.slowBinaries || (entry.signatures.size() <= kFewKernels && !unit.mayHaveState());
  }

  const ContextState& context_;
  const DeviceInfo& device_ = context_.device;
  bool lostArgInfo_ = false;
};

}  // namespace clrun::CLRUN_DETAIL
