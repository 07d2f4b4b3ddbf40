// The agents.yaml that `init` writes.

#include <fmt/core.h>

#include <algorithm>

#include "base/json_writer.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "project/file/project_file.hpp"
#include "types/fields.hpp"

namespace agents::project {
namespace {

// In quotes unless every reader of YAML takes it for the same text.
std::string scalar(std::string_view text) {
  const bool is_plain =
      !text.empty() && !is_digit(text.front()) && text.front() != '-' && !parse_boolean(text) &&
      !equals_ignoring_case(text, "null") &&
      std::ranges::all_of(text, [](char c) { return is_alphanumeric(c) || contains("_-./", c); });
  return is_plain ? std::string(text) : JsonWriter().text(text).take();
}

std::string pattern_list(std::string_view key, const std::vector<std::string>& patterns,
                         std::string_view meaning) {
  if (patterns.empty()) return {};
  std::vector<std::string> words;
  std::ranges::transform(patterns, std::back_inserter(words), scalar);
  std::string list = " [" + join(words, ", ") + "]";
  if (list.size() > 80) list = "\n      - " + join(words, "\n      - ");
  return fmt::format("    # {}\n    {}:{}\n", meaning, key, list);
}

std::string text_of_entry(const ResourceEntry& entry) {
  std::string text = "  " + scalar(entry.name) + ":";
  if (!entry.origin.empty()) text += "  # Found in " + printable(entry.origin);
  text += "\n    type: " + entry.type + "\n";
  if (!entry.from.empty()) text += "    from: " + scalar(entry.from) + "\n";
  for (const auto& [name, value] : entry.fields) {
    const bool is_literal = value.source == FieldValue::Source::kLiteral;
    text +=
        fmt::format("    {}{}: {}\n", types::flag_name(name), is_literal ? "" : "-env",
                    is_literal && name == "port" && parse_integer(value.text) ? value.text
                                                                              : scalar(value.text));
  }
  if (!entry.env_file.empty()) text += "    env-file: " + scalar(entry.env_file) + "\n";
  return text + pattern_list("exclude", entry.excludes, "Never checkpointed or restored:") +
         pattern_list("volatile", entry.volatiles,
                      "Checkpointed, but no part of a step or a revert:") +
         pattern_list("hide", entry.hidden, "Never shown to a model over MCP:");
}

}  // namespace

std::string first_project_file(std::string_view name, const std::vector<ResourceEntry>& resources) {
  std::string text =
      "# What `agents` guards in this project. Commit it: it holds no secret.\n"
      "# An edit takes effect when you run `agents init`.\n"
      "name: " +
      scalar(name) + "\n\nresources:\n";
  for (const ResourceEntry& entry : resources) text += text_of_entry(entry);
  return text +
         "\n"
         "guard:  # Judged after each step\n"
         "  max-rows-lost: 1000  # Deleted, or overwritten\n"
         "  # protect: [db:payments, src:migrations/]\n"
         "  action: tell  # Or: revert\n"
         "\n"
         "keep:\n"
         "  max-size: 10GB  # Beyond this, old automatic checkpoints are removed\n";
}

}  // namespace agents::project
