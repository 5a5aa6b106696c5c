// The clrun command: reads the arguments, and turns failures into exit codes.
#include <algorithm>

#include "../../src/header/command.hpp"
#include "../../src/header/entry.hpp"
#include "check.hpp"
#include "devices.hpp"
#include "run.hpp"
#include "selftest.hpp"

namespace {

enum ExitCode { kDone, kFailed, kBadUsage, kNoDevice };

constexpr const char* kHelp = R"(Usage: clrun devices [--json]
       clrun check FILE [--json] [-D NAME[=VALUE]] [-I FOLDER] [-cl-FLAG]
       clrun header FILE [-o HEADER] [-D NAME[=VALUE]] [-I FOLDER] [-cl-FLAG]
                    [--types MACRO=TYPE,TYPE...] [--namespace NAME]
                    [--check-with CHECKER] [--allow-races]
       clrun run [--debug] [--faster] [--explain] [--strict] [--json FILE]
                 -- PROGRAM ARGUMENTS...
       clrun selftest [--json]
       clrun --help | --version

  devices   List the OpenCL devices, mark the default, and say why it is.
  check     Build a kernel file on the default device. Print its errors, or each
            kernel's signature, the way that each argument will travel, what
            could not be proved about it, and the lines that waste work.
  header    Check a kernel file, and write FILE.hpp in the current folder, with a
            typed C++ function for each kernel. The header holds the file's text.
            CHECKER is clang, driver, parser or none; the default is the first
            that is there.
  run       Run any OpenCL program, check each of its launches, and list its
            kernels. --debug also checks each access on the device. --faster
            runs clrun's faster copies of the kernels. --explain says why the
            costliest kernels are slow, and writes clrun-explain.html. The exit
            code is the program's; with --strict it is 1 after a finding, or if
            nothing could be checked.
  selftest  Try each feature and transfer route on the default device, and
            print a report to paste into a bug report.

Set CLRUN_DEVICE to gpu, cpu, an index such as 1:0, a PCI address, a UUID, or
part of a name to use another device.

Exit codes: 0 done, 1 the file is missing or does not build, a check failed, or
the output or the trace could not be written, 2 wrong usage, 3 no usable device.
)";

using cli::UsageError;

// Moves the build options into `options`, and returns the command and its file.
std::vector<std::string> readArguments(const std::vector<std::string>& args, clrun::BuildOptions& options) {
  std::vector<std::string> words;
  try {
    for (const std::string& arg : options.takeDefinesAndIncludeDirs(args)) {
      if (arg.rfind('-', 0) != 0) {
        words.push_back(arg);
      } else if (arg.rfind("-cl-", 0) == 0) {
        options.flag(arg);
      } else if (arg != "--json") {
        throw UsageError("unknown option " + arg);
      }
    }
  } catch (const clrun::BuildError& error) {
    throw UsageError(error.what());
  }
  return words;
}

ExitCode runCommand(const std::vector<std::string>& args, bool asJson) {
  if (!args.empty() && args[0] == "header") {
    cli::makeHeader({args.begin() + 1, args.end()});
    return kDone;
  }
  clrun::BuildOptions options;
  const std::vector<std::string> words = readArguments(args, options);
  if (words.empty()) throw UsageError("give a command: devices, check, header, run or selftest");
  if (words[0] == "check") {
    if (words.size() != 2) throw UsageError("check takes one kernel file");
    return cli::checkFile(words[1], options, asJson) ? kDone : kFailed;
  }
  if (words[0] != "devices" && words[0] != "selftest") throw UsageError("unknown command " + words[0]);
  if (words.size() != 1) throw UsageError(words[0] + " takes no file");
  if (words[0] == "selftest") return cli::selfTest(asJson) ? kDone : kFailed;
  cli::listDevices(asJson);
  return kDone;
}

}  // namespace

int cli::run(const std::vector<std::string>& args) {
  // What follows the options of "run" is the program's own.
  const bool runsProgram = !args.empty() && args[0] == "run";
  const auto end =
      args.begin() + static_cast<std::ptrdiff_t>(runsProgram ? cli::countOwnArguments(args) : args.size());
  const auto given = [&](const char* option) { return std::count(args.begin(), end, option) != 0; };
  const auto fail = [&](const std::string& message, ExitCode code) {
    if (given("--json") && !runsProgram) {
      std::cout << cli::json::object({{"error", cli::json::text(message)}}) << '\n';
    } else {
      std::cerr << "clrun: " << message << '\n';
    }
    return code;
  };
  if (given("--help") || given("-h")) {
    std::cout << kHelp;
    return kDone;
  }
  if (given("--version")) {
    std::cout << "clrun " << cli::versionText() << '\n';
    return kDone;
  }
  ExitCode code = kDone;
  try {
    if (runsProgram) return cli::runProgram(args);
    code = runCommand(args, given("--json"));
  } catch (const UsageError& error) {
    return fail(error.what() + std::string("; see clrun --help"), kBadUsage);
  } catch (const clrun::DeviceError& error) {
    return fail(error.what(), kNoDevice);
  } catch (const std::exception& error) {
    return fail(error.what(), kFailed);
  }
  try {
    clrun::checkTrace();
  } catch (const clrun::Error&) {
    code = kFailed;  // the library has said why
  }
  if (std::cout.flush()) return code;
  std::cerr << "clrun: cannot write to standard output\n";
  return kFailed;
}
