#pragma once

// Gives the analysis the numbers of a launch.

#include "launch_plan.hpp"

namespace clrun::CLRUN_DETAIL {

inline ImageFamily familyOf(cl_mem image) {
  const cl_channel_type type =
      info<cl_image_format>(clGetImageInfo, image, CL_IMAGE_FORMAT).image_channel_data_type;
  if (type < CL_SIGNED_INT8 || type > CL_UNSIGNED_INT32) return kFloatImage;
  return type < CL_UNSIGNED_INT8 ? kSignedImage : kUnsignedImage;
}

// The layers of an array of images count as a further side. A side that the image lacks is 1.
inline Shape sidesOfImage(cl_mem image) {
  Shape sides{1, 1, 1};
  std::size_t count = 0;
  for (const int name : {CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH, CL_IMAGE_ARRAY_SIZE}) {
    const auto side = info<std::size_t>(clGetImageInfo, image, name);
    if (side != 0 && count < 3) sides[count++] = side;
  }
  return sides;
}

inline std::int64_t modesOf(cl_sampler sampler) {
  const bool isNormalised =
      info<cl_bool>(clGetSamplerInfo, sampler, CL_SAMPLER_NORMALIZED_COORDS) != CL_FALSE;
  const bool isLinear =
      info<cl_filter_mode>(clGetSamplerInfo, sampler, CL_SAMPLER_FILTER_MODE) == CL_FILTER_LINEAR;
  const bool isUnaddressed =
      info<cl_addressing_mode>(clGetSamplerInfo, sampler, CL_SAMPLER_ADDRESSING_MODE) == CL_ADDRESS_NONE;
  return (isNormalised ? kNormalisedSampler : 0) | (isLinear ? kLinearSampler : 0) |
         (isUnaddressed ? kUnaddressedSampler : 0);
}

template <class T>
T readAs(const void* bytes) {
  T value{};
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

inline std::uint64_t bitsAt(const void* bytes, Scalar type) {
  switch (sizeOf(type)) {
    case 1: return readAs<std::uint8_t>(bytes);
    case 2: return readAs<std::uint16_t>(bytes);
    case 4: return readAs<std::uint32_t>(bytes);
    default: return readAs<std::uint64_t>(bytes);
  }
}

// The fields of a float or a double, which can be looked at without raising a flag.
struct RealFields {
  RealFields(std::uint64_t bits, Scalar type) {
    const bool isSingle = type == Scalar::Float;
    const int fractionBits = isSingle ? 23 : 52;
    const std::uint64_t highestExponent = isSingle ? 0xFF : 0x7FF;
    const std::uint64_t exponent = bits >> fractionBits & highestExponent;
    const bool hasFraction = bits << (64 - fractionBits) != 0;
    isNan = exponent == highestExponent && hasFraction;
    isDenormal = exponent == 0 && hasFraction;
  }

  bool isNan, isDenormal;
};

// A floating number is given as the bits of a double. A device may flush a denormal to zero, so that becomes
// a quiet NaN, from which the analysis concludes nothing.
inline std::int64_t numberAt(const void* bytes, Scalar type) {
  constexpr std::uint64_t kQuietNan = 0x7FF8'0000'0000'0000;
  const std::uint64_t bits = bitsAt(bytes, type);
  if (isInteger(type)) return wrapped(bits, type);
  if (const RealFields fields(bits, type); fields.isNan || fields.isDenormal)
    return static_cast<std::int64_t>(kQuietNan | bits);
  const double real = type == Scalar::Float ? readAs<float>(bytes) : readAs<double>(bytes);
  return readAs<std::int64_t>(&real);
}

inline std::int64_t numberOf(const LaunchPlan& plan, const Input& input) {
  const Binding& binding = plan[input.parameter];
  if (binding.is(Passed::Image)) return static_cast<std::int64_t>(sidesOfImage(binding.memory)[input.offset]);
  if (input.type == Scalar::Struct)
    return plan.args[input.parameter].unchecked || !binding.is(Passed::Sampler) ? 0
                                                                                : modesOf(binding.sampler);
  if (input.offset + sizeOf(input.type) > binding.valueBytes) return 0;
  return numberAt(static_cast<const char*>(plan.valueOf(input.parameter)) + input.offset, input.type);
}

inline void addRules(const LaunchPlan& plan, LaunchNumbers& numbers) {
  const DeviceInfo& device = plan.queue.device;
  // Debug mode objects even to the habits that this device tolerates.
  const bool isLenient = !plan.settings.debug;
  const bool forgivesReturns = isLenient && device.quirks.forgivesEarlyReturns;
  numbers.values[kRules] = (forgivesReturns ? kForgivesReturns : 0) |
                           (plan.queue.context.findings.mayLetPass() ? kListsAllMistakes : 0);
  if (!plan.kernel.program.checksRaces) numbers.values[kRacy] = ~std::int64_t{0};
  numbers.values[kLockstep] = isLenient ? device.lockstep : 0;
}

// Adds a fact about one array to a hash, which is then not 0.
inline void addToHash(std::int64_t& hash, std::uint32_t object, std::uint32_t fact) {
  hash = static_cast<std::int64_t>(mixed(bitsOf(hash), object << 8 | fact) | 1);
}

inline void addArray(const LaunchPlan& plan, std::uint32_t object, LaunchNumbers& numbers) {
  const KernelFacts& facts = plan.kernel.facts;
  const std::size_t index = facts.code.objects[object].parameter;
  const Binding& binding = plan[index];
  const bool isUnchecked = plan.args[index].unchecked && !binding.is(Passed::Local);
  if (isUnchecked) numbers.values[kUnchecked] |= std::int64_t{1} << object;

  std::int64_t& size = numbers.values[numbers.count++];
  size = static_cast<std::int64_t>(binding.arrayBytes);
  if (binding.is(Passed::Image)) size = isUnchecked ? kFloatImage : familyOf(binding.memory);

  // An image that is written is read from a copy.
  const bool isOwn = binding.sharing.first == index || binding.is(Passed::Image);
  const std::uint32_t root = isOwn ? object : facts.parameters[binding.sharing.first].object;
  if (plan.args[index].isRacy) numbers.values[kRacy] |= std::int64_t{1} << root;
  numbers.roots[object] = static_cast<std::uint8_t>(root);
  if (root != object) addToHash(numbers.values[kAliases], object, root);

  // The library aligns every other array itself.
  numbers.skews[object] =
      static_cast<std::uint8_t>(binding.is(Passed::Svm) ? binding.extent.span.begin % sizeof(cl_long16) : 0);
  if (numbers.skews[object] != 0) addToHash(numbers.values[kSkews], object, numbers.skews[object]);
}

// `numbers` has only its range so far.
inline void addNumbers(const LaunchPlan& plan, LaunchNumbers& numbers) {
  if (!plan.kernel.usesBody) return;
  const Code& code = plan.kernel.facts.code;
  addRules(plan, numbers);
  numbers.arrays = code.arrays;
  for (std::uint32_t object = 0; object < code.arrays; ++object) addArray(plan, object, numbers);
  for (const Input& input : code.inputs) numbers.values[numbers.count++] = numberOf(plan, input);
}

}  // namespace clrun::CLRUN_DETAIL
