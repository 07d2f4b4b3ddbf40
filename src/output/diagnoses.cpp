#include "output/diagnoses.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "base/unicode.hpp"

namespace agents::output {
namespace {

std::string verdict_on(const Diagnosis& diagnosis, Style style) {
  if (!diagnosis.restorable) return style.paint(Colour::kRed, "not restorable");
  if (diagnosis.findings.empty()) return style.paint(Colour::kGreen, "restorable");
  return style.paint(Colour::kYellow,
                     "restorable, with " + count_of(diagnosis.findings.size(), "warning"));
}

}  // namespace

std::string render_findings(const std::vector<Finding>& findings, Style style) {
  std::string text;
  for (const Finding& finding : findings) {
    text += fmt::format("  {} {}\n",
                        finding.fatal ? style.paint(Colour::kRed, "error:  ")
                                      : style.paint(Colour::kYellow, "warning:"),
                        printable(finding.problem));
    if (finding.fix.empty()) continue;
    text +=
        fmt::format("  {} {}\n", style.paint(Colour::kCyan, "fix:    "), printable(finding.fix));
  }
  return text;
}

std::string render_diagnoses(const std::vector<Diagnosis>& diagnoses, Style style) {
  std::string text;
  for (const Diagnosis& diagnosis : diagnoses) {
    text += fmt::format("{}: {}\n", style.paint(Colour::kBold, printable(diagnosis.resource)),
                        verdict_on(diagnosis, style));
    text += render_findings(diagnosis.findings, style);
  }
  return text;
}

void write_finding(JsonWriter& json, const Finding& finding) {
  json.begin_object().key("object").text(finding.object).key("problem").text(finding.problem);
  json.key("fix").text(finding.fix).key("fatal").boolean(finding.fatal).end_object();
}

void write_diagnosis(JsonWriter& json, const Diagnosis& diagnosis) {
  json.begin_object().key("name").text(diagnosis.resource);
  json.key("restorable").boolean(diagnosis.restorable);
  json.key("findings").array(diagnosis.findings, write_finding).end_object();
}

}  // namespace agents::output
