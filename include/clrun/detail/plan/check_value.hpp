#pragma once

// Checks of the arguments that are passed by value.

#include "check_struct.hpp"

namespace clrun::CLRUN_DETAIL {

inline void bindNumber(LaunchPlan& plan, std::size_t index) {
  const ArgData& arg = plan.args[index];
  const Parameter& parameter = plan.kernel.signature[index];
  const KernelType& type = parameter.internal;
  Binding& binding = plan[index];

  const bool isScalar = type.known() && type.size() == sizeOf(type.element.base);
  const bool asItIs = !type.known() || (arg.unchecked && arg.bytes == type.size());
  if (!isScalar && !asItIs) {
    plan.refuse(index, {"needs ", withArticle(wordsFor(parameter)), ", got ", wordsFor(arg),
                        "; pass the whole vector or struct"});
  }
  if (type.element.base == Scalar::Half && arg.element.base == Scalar::UShort && !arg.unchecked) {
    plan.refuse(index,
                {"is a half, and a cl_half or uint16_t could be its value or its bits; pass a float for "
                 "the value, or unchecked(x) for the bits"});
  }
  Scalar target = asItIs ? arg.element.base : type.element.base;
  if (target == Scalar::Struct) target = Scalar::Double;  // a long double, and no type to go by
  if (type.hasEitherSign && isSigned(target) && arg.number.as<double>() > 0)
    target = static_cast<Scalar>(static_cast<int>(target) + 1);
  if (!convert(arg.number, target, arg.unchecked, &binding.scalar)) {
    plan.refuse(index, {"is ", withArticle(wordsFor(parameter)), ", which cannot hold ", textOf(arg.number),
                        "; pass a value that it can, or change the parameter's type"});
  }
  binding.valueBytes = sizeOf(target);
}

inline void bindBytes(LaunchPlan& plan, std::size_t index) {
  const ArgData& arg = plan.args[index];
  const Parameter& parameter = plan.kernel.signature[index];
  const KernelType& type = parameter.internal;
  checkNotLazy(plan, index);
  if (holdsOtherScalars(arg.element, type) && !arg.unchecked)
    plan.refuse(index,
                {"needs ", withArticle(wordsFor(parameter)), ", got ", wordsFor(arg), kIfLayoutsAgree});
  if (type.known() && arg.bytes != type.size() && !arg.unchecked) {
    plan.refuse(index,
                {"needs ", withArticle(wordsFor(parameter)), " of ", type.size(), " bytes, got ", arg.bytes,
                 " bytes; match the device's layout with the cl_ types and alignas"},
                CL_INVALID_ARG_SIZE);
  }
  const bool regroups = type.known() && !arg.unchecked && areSameScalars(plan, index, arg.element);
  // A struct whose members are unknown may stand for a vector of its size, but not for a scalar.
  const bool isScalar = type.size() == sizeOf(type.element.base) && type.element.base != Scalar::Half;
  const bool eitherIsStruct = arg.element.base == Scalar::Struct || type.element.base == Scalar::Struct;
  if (type.known() && !arg.unchecked && !regroups &&
      (eitherIsStruct ? isScalar : !sameBase(arg.element, type.element))) {
    plan.refuse(index, {"needs ", withArticle(wordsFor(parameter)), ", got ", wordsFor(arg)});
  }
  plan.keepValue(index, arg.data, arg.bytes, type.known() ? type.size() : arg.bytes);
}

inline void bindValue(LaunchPlan& plan, std::size_t index) {
  const ArgData& arg = plan.args[index];
  if (arg.kind == ArgKind::Number) return bindNumber(plan, index);
  const bool arrayByValue = arg.kind == ArgKind::Array && (arg.isFixedSize || arg.unchecked) &&
                            arg.layout == nullptr && arg.access == Access::Inferred && arg.bytes != 0;
  if (arg.kind != ArgKind::Struct && !arrayByValue) {
    plan.refuse(index,
                {"needs one ", wordsFor(plan.kernel.signature[index]), " by value, got ", wordsFor(arg)});
  }
  if (arrayByValue) awaitEarlierCalls({ArrayExtent::onHost(arg.data, arg.bytes)});
  bindBytes(plan, index);
}

}  // namespace clrun::CLRUN_DETAIL
