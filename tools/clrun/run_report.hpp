#pragma once

// What "clrun run" tells: each finding as it comes, and the table at the end.

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <map>
#include <set>
#include <sstream>

#include "../layer/run_folder.hpp"
#include "json.hpp"

namespace cli {

inline std::string readFrom(const std::filesystem::path& path, std::size_t start = 0) {
  std::ifstream file(path, std::ios::binary);
  file.seekg(static_cast<std::streamoff>(start));
  return {std::istreambuf_iterator<char>(file), {}};
}

class RunReport {
 public:
  explicit RunReport(std::filesystem::path folder) : folder_(std::move(folder)) {}

  bool wasLayerLoaded() const { return std::filesystem::exists(folder_ / runfolder::kRemarksFile); }
  bool hasFindings() const { return findings_ != 0; }
  bool hasCheckedAny() const { return checked_ != 0; }

  void printNewRemarks() {
    const std::string added = readFrom(folder_ / runfolder::kRemarksFile, bytesRead_);
    std::string_view rest = added;
    for (std::vector<std::string> texts;
         !(texts = runfolder::takeTexts(rest, runfolder::Remark::kTexts)).empty();) {
      const runfolder::Remark remark = runfolder::Remark::of(texts);
      if (subjects_.insert(runfolder::subjectOf(remark.message)).second) print(remark);
    }
    bytesRead_ += added.size() - rest.size();
  }

  // The program has ended.
  void readRows() {
    printNewRemarks();
    for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
      if (entry.path().extension() == runfolder::kRowEnding) addRow(readFrom(entry.path()));
    }
  }

  std::string table() const {
    if (!wasLayerLoaded()) return std::string("clrun: nothing was checked: ") + kNotLoaded + "\n";
    std::ostringstream out;
    out << "clrun: " << checked_ << " of " << launches_ << " launches were checked, with " << findings_
        << (findings_ == 1 ? " finding\n" : " findings\n");
    if (kernels_.empty()) return out.str();
    int width = 6;
    for (const auto& [name, kernel] : kernels_) width = std::max(width, static_cast<int>(name.size()));
    const auto addLine = [&](const std::string& name, auto launches, auto time, auto findings) {
      out << std::left << std::setw(width) << name << std::right << std::setw(11) << launches << std::setw(12)
          << time << std::setw(10) << findings << '\n';
    };
    out << std::fixed << std::setprecision(3);
    addLine("Kernel", "Launches", "Device ms", "Findings");
    for (const auto* entry : slowestFirst()) {
      const auto& [name, kernel] = *entry;
      addLine(name, kernel.launches, static_cast<double>(kernel.nanos) / 1e6, kernel.findings.size());
      for (const auto& [reason, launches] : kernel.unchecked)
        out << "  " << launches << " not checked: " << reason << '\n';
    }
    return out.str();
  }

  // These take nine tenths of the device's time between them. The slowest comes first.
  std::vector<std::string> costliestKernels() const {
    constexpr std::size_t kMost = 10;
    std::uint64_t all = 0, taken = 0;
    for (const auto& [name, kernel] : kernels_) all += kernel.nanos;
    std::vector<std::string> names;
    for (const auto* entry : slowestFirst()) {
      if (names.size() == kMost || taken > all / 10 * 9) break;
      names.push_back(entry->first);
      taken += entry->second.nanos;
    }
    return names;
  }

  std::string asJson(int exitCode) const {
    std::vector<std::string> kernels;
    for (const auto* entry : slowestFirst()) kernels.push_back(kernelJson(entry->first, entry->second));
    return json::object({{"error", wasLayerLoaded() ? "null" : json::text(kNotLoaded)},
                         {"exitCode", std::to_string(exitCode)},
                         {"launches", std::to_string(launches_)},
                         {"checked", std::to_string(checked_)},
                         {"kernels", json::list(kernels)},
                         {"notes", json::list(notes_)}});
  }

 private:
  static constexpr const char* kNotLoaded =
      "the program did not start OpenCL, or its OpenCL loader does not read layers. Have it use ocl-icd 2.3, "
      "or a Khronos loader of 2021 or later";

  struct Kernel {
    std::uint64_t launches = 0, nanos = 0;
    std::map<std::string, std::uint64_t> unchecked;
    std::vector<runfolder::Remark> findings;
  };
  using Kernels = std::map<std::string, Kernel>;

  void print(const runfolder::Remark& remark) {
    const bool isNote = remark.kernel.empty();
    std::string text = (isNote ? "clrun: note: " : "clrun: ") + remark.message + '\n';
    if (!remark.sourceText.empty()) text += "  " + remark.line + " | " + remark.sourceText + '\n';
    std::cerr << text;
    if (isNote) return notes_.push_back(json::text(remark.message));
    kernels_[remark.kernel].findings.push_back(remark);
    ++findings_;
  }

  void addRow(std::string_view stored) {
    struct {
      std::uint64_t launches, nanos;
    } counters{};
    static_assert(sizeof counters == sizeof(runfolder::Counters));
    stored.remove_prefix(stored.copy(reinterpret_cast<char*>(&counters), sizeof counters));
    const std::vector<std::string> texts = runfolder::takeTexts(stored, 2);
    if (texts.empty() || counters.launches == 0) return;
    Kernel& kernel = kernels_[texts[0]];
    const std::string& whyUnchecked = texts[1];
    kernel.launches += counters.launches;
    kernel.nanos += counters.nanos;
    launches_ += counters.launches;
    (whyUnchecked.empty() ? checked_ : kernel.unchecked[whyUnchecked]) += counters.launches;
  }

  std::vector<const Kernels::value_type*> slowestFirst() const {
    std::vector<const Kernels::value_type*> sorted;
    for (const auto& entry : kernels_) sorted.push_back(&entry);
    std::stable_sort(sorted.begin(), sorted.end(),
                     [](const auto* a, const auto* b) { return a->second.nanos > b->second.nanos; });
    return sorted;
  }

  static std::string kernelJson(const std::string& name, const Kernel& kernel) {
    std::vector<std::string> findings, unchecked;
    for (const runfolder::Remark& finding : kernel.findings) {
      const bool isQuoted = !finding.sourceText.empty();
      findings.push_back(json::object({{"message", json::text(finding.message)},
                                       {"line", isQuoted ? finding.line : "null"},
                                       {"source", isQuoted ? json::text(finding.sourceText) : "null"}}));
    }
    for (const auto& [reason, launches] : kernel.unchecked)
      unchecked.push_back(
          json::object({{"launches", std::to_string(launches)}, {"reason", json::text(reason)}}));
    return json::object({{"name", json::text(name)},
                         {"launches", std::to_string(kernel.launches)},
                         {"deviceNanos", std::to_string(kernel.nanos)},
                         {"findings", json::list(findings)},
                         {"unchecked", json::list(unchecked)}});
  }

  const std::filesystem::path folder_;
  std::size_t bytesRead_ = 0, findings_ = 0;
  std::uint64_t launches_ = 0, checked_ = 0;
  std::set<std::string> subjects_;
  Kernels kernels_;
  std::vector<std::string> notes_;
};

}  // namespace cli
