#pragma once

// Writes the text of a kernel's copy, and builds such a text.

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

}  // namespace clrun::CLRUN_DETAIL
