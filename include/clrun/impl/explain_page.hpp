#pragma once

// An Explanation as a web page, which has no script and fetches nothing.

#include "../detail/base/find.hpp"
#include "explain_text.hpp"

namespace clrun {
namespace CLRUN_DETAIL {

constexpr const char* kPageStart = R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>Why is it slow?</title>
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; background: #fff; max-width: 1080px; margin: 24px auto; padding: 0 16px }
section + section { border-top: 1px solid #d5dae1; margin-top: 32px }
h1 { font-size: 21px } h2 { font-size: 15px; margin: 20px 0 6px }
.top { display: flex; flex-wrap: wrap; gap: 8px 28px } .top > div { flex: 1 1 380px } svg { flex: 0 1 460px; max-width: 100% }
ul, ol { margin: 0; padding-left: 22px } li { margin-bottom: 6px } a { color: #b3261e }
svg text { font-size: 11px; fill: #55606e }
table { border-collapse: collapse; width: 100% } td { padding: 0 8px; vertical-align: top }
td.n { color: #6b7684; text-align: right; white-space: nowrap; width: 1% } td.bar { width: 110px; vertical-align: middle }
td.bar div { height: 11px; background: #7c93b2 } tr.waste { background: #fdeceb } tr.waste td.bar div { background: #b3261e }
code { font: 13px/1.65 ui-monospace, monospace; white-space: pre-wrap; overflow-wrap: anywhere; tab-size: 4 }
</style>
)";

inline std::string htmlText(std::string_view text) {
  std::string escaped;
  for (const char c : text)
    escaped += contains("<>&\"'", {&c, 1}) ? cat({"&#", static_cast<int>(c), ";"}) : std::string(1, c);
  return escaped;
}

// Both axes count powers of ten. The roof is the slope of memory and then the ceiling of arithmetic.
class RooflinePlot {
 public:
  explicit RooflinePlot(const Explanation& why) : why_(why) {}

  std::string svg() const {
    std::string out = R"(<svg viewBox="0 0 460 290" role="img" aria-label="A roofline plot">)";
    for (double power = left_; power <= right_; ++power) {
      out += line(x(power), kTop, x(power), kBottom, "#e4e8ed");
      out += label(x(power), kBottom + 15, "middle",
                   power < 0 ? "1/" + figure(std::pow(10, -power)) : amountInWords(std::pow(10, power), ""));
    }
    for (double power = bottom_; power <= top_; ++power)
      out += line(kLeft, y(power), kRight, y(power), "#e4e8ed") +
             label(kLeft - 6, y(power) + 4, "end", amountInWords(std::pow(10, power), ""));
    out += line(x(left_), y(slope_ + left_), x(ridge_), y(ceiling_), "#1c2430") +
           line(x(ridge_), y(ceiling_), kRight, y(ceiling_), "#1c2430");
    out += label(kRight, y(ceiling_) - 6, "end", "the device's limit");
    append(out, {"<circle r=\"5\" fill=\"#b3261e\" cx=\"", x(intensity_), "\" cy=\"", y(speed_), "\"/>"});
    out += label(x(intensity_) + 9, y(speed_) + 4, "start", why_.kernel);
    out += label((kLeft + kRight) / 2, kBottom + 34, "middle",
                 why_.operations != 0
                     ? "operations for each byte"
                     : "operations for each byte (it has none, and stands where one an element would)");
    return out + label(kLeft, 12, "start", "operations a second") + "</svg>";
  }

 private:
  static constexpr long kLeft = 52, kRight = 450, kTop = 22, kBottom = 250;

  long x(double power) const {
    return kLeft + std::lround((power - left_) / (right_ - left_) * (kRight - kLeft));
  }
  long y(double power) const {
    return kBottom - std::lround((power - bottom_) / (top_ - bottom_) * (kBottom - kTop));
  }

  static std::string line(long x1, long y1, long x2, long y2, const char* colour) {
    return cat(
        {"<line x1=\"", x1, "\" y1=\"", y1, "\" x2=\"", x2, "\" y2=\"", y2, "\" stroke=\"", colour, "\"/>"});
  }
  static std::string label(long x, long y, const char* anchor, const std::string& text) {
    return cat(
        {"<text x=\"", x, "\" y=\"", y, "\" text-anchor=\"", anchor, "\">", htmlText(text), "</text>"});
  }

  const Explanation& why_;
  const double bytes_ = std::max(why_.bytes, 1.),
               operations_ = why_.operations != 0 ? why_.operations : bytes_ / 8;
  const double intensity_ = std::log10(operations_ / bytes_), speed_ = std::log10(operations_ / why_.seconds);
  const double slope_ = std::log10(why_.bandwidth), ceiling_ = std::log10(why_.arithmeticRate),
               ridge_ = ceiling_ - slope_;
  const double left_ = std::floor(std::min(intensity_, ridge_) - 0.5),
               right_ = std::ceil(std::max(intensity_, ridge_) + 0.8);
  const double bottom_ = std::floor(std::min(speed_, slope_ + left_) - 0.2),
               top_ = std::ceil(std::max(speed_, ceiling_) + 0.3);
};

inline std::string sourceTableOf(const Explanation& why) {
  std::string out;
  for (const SourceLine& line : why.lines) {
    const bool startsFile = &line == why.lines.data() || (&line)[-1].file != line.file;
    if (startsFile)
      append(out, {out.empty() ? "" : "</table>", "<h2>", htmlText(line.file),
                   ", with each line's estimated share of the time</h2><table>"});
    const auto isHere = [&](const Cause& cause) {
      return cause.file == line.file && cause.line == line.line;
    };
    const bool wastes = detail::anyOf(why.causes, isHere);
    append(out, {wastes ? "<tr class=\"waste\">" : "<tr>", "<td class=\"n\">",
                 line.share >= 0.005 ? percentOf(line.share) : "",
                 "<td class=\"bar\"><div style=\"width:", percentOf(line.share), "\"></div><td class=\"n\">",
                 line.line, "<td><code>", htmlText(line.text), "</code>\n"});
  }
  return out.empty() ? out : out + "</table>";
}

}  // namespace CLRUN_DETAIL

inline std::string Explanation::htmlSection() const {
  using detail::append;
  using detail::htmlText;
  std::string out = detail::cat(
      {"<section><h1>", htmlText(detail::headlineOf(*this)), "</h1>\n<div class=\"top\"><div><ul>"});
  for (const std::string& fact : detail::factsOf(*this)) append(out, {"<li>", htmlText(fact), "\n"});
  out += causes.empty() ? "</ul><h2>No line was found to waste work</h2><ol>"
                        : "</ul><h2>What wastes work, worst first</h2><ol>";
  for (const Cause& cause : causes)
    append(out, {"<li><b>", htmlText(detail::placeInWords(cause)), "</b> (",
                 detail::costInWords(cause, *this), "). ", htmlText(cause.text), ".\n"});
  out += unknowns.empty() ? "</ol><ul>" : "</ol><h2>What is not known</h2><ul>";
  for (const Remark& unknown : unknowns)
    append(out,
           {"<li><b>", htmlText(detail::placeInWords(unknown)), "</b>. ", htmlText(unknown.text), ".\n"});
  append(out, {"</ul></div>", bandwidth != 0 ? detail::RooflinePlot(*this).svg() : "", "</div>\n"});
  return out + detail::sourceTableOf(*this) + "</section>\n";
}

inline std::string Explanation::pageOf(const std::vector<std::string>& sections) {
  return detail::kPageStart + detail::join(sections, "") + "</html>\n";
}

inline std::string Explanation::html() const { return pageOf({htmlSection()}); }

}  // namespace clrun
