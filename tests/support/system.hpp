#pragma once

// Files, environment variables and processes for tests.

#ifndef _WIN32
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <fstream>
#include <optional>
#include <random>
#include <sstream>

#include "test.hpp"

namespace test {

namespace fs = std::filesystem;

inline std::string contentsOf(const fs::path& file) {
  std::ostringstream contents;
  contents << std::ifstream(file, std::ios::binary).rdbuf();
  return contents.str();
}

class Folder {
 public:
  Folder() {
    do {
      path = fs::temp_directory_path() / ("clrun-test-" + std::to_string(std::random_device()()));
    } while (!fs::create_directory(path));
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  fs::path write(const fs::path& name, std::string_view contents) const {
    fs::create_directories((path / name).parent_path());
    std::ofstream(path / name, std::ios::binary) << contents;
    return path / name;
  }

  std::vector<fs::path> files() const { return {fs::directory_iterator(path), fs::directory_iterator()}; }

  fs::path path;
};

// Sets a variable, or unsets it for a null value, until the end of the scope.
class Variable {
 public:
  Variable(const char* name, const char* value) : name_(name) {
    if (const char* before = std::getenv(name)) before_ = before;
    set(value);
  }
#ifdef _WIN32
  Variable(const char* name, const wchar_t* value) : Variable(name, "") {
    _wputenv_s(fs::path(name).c_str(), value);
  }
#endif
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable() { set(before_ ? before_->c_str() : nullptr); }

 private:
  void set(const char* value) {
#ifdef _WIN32
    _putenv_s(name_, value != nullptr ? value : "");
#else
    value != nullptr ? setenv(name_, value, 1) : unsetenv(name_);
#endif
  }

  const char* name_;
  std::optional<std::string> before_;
};

// An empty disk cache, in use until the end of the scope.
struct EmptyCache : Folder {
  Variable folder{"CLRUN_CACHE_DIR", path.c_str()};
};

#ifndef _WIN32
// Leaves the process only so much more address space, until the end of the scope.
class AddressSpaceLimit {
 public:
  explicit AddressSpaceLimit(rlim_t room) {
    REQUIRE(getrlimit(RLIMIT_AS, &before_) == 0);
    rlimit tight{0, before_.rlim_max};
    REQUIRE(std::ifstream("/proc/self/statm") >> tight.rlim_cur);
    tight.rlim_cur = tight.rlim_cur * static_cast<rlim_t>(sysconf(_SC_PAGESIZE)) + room;
    REQUIRE(setrlimit(RLIMIT_AS, &tight) == 0);
  }
  AddressSpaceLimit(const AddressSpaceLimit&) = delete;
  AddressSpaceLimit& operator=(const AddressSpaceLimit&) = delete;
  ~AddressSpaceLimit() { setrlimit(RLIMIT_AS, &before_); }

 private:
  rlimit before_{};
};

// Takes what the process writes to standard error, until the end of the scope.
class StandardError {
 public:
  StandardError() { REQUIRE(dup2(fileno(file_), STDERR_FILENO) >= 0); }
  StandardError(const StandardError&) = delete;
  StandardError& operator=(const StandardError&) = delete;
  ~StandardError() {
    dup2(before_, STDERR_FILENO);
    close(before_);
    std::fclose(file_);
  }

  std::string text() const {
    std::string written(1 << 16, '\0');
    written.resize(static_cast<std::size_t>(pread(fileno(file_), written.data(), written.size(), 0)));
    return written;
  }

 private:
  std::FILE* const file_ = std::tmpfile();
  const int before_ = dup(STDERR_FILENO);
};

// Runs the [.child] test of this name in a new process, with this one's environment.
class Child {
 public:
  explicit Child(std::string testName) {
    std::string self = fs::read_symlink("/proc/self/exe").string();
    char* arguments[] = {self.data(), testName.data(), nullptr};
    REQUIRE(posix_spawn(&id_, self.c_str(), nullptr, nullptr, arguments, environ) == 0);
  }

  bool passes() const {
    int status = 0;
    return waitpid(id_, &status, 0) == id_ && WIFEXITED(status) && WEXITSTATUS(status) == 0;
  }

  void kill() const { ::kill(id_, SIGKILL); }

 private:
  pid_t id_ = 0;
};

// The child's exit status; -1 if it hung or crashed.
template <class Action>
int forked(const Action& action) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    const int code = action();
    // Mesa's exit handlers signal threads that a child does not have, and may then wait for ever.
    std::getenv("RUSTICL_ENABLE") != nullptr ? std::_Exit(code) : std::exit(code);
  }
  int status = 0;
  return waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}
#endif

}  // namespace test
