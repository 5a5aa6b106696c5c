#pragma once

// An Explanation in words.

#include "../detail/explain/causes.hpp"

namespace clrun {
namespace CLRUN_DETAIL {

inline std::string timeInWords(double seconds) {
  if (seconds < 1e-3) return figure(seconds * 1e6) + " \xC2\xB5s";
  return seconds < 1 ? figure(seconds * 1e3) + " ms" : figure(seconds) + " s";
}

// Such as "33.6 MB", or "2.1 G operations" for a unit that starts with a space.
inline std::string amountInWords(double amount, const char* unit) {
  constexpr const char* kPrefixes[] = {"", "k", "M", "G", "T", "P"};
  std::size_t thousands = 0;
  for (; amount >= 999.5 && thousands + 1 < std::size(kPrefixes); ++thousands) amount /= 1000;
  return cat({figure(amount), thousands == 0 && unit[0] == ' ' ? "" : " ", kPrefixes[thousands], unit});
}

inline std::string percentOf(double share) { return cat({std::llround(100 * share), "%"}); }

inline std::string placeInWords(const Remark& remark) {
  return remark.line != 0 ? cat({remark.file, ":", remark.line}) : remark.file;
}

inline std::string headlineOf(const Explanation& why) {
  constexpr const char* kPaces[] = {
      "Memory sets the pace.", "Arithmetic sets the pace.", "It has too few items for the device.",
      "The launch itself takes most of that, so give it more work.", "What sets the pace is not known."};
  const char* bound = why.unknowns.empty() ? "" : " or more";
  const std::string share =
      why.bandwidth != 0 ? cat({", at ", percentOf(why.shareOfLimit), bound, " of the device's limit"}) : "";
  return cat(
      {why.kernel, " takes ", timeInWords(why.seconds), share, ". ", kPaces[static_cast<int>(why.pace)]});
}

// Each is a sentence or two.
inline std::vector<std::string> factsOf(const Explanation& why) {
  std::vector<std::string> facts{cat({"It ran over ", why.range, ", on ", why.device, "."})};
  if (why.bandwidth != 0) {
    facts.push_back(cat({"It needs ", amountInWords(why.bytes, "B"), ", which is ",
                         amountInWords(why.bytes / why.seconds, "B/s"), " where the device reaches ",
                         amountInWords(why.bandwidth, "B/s"), "."}));
    facts.push_back(cat({"It does ", amountInWords(why.operations, " operations"), ", which is ",
                         amountInWords(why.operations / why.seconds, " a second"),
                         " where the device reaches ", amountInWords(why.arithmeticRate, ""), "."}));
  }
  if (why.registers)
    facts.push_back(cat({"Each item has ", *why.registers, " registers, and spills ",
                         why.spilledBytes.value_or(0), " bytes."}));
  if (why.transferSeconds != 0) {
    facts.push_back(
        cat({"With its host arrays the call takes ", timeInWords(why.transferSeconds), " longer, which is ",
             percentOf(why.transferSeconds / (why.transferSeconds + why.seconds)), " of the whole.",
             why.buffersWouldHelp ? " Arrays that stay on the device in Buffers would save those transfers."
                                  : ""}));
  }
  return facts;
}

inline std::string costInWords(const Cause& cause, const Explanation& why) {
  return cat({"about ", timeInWords(cause.seconds), ", ", percentOf(cause.seconds / why.seconds)});
}

}  // namespace CLRUN_DETAIL

inline std::string Explanation::str() const {
  std::string text = detail::headlineOf(*this) + "\n";
  for (const std::string& fact : detail::factsOf(*this)) detail::append(text, {"  ", fact, "\n"});
  for (const Cause& cause : causes)
    detail::append(text, {detail::placeInWords(cause), " (", detail::costInWords(cause, *this),
                          "): ", cause.text, ".\n"});
  for (const Remark& unknown : unknowns)
    detail::append(text, {detail::placeInWords(unknown), " (unknown): ", unknown.text, ".\n"});
  if (causes.empty() && bandwidth != 0)
    text +=
        unknowns.empty() ? "No line was found to waste work.\n" : "No other line was found to waste work.\n";
  return text;
}

}  // namespace clrun
