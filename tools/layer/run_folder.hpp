#pragma once

// The command and the layers in all of a program's processes share a temporary folder. Whatever a layer
// learns is there at once, so nothing is lost when a process crashes.

#include <algorithm>
#include <atomic>
#include <cctype>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace runfolder {

// The environment names the folder, and says how launches run: as one of the two modes, or else as they are.
constexpr const char* kFolderVariable = "CLRUN_RUN_FOLDER";
constexpr const char* kModeVariable = "CLRUN_RUN_MODE";
constexpr const char* kExplainVariable = "CLRUN_RUN_EXPLAIN";  // It is empty without --explain.
constexpr std::string_view kDebugMode = "debug", kFasterMode = "faster";

// The first layer that is loaded makes this file, and each appends Remarks to it.
constexpr const char* kRemarksFile = "remarks";

// Each entry of this one is four texts: a kernel's name, a launch's nanoseconds, and its explanation in words
// and in HTML.
constexpr const char* kExplanationsFile = "explanations";

// A file with this ending counts the launches of one kernel that were not checked for one reason, which is
// empty for those that were. It holds the Counters, which each process maps, and then the name and the
// reason.
constexpr const char* kRowEnding = ".row";

struct Counters {
  std::atomic<std::uint64_t> launches, nanos;
};

// Texts are stored with a zero after each.
inline std::string joinTexts(std::initializer_list<std::string_view> texts) {
  std::string joined;
  for (const std::string_view text : texts) joined.append(text.substr(0, text.find('\0'))).push_back('\0');
  return joined;
}

// Takes so many texts from the front, or none if not all of them are there yet.
inline std::vector<std::string> takeTexts(std::string_view& stored, std::size_t count) {
  std::vector<std::string> texts;
  std::string_view rest = stored;
  while (texts.size() < count) {
    const std::size_t end = rest.find('\0');
    if (end == std::string_view::npos) return {};
    texts.emplace_back(rest.substr(0, end));
    rest.remove_prefix(end + 1);
  }
  stored = rest;
  return texts;
}

// A finding or a note.
struct Remark {
  static constexpr std::size_t kTexts = 4;

  std::string kernel;  // It is empty for a note.
  std::string message;
  std::string line, sourceText;  // These are empty if the line is not one of the program's own text.

  std::string stored() const { return joinTexts({kernel, message, line, sourceText}); }
  static Remark of(const std::vector<std::string>& texts) { return {texts[0], texts[1], texts[2], texts[3]}; }
};

// A message without the numbers that differ between launches, and without their plurals. Names and the
// numbers of source lines stay.
inline std::string subjectOf(std::string_view message) {
  const auto isInWord = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; };
  std::string subject;
  for (std::size_t start = 0, end = 0; start < message.size(); start = std::max(end, start + 1)) {
    for (end = start; end < message.size() && isInWord(message[end]);) ++end;
    std::string_view word = message.substr(start, end - start);
    const bool isNumber = std::isdigit(static_cast<unsigned char>(message[start])) != 0;
    if (word.empty() || (isNumber && (start == 0 || message[start - 1] != ':'))) continue;
    if (start != 0 && word.back() == 's' && message.substr(end, 1) == " ") word.remove_suffix(1);
    subject.append(word).push_back(' ');
  }
  return subject;
}

}  // namespace runfolder
