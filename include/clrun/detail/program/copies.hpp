#pragma once

// The builds of a kernel other than its usual one. Each is made when a call first needs it.

#include "../rewrite/checked_copy.hpp"
#include "../rewrite/faster_copies.hpp"
#include "cache_key.hpp"
#include "disk_cache.hpp"
#include "program_state.hpp"

namespace clrun::CLRUN_DETAIL {

// Builds a text of the library's own, through the disk cache. It goes to the driver as it is.
inline Compiled buildOwnText(const ProgramState& program, const std::string& text, const std::string& flags,
                             bool isCounted) {
  ContextState& context = *program.context;
  const std::uint64_t start = hostNanos();
  // Where a binary costs a further compile, the driver's own cache serves.
  const bool mayCache = !program.cacheKey.empty() && !context.device.quirks.slowBinaries &&
                        !contains(text, "__TIME") && !contains(text, "__DATE__");
  const CacheSlot slot(cat({keyOfBuilds(context.device, flags), "copy\n", text}), mayCache);
  std::string binary;
  slot.load(binary);
  Compiled compiled{programFromBinary(context, binary, flags), CL_SUCCESS, {}};
  const bool isCached = compiled.program() != nullptr;
  if (!isCached) compiled = compileText(context, text, flags);
  if (!compiled.ok()) return compiled;

  if (!isCached && slot.enabled())
    slot.store(binaryToKeep(compiled.program, context.device), CacheSlot::Trim::Rarely);
  if (isCounted) context.recorder.addBuild(program.name, start, isCached);
  return compiled;
}

// Gives the text that `write` makes of the parsed program.
inline std::string writeFromUnit(ProgramState& program, FunctionRef<std::string(Unit&)> write) {
  const std::lock_guard lock(program.mutex);
  if (!program.unit) {
    auto unit = std::make_unique<Unit>(*program.text);
    unit->parse();
    program.unit = std::move(unit);
  }
  return write(*program.unit);
}

// The program as its author wrote it.
inline cl::Program plainProgramOf(ProgramState& program) {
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

inline std::unique_ptr<KernelBuild> buildIn(const cl::Program& built, const KernelState& kernel,
                                            KernelBuild::Kind kind) {
  const std::string name = infoText(clGetKernelInfo, kernel.usual.handle(), CL_KERNEL_FUNCTION_NAME);
  return std::make_unique<KernelBuild>(kind, built, createKernel(built, name), kernel.signature,
                                       kernel.owner.device);
}

// If `make` throws, the next call tries again.
inline void makeOnce(KernelCopy& copy, FunctionRef<void()> make) {
  if (copy.isMade) return;
  const std::lock_guard lock(copy.making);
  if (copy.isMade) return;
  make();
  copy.isMade = true;
}

inline KernelBuild& plainBuildOf(KernelState& kernel) {
  if (!kernel.program.isUnaliased) return kernel.usual;
  makeOnce(kernel.plain, [&] {
    kernel.plain.build = buildIn(plainProgramOf(kernel.program), kernel, KernelBuild::Kind::AsWritten);
  });
  return *kernel.plain.build;
}

// What a build's arguments take of the device's limit, with those that a copy adds in front.
inline std::size_t parameterBytesOf(const Signature& signature, KernelBuild::Kind kind) {
  constexpr std::size_t kHandleBytes = 8;
  std::size_t bytes = kind == KernelBuild::Kind::Checked ? kHandleBytes : 0;
  if (KernelBuild::isWatch(kind))
    bytes = 2 * kHandleBytes + sizeof(CheckSetup) + signature.size() * sizeof(CheckedObject);
  if (KernelBuild::takesCut(kind)) {
    bytes += sizeof(cl_ulong4);
    for (const Parameter& parameter : signature) bytes += isGlobalPointer(parameter) ? sizeof(cl_long) : 0;
  }
  for (const Parameter& parameter : signature) {
    const KernelType& type = parameter.internal;
    const bool isValue = parameter.kind == ParameterKind::Value && type.known();
    bytes = roundUp(bytes, isValue ? std::max<std::size_t>(type.alignment, 1) : kHandleBytes);
    bytes += isValue ? type.size() : kHandleBytes;
  }
  return bytes;
}

// It is empty if they are within the limit. Some drivers take more, so this only explains a failure.
inline std::string describeExcessParameters(const KernelState& kernel, KernelBuild::Kind kind) {
  const DeviceInfo& device = kernel.owner.device;
  const std::size_t all = parameterBytesOf(kernel.signature, kind);
  const std::size_t added = all - parameterBytesOf(kernel.signature, KernelBuild::Kind::AsWritten);
  if (all <= device.maxParameterBytes) return {};
  return cat({"its arguments take ", all, " bytes",
              added != 0 ? cat({", with ", added, " that clrun adds"}) : "", ", over the limit of ",
              device.maxParameterBytes, " on ", device.name, "; pass a large struct in an array"});
}

inline void makeCopy(KernelState& kernel, KernelBuild::Kind kind, KernelCopy& copy,
                     FunctionRef<std::string(Unit&)> write) {
  ProgramState& program = kernel.program;
  try {
    if (!kernel.facts.isFollowed) throw NotUnderstood{"its body was not followed"};
    // The copy would have variables of its own, and a kernel that is called would have other arrays.
    if (kernel.may(kState | kCallsKernel))
      throw NotUnderstood{"it calls a kernel, or uses a variable of the program"};
    const std::string text = writeFromUnit(program, write);
    if (text.empty()) return;
    const Compiled compiled =
        buildOwnText(program, text, program.flags + " -w", kind != KernelBuild::Kind::Checked);
    if (compiled.ok()) return void(copy.build = buildIn(compiled.program, kernel, kind));
    copy.problem = describeExcessParameters(kernel, kind);
    if (!copy.problem.empty()) return;
    copy.problem = "the driver did not build clrun's copy of it";
    onFailedCopy().load()(text, compiled.log);
  } catch (const NotUnderstood& failure) {
    copy.problem = failure.reason;
  }
}

inline std::shared_ptr<KernelCopy> findCopy(KernelState& kernel, std::string_view key) {
  const std::lock_guard lock(kernel.mutex);
  if (const std::shared_ptr<void>* known = kernel.copies.find(key))
    return std::static_pointer_cast<KernelCopy>(*known);
  auto added = std::make_shared<KernelCopy>();
  kernel.copies.add(key, added);
  return added;
}

inline CheckedTarget checkedTargetOf(const KernelState& kernel) {
  const DeviceInfo& device = kernel.owner.device;
  const bool hasGeneric =
      isOneOf("2.0", device.openClCVersions) || isOneOf("__opencl_c_generic_address_space", device.features);
  CheckedTarget target;
  target.hasWideAtomics = device.hasExtension(kWideAtomics);
  target.mayBeGeneric = hasGeneric && contains(kernel.program.flags, "-cl-std");
  target.isSimulated = device.quirks.reportsRaces;
  target.hidesAddresses = device.quirks.misfoldsAddresses;
  return target;
}

// It is empty if the copy would have nothing to check. Throws NotUnderstood.
inline std::string writeCopy(Unit& unit, const KernelState& kernel, const CopyKind& kind, bool isForDebugMode,
                             CheckedLayout& layout) {
  const Unit::Declaration& declaration = unit.kernel(kernel.signature.name);
  const auto edit = [&](const List<const Entity*>& functions, TokenEditor& editor) {
    editForKind(unit, declaration, kernel.facts, kind, !kernel.program.checksRaces, functions, editor);
  };
  std::string ownFunctions = kind.isForPieces ? kPieceFunctions : "";
  if (kind.lanes.shape.count() != 0) ownFunctions = laneFunctionsFor(kind.lanes);
  if (!isForDebugMode && kind.watch.empty()) {
    TokenEditor editor(unit);
    edit(removeOtherFunctions(unit, *declaration.function, editor), editor);
    return ownFunctions + std::move(editor).text();
  }
  if (!kernel.usesBody) throw NotUnderstood{"its body was not followed"};
  const CheckedCopy checked = CheckedCopyWriter(unit, kernel.signature, kernel.facts, checkedTargetOf(kernel),
                                                isForDebugMode ? nullptr : &kind.watch)
                                  .write(edit);
  layout = checked;
  return checked.sites.empty() ? "" : ownFunctions + checked.text;
}

inline std::shared_ptr<KernelCopy> copyOf(KernelState& kernel, const CopyKind& kind,
                                          bool isForDebugMode = false) {
  using Kind = KernelBuild::Kind;
  Kind build = kind.isForPieces ? Kind::Piece : Kind::Faster;
  if (!kind.watch.empty()) build = kind.isForPieces ? Kind::WatchedPiece : Kind::Watch;
  if (isForDebugMode) build = Kind::Checked;
  auto copy = findCopy(kernel, isForDebugMode ? "checked" : kind.key());
  makeOnce(*copy, [&] {
    CheckedLayout layout;
    makeCopy(kernel, build, *copy,
             [&](Unit& unit) { return writeCopy(unit, kernel, kind, isForDebugMode, layout); });
    if (copy->build) copy->build->checks = layout;
  });
  return copy;
}

// It has neither a build nor a problem if the kernel has nothing to check.
inline std::shared_ptr<KernelCopy> checkedCopyOf(KernelState& kernel) {
  return copyOf(kernel, {{}, false, false}, true);
}

}  // namespace clrun::CLRUN_DETAIL
