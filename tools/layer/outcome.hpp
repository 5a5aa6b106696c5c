#pragma once

// Checks one of the program's launches, or recalls what the same launch came to before.

#include "events.hpp"
#include "kernels.hpp"

namespace layer {

// The parameters of clEnqueueNDRangeKernel.
struct Launch {
  cl_command_queue queue;
  cl_kernel kernel;
  cl_uint dimensions;
  const std::size_t *offset, *size, *block;
  cl_uint waitCount;
  const cl_event* waits;
  cl_event* event;

  // If not, only the driver can say what it means.
  bool isWellFormed() const {
    if (dimensions < 1 || dimensions > 3 || size == nullptr || (waitCount == 0) != (waits == nullptr))
      return false;
    const auto hasZero = [&](const std::size_t* sides) {
      return std::count(sides, sides + dimensions, 0U) != 0;
    };
    return !hasZero(size) && (block == nullptr || !hasZero(block));
  }

  bool hasWholeGroups() const {
    for (cl_uint d = 0; block != nullptr && d < dimensions; ++d) {
      if (size[d] % block[d] != 0) return false;
    }
    return true;
  }

  clrun::Range range() const {
    const auto setSides = [&](const std::size_t* sides, const auto& set) {
      if (dimensions == 1) return set(sides[0]);
      return dimensions == 2 ? set(sides[0], sides[1]) : set(sides[0], sides[1], sides[2]);
    };
    clrun::Range range = setSides(size, [](auto... sides) { return clrun::Range(sides...); });
    if (offset != nullptr) setSides(offset, [&](auto... sides) { range.offset(sides...); });
    if (block != nullptr) setSides(block, [&](auto... sides) { range.block(sides...); });
    const bool isOneItem = std::count(size, size + dimensions, 1U) == dimensions;
    return isOneItem && block == nullptr ? range.block(1) : range;
  }
};

constexpr const char* kOnlyOnHost = "it was checked on the host, but no copy could check it on the device";

struct Outcome {
  std::uint64_t key = 0;
  std::string name, whyUnchecked;
  runfolder::Counters* row = nullptr;
  std::shared_ptr<const Loaded> loaded;
  clrun::Kernel kernel;
  bool needsData = false;
  bool runsThroughClrun = false;
  bool mayBeRehearsed = false;  // Further runs of it, on copies of its arrays, would do no harm.
  bool holdsForRepeats = true;

  std::atomic<std::uint64_t> launches{0};
  std::atomic<std::uint64_t> lastNanos{0};  // This is the device time of the last launch that was timed.
};

// It counts the memory objects and samplers that were made. A new one may have the handle of an old one.
struct ObjectsMade : std::atomic<std::uint64_t> {
  ObjectsMade() : std::atomic<std::uint64_t>(0) {}
};

inline std::uint64_t keyOf(const Launch& launch, const QueueRecord& queue,
                           const std::vector<Argument>& arguments) {
  std::uint64_t key = the<ObjectsMade>();
  const auto add = [&](std::uint64_t word) {
    key = ((key << 23 | key >> 41) ^ word) * 0x9E3779B97F4A7C15 + 1;
  };
  add(reinterpret_cast<std::uintptr_t>(queue.device));
  for (const std::size_t* sides : {launch.offset, launch.size, launch.block}) {
    for (cl_uint d = 0; d < launch.dimensions; ++d) add(sides != nullptr ? sides[d] : 0);
  }
  for (const Argument& argument : arguments) {
    add(argument.size << 2 | static_cast<std::size_t>(argument.kind));
    add(std::hash<std::string>()(argument.bytes));
  }
  return key;
}

// The values stay where they are.
inline std::vector<clrun::Arg> describe(const std::vector<Argument>& arguments,
                                        const clrun::Signature& signature) {
  std::vector<clrun::Arg> described;
  described.reserve(arguments.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Argument& argument = arguments[i];
    if (signature[i].addressSpace == clrun::AddressSpace::Local) {
      described.emplace_back(cl::Local(argument.size));
    } else if (signature[i].kind == clrun::ParameterKind::Sampler) {
      described.emplace_back(cl::Sampler(argument.handle<cl_sampler>(), true));
    } else if (signature[i].kind == clrun::ParameterKind::Value) {
      described.push_back(clrun::unchecked(clrun::span(argument.bytes.data(), argument.bytes.size())));
    } else {
      described.emplace_back(cl::Memory(argument.handle<cl_mem>(), true));
    }
  }
  return described;
}

// Some drivers take a value of any size for a struct or a typedef. Returns whether all sizes are right.
inline bool checkValueSizes(const std::vector<Argument>& arguments, const clrun::Signature& signature) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const clrun::Parameter& parameter = signature[i];
    const bool isKnownValue = parameter.kind == clrun::ParameterKind::Value && parameter.bytes() != 0;
    if (!isKnownValue || parameter.bytes() == arguments[i].size) continue;
    Quoting::report(signature.name + "(...): argument " + std::to_string(i + 1) + " '" + parameter.name +
                    "' is a " + parameter.type + " of " + std::to_string(parameter.bytes()) +
                    " bytes, but was given " + std::to_string(arguments[i].size) +
                    "; pass exactly the kernel's type");
    return false;
  }
  return true;
}

