#pragma once

// clrun selftest

#include <iostream>

#include "devices.hpp"
#include "selftest_checks.hpp"

namespace cli {

inline std::string versionText() {
  return std::to_string(CLRUN_VERSION_MAJOR) + "." + std::to_string(CLRUN_VERSION_MINOR) + "." +
         std::to_string(CLRUN_VERSION_PATCH);
}

struct Outcome {
  std::string result, detail;
};

inline Outcome outcomeOf(const Checks::Check& check) {
  try {
    return check.passes() ? Outcome{"ok", ""} : Outcome{"FAILED", "wrong result"};
  } catch (const NotOnThisDevice& lack) {
    return {"skipped", lack.reason};
  } catch (const std::exception& error) {
    return {"FAILED", error.what()};
  }
}

// Returns whether no check failed.
inline bool selfTest(bool asJson) {
  const clrun::Context context;
  const clrun::Device device = context.device();
  const std::string build = std::string(CLRUN_BUILT_FOR) + ", " + std::to_string(8 * sizeof(void*)) + " bits";
  std::ostream silence(nullptr);
  std::ostream& report = asJson ? silence : std::cout;
  report << "clrun " << versionText() << " for " << build << '\n'
         << device.platformName() << ", " << device.platform().version() << '\n'
         << clrun::describe(device) << context.selectionLog() << '\n';
  context.setDebug(false);  // it would hide the routes; the last check turns it on
  Checks checks;
  std::vector<std::string> entries;
  int failures = 0;
  for (const Checks::Check& check : checks.all()) {
    report << check.name << ": " << std::flush;  // so that a crash or a hang shows where
    const Outcome outcome = outcomeOf(check);
    report << outcome.result << (outcome.detail.empty() ? "" : " (" + outcome.detail + ")") << '\n';
    entries.push_back(json::object({{"name", json::text(check.name)},
                                    {"result", json::text(outcome.result)},
                                    {"detail", json::text(outcome.detail)}}));
    failures += outcome.result == "FAILED" ? 1 : 0;
  }
  report << '\n'
         << failures << " of " << entries.size() << " checks failed."
         << (failures != 0 ? " Please paste all of this into a bug report.\n" : "\n");
  if (asJson) {
    std::string index;
    forEachDevice([&](const clrun::Device& other, const std::string& its) {
      if (other == device) index = its;
    });
    std::cout << json::object({{"version", json::text(versionText())},
                               {"build", json::text(build)},
                               {"device", deviceJson(device, index, true)},
                               {"checks", json::list(entries)}})
              << '\n';
  }
  return failures == 0;
}

}  // namespace cli
