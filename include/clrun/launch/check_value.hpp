#pragma once

// Checks of the arguments that are passed by value.

#include "binding.hpp"

namespace clrun::detail {

inline void bindNumber(Call& call, std::size_t index) {
  const ArgData& arg = call.args[index];
  const Parameter& parameter = call.kernel.signature[index];
  const KernelType& type = parameter.internal;
  Binding& binding = call.bindings[index];

  const bool isScalar = type.known() && type.size() == sizeOf(type.element.base);
  const bool asItIs = !type.known() || (arg.unchecked && arg.bytes == type.size());
  if (!isScalar && !asItIs) {
    call.refuse(index, {"needs ", withArticle(wordsFor(parameter)), ", got ", wordsFor(arg),
                        "; pass the whole vector or struct"});
  }
  Scalar target = asItIs ? arg.element.base : type.element.base;
  if (target == Scalar::Struct) target = Scalar::Double;  // a long double, and no type to go by
  if (!convert(arg.number, target, arg.unchecked, &binding.scalar)) {
    call.refuse(index, {"is ", withArticle(wordsFor(parameter)), ", which cannot hold ", arg.number.str(),
                        "; pass a value that it can, or change the parameter's type"});
  }
  binding.pass(&binding.scalar, sizeOf(target));
}

inline void bindBytes(Call& call, std::size_t index) {
  const ArgData& arg = call.args[index];
  const Parameter& parameter = call.kernel.signature[index];
  const KernelType& type = parameter.internal;
  const void* bytes = arg.data;
  if (type.known() && arg.bytes != type.size()) {
    if (!arg.unchecked) {
      call.refuse(index,
                  {"needs ", withArticle(wordsFor(parameter)), " of ", type.size(), " bytes, got ", arg.bytes,
                   " bytes; match the device's layout with the cl_ types and alignas"},
                  CL_INVALID_ARG_SIZE);
    }
    std::vector<char>& resized = call.resizedValues.emplace_back(type.size());
    bytes = std::memcpy(resized.data(), arg.data, std::min(arg.bytes, type.size()));
  }
  // A struct's members are unknown on both sides, so it may stand for a vector of its size, but not for a
  // scalar.
  const bool isScalar = type.size() == sizeOf(type.element.base) && type.element.base != Scalar::Half;
  const bool eitherIsStruct = arg.element.base == Scalar::Struct || type.element.base == Scalar::Struct;
  if (type.known() && !arg.unchecked && (eitherIsStruct ? isScalar : !sameBase(arg.element, type.element))) {
    call.refuse(index, {"needs ", withArticle(wordsFor(parameter)), ", got ", wordsFor(arg)});
  }
  call.bindings[index].pass(bytes, type.known() ? type.size() : arg.bytes);
}

inline void bindValue(Call& call, std::size_t index) {
  const ArgData& arg = call.args[index];
  if (arg.kind == ArgKind::Number) return bindNumber(call, index);
  const bool arrayByValue = arg.kind == ArgKind::Array && (arg.isFixedSize || arg.unchecked) &&
                            arg.direction == Direction::Inferred && arg.bytes != 0;
  if (arg.kind != ArgKind::Struct && !arrayByValue) {
    call.refuse(index,
                {"needs one ", wordsFor(call.kernel.signature[index]), " by value, got ", wordsFor(arg)});
  }
  PendingCall::settle({arg.data, arg.bytes, false});
  bindBytes(call, index);
}

}  // namespace clrun::detail
