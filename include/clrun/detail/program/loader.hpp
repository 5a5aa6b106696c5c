#pragma once

// From a file or a text to a built program: through the disk cache if it can, from source if not.

#include <cstdlib>
#include <memory>
#include <string>

#include "../base/find.hpp"
#include "cache_key.hpp"
#include "disk_cache.hpp"

#include "program_state.hpp"
#include "source_build.hpp"
#include "spirv.hpp"

namespace clrun::CLRUN_DETAIL {

// Programs often test these, and every known driver has them. Presuming so saves the build that would ask.
constexpr const char* kUsualMacros =
    "__OPENCL_VERSION__ __OPENCL_C_VERSION__ __has_builtin FLT_MAX FLT_MIN FLT_EPSILON INT_MAX INT_MIN "
    "UINT_MAX INFINITY NAN M_PI_F ";

class ProgramLoader {
 public:
  ProgramLoader(std::shared_ptr<ContextState> context, BuildSettings settings)
      : context_(std::move(context)),
        device_(context_->device),
        settings_(std::move(settings)),
        build_(*context_, settings_.flags) {
    settings_.analyse = settings_.analyse && environmentSwitch("CLRUN_ANALYSE", true);
  }

  std::shared_ptr<ProgramState> fromFile(const fs::path& path, const EmbeddedBundle* own = nullptr) {
    const SourceFile file = findKernelFile(path, own);
    return load(file, file.read(), false);
  }

  std::shared_ptr<ProgramState> fromText(std::string_view text) {
    refuseFileName(text);
    return load({"<source>"}, text, true);
  }

  std::shared_ptr<ProgramState> fromHandle(const cl::Program& program) {
    name_ = "<adopted program>";
    const auto buildIt = [&](const std::string& flags) {
      clRetainProgram(program());
      return build(*context_, program(), CL_SUCCESS, flags);
    };
    // One whose build has failed is not tried again: its options may not have been these.
    build_.accept(
        isUnbuilt(program, device_) ? build_.withArgInfo(buildIt) : earlierBuild(program, device_.id),
        Source(name_));
    return finishUnread("an adopted program");
  }

 private:
  std::shared_ptr<ProgramState> load(const SourceFile& file, std::string_view contents, bool fromMemory) {
    device_.checkNotForked();
    name_ = file.name();
    if (isSpirV(contents)) return loadSpirV(std::string(contents));
    text_ = textOf(file, contents, fromMemory);
    for (const ExtraSource& source : settings_.sources) {
      if (source.isText) refuseFileName(source.text);
      const SourceFile place = source.isText ? SourceFile{source.file} : findKernelFile(source.file);
      text_->files.addRoot(place, source.isText ? source.text : place.read(), source.isText);
    }
    slot_ = CacheSlot(cacheKey(), settings_.cache);
    std::string stored;
    const bool seenBefore =
        slot_.load(stored) && EntryCodec::decode(stored, entry_) && text_->files.stillHold(entry_.lookups);
    if (!seenBefore) entry_ = {};
    text_->answers = entry_.answers;
    const bool cached = seenBefore && useBinary();
    if (!cached) {
      seenBefore ? build_.compileAgain(*text_, settings_) : build_.compile(*text_, settings_);
      if (!seenBefore || keepsBinary()) store();
    }
    return finish(cached);
  }

  // The driver adds the environment's flags to the caller's, so the library has to read with both.
  std::unique_ptr<ProgramText> textOf(const SourceFile& file, std::string_view contents,
                                      bool fromMemory) const {
    const char* variable = device_.quirks.flagsVariable;
    BuildSettings all = BuildOptions().flag(variable != nullptr ? environment(variable) : "").internal();
    all.defines.insert(all.defines.begin(), settings_.defines.begin(), settings_.defines.end());
    all.includeDirs.insert(all.includeDirs.begin(), settings_.includeDirs.begin(),
                           settings_.includeDirs.end());
    all.flags += flags_;

    const Dialect dialect{contains(lowerCase(all.flags), "-cl-std=clc++"), device_.maxItems > 0xFFFFFFFF};
    bool hidesMacros = false;
    for (const char* flag : {"-include", "-imacros", "-define", "-undef", ",-D", ",-U"})
      hidesMacros = hidesMacros || contains(all.flags, flag);
    const std::string presumed = cat({device_.extensions, kUsualMacros, dialect.isCpp ? "__cplusplus " : ""});
    return std::make_unique<ProgramText>(ProgramText{
        {file, contents, fromMemory, all.includeDirs}, all.defines, dialect, presumed, {}, hidesMacros});
  }

