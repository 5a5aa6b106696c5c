#pragma once

// Finds out whether a kernel file compiles, on a machine that may have no GPU. Each checker gets the text
// that a driver would, with the includes written in.

#include <clrun/detail/device/selection.hpp>
#include <clrun/detail/program/compiler.hpp>
#include <cstdlib>
#include <iostream>

#include "diagnostics.hpp"
#include "kernel_file.hpp"
#include "parser_check.hpp"

namespace cli {

inline void writeFile(const std::filesystem::path& path, const std::string& text) {
  std::ofstream file(path, std::ios::binary);
  if (!file.write(text.data(), static_cast<std::streamsize>(text.size())).flush())
    throw clrun::Error("cannot write " + detail::utf8Of(path) +
                       "; check that its folder exists and may be written");
}

// The checker need not agree with a reading's conditions.
inline std::string textOf(const detail::Unit& unit) {
  std::string text = unit.program.source.text();
  for (auto at = text.find(detail::kMisjudged); at != std::string::npos;
       at = text.find(detail::kMisjudged, at))
    text.erase(at, detail::kMisjudged.size());
  return text;
}

// Clang gets its arguments and its text in files beside the header, so that no shell reads a user's flags.
class Clang {
 public:
  Clang(const std::filesystem::path& header, const std::string& flags)
      : stem_(detail::utf8Of(std::filesystem::absolute(header))) {
    // Unlike clang's built-in declarations, its header has the vendors' functions too.
    arguments_ =
        "-x cl -cl-std=CL1.2 -target spir64 -cl-no-stdinc -Xclang -finclude-default-header -fsyntax-only";
    for (const std::string& flag : detail::splitAt(flags, ' ')) {
      if (detail::startsWith(flag, "-cl-std=") ||
          detail::isOneOf(flag, " -w -Werror -cl-single-precision-constant "))
        arguments_ += " " + flag;
    }
    // Older versions declare these parts of OpenCL C 3.0, but leave it to a driver to switch them on.
    for (const char* feature :
         {"work_group_collective_functions", "atomic_scope_device", "atomic_scope_all_devices"}) {
      if (detail::contains(flags, "3.0")) detail::append(arguments_, {" -D__opencl_c_", feature});
    }
    // Distributions often install it only under its version.
    for (int version = 31; version >= 13; --version) {
      program_ = version == 31 ? "clang" : detail::cat({"clang-", version});
      if (run("", "-x cl -target spir64 -cl-no-stdinc -fsyntax-only").passed) return;
    }
    program_.clear();
  }
  Clang(const Clang&) = delete;
  Clang& operator=(const Clang&) = delete;
  ~Clang() {
    std::error_code ignored;
    for (const char* ending : {".text", ".arguments", ".log"})
      std::filesystem::remove(pathOf(ending), ignored);
  }

  bool isThere() const { return !program_.empty(); }

  Verdict check(const detail::Unit& unit) const {
    Verdict verdict = run(textOf(unit), arguments_);
    verdict.log = unit.program.source.inUserTerms(verdict.log, "<stdin>:");
    return verdict;
  }

 private:
  std::filesystem::path pathOf(const char* ending) const { return detail::pathOf(stem_ + ending); }

  Verdict run(const std::string& text, const std::string& arguments) const {
    writeFile(pathOf(".text"), text);
    writeFile(pathOf(".arguments"), arguments + " -");
    // The shell expands the variable within quotes, so the path stays text.
#ifdef _WIN32
    _wputenv_s(L"CLRUN_STEM", detail::pathOf(stem_).c_str());
    const std::string stem = "%CLRUN_STEM%";
#else
    setenv("CLRUN_STEM", stem_.c_str(), 1);
    const std::string stem = "${CLRUN_STEM}";
#endif
    const std::string command =
        detail::cat({program_, " \"@", stem, ".arguments\" <\"", stem, ".text\" 2>\"", stem, ".log\""});
    const bool passed = std::system(command.c_str()) == 0;
    const detail::SourceFile log{pathOf(".log")};
    return {passed, log.exists() ? log.read() : ""};
  }

