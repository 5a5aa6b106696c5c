#pragma once

// clrun check

#include <clrun/clrun.hpp>
#include <clrun/explain.hpp>
#include <iostream>

#include "../../src/header/diagnostics.hpp"
#include "json.hpp"

namespace cli {

struct Report {
  std::string error, log;
  std::vector<clrun::Kernel> kernels;
};

inline Report build(const std::string& file, const clrun::BuildOptions& options) {
  Report report;
  try {
    const clrun::Program program = clrun::Context().loadProgram(file, options);
    report.log = program.log();
    for (const std::string& name : program.kernelNames()) report.kernels.push_back(program.kernel(name));
  } catch (const clrun::BuildError& error) {
    report.error = error.what();
    report.log = error.log();
  }
  return report;
}

inline void printText(const Report& report) {
  bool explained = false;
  for (const Diagnostic& diagnostic : diagnosticsIn(report.log)) {
    std::cerr << diagnostic.str() << '\n';
    explained = explained || diagnostic.severity == "error";
  }
  if (!report.error.empty() && !explained) std::cerr << "clrun: " << report.error << '\n';
  if (report.error.empty() && report.kernels.empty()) std::cout << "The file builds, and has no kernels.\n";
  for (const clrun::Kernel& kernel : report.kernels) {
    std::cout << kernel.signature().str() << '\n';
    for (const clrun::Parameter& parameter : kernel.signature()) {
      std::cout << "  " << parameter.name << ": " << parameter.transfer << '\n';
      if (!parameter.reason.empty()) std::cout << "    " << parameter.reason << '\n';
    }
    const std::string whyNoLanes = kernel.whyNoLanes();
    std::cout << (whyNoLanes.empty() ? "  Large launches may have lanes" : "  No lanes: " + whyNoLanes)
              << '\n';
    for (const clrun::Cause& cause : clrun::causesIn(kernel))
      std::cout << "  " << cause.file << ':' << cause.line << ": " << cause.text << '\n';
  }
}

inline std::string kernelJson(const clrun::Kernel& kernel) {
  std::vector<std::string> parameters;
  for (const clrun::Parameter& parameter : kernel.signature()) {
    parameters.push_back(
        json::object({{"name", json::text(parameter.name)},
                      {"type", json::text(parameter.type)},
                      {"declaration", json::text(parameter.str())},
                      {"transfer", json::text(parameter.transfer)},
                      {"mayRead", json::flag(parameter.mayRead)},
                      {"mayWrite", json::flag(parameter.mayWrite)},
                      {"reason", parameter.reason.empty() ? "null" : json::text(parameter.reason)}}));
  }
  std::vector<std::string> causes;
  for (const clrun::Cause& cause : clrun::causesIn(kernel)) {
    causes.push_back(json::object({{"file", json::text(cause.file)},
                                   {"line", std::to_string(cause.line)},
                                   {"text", json::text(cause.text)}}));
  }
  const std::string whyNoLanes = kernel.whyNoLanes();
  return json::object({{"name", json::text(kernel.name())},
                       {"parameters", json::list(parameters)},
                       {"causes", json::list(causes)},
                       {"whyNoLanes", whyNoLanes.empty() ? "null" : json::text(whyNoLanes)}});
}

inline void printJson(const Report& report) {
  std::vector<std::string> diagnostics, kernels;
  for (const Diagnostic& found : diagnosticsIn(report.log)) {
    diagnostics.push_back(json::object({{"file", json::text(found.file)},
                                        {"line", std::to_string(found.line)},
                                        {"column", std::to_string(found.column)},
                                        {"severity", json::text(found.severity)},
                                        {"message", json::text(found.message)}}));
  }
  kernels.reserve(report.kernels.size());
  for (const clrun::Kernel& kernel : report.kernels) kernels.push_back(kernelJson(kernel));
  std::cout << json::object({{"device", json::text(clrun::Context().device().name())},
                             {"error", report.error.empty() ? "null" : json::text(report.error)},
                             {"diagnostics", json::list(diagnostics)},
                             {"kernels", json::list(kernels)}})
            << '\n';
}

// Returns whether the file builds.
inline bool checkFile(const std::string& file, const clrun::BuildOptions& options, bool asJson) {
  const Report report = build(file, options);
  (asJson ? printJson : printText)(report);
  return report.error.empty();
}

}  // namespace cli