  // The headers are not in it, since it takes the whole preprocessor to find them. The entry lists them.
  std::string cacheKey() const {
    std::string key =
        cat({keyOfBuilds(device_, flags_), "program ", settings_.analyse, settings_.checkRaces});
    for (const Define& define : settings_.defines)
      append(key, {define.undefines, define.name, " ", define.value, "\n"});
    for (const fs::path& folder : settings_.includeDirs) append(key, {cString(utf8Of(folder)), "\n"});
    for (std::size_t i = 0; i < text_->files.roots(); ++i) {
      const IncludeFinder::File& root = text_->files.root(i);
      append(key, {"\n", cString(root.place.name()), root.isFromMemory, " ", root.contents.size(), "\n",
                   root.contents});
    }
    return key;
  }

  std::shared_ptr<ProgramState> loadSpirV(const std::string& module) {
    if (!device_.spirv) {
      fail<BuildError>(
          {name_, " is SPIR-V, which ", device_.name, " does not take; load its OpenCL C source instead"},
          CL_INVALID_OPERATION);
    }
    if (!settings_.defines.empty() || !settings_.sources.empty())
      fail<BuildError>(
          {name_,
           " is SPIR-V, which has no macros and takes no further source; remove the defines and sources"},
          CL_INVALID_BUILD_OPTIONS);
    build_.accept(compileSpirV(*context_, module, flags_ + kArgInfo), Source(name_));
    return finishUnread("SPIR-V", module);
  }

  std::shared_ptr<ProgramState> finishUnread(const char* kind, std::string_view spirv = {}) {
    entry_.signatures = readSignatures(program_, device_);
    if (!spirv.empty()) {
      readSpirVNumbers(spirv, entry_.signatures);
    } else if (anyOf(entry_.signatures, [](const Signature& kernel) { return !kernel.hasArgInfo; })) {
      // The application built it without asking for argument info.
      const std::string source = infoText(clGetProgramInfo, program_(), CL_PROGRAM_SOURCE);
      flags_ = infoText(clGetProgramBuildInfo, program_(), device_.id, CL_PROGRAM_BUILD_OPTIONS);
      if (!source.empty()) build_.recoverSignatures(source);
    }
    build_.leaveUnread(kind);
    return finish(false);
  }

  bool useBinary() {
    const std::string flags = device_.quirks.argInfoBreaksEmptyKernels ? flags_ : flags_ + kArgInfo;
    program_ = programFromBinary(*context_, entry_.binary, flags);
    return program_() != nullptr;
  }

  // Where asking for the binary of a large program costs a long compile, the driver's own cache serves it.
  bool keepsBinary() const {
    constexpr std::size_t kFewInstructions = 100;
    std::size_t instructions = 0;
    for (const KernelFacts& facts : entry_.facts) instructions += facts.code.instructions.size();
    return entry_.mayKeepBinary && (!device_.quirks.slowBinaries || instructions <= kFewInstructions);
  }

  void store() {
    entry_.binary.clear();
    // Storing without the binary first also shows whether the folder can be written at all.
    if (!slot_.enabled() || !slot_.store(EntryCodec::encode(entry_)) || !keepsBinary()) return;
    entry_.binary = binaryToKeep(program_, device_);
    if (!entry_.binary.empty()) slot_.store(EntryCodec::encode(entry_));
  }

  std::shared_ptr<ProgramState> finish(bool cached) {
    auto state = makeForThisProcess<ProgramState>();
    state->context = context_;
    state->name = name_;
    state->log = entry_.log;
    state->flags = flags_;
    state->checksRaces = settings_.checkRaces;
    state->hasVariables = entry_.hasVariables;
    state->handle = program_;
    state->isUnaliased = !entry_.unaliased.empty();
    state->text = std::move(text_);
    std::string build = slot_.name(), label = name_;
    for (const Lookup& lookup : entry_.lookups) build += hexOf(checksum(lookup.contents));
    for (const Define& define : settings_.defines) append(label, {" ", define.name, "=", define.value});
    if (slot_.enabled()) state->cacheKey = build;
    state->build = build += name_;
    const bool analyse = settings_.analyse;
    for (std::size_t i = 0; i < entry_.signatures.size(); ++i) {
      Signature& signature = entry_.signatures[i];
      cl::Kernel handle = createKernel(program_, signature.name);
      signature.name = nameInSource(signature.name, device_);
      for (Parameter& parameter : signature.parameters)
        parameter.name = nameInSource(parameter.name, device_);

      showFacts(entry_.facts[i], analyse, signature);
      Tally& tally = context_->recorder.kernel(signature.name, label, build);
      state->add(tally, std::move(handle), std::move(signature), std::move(entry_.facts[i]), analyse);
    }
    context_->recorder.addBuild(name_, start_, cached);
    return state;
  }

  const std::shared_ptr<ContextState> context_;
  const DeviceInfo& device_;
  BuildSettings settings_;
  const std::uint64_t start_ = hostNanos();
  std::string name_;
  std::unique_ptr<ProgramText> text_;
  CacheSlot slot_;
  SourceBuild build_;
  std::string& flags_ = build_.flags;
  ProgramEntry& entry_ = build_.entry;
  cl::Program& program_ = build_.program;
};

}  // namespace clrun::CLRUN_DETAIL