// Debug mode reads arrays on the host.
inline bool mayBeReadOnHost(const std::vector<Argument>& arguments, const clrun::Signature& signature) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    auto* memory =
        signature[i].kind == clrun::ParameterKind::Pointer ? arguments[i].handle<cl_mem>() : nullptr;
    const cl_mem_flags flags =
        memory != nullptr ? infoOf<cl_mem_flags>(clGetMemObjectInfo, memory, CL_MEM_FLAGS) : 0;
    if ((flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) != 0) return false;
  }
  return true;
}

// It is null if nothing keeps the launch from being checked.
inline const char* findObstacle(const KernelRecord& record) {
  const auto has = [&](Argument::Kind kind) {
    return std::any_of(record.arguments.begin(), record.arguments.end(),
                       [&](const Argument& argument) { return argument.kind == kind; });
  };
  if (!record.program) return "it is built in, or an extension made its program";
  if (record.reachesSharedMemory || has(Argument::Kind::SharedMemory))
    return "it takes shared virtual memory";
  return has(Argument::Kind::Unset) ? "one of its arguments was not set" : nullptr;
}

// Gives why the launch was not checked, or nothing. Throws what clrun refuses a call with.
inline std::string check(const Launch& launch, const std::vector<Argument>& arguments, Outcome& outcome) {
  outcome.kernel = outcome.loaded->program.kernel(outcome.name);
  const clrun::Signature& signature = outcome.kernel.signature();
  if (!signature.hasArgInfo || signature.size() != arguments.size())
    return "the driver does not describe its parameters";
  if (!checkValueSizes(arguments, signature)) return {};
  const clrun::CheckResult result = outcome.kernel.check(launch.range(), describe(arguments, signature));

  // clrun would run some launches that the driver refuses. Its build has variables of its own.
  const bool lacksRequiredBlock = launch.block == nullptr && signature.requiredBlock[0] != 0;
  const bool mayBeReplaced =
      result.whyUnchecked.empty() && !result.usesVariables && launch.hasWholeGroups() && !lacksRequiredBlock;
  const Reporter& reporter = the<Reporter>();
  // A launch that is known to be wrong runs as it would, whatever that does.
  outcome.needsData = result.needsData && result.findings == 0;
  const bool isWanted = outcome.needsData || (reporter.isFaster && result.findings == 0);
  outcome.runsThroughClrun =
      mayBeReplaced && (reporter.isDebug ? mayBeReadOnHost(arguments, signature) : isWanted);
  outcome.mayBeRehearsed = mayBeReplaced && result.findings == 0 && !result.prints;
  outcome.holdsForRepeats = !result.isLikeEarlier;
  return result.lacksDeviceChecks && result.findings == 0 ? kOnlyOnHost : result.whyUnchecked;
}

// The cause in one of clrun's refusals, without the signature before it and the remedy after it.
inline std::string causeIn(const std::string& message) {
  const std::size_t colon = message.find("): ");
  const std::size_t start = colon != std::string::npos ? colon + 3 : 0;
  return message.substr(start, message.find("; ", start) - start);
}

inline std::string tryToCheck(const Launch& launch, const KernelRecord& record, cl_device_id device,
                              Outcome& outcome) {
  if (const char* obstacle = findObstacle(record)) return obstacle;
  outcome.loaded = record.program->load(device);
  if (!outcome.loaded->program) return outcome.loaded->problem;
  const Quoting quoting(outcome.name, *outcome.loaded->source);
  try {
    return check(launch, record.arguments, outcome);
  } catch (const clrun::Error& refusal) {
    // Apart from these, clrun has limits that the C API has not.
    if (refusal.status() != CL_IMAGE_FORMAT_MISMATCH && refusal.status() != CL_INVALID_SAMPLER)
      return causeIn(refusal.what());
    Quoting::report(refusal.what());
    return {};
  } catch (const std::bad_alloc&) {
    return "there was too little memory to check it";
  }
}

// The caller holds the record's lock.
inline std::shared_ptr<Outcome> findOutcome(const Launch& launch, KernelRecord& record,
                                            const QueueRecord& queue) {
  const std::uint64_t key = keyOf(launch, queue, record.arguments);
  for (const std::shared_ptr<Outcome>& known : record.lastOutcomes) {
    if (known && known->key == key) return known;
  }
  auto outcome = std::make_shared<Outcome>();
  outcome->key = key;
  outcome->name = record.name;
  outcome->whyUnchecked =
      isInCallback() ? "it was launched from a callback" : tryToCheck(launch, record, queue.device, *outcome);
  outcome->row = &the<Reporter>().rowOf(record.name, outcome->whyUnchecked);
  if (!isInCallback() && outcome->holdsForRepeats)
    record.lastOutcomes[record.outcomesMade++ % record.lastOutcomes.size()] = outcome;
  return outcome;
}

}  // namespace layer
