#pragma once

// The host's side of the algorithms, without templates. Integers are added and sorted as unsigned ones, so
// that they wrap.

#include "../detail/algorithms/reduce_kernels.hpp"
#include "../detail/algorithms/sort_kernels.hpp"
#include "../detail/base/recent_table.hpp"
#include "algorithm_arrays.hpp"

namespace clrun::CLRUN_DETAIL {

class Algorithms {
 public:
  explicit Algorithms(const Context& context) : context_(context) {}

  // The elements are combined with `start`, if there is one. `place` is the result, if that is a buffer.
  void reduce(const Reduction& how, const NumberArray& x, const NumberArray* y,
              const std::optional<Arg>& start, const Arg& result, const GPU_Buffer& place) const {
    Steps steps{how.adds ? typeToAdd(x.type) : x.type, how.adds ? typeOfSums(x.type) : x.type};
    steps.load = y != nullptr ? "(Value)x[i] * y[i]" : "x[i]";
    steps.expression = how.expression;
    steps.each = how.keepsOrder ? 8 : 32;
    steps.step = how.keepsOrder ? 1 : kItems;
    const Scalar resultType = steps.in;
    Arg values = x.size != 0 ? recastAs(x.arg, steps.in) : nullptr;
    Arg others = x.size != 0 && y != nullptr ? recastAs(y->arg, steps.in) : nullptr;
    std::size_t count = x.size;
    // One launch must not write to an array that it reads.
    bool isResultRead = x.buffer.internalOverlapWith(place) != Overlap::Not ||
                        (y != nullptr && y->buffer.internalOverlapWith(place) != Overlap::Not);
    for (; std::exchange(isResultRead, false) || count > steps.tile(); count = steps.tilesOf(count)) {
      values = reduceTiles(steps, values, std::exchange(others, nullptr), count);
      steps.in = steps.value;
      steps.load = "x[i]";
    }
    steps.out = resultType;
    kernelOf(steps, Job::Reduce)(groups(1), values, others, count, start.has_value(), start.value_or(Arg(0)),
                                 recastAs(result, resultType));
  }

  void scan(Scalar type, const GPU_Buffer& x, const GPU_Buffer& y, bool isInclusive) const {
    if (x.empty()) return;
    const Steps steps = stepsOfScan(typeToAdd(type), typeOfSums(type), typeToAdd(type));
    const Arg source = recastAs(x, steps.in);
    const bool isOneTile = x.size() <= (isSerial_ ? kShortSerialScan : steps.tile());
    const GPU_Buffer ends = isOneTile ? GPU_Buffer() : endsOfTiles(steps, source, x.size());
    const std::size_t tile = isOneTile ? x.size() : steps.tile();
    kernelOf(steps, Job::Scan)(groups(isOneTile ? 1 : ends.size()), source, x.size(), tile, ends, isInclusive,
                               recastAs(y, steps.out));
  }

  std::size_t copyIf(Scalar type, const GPU_Buffer& x, const GPU_Buffer& y,
                     std::string_view condition) const {
    if (x.empty()) return 0;
    Steps steps = stepsOfScan(type, typeOfPlaces(x.size()), type);
    steps.load = kKeptOnes;
    steps.expression = condition;
    const GPU_Buffer ends = endsOfTiles(steps, x, x.size());
    kernelOf(steps, Job::Scan)(groups(ends.size()), x, x.size(), steps.tile(), ends, false, y);
    const std::size_t last = ends.size() - 1;
    return steps.value == Scalar::UInt ? Buffer<cl_uint>(ends).at(last)
                                       : static_cast<std::size_t>(Buffer<cl_ulong>(ends).at(last));
  }

  // `values` is empty if there are none. The passes are even in number, so the last leaves the result in
  // place.
  void sort(Scalar type, GPU_Buffer keys, GPU_Buffer values) const {
    const std::size_t count = keys.size();
    if (count < 2) return;
    const Scalar key = unsignedOf(sizeOf(type)), place = typeOfPlaces(count);
    const Scalar carried = values.empty() ? Scalar::UInt : unsignedOf(values.bytes() / count);
    const bool hasRoom = values.empty() || device_.localMemSize() >= 40 << 10;
    const std::size_t each = key == Scalar::UInt && hasRoom ? 15 : 7;
    const std::size_t tile =
        isSerial_ ? std::max(kShortSerialScan, count / (4 * device_.computeUnits()) + 1) : each * kItems;
    const std::size_t tiles = (count - 1) / tile + 1;

    const std::string settings =
        cat({macro("Key", nameOf(key)), macro("Carried", nameOf(carried)), macro("Place", nameOf(place)),
             macro("EACH", cat({each})), macro("HAS_VALUES", values.empty() ? "0" : "1"),
             macro("RANK", rankOf(type)), macro("LAST", isSigned(type) ? "~SIGN" : "~(Key)0")});
    const Program program = context_.internalKeep(settings, [&] { return compile(settings, kSortKernels); });
    const Kernel countDigits = program.kernel("countDigits"), moveByDigit = program.kernel("moveByDigit");
    const GPU_Buffer places = scratch(place, 256 * tiles);
    GPU_Buffer movedKeys = scratch(key, count), movedValues = scratch(carried, values.size());
    for (std::size_t shift = 0; shift < 8 * sizeOf(key); shift += 8) {
      countDigits(groups(tiles), recastAs(keys, key), count, tile, shift, places);
      scan(place, places, places, false);
      moveByDigit(groups(tiles), recastAs(keys, key), values.empty() ? nullptr : recastAs(values, carried),
                  count, tile, shift, places, recastAs(movedKeys, key),
                  values.empty() ? nullptr : recastAs(movedValues, carried));
      std::swap(keys, movedKeys);
      std::swap(values, movedValues);
    }
  }

