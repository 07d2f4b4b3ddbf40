#include "output/conflicts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "base/value_text.hpp"
#include "output/changes.hpp"
#include "output/table.hpp"

namespace agents::output {
namespace {

constexpr std::size_t kMaxValueWidth = 100;
constexpr std::size_t kSharedBytesShown = 24;

struct Side {
  std::string_view name;  // In JSON.
  std::optional<Value> Conflict::* value;
  std::array<std::string_view, 3> words;  // As MergeUse. Empty for one that says nothing new.
};

constexpr std::array<Side, 3> kSides = {
    {{"base", &Conflict::base, {"after the step", "", "at the start"}},
     {"ours", &Conflict::ours, {"now", "now", "original"}},
     {"theirs", &Conflict::theirs, {"before the step", "at the checkpoint", "sandbox"}}}};

std::string shown_value(const Conflict& conflict, const Value& value) {
  const bool is_of_row =
      conflict.kind == Conflict::Kind::kRow || conflict.kind == Conflict::Kind::kConstraint;
  if (!is_of_row) return to_text(value);
  if (!conflict.column.empty() || !std::holds_alternative<std::int64_t>(value)) {
    return to_quoted_text(value);
  }
  return to_text(value) + (std::get<std::int64_t>(value) == 1 ? " copy" : " copies");
}

// How many bytes to leave out at the start of the long texts, so that their difference shows.
std::size_t shared_start(const std::vector<std::string>& texts) {
  std::vector<std::string_view> long_ones;
  for (const std::string& text : texts) {
    if (text.size() > kMaxValueWidth) long_ones.emplace_back(text);
  }
  if (long_ones.size() < 2) return 0;
  const std::string_view first = long_ones.front();
  std::size_t shared = first.size();
  for (const std::string_view text : long_ones) {
    const auto size = std::ranges::mismatch(first, text).in1 - first.begin();
    shared = std::min(shared, static_cast<std::size_t>(size));
  }
  return shared < 2 * kSharedBytesShown ? 0 : character_start(first, shared - kSharedBytesShown);
}

std::string render_values(const Conflict& conflict, MergeUse use, Style style) {
  if (!conflict.base && !conflict.ours && !conflict.theirs) return "";
  std::vector<std::string> labels;
  std::vector<std::string> texts;
  for (const Side& side : kSides) {
    const std::string_view words = side.words.at(static_cast<std::size_t>(use));
    if (words.empty()) continue;
    const std::optional<Value>& value = conflict.*side.value;
    labels.push_back(std::string(words) + ":");
    texts.push_back(value ? shown_value(conflict, *value) : "(absent)");
  }
  const std::size_t skipped = shared_start(texts);
  Table table;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const bool is_cut = skipped > 0 && texts[i].size() > kMaxValueWidth;
    const std::string text = is_cut ? "…" + texts[i].substr(skipped) : texts[i];
    table.add({labels[i], shorten(printable(text), kMaxValueWidth)});
  }
  return table.render(style, 6);
}

// "shop/db: products, row id=1, column price"
std::string place_of(const Conflict& conflict) {
  std::vector<std::string> parts = {conflict.database, conflict.object};
  if (!conflict.key.empty()) {
    parts.push_back("row " + shorten(printable(key_text(conflict.key)), kMaxValueWidth));
  }
  if (!conflict.column.empty()) parts.push_back("column " + conflict.column);
  std::erase(parts, "");
  return conflict.resource + (parts.empty() ? "" : ": " + join(parts, ", "));
}

std::string render_conflict(const Conflict& conflict, MergeUse use, Style style) {
  std::string text = "  " + style.paint(Colour::kYellow, printable(place_of(conflict))) + "\n";
  const std::string later = conflict.step.empty() ? "" : " (step " + conflict.step + ")";
  text += "    " + printable(conflict.reason + later) + "\n";
  return text + render_values(conflict, use, style);
}

std::string_view fate_of(const Conflicts& conflicts, OnConflict choice) {
  if (conflicts.blocking || choice == OnConflict::kStop) return "";
  return choice == OnConflict::kSkip ? ", skipped" : ", overwritten";
}

void write_conflict(JsonWriter& json, const Conflict& conflict) {
  json.begin_object().key("resource").text(conflict.resource);
  json.key("kind").text(to_string(conflict.kind)).key("database").text_or_null(conflict.database);
  json.exact_text("object", conflict.object).key("key").begin_object();
  for (const Cell& cell : conflict.key) json.key(cell.column).cell(cell.value);
  json.end_object().key("column").text_or_null(conflict.column);
  std::vector<std::string> absent;  // JSON's null stands for SQL's NULL too.
  for (const Side& side : kSides) {
    const std::optional<Value>& value = conflict.*side.value;
    json.key(side.name).cell(value.value_or(Null()));
    if (!value) absent.emplace_back(side.name);
  }
  json.key("absent").texts(absent).key("reason").text(conflict.reason);
  json.key("step").text_or_null(conflict.step);
  json.key("settleable").boolean(conflict.settleable).end_object();
}

}  // namespace

std::string render_conflicts(const Conflicts& conflicts, MergeUse use, OnConflict choice,
                             Style style) {
  if (conflicts.empty()) return "";
  const std::string title =
      fmt::format("{}{}", count_of(conflicts.count, "conflict"), fate_of(conflicts, choice));
  std::string text = style.paint(Colour::kBold, title) + "\n";
  for (const Conflict& conflict : conflicts.listed) text += render_conflict(conflict, use, style);
  if (conflicts.count <= conflicts.listed.size()) return text;
  return text + "  … and " + count_of(conflicts.count - conflicts.listed.size(), "more conflict") +
         "\n";
}

void write_members(JsonWriter& json, const Conflicts& conflicts) {
  json.key("conflicts").array(conflicts.listed, write_conflict);
  json.key("conflict_count").number(conflicts.count);
}

}  // namespace agents::output
