#pragma once

// Holds what the parser made of a kernel against the driver's signature, which has the last word.

#include "../../signature.hpp"
#include "../analysis/read_kernel.hpp"
#include "../device/device_info.hpp"

namespace clrun::CLRUN_DETAIL {

inline std::string nameInSource(const std::string& name, const DeviceInfo& device) {
  return name.substr(device.quirks.prefixesBuiltinNames && startsWith(name, "_cl_") ? 4 : 0);
}

inline ParameterKind parameterKindOf(const Type& type) {
  if (type.isAddress()) return ParameterKind::Pointer;
  if (type.isImage) return ParameterKind::Image;
  return type.isSampler ? ParameterKind::Sampler : ParameterKind::Value;
}

inline bool agreesWithDriver(const Type& type, const Parameter& parameter) {
  // Before the probe, the driver takes a typedef of a sampler for a value.
  const bool mayBeSampler = parameter.kind == ParameterKind::Value && !parameter.internal.known();
  if (parameterKindOf(type) != parameter.kind) return type.isSampler && mayBeSampler;
  if (!parameter.internal.known()) return true;
  const std::size_t size = sizeOf(type.isAddress() ? *type.target : type);
  if (size != 0 && size != parameter.internal.size()) return false;
  return !type.isInteger() || type.isEnum || type.base == parameter.internal.element.base;
}

// It is empty if the two agree.
inline std::string findMismatch(const Entity& kernel, const Signature& signature) {
  const Entity* parsed = kernel.parameters;
  for (const Parameter& parameter : signature) {
    if (parameter.kind == ParameterKind::Unknown) return "the driver does not describe the parameters";
    if (parsed == nullptr || !agreesWithDriver(*parsed->type, parameter))
      return "the driver sees another type for " + parameter.name;
    parsed = parsed->next;
  }
  return parsed != nullptr ? "the driver sees fewer parameters" : "";
}

inline KernelFacts confirmed(Reading reading, const Unit& unit, const Signature& signature) {
  if (reading.kernel != nullptr) {
    const std::string mismatch = findMismatch(*reading.kernel, signature);
    if (mismatch.empty()) return std::move(reading.facts);
    reading.problem = cat({unit.program.vocabulary.position(*reading.kernel->name), ": ", mismatch});
  }
  KernelFacts facts = unfollowed(signature.size(), reading.problem);
  // If its build has restrict, a call whose arrays overlap must still know to avoid that.
  facts.isUnaliased = reading.facts.isUnaliased;
  for (std::size_t i = 0; i < signature.size(); ++i) {
    if (signature[i].kind != ParameterKind::Pointer) facts.parameters[i].reason.clear();
  }
  return facts;
}

}  // namespace clrun::CLRUN_DETAIL
