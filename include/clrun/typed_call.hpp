#pragma once

// What the headers from clrun_add_kernels() and `clrun header` are made of.

#include <atomic>

#include "context.hpp"
#include "detail/frontend/embedded.hpp"

namespace clrun {

/// The work-items of a typed call. A Range converts to it, and so does a block.
///
///     blur::horizontal(clrun::Range{width, height}, source, target, radius);
class Extent {
 public:
  template <class Items, std::enable_if_t<!std::is_same_v<Items, Context>, int> = 0>
  Extent(const Items& rangeOrBlock) : request_(detail::requestOf(rangeOrBlock)) {}
  /// {n} could mean a range or a block.
  template <class T>
  Extent(std::initializer_list<T>) = delete;

  const detail::RangeRequest& internal() const { return request_; }

 private:
  detail::RangeRequest request_;
};

namespace CLRUN_DETAIL {

// An embedded file, with the options that its header was made for. It has a variant for each choice of its
// TYPES.
struct TypedFile {
  const char* name;
  const void* (*bundle)();  // It gives the EmbeddedBundle, since others may have a file of the same name.
  void (*configure)(BuildOptions& options);
  const char* variants = "";  // Each has a line, such as "REAL=float INDEX=int".
  // Unlike an address, this is never used again after a library has been unloaded.
  mutable std::atomic<std::uint64_t> serial{0};
};

// What a parameter takes in one variant.
struct TypedElements {
  std::size_t variant, parameter;
  Shaped shape;
  unsigned scalars;  // The argument may be made of any of these,
  Scalar base;       // and this is the parameter's own.
  std::size_t bytes;
};

struct TypedKernel {
  const char* name;
  // It has a character for each variant. Those in which the kernel is the same have the same one, and those
  // that lack it have a space.
  std::string_view likeness = "A";
  const TypedElements* elements = nullptr;
  std::size_t elementCount = 0;
};

// A file's variants on one context. Each is built when it is first needed.
class TypedPrograms {
 public:
  // These share the context's builds.
  TypedPrograms(const TypedFile& file, const Context& context) : file_(&file), context_(context) {}
  TypedPrograms(const TypedFile& file, const Context& context, const BuildOptions& options);

  // The options must leave only one variant.
  Program program() const;

  template <bool kIsAsync, class... Args>
  auto call(const TypedKernel& kernel, const Extent& extent, Args&&... args) const {
    constexpr ArgLifetime kLifetime = kIsAsync ? ArgLifetime::Indefinitely : ArgLifetime::ForTheCall;
    const auto described = describeAll<kLifetime>(std::forward<Args>(args)...);
    if constexpr (kIsAsync) {
      return Event(launch(kernel, extent, described, true));
    } else {
      launch(kernel, extent, described, false);
    }
  }

 private:
  struct Own;

  std::shared_ptr<PendingCall> launch(const TypedKernel& kernel, const Extent& extent, ArgList args,
                                      bool isAsync) const;
  Program programOf(std::size_t variant) const;

  const TypedFile* file_;
  Context context_;
  std::shared_ptr<Own> own_;  // It is null unless there are options.
};

// The overload that takes any arguments serves a list of Args, and words the error for a wrong count.
template <class... Args>
inline constexpr bool kIsArgList = false;
template <class Items, class Last>
inline constexpr bool kIsArgList<Items, Last> = std::is_same_v<Plain<Last>, std::vector<Arg>>;
template <class First, class Items, class Last>
inline constexpr bool kIsArgList<First, Items, Last> =
    std::is_same_v<Plain<First>, Context>&& kIsArgList<Items, Last>;

template <class First = void, class... Rest>
constexpr bool startsWithContext() {
  return std::is_same_v<Plain<First>, Context>;
}

template <std::size_t kParameters, class... Args>
using IfMiscounted =
    std::enable_if_t<sizeof...(Args) != kParameters + (startsWithContext<Args...>() ? 2 : 1), int>;

// After a wrong count these do nothing, so that there is only the one error.
template <bool kIsAsync, bool kIsRight, class... Args>
auto callWithAny(const TypedPrograms& programs, const TypedKernel& kernel, Args&&... args) {
  if constexpr (kIsRight) {
    return programs.call<kIsAsync>(kernel, std::forward<Args>(args)...);
  } else {
    return std::conditional_t<kIsAsync, Event, void>();
  }
}

template <bool kIsAsync, bool kIsRight, class... Args>
auto callWithAny(const TypedFile& file, const TypedKernel& kernel, Args&&... args) {
  const auto callOn = [&](const Context& context, auto&&... rest) {
    return callWithAny<kIsAsync, kIsRight>(TypedPrograms(file, context), kernel,
                                           std::forward<decltype(rest)>(rest)...);
  };
  if constexpr (startsWithContext<Args...>()) {
    return callOn(std::forward<Args>(args)...);
  } else {
    return callOn(Context(), std::forward<Args>(args)...);
  }
}

}  // namespace CLRUN_DETAIL
}  // namespace clrun

#ifdef CLRUN_DEFINITIONS
#include "impl/typed_call.hpp"
#endif
