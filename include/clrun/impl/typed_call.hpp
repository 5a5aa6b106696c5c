#pragma once

#include "../detail/base/find.hpp"
#include "../detail/base/shared.hpp"
#include "../detail/plan/binding.hpp"
#include "../detail/program/reading.hpp"
#include "../detail/transfer/live_queues.hpp"
#include "../typed_call.hpp"

namespace clrun::CLRUN_DETAIL {

// A set of variants has a bit for each.
using Variants = std::uint64_t;
constexpr std::size_t kMostVariants = 64;

inline std::vector<Define> definesOf(const TypedFile& file, std::size_t variant) {
  std::vector<Define> defines;
  const std::vector<std::string> lines = splitAt(file.variants, '\n');
  for (const std::string& word : splitAt(variant < lines.size() ? lines[variant] : "", ' '))
    defines.push_back({word.substr(0, word.find('=')), word.substr(word.find('=') + 1)});
  return defines;
}

// `given` are the caller's, and prevail.
inline BuildSettings settingsOf(const TypedFile& file, std::size_t variant, BuildSettings given) {
  BuildOptions options;
  file.configure(options);
  for (const Define& type : definesOf(file, variant)) options.define(type.name, type.value);
  std::vector<Define> defines;
  for (const Define& own : options.internal().defines) {
    const auto replaces = [&](const Define& other) { return other.name == own.name; };
    if (!anyOf(given.defines, replaces)) defines.push_back(own);
  }
  given.defines.insert(given.defines.begin(), defines.begin(), defines.end());
  given.flags.insert(0, options.internal().flags);
  given.checkRaces = given.checkRaces && options.internal().checkRaces;
  return given;
}

[[noreturn]] inline void refuseToChoose(const TypedFile& file, const char* name, const char* why) {
  fail<ArgumentError>(
      {name, ": ", why, " of ", join(splitAt(file.variants, '\n'), ", "),
       "; pass arrays of one of those types, or make a Kernels with options that define the type"});
}

// It is negative if the argument does not fit, and grows with how exactly it does.
inline int fitOf(const TypedElements& wanted, const ArgData& arg) {
  if (arg.unchecked) return 0;
  if (wanted.shape == Shaped::Number) return arg.kind == ArgKind::Number ? 0 : -1;
  if (wanted.shape == Shaped::Bytes && wanted.bytes != 0 &&
      (arg.kind == ArgKind::Number || arg.bytes != wanted.bytes))
    return -1;
  const Element given = arg.kind == ArgKind::Buffer && !arg.isRecast ? bufferOf(arg).element : arg.element;
  const Scalar base = given.base == Scalar::Struct ? asScalars(given, hostMembers(given)).base : given.base;
  if (base != Scalar::Struct && !given.isEnum && (wanted.scalars & bitOf(base)) == 0) return -1;
  return (given.size != 0 && base == wanted.base ? 2 : 0) + (given.size == wanted.bytes ? 1 : 0);
}

inline int fitOf(const TypedKernel& kernel, std::size_t variant, ArgList args) {
  int total = 0;
  for (std::size_t i = 0; i < kernel.elementCount; ++i) {
    const TypedElements& wanted = kernel.elements[i];
    const int fit =
        wanted.variant == variant && wanted.parameter < args.size ? fitOf(wanted, args[wanted.parameter]) : 0;
    if (fit < 0) return -1;
    total += fit;
  }
  return total;
}

// If only one is allowed, the launch says what is wrong with the arguments.
inline std::size_t chooseVariant(const TypedFile& file, const TypedKernel& kernel, Variants allowed,
                                 ArgList args) {
  std::size_t best = 0, candidates = 0;
  int bestFit = -2;
  bool isTied = false;
  for (std::size_t variant = 0; variant < kernel.likeness.size(); ++variant) {
    if ((allowed >> variant & 1) == 0 || kernel.likeness[variant] == ' ') continue;
    ++candidates;
    const int fit = fitOf(kernel, variant, args);
    if (fit == bestFit) isTied = isTied || kernel.likeness[variant] != kernel.likeness[best];
    if (fit <= bestFit) continue;
    best = variant;
    bestFit = fit;
    isTied = false;
  }
  if (candidates == 0) refuseToChoose(file, kernel.name, "the file lacks this kernel for the chosen one");
  if (isTied)
    refuseToChoose(file, kernel.name,
                   bestFit < 0 ? "the arrays fit none" : "the arrays do not say which is meant");
  return best;
}

struct TypedPrograms::Own {
  BuildSettings settings;
  Variants allowed = 0;
  std::map<std::uint64_t, std::shared_ptr<ProgramState>> programs;  // The context's typedMutex guards them.
};

CLRUN_API TypedPrograms::TypedPrograms(const TypedFile& file, const Context& context,
                                       const BuildOptions& options)
    : file_(&file), context_(context), own_(makeShared<Own>()) {
  own_->settings = options.internal();
  const std::size_t count = std::max<std::size_t>(splitAt(file.variants, '\n').size(), 1);
  for (std::size_t variant = 0; variant < count; ++variant) {
    bool agrees = true;
    for (const Define& type : definesOf(file, variant)) {
      for (const Define& given : own_->settings.defines)
        agrees = agrees && (given.name != type.name || given.value == type.value);
    }
    if (agrees) own_->allowed |= Variants{1} << variant;
  }
  if (own_->allowed == 0) {
    fail<BuildError>({"the options define a type for ", file.name, " that is none of ",
                      join(splitAt(file.variants, '\n'), ", "), "; add it to the file's TYPES"},
                     CL_INVALID_BUILD_OPTIONS);
  }
}

CLRUN_API Program TypedPrograms::program() const {
  for (std::size_t variant = 0; variant < kMostVariants; ++variant) {
    if (!own_ || own_->allowed == Variants{1} << variant) return programOf(variant);
  }
  fail<BuildError>(
      {file_->name,
       " has a program for each of its TYPES; make the Kernels with options that define the types"});
}

CLRUN_API std::shared_ptr<PendingCall> TypedPrograms::launch(const TypedKernel& kernel, const Extent& extent,
                                                             ArgList args, bool isAsync) const {
  const std::size_t variant = chooseVariant(*file_, kernel, own_ ? own_->allowed : ~Variants{0}, args);
  return programOf(variant).kernel(kernel.name).internalLaunch(extent.internal(), args, isAsync);
}

CLRUN_API Program TypedPrograms::programOf(std::size_t variant) const {
  const std::shared_ptr<QueueState>& queue = context_.internal();
  queue->device.checkNotForked();
  std::uint64_t none = 0;
  if (file_->serial == 0) file_->serial.compare_exchange_strong(none, QueueState::newId());
  MemoryPools& pools = *queue->pools;
  const auto find = [&](const std::shared_ptr<ProgramState>& built) {
    const std::lock_guard lock(pools.typedMutex);
    std::shared_ptr<ProgramState>& known =
        (own_ ? own_->programs : pools.typedPrograms)[file_->serial * kMostVariants + variant];
    if (!known) known = built;
    return Program(queue, known);
  };
  if (Program known = find(nullptr)) return known;
  // No lock is held during the build, so that other files' kernels can go on.
  const BuildSettings settings = settingsOf(*file_, variant, own_ ? own_->settings : BuildSettings());
  const auto built = loadFile(pools.context, settings, pathOf(file_->name),
                              static_cast<const EmbeddedBundle*>(file_->bundle()));
  LiveQueues::drainAtExit(queue->device);
  return find(built);
}

}  // namespace clrun::CLRUN_DETAIL