  const std::string stem_;
  std::string program_, arguments_;
};

inline Verdict checkWithDriver(const detail::ContextState& context, const detail::Unit& unit,
                               const std::string& flags) {
  const detail::Compiled compiled = detail::compileText(context, textOf(unit), flags);
  const std::string log =
      unit.program.source.inUserTerms(compiled.log, context.device.quirks.logPositionPrefix);
  std::string lines;
  for (const Diagnostic& diagnostic : diagnosticsIn(log)) lines += diagnostic.str() + "\n";
  return {compiled.ok(), compiled.ok() || detail::contains(lines, "error") ? lines : log + "\n"};
}

inline void warnOfOtherDevices(const std::string& log) {
  for (const Diagnostic& found : diagnosticsIn(log)) {
    if (found.severity != "error") continue;
    std::cerr << Diagnostic{found.file, "warning", "on some devices: " + found.message, found.line,
                            found.column}
                     .str()
              << '\n';
    return;
  }
}

// OpenCL C defines these, so a guard around one never defines it again.
inline std::string standardMacros() {
  std::string macros =
      "__OPENCL_VERSION__ __OPENCL_C_VERSION__ NULL INFINITY NAN MAXFLOAT HUGE_VAL HUGE_VALF CHAR_BIT "
      "UCHAR_MAX USHRT_MAX UINT_MAX ULONG_MAX ";
  for (const char* name : {"E", "LOG2E", "LOG10E", "LN2", "LN10", "PI", "PI_2", "PI_4", "1_PI", "2_PI",
                           "2_SQRTPI", "SQRT2", "SQRT1_2"})
    detail::append(macros, {"M_", name, " M_", name, "_F "});
  for (const char* type : {"CHAR", "SCHAR", "SHRT", "INT", "LONG", "FLT", "DBL"})
    detail::append(macros, {type, "_MIN ", type, "_MAX "});
  return macros + "FLT_EPSILON DBL_EPSILON ";
}

// Prints the errors and warnings. A file passes if any reading of it does, since it may be meant for only
// some devices. `checker` is empty for the best that is there. Gives the name of the checker that found
// errors.
inline std::string findErrors(KernelFile& file, const std::string& checker,
                              const std::filesystem::path& header) {
  const auto judge = [&](std::string_view extensions, const char* name,
                         detail::FunctionRef<Verdict(detail::Unit&)> check) {
    std::optional<Verdict> shown;
    bool isDeliberate = false;  // The first reading has an #error.
    file.forEachReading(detail::cat({extensions, standardMacros()}), [&](detail::Unit& unit) {
      const Verdict verdict = check(unit);
      if (!shown) isDeliberate = unit.program.hasMessages;
      if (shown && verdict.passed && !isDeliberate) warnOfOtherDevices(shown->log);
      if (!shown || verdict.passed) shown = verdict;
      return !verdict.passed;
    });
    std::cerr << shown->log;
    return shown->passed ? "" : name;
  };
  constexpr const char* kUsualExtensions =
      " cl_khr_fp64 cl_khr_fp16 cl_khr_byte_addressable_store cl_khr_global_int32_base_atomics "
      "cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics "
      "cl_khr_local_int32_extended_atomics "
      "cl_khr_int64_base_atomics cl_khr_int64_extended_atomics cl_khr_3d_image_writes __IMAGE_SUPPORT__ "
      "__ENDIAN_LITTLE__ ";
  if (checker.empty() || checker == "clang") {
    const Clang clang(header, file.settings.flags);
    if (clang.isThere())
      return judge(kUsualExtensions, "clang", [&](detail::Unit& unit) { return clang.check(unit); });
    if (!checker.empty())
      throw clrun::Error("cannot find clang on the PATH; install it, or choose another checker");
  }
  std::optional<detail::ContextState> context;
  try {
    if (checker.empty() || checker == "driver") context.emplace(detail::select({}));
  } catch (const clrun::DeviceError&) {
    if (!checker.empty()) throw;
  }
  if (context)
    return judge(context->device.extensions, "the OpenCL driver",
                 [&](detail::Unit& unit) { return checkWithDriver(*context, unit, file.settings.flags); });
  if (checker == "none") return {};
  return judge(kUsualExtensions, "clrun's parser",
               [&](detail::Unit& unit) { return ParserCheck(file, unit).verdict; });
}

}  // namespace cli
