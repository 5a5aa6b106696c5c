#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "detail/base/element.hpp"
#include "detail/base/path.hpp"

namespace clrun {
namespace CLRUN_DETAIL {

// Source text for exactly this value and type.
std::string floatLiteral(double value, bool single);
std::string integerLiteral(std::uint64_t bits, bool negative, Scalar type);

std::string kernelTypeName(const Element& element);

struct Define {
  std::string name, value;
  bool undefines = false;
};

// A file's path, or a text with its name.
struct ExtraSource {
  std::filesystem::path file;
  std::string text;
  bool isText;
};

struct BuildSettings {
  std::vector<Define> defines;
  std::vector<std::filesystem::path> includeDirs;
  std::string flags;
  bool cache = true, analyse = true;
  std::vector<ExtraSource> sources{};
  bool checkRaces = true;
};

}  // namespace CLRUN_DETAIL

/// How a program is compiled.
///
///     context.loadProgram("blur.cl", clrun::BuildOptions{}.define("RADIUS", 3).flag("-cl-mad-enable"));
class BuildOptions {
 public:
  /// Defines a macro as source text, such as a type's name or an expression.
  BuildOptions& define(std::string_view name, std::string_view text = "1");

  /// Defines a macro as a number of exactly this value and type. A bool becomes 1 or 0, and an unsigned
  /// number of 64 bits, such as a size(), becomes a long if it fits one.
  template <class T, std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>, int> = 0>
  BuildOptions& define(std::string_view name, T value) {
    if constexpr (std::is_enum_v<T>) {
      return define(name, static_cast<std::underlying_type_t<T>>(value));
    } else if constexpr (std::is_floating_point_v<T>) {
      return define(name, detail::floatLiteral(static_cast<double>(value), sizeof(T) <= sizeof(float)));
    } else {
      const bool negative = std::is_signed_v<T> && static_cast<std::int64_t>(value) < 0;
      return define(name, detail::integerLiteral(static_cast<std::uint64_t>(value), negative,
                                                 detail::elementOf<T>().base));
    }
  }

  /// Defines a macro as the kernel's name for T, such as "ulong" for std::uint64_t or "float4" for cl_float4.
  template <class T>
  BuildOptions& defineType(std::string_view name) {
    static_assert(detail::elementOf<T>().base != detail::Scalar::Struct,
                  "clrun: only numbers and vectors of them have a name in kernels; declare a struct in a "
                  "header that both sides include");
    return define(name, detail::kernelTypeName(detail::elementOf<T>()));
  }

  /// Adds text after the main source and what was added before. Errors call it `name`, or "<source 2>" and so
  /// on.
  BuildOptions& addSource(std::string_view text, std::string_view name = {});
  /// The same for a file, which is found as the main one is.
  BuildOptions& addFile(const detail::GivenPath& path) {
    settings_.sources.push_back({path, {}, false});
    return *this;
  }

  /// Adds a folder to search for #include files.
  BuildOptions& includeDir(const detail::GivenPath& folder) {
    settings_.includeDirs.push_back(folder);
    return *this;
  }

  /// Adds compiler flags, separated by spaces; double quotes keep a space inside one.
  BuildOptions& flag(std::string_view flags);

  /// Takes the -D, -U and -I options from a command line's arguments, and returns the others.
  std::vector<std::string> takeDefinesAndIncludeDirs(const std::vector<std::string>& arguments);

  /// False keeps this program out of the disk cache.
  BuildOptions& cache(bool use) {
    settings_.cache = use;
    return *this;
  }

  /// False takes neither bounds nor directions from the kernels' bodies. CLRUN_ANALYSE=0 does the same.
  BuildOptions& analyse(bool use) {
    settings_.analyse = use;
    return *this;
  }

  /// False lets kernels run whose items race, for a race that you want. All other checks stay on.
  BuildOptions& checkRaces(bool use) {
    settings_.checkRaces = use;
    return *this;
  }

  const detail::BuildSettings& internal() const { return settings_; }

 private:
  detail::BuildSettings settings_;
};

}  // namespace clrun

#ifdef CLRUN_DEFINITIONS
#include "impl/build_options.hpp"
#endif
