#pragma once

#include <memory>

#include "../base/host_array.hpp"

namespace clrun::CLRUN_DETAIL {

// A host number of any type, exactly. A float or a double is kept as its bits, since even a conversion that
// is exact would change a signalling NaN, and raise a flag.
struct Number {
  enum class Form : std::uint8_t { NonNegative, Negative, Float, Double, LongDouble };

  template <class T>
  static Number of(const T& value) {
    Number number;
    if constexpr (std::is_enum_v<T>) {
      return of(static_cast<std::underlying_type_t<T>>(value));
    } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
      number.form = std::is_same_v<T, float> ? Form::Float : Form::Double;
      std::memcpy(&number.bits, &value, sizeof value);
    } else if constexpr (std::is_floating_point_v<T>) {
      number.form = Form::LongDouble;
      const auto wide = static_cast<long double>(value);
      std::memcpy(number.longReal, &wide, sizeof wide);
    } else {
      const bool negative = std::is_signed_v<T> && static_cast<std::int64_t>(value) < 0;
      number.form = negative ? Form::Negative : Form::NonNegative;
      number.bits = static_cast<std::uint64_t>(value);
    }
    return number;
  }

  bool isReal() const { return form >= Form::Float; }

  template <class Real>
  Real as() const {
    const auto read = [](auto value, const void* bytes) {
      std::memcpy(&value, bytes, sizeof value);
      return static_cast<Real>(value);
    };
    switch (form) {
      case Form::NonNegative: return static_cast<Real>(bits);
      case Form::Negative: return static_cast<Real>(static_cast<std::int64_t>(bits));
      case Form::Float: return read(0.F, &bits);
      case Form::Double: return read(0., &bits);
      default: return read(0.L, longReal);
    }
  }

  union {
    std::uint64_t bits = 0;  // An integer is in two's complement.
    char longReal[sizeof(long double)];
  };
  Form form = Form::NonNegative;
};

enum class ArgKind : std::uint8_t { Null, Number, Struct, Array, Buffer, ClMemory, Sampler, Local };
enum class Access : std::uint8_t { Inferred, In, Out, InOut };

// An argument with its C++ type erased. From here on, no code of a launch is a template.
struct ArgData {
  // Not defaulted: GCC would clear the object with a string instruction, which is slow to start.
  ArgData() {}

  Number number;
  // The struct's or array's bytes, the BufferState, the cl_mem or the cl_sampler.
  void* data = nullptr;
  std::size_t bytes = 0;
  const StridedBox* layout = nullptr;  // of an array that is not packed
  Element element;
  std::size_t itemBytes = 0;          // of one element as the host array counts them
  std::size_t perItem = 0;            // bytes that split() gives each work-item; 0 if not split
  std::shared_ptr<const void> owner;  // keeps `layout` alive, and `data` where the caller does not
  StorageOrder order;
  Sides sides{};
  // A named container may be resized or swapped while an Arg refers to it, so it is described again at each
  // use. So is whatever with() was given by std::ref.
  void* container = nullptr;
  ArgData (*describeAgain)(void*) = nullptr;
  ArgKind kind = ArgKind::Null;
  Access access = Access::Inferred;
  bool isConst = false;
  bool isTemporary = false;  // owns its data, so nobody could see a result
  bool isHeld = false;    // with() has it, so what a kernel writes to a temporary is there for the next call
  bool isCopy = false;    // with() has copied it from a named array, which would not see a result
  bool isSingle = false;  // one variable, passed as an array
  bool isFixedSize = false;  // an array that can also be passed by value
  bool isFixed = false;      // The kernel is to be built for this value.
  bool isRecast = false;     // `element` comes from as(), and counts for a buffer too.
  bool isSvm = false;
  bool isLazyRange = false;  // It has elements to iterate over, and they need not be its own bytes.
  bool unchecked = false;
  bool isRacy = false;
};

inline void recast(ArgData& arg, const Element& element, std::size_t itemBytes) {
  arg.element = element;
  arg.itemBytes = itemBytes;
  arg.isRecast = true;
  arg.isSingle = false;
}

// The argument as it is now, with its tags.
ArgData currentOf(const ArgData& arg);

struct ArgList {
  const ArgData* data = nullptr;
  std::size_t size = 0;
  const ArgData* const* places = nullptr;  // If these are given, the arguments lie there and not in `data`.

  const ArgData& operator[](std::size_t index) const {
    return places != nullptr ? *places[index] : data[index];
  }
};

}  // namespace clrun::CLRUN_DETAIL
