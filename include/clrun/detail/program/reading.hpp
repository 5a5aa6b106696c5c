#pragma once

// All that the rest of the library asks of the code that reads and rewrites kernels. impl/reading.hpp defines
// these functions, so that clrun::compiled can build that code beside the rest.

#include "../../build_options.hpp"
#include "../base/function_ref.hpp"
#include "../frontend/embedded.hpp"
#include "../rewrite/copy_kind.hpp"
#include "program_state.hpp"

namespace clrun::CLRUN_DETAIL {

using SharedContext = std::shared_ptr<ContextState>;

// `own` is the bundle of a typed call, or null.
std::shared_ptr<ProgramState> loadFile(const SharedContext& context, const BuildSettings& settings,
                                       const std::filesystem::path& path, const EmbeddedBundle* own);
std::shared_ptr<ProgramState> loadText(const SharedContext& context, const BuildSettings& settings,
                                       std::string_view text);
std::shared_ptr<ProgramState> loadHandle(const SharedContext& context, const cl::Program& program);

// Gives the text that `write` makes of the parsed program.
std::string writeFromUnit(ProgramState& program, FunctionRef<std::string(Unit&)> write);

// The program as its author wrote it.
cl::Program plainProgramOf(ProgramState& program);

// It leaves either a build or a problem in `copy`, or neither if there is nothing to check.
void makeCopy(KernelState& kernel, const CopyKind& kind, KernelBuild::Kind build, KernelCopy& copy);

LaneProspects findLaneProspects(KernelState& kernel);

}  // namespace clrun::CLRUN_DETAIL