 private:
  static constexpr std::size_t kItems = 256;
  static constexpr std::size_t kShortSerialScan =
      1 << 15;  // Up to this, further launches cost more than they save.

  static constexpr std::string_view kKeptOnes = "keeps(x[i])";

  enum class Job : std::uint8_t { Reduce, Scan };

  // These fill in the macros and the functions of the kernels.
  struct Steps {
    Scalar in, value, out = value;
    std::string_view load = "x[i]";
    std::string_view expression = "a + b";  // This combines two values or, for copyIf(), keeps an element.
    std::size_t each = 0, step = kItems;

    bool compacts() const { return load == kKeptOnes; }
    std::size_t tile() const { return each * kItems; }
    std::size_t tilesOf(std::size_t count) const { return (count - 1) / tile() + 1; }
  };

  static Scalar unsignedOf(std::size_t bytes) { return bytes == 4 ? Scalar::UInt : Scalar::ULong; }
  static Scalar typeToAdd(Scalar type) { return isInteger(type) ? unsignedOf(sizeOf(type)) : type; }
  static Scalar typeOfPlaces(std::size_t count) {
    return unsignedOf(std::uint64_t{count} >> 32 == 0 ? 4 : 8);
  }
  Scalar typeOfSums(Scalar type) const {
    return type == Scalar::Float && hasDouble() ? Scalar::Double : typeToAdd(type);
  }
  bool hasDouble() const { return device_.hasExtension("cl_khr_fp64"); }

  static Steps stepsOfScan(Scalar in, Scalar value, Scalar out) {
    Steps steps{in, value, out};
    steps.each = sizeOf(value) == 4 ? 16 : 8;
    return steps;
  }

  // Every NaN has the highest rank. The bits of other negative floats grow as the number falls.
  static std::string rankOf(Scalar type) {
    if (isInteger(type)) return isSigned(type) ? "key ^ SIGN" : "key";
    const char* infinity = type == Scalar::Float ? "0x7F800000" : "0x7FF0000000000000";
    return cat({"(key & ~SIGN) > ", infinity, " ? LAST : key & SIGN ? ~key : key | SIGN"});
  }

  static Range groups(std::size_t count) { return Range::groups(count); }

  GPU_Buffer scratch(Scalar type, std::size_t count) const {
    switch (type) {
      case Scalar::Int: return Buffer<cl_int>(context_, count);
      case Scalar::UInt: return Buffer<cl_uint>(context_, count);
      case Scalar::Long: return Buffer<cl_long>(context_, count);
      case Scalar::ULong: return Buffer<cl_ulong>(context_, count);
      case Scalar::Float: return Buffer<cl_float>(context_, count);
      default: return Buffer<cl_double>(context_, count);
    }
  }

  // Gives one value for each tile.
  GPU_Buffer reduceTiles(Steps steps, const Arg& x, const Arg& y, std::size_t count) const {
    steps.out = steps.value;
    GPU_Buffer results = scratch(steps.value, steps.tilesOf(count));
    kernelOf(steps, Job::Reduce)(groups(results.size()), x, y, count, false, 0, results);
    return results;
  }

  GPU_Buffer endsOfTiles(const Steps& steps, const Arg& x, std::size_t count) const {
    GPU_Buffer ends = reduceTiles(steps, x, nullptr, count);
    if (ends.size() > 1) scan(steps.value, ends, ends, true);
    return ends;
  }

  static std::string macro(std::string_view name, std::string_view text) {
    return cat({"#define ", name, " ", text, "\n"});
  }

  // The user's expressions come last, so that they cannot change what the kernels mean.
  Kernel kernelOf(const Steps& steps, Job job) const {
    const Scalar types[] = {steps.in, steps.value, steps.out};
    const std::string key = cat({bytesOfKey(job), bytesOfKey(types), steps.each, " ", steps.step, steps.load,
                                 "\n", steps.expression});
    const auto build = [&] {
      const bool usesDouble = steps.in == Scalar::Double || steps.value == Scalar::Double;
      if (usesDouble && !hasDouble())
        fail<ArgumentError>({device_.name(), " cannot compute with double; use float, or another device"});
      const std::string settings = cat(
          {macro("In", nameOf(steps.in)), macro("Value", nameOf(steps.value)),
           macro("Out", nameOf(steps.out)), macro("LOAD(i)", cat({"(Value)(", steps.load, ")"})),
           macro("EACH", cat({steps.each})), macro("STEP", cat({steps.step})),
           macro("USES_DOUBLE", usesDouble ? "1" : "0"), macro("COMPACTS", steps.compacts() ? "1" : "0")});
      const char* function = steps.compacts() ? "bool keeps(In x)" : "Value combine(Value a, Value b)";
      return compile(settings, job == Job::Scan ? kScanKernel : kReduceKernel,
                     cat({function, " { return ", steps.expression, "\n; }"}));
    };
    return context_.internalKeep(key, build).kernel(job == Job::Scan ? "scanTiles" : "reduceTiles");
  }

  Program compile(const std::string& settings, const char* text, const std::string& function = {}) const {
    const std::string source = cat({settings, macro("ITEMS", cat({kItems})),
                                    macro("BLOCK", isSerial_ ? "1" : "ITEMS"), kAlgorithmPrelude, text});
    return context_.compile(source, BuildOptions().addSource(function, "<expression>").flag("-w"));
  }

  const Context context_;
  const Device device_ = context_.device();
  // A CPU's core is fastest when one item goes through a whole tile.
  const bool isSerial_ = device_.type() == DeviceType::Cpu || device_.maxBlockSize() < kItems ||
                         device_.localMemSize() < 32 << 10;
};

}  // namespace clrun::CLRUN_DETAIL
