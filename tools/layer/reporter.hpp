#pragma once

// The layer's side of the run's folder.

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <map>
#include <mutex>
#include <set>
#include <sstream>

#include "run_folder.hpp"

namespace layer {

inline std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

class Reporter {
 public:
  const bool isDebug = variable(runfolder::kModeVariable) == runfolder::kDebugMode;
  const bool isFaster = variable(runfolder::kModeVariable) == runfolder::kFasterMode;
  const bool explains = !variable(runfolder::kExplainVariable).empty();

  // Tells the command that the layer is loaded. It fails if no command is listening.
  bool start() { return !folder_.empty() && append(""); }

  // `whyUnchecked` is empty for launches that were checked.
  runfolder::Counters& rowOf(const std::string& kernel, const std::string& whyUnchecked) {
    const std::string key = runfolder::joinTexts({kernel, runfolder::subjectOf(whyUnchecked)});
    const std::lock_guard lock(mutex_);
    runfolder::Counters*& row = rows_[key];
    if (row == nullptr) row = mapRow(key, runfolder::joinTexts({kernel, whyUnchecked}));
    return *row;
  }

  // `source` is the text of the kernel's program, or empty.
  void addFinding(const std::string& kernel, const std::string& message, const std::string& source) {
    runfolder::Remark finding{kernel, withoutLibraryAdvice(message), {}, {}};
    if (!isNew(finding.message)) return;
    constexpr std::string_view kOwnText = "<source>:";
    if (const std::size_t place = message.find(kOwnText); place != std::string::npos) {
      const unsigned long line = std::strtoul(&message[place + kOwnText.size()], nullptr, 10);
      finding.line = std::to_string(line);
      finding.sourceText = lineOf(source, line);
    }
    append(finding.stored());
  }

  void addNote(const std::string& message) {
    if (isNew(message)) append(runfolder::Remark{{}, message, {}, {}}.stored());
  }

  void addExplanation(const std::string& kernel, double seconds, const std::string& text,
                      const std::string& section) const {
    append(runfolder::joinTexts(
               {kernel, std::to_string(static_cast<std::uint64_t>(seconds * 1e9)), text, section}),
           runfolder::kExplanationsFile);
  }

 private:
  // A message ends with the way to run the launch all the same, which only a user of the library needs.
  static std::string withoutLibraryAdvice(std::string message) {
    for (const char* start :
         {"\n", " or, for a total", ". If the race is meant", ". If it is meant", ". To run it all the same"})
      message = message.substr(0, message.find(start));
    return message;
  }

  // It is empty if a #line directive has renumbered the text.
  static std::string lineOf(const std::string& source, std::size_t number) {
    std::istringstream lines(source);
    std::string line;
    for (std::size_t i = 0; i < number; ++i) {
      if (!std::getline(lines, line) || line.find("#line") != std::string::npos) return {};
    }
    line.erase(line.find_last_not_of(" \t\r") + 1);
    return line.erase(0, line.find_first_not_of(" \t"));
  }

  bool isNew(const std::string& message) {
    const std::lock_guard lock(mutex_);
    return told_.insert(runfolder::subjectOf(message)).second;
  }

  // No file stays open, since the program may close or count its descriptors.
  int open(const std::string& name, int flags) const {
    return ::open((folder_ + "/" + name).c_str(), O_CREAT | O_CLOEXEC | flags, 0600);
  }

  bool append(const std::string& bytes, const char* name = runfolder::kRemarksFile) const {
    const int file = open(name, O_WRONLY | O_APPEND);
    if (file < 0) return false;
    const bool isWritten = write(file, bytes.data(), bytes.size()) >= 0;
    close(file);
    return isWritten;
  }

  // Two processes may do this at once, since neither writes the counters.
  runfolder::Counters* mapRow(const std::string& key, const std::string& texts) {
    const int file = open(std::to_string(std::hash<std::string>()(key)) + runfolder::kRowEnding, O_RDWR);
    if (file < 0) return &unheard_;
    void* mapped = MAP_FAILED;
    if (pwrite(file, texts.data(), texts.size(), sizeof unheard_) > 0)
      mapped = mmap(nullptr, sizeof unheard_, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return mapped != MAP_FAILED ? static_cast<runfolder::Counters*>(mapped) : &unheard_;
  }

  const std::string folder_ = variable(runfolder::kFolderVariable);
  runfolder::Counters unheard_{};  // This serves a process that outlives the command.
  std::mutex mutex_;               // guards all below
  std::map<std::string, runfolder::Counters*> rows_;
  std::set<std::string> told_;
};

}  // namespace layer
