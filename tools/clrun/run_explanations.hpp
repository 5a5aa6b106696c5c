#pragma once

// What "clrun run --explain" tells.

#include <clrun/explain.hpp>

#include "run_report.hpp"

namespace cli {

struct RunExplanations {
  RunExplanations(const std::filesystem::path& folder, const std::vector<std::string>& kernels) {
    const std::string stored = readFrom(folder / runfolder::kExplanationsFile);
    std::string_view rest = stored;
    std::map<std::string, std::vector<std::string>> slowest;
    for (std::vector<std::string> texts; !(texts = runfolder::takeTexts(rest, 4)).empty();) {
      std::vector<std::string>& known = slowest[texts[0]];
      if (known.empty() || std::stoull(texts[1]) > std::stoull(known[1])) known = texts;
    }

    for (const std::string& kernel : kernels) {
      const auto found = slowest.find(kernel);
      if (found == slowest.end()) {
        text += "clrun: " + kernel +
                " was not explained: it has a finding, it prints, or clrun could not launch it itself\n";
        continue;
      }
      text += "clrun: " + found->second[2];
      sections.push_back(found->second[3]);
    }
  }

  std::string page() const { return clrun::Explanation::pageOf(sections); }

  std::string text;
  std::vector<std::string> sections;
};

}  // namespace cli
