#pragma once

// From a file or a text to a built program: through the disk cache if it can, from source if not.

#include <memory>
#include <string>

#include "../source/includes.hpp"
#include "cache_entry.hpp"
#include "disk_cache.hpp"
#include "probe.hpp"
#include "program_state.hpp"

namespace clrun::CLRUN_DETAIL {

class ProgramLoader {
 public:
  ProgramLoader(std::shared_ptr<ContextState> context, const BuildSettings& settings)
      : context_(std::move(context)),
        device_(context_->device),
        settings_(settings),
        flags_(settings.flags) {}

  CLRUN_COLD std::shared_ptr<ProgramState> fromFile(const fs::path& path) {
    const SourceFile file = findKernelFile(path);
    return load(file, file.read(), false);
  }

  CLRUN_COLD std::shared_ptr<ProgramState> fromText(std::string_view text) {
    return load({"<source>"}, text, true);
  }

 private:
  static constexpr const char* kArgInfo = " -cl-kernel-arg-info";

  CLRUN_COLD std::shared_ptr<ProgramState> load(const SourceFile& file, std::string_view contents,
                                                bool fromMemory) {
    name_ = file.name();
    if (isSpirV(contents)) return loadSpirV(std::string(contents));
    const Source source = IncludeExpander(settings_, file).expand(contents, fromMemory);
    flags_ += source.includeFlags;
    if (settings_.cache && source.complete) {
      slot_ = CacheSlot(cat({"program ", kCacheFormat, "\n", device_.platformName, "\n",
                             device_.platformVersion, "\n", device_.name, "\n", device_.versionText, "\n",
                             device_.driver, "\n", flags_, "\n", source.text()}));
    }
    std::string stored;
    const bool seenBefore = slot_.load(stored) && EntryCodec::decode(stored, entry_);
    const bool cached = seenBefore && useBinary();
    if (!cached) {
      compile(source, seenBefore);
      store(seenBefore);
    }
    const SourceScan scan(source.text());
    return finish(cached, [&](const std::string& kernel) {
      return scan.factsOf(kernel) | (source.complete ? 0 : kUnreadable);
    });
  }

  CLRUN_COLD std::shared_ptr<ProgramState> loadSpirV(const std::string& module) {
    if (!device_.spirv) {
      fail<BuildError>(
          {name_, " is SPIR-V, which ", device_.name, " does not take; load its OpenCL C source instead"},
          CL_INVALID_OPERATION);
    }
    if (!settings_.defines.empty())
      fail<BuildError>({name_, " is SPIR-V, which has no macros; remove the defines"},
                       CL_INVALID_BUILD_OPTIONS);
    accept(compileSpirV(*context_, module, flags_ + kArgInfo), Source(name_));
    entry_.signatures = readSignatures(program_, device_);
    return finish(false, [](const std::string&) { return kUnreadable; });
  }

  CLRUN_COLD bool useBinary() {
    if (entry_.binary.empty()) return false;
    try {
      const Compiled compiled = compileBinary(*context_, entry_.binary, flags_);
      program_ = compiled.program;
      return compiled.ok();
    } catch (const Error&) {
      return false;
    }
  }

  CLRUN_COLD void compile(const Source& source, bool haveSignatures) {
    Compiled compiled = compileText(*context_, source.text(), flags_ + kArgInfo);
    const bool lostArgInfo =
        !compiled.ok() && device_.quirks.argInfoBreaksEmptyKernels && contains(compiled.log, "ptxas");
    if (lostArgInfo) compiled = compileText(*context_, source.text(), flags_);
    accept(compiled, source);
    if (haveSignatures) return;
    entry_.signatures = readSignatures(program_, device_);
    if (lostArgInfo) recoverSignatures(source);
    TypeProbe(*context_, source.text(), flags_).resolve(entry_.signatures);
  }

  CLRUN_COLD void accept(const Compiled& compiled, const Source& source) {
    entry_.log = source.inUserTerms(compiled.log, device_.quirks.logPositionPrefix);
    if (!compiled.ok()) {
      std::string message = cat({"could not build ", name_, " for ", device_.name});
      if (compiled.status != CL_BUILD_PROGRAM_FAILURE)
        append(message, {" (", statusName(compiled.status), ")"});
      if (!flags_.empty()) append(message, {" with flags", flags_});
      throw BuildError(message, compiled.status, entry_.log);
    }
    program_ = compiled.program;
  }

  // Reads the signatures from a copy in which every kernel has a parameter. The first spelling fails where
  // such a kernel is also called, and the second where it is also declared.
  CLRUN_COLD void recoverSignatures(const Source& source) {
    for (const char* parameter : {"int clrun_unused", "clrun_unused"}) {
      std::string prelude = "__constant int clrun_unused = 0;\n";
      for (const Signature& kernel : entry_.signatures) {
        if (kernel.empty())
          append(prelude, {"#define ", kernel.name, "(nothing) ", kernel.name, "(", parameter, ")\n"});
      }
      const Compiled copy = compileText(*context_, prelude + source.text(), cat({flags_, kArgInfo, " -w"}));
      if (!copy.ok()) continue;
      for (Signature& kernel : entry_.signatures) {
        if (!kernel.empty()) kernel = readSignature(createKernel(copy.program, kernel.name)(), device_);
      }
      return;
    }
  }

  // Where binaries cost a compilation per kernel, a large program pays that only once it is loaded again.
  CLRUN_COLD void store(bool seenBefore) {
    constexpr std::size_t kFewKernels = 4;
    entry_.binary.clear();
    // Storing without the binary first also shows whether the folder can be written at all.
    if (!slot_.enabled() || !slot_.store(EntryCodec::encode(entry_))) return;
    if (device_.quirks.slowBinaries && !seenBefore && entry_.signatures.size() > kFewKernels) return;
    if (entry_.signatures.empty()) return;
    try {
      entry_.binary = binaryOf(program_, device_.id);
    } catch (const Error&) {
      return;
    }
    slot_.store(EntryCodec::encode(entry_));
  }

  CLRUN_COLD std::shared_ptr<ProgramState> finish(bool cached,
                                                  FunctionRef<Facts(const std::string&)> factsOf) {
    auto state = std::make_shared<ProgramState>();
    state->context = context_;
    state->name = name_;
    state->log = entry_.log;
    state->handle = program_;
    for (Signature signature : entry_.signatures) {
      cl::Kernel handle = createKernel(program_, signature.name);
      if (device_.quirks.prefixesBuiltinNames && startsWith(signature.name, "_cl_"))
        signature.name.erase(0, 4);
      const Facts facts = factsOf(signature.name);
      state->kernels.emplace_back(*context_, std::move(handle), std::move(signature), facts, slot_.name());
    }
    context_->recorder.addBuild(name_, start_, cached);
    return state;
  }

  const std::shared_ptr<ContextState> context_;
  const DeviceInfo& device_;
  const BuildSettings& settings_;
  const std::uint64_t start_ = hostNanos();
  std::string flags_, name_;
  CacheSlot slot_;
  ProgramEntry entry_;
  cl::Program program_;
};

}  // namespace clrun::CLRUN_DETAIL
