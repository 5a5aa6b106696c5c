#pragma once

// clrun run: starts a program under the layer of tools/layer, and reports until it ends.

#include "../../src/header/command.hpp"

#ifdef CLRUN_LAYER_FOLDER
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "run_environment.hpp"
#include "run_explanations.hpp"
#endif

namespace cli {

// The command's own arguments end with "--", or before the first that is no option.
inline std::size_t countOwnArguments(const std::vector<std::string>& args) {
  std::size_t count = 1;
  while (count < args.size() && args[count].rfind('-', 0) == 0) {
    if (args[count] == "--") return count + 1;
    count += args[count] == "--json" ? 2U : 1U;
  }
  return std::min(count, args.size());
}

#ifdef CLRUN_LAYER_FOLDER

struct RunOptions {
  explicit RunOptions(const std::vector<std::string>& args) {
    const std::size_t own = countOwnArguments(args);
    for (std::size_t i = 1; i < own; ++i) {
      if (args[i] == "--debug") {
        isDebug = true;
      } else if (args[i] == "--faster") {
        isFaster = true;
      } else if (args[i] == "--explain") {
        explains = true;
      } else if (args[i] == "--strict") {
        isStrict = true;
      } else if (args[i] == "--json") {
        if (++i == own || args[i].rfind("--", 0) == 0)
          throw UsageError("--json needs the name of a file to write");
        jsonFile = args[i];
      } else if (args[i] != "--") {
        throw UsageError("unknown option " + args[i]);
      }
    }
    command.assign(args.begin() + static_cast<std::ptrdiff_t>(own), args.end());
    if (command.empty()) throw UsageError("run needs a program, as in: clrun run -- python3 script.py");
    if (isDebug && isFaster)
      throw UsageError("--debug and --faster run different copies of a kernel, so give one");
  }

  std::string mode() const {
    if (isDebug) return std::string(runfolder::kDebugMode);
    return std::string(isFaster ? runfolder::kFasterMode : "");
  }

  bool isDebug = false, isFaster = false, explains = false, isStrict = false;
  std::string jsonFile;
  std::vector<std::string> command;
};

struct TemporaryFolder {
  TemporaryFolder() {
    std::string pattern =
        std::filesystem::absolute(std::filesystem::temp_directory_path() / "clrun-run-XXXXXX");
    if (mkdtemp(pattern.data()) == nullptr)
      throw std::system_error(errno, std::generic_category(), "cannot make " + pattern + "; set TMPDIR");
    path = pattern;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code isInUse;
    std::filesystem::remove_all(path, isInUse);
  }

  std::filesystem::path path;
};

// Gives the exit code that a shell would. The command takes signals here, so that it outlives the program.
inline int runToItsEnd(std::vector<std::string> command, RunReport& report) {
  sigset_t taken, before;
  sigemptyset(&taken);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE}) sigaddset(&taken, signal);
  sigprocmask(SIG_BLOCK, &taken, &before);
  std::signal(SIGCHLD, SIG_DFL);

  std::vector<char*> words(command.size() + 1);
  std::transform(command.begin(), command.end(), words.begin(),
                 [](std::string& word) { return word.data(); });
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &before);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t program = 0;
  const int failure = posix_spawnp(&program, words[0], nullptr, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  if (failure != 0) throw std::system_error(failure, std::generic_category(), "cannot run " + command[0]);

  int status = 0;
  while (waitpid(program, &status, WNOHANG) == 0) {
    constexpr timespec kPause{0, 50'000'000};
    siginfo_t sent{};
    const int signal = sigtimedwait(&taken, &sent, &kPause);
    // The terminal sends its signals to the program too.
    const bool isForProgram =
        signal > 0 && signal != SIGCHLD && signal != SIGPIPE && sent.si_code != SI_KERNEL;
    if (isForProgram) kill(program, signal);
    report.printNewRemarks();
  }
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

inline void writeFile(const std::string& file, const std::string& text, std::ios::openmode mode) {
  if (!file.empty() && !(std::ofstream(file, mode) << text << std::flush))
    throw std::system_error(errno, std::generic_category(), "cannot write " + file);
}

inline int runProgram(const std::vector<std::string>& args) {
  const RunOptions options(args);
  const std::string page = options.explains ? "clrun-explain.html" : "";
  // A long run must not end in a file that cannot be written.
  for (const std::string& file : {options.jsonFile, page}) writeFile(file, "", std::ios::app);
  const TemporaryFolder folder;
  addLayer();
  useLoaderWithLayers(folder.path);
  setenv(runfolder::kFolderVariable, folder.path.c_str(), 1);
  setenv(runfolder::kModeVariable, options.mode().c_str(), 1);
  setenv(runfolder::kExplainVariable, page.c_str(), 1);

  RunReport report(folder.path);
  const int exitCode = runToItsEnd(options.command, report);
  report.readRows();
  if (options.explains) {
    const RunExplanations explanations(folder.path, report.costliestKernels());
    writeFile(page, explanations.page(), std::ios::trunc);
    std::cerr << explanations.text << "clrun: wrote " << page << '\n';
  }
  std::cerr << report.table();
  writeFile(options.jsonFile, report.asJson(exitCode) + '\n', std::ios::trunc);
  const bool isClean = !report.hasFindings() && report.hasCheckedAny();
  return options.isStrict && !isClean && (exitCode == 0 || report.hasFindings()) ? 1 : exitCode;
}

#else

inline int runProgram(const std::vector<std::string>& /*args*/) {
  throw std::runtime_error("this build has no OpenCL layer, which needs Linux and CL/cl_layer.h");
}

#endif

}  // namespace cli
