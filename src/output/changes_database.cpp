#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "base/value_text.hpp"
#include "output/changes.hpp"
#include "output/stretches.hpp"
#include "output/table.hpp"

namespace agents::output {
namespace {

constexpr std::size_t kMaxCellWidth = 48;
constexpr std::size_t kContextBytes = 12;
constexpr std::size_t kMaxStretchBytes = 72;
constexpr std::size_t kHugeBytes = std::size_t{8} << 20U;

std::string fitted(std::string_view text, Style style) {
  return style.whole_cells ? std::string(text) : shorten(printable(text), kMaxCellWidth);
}

// A part of a value, with an ellipsis wherever the value goes on.
std::string part_of(std::string_view value, std::string_view part) {
  const Ends ends = ends_of(part, kMaxStretchBytes);
  return fmt::format("{}{}{}{}{}", part.begin() == value.begin() ? "" : "…", printable(ends.head),
                     ends.skipped == 0 ? "" : "… " + count_of(ends.skipped, "byte") + " …",
                     printable(ends.tail), part.end() == value.end() ? "" : "…");
}

// A value that is too large to be copied into a literal.
struct HugeValue {
  std::string_view bytes;
  bool is_text = false;

  static std::optional<HugeValue> of(const Value& value) {
    const auto* blob = std::get_if<Bytes>(&value);
    const std::string* data = blob != nullptr ? &blob->data : std::get_if<std::string>(&value);
    if (data == nullptr || data->size() < kHugeBytes) return std::nullopt;
    return HugeValue{*data, blob == nullptr && is_utf8(*data)};
  }

  // As part_of() its literal.
  [[nodiscard]] std::string show(std::string_view part) const {
    const auto shown = [&](std::string_view end) { return is_text ? printable(end) : to_hex(end); };
    const Ends ends = ends_of(part, is_text ? kMaxStretchBytes : kMaxStretchBytes / 2);
    const std::string_view opening = is_text ? "'" : "0x";
    const std::string_view closing = is_text ? "'" : "";
    return fmt::format("{}{}{}{}{}", part.begin() == bytes.begin() ? opening : "…",
                       shown(ends.head),
                       ends.skipped == 0 ? "" : "… " + count_of(ends.skipped, "byte") + " …",
                       shown(ends.tail), part.end() == bytes.end() ? closing : "…");
  }
};

std::string fitted_value(const Value& value, Style style) {
  const auto huge = style.whole_cells ? std::nullopt : HugeValue::of(value);
  if (!huge) return fitted(to_quoted_text(value), style);
  const std::string_view start = ends_of(huge->bytes, 100 * kMaxCellWidth).head;
  return fitted(huge->is_text ? quote(start) : "0x" + to_hex(start), style);
}

template <class ShowBefore, class ShowAfter>
std::vector<std::string> stretch_lines(const Stretches& stretches, ShowBefore before,
                                       ShowAfter after) {
  std::vector<std::string> lines;
  lines.reserve(stretches.shown.size() + 1);
  for (const tree::Edit& stretch : stretches.shown) {
    lines.push_back(before(stretch.before) + " → " + after(stretch.after));
  }
  if (stretches.left_out > 0) {
    lines.push_back("… and " + count_of(stretches.left_out, "more change") + " in this value");
  }
  return lines;
}

// One line for a short value, and one for each changed stretch of a long one.
std::vector<std::string> change_lines(const CellChange& cell, Style style) {
  const auto old_value = HugeValue::of(cell.before);
  const auto new_value = HugeValue::of(cell.after);
  if (!style.whole_cells && old_value && new_value && cell.before.index() == cell.after.index() &&
      old_value->is_text == new_value->is_text && old_value->bytes != new_value->bytes) {
    return stretch_lines(changed_stretches(old_value->bytes, new_value->bytes, kContextBytes),
                         std::bind_front(&HugeValue::show, *old_value),
                         std::bind_front(&HugeValue::show, *new_value));
  }
  const std::string before = to_quoted_text(cell.before);
  const std::string after = to_quoted_text(cell.after);
  if (style.whole_cells) return {before + " → " + after};
  Stretches stretches{.shown = {{before, after}}};
  if (std::max(before.size(), after.size()) > kMaxCellWidth && before != after &&
      cell.before.index() == cell.after.index()) {
    stretches = changed_stretches(before, after, kContextBytes);
  }
  return stretch_lines(stretches, std::bind_front(part_of, std::string_view(before)),
                       std::bind_front(part_of, std::string_view(after)));
}

std::string definition_line(ChangeKind side, std::string_view line, Style style) {
  if (trim(line).empty()) return "";
  if (line.ends_with('\r')) line.remove_suffix(1);
  const std::string shown = mark_of(side) + " " + printable(line, Layout::kKeepLinesAndTabs);
  return "      " + style.paint(colour_of(side), shown) + "\n";
}

std::string render_object(const ObjectChange& object, Detail detail, Style style) {
  std::string title = fmt::format("{} {} {}", mark_of(object.kind), object.type, object.name);
  if (holds_a_value(object)) {
    title +=
        ": " + object.before + (object.kind == ChangeKind::kModified ? " → " : "") + object.after;
  }
  std::string text = "  " + style.paint(colour_of(object.kind), printable(title)) + "\n";
  for (const std::string& line : object.details) text += "      " + printable(line) + "\n";
  if (detail == Detail::kNames || holds_a_value(object)) return text;

  // The lines that both definitions start or end with are left out.
  std::vector<std::string_view> before = split(object.before, '\n');
  std::vector<std::string_view> after = split(object.after, '\n');
  const auto [old_start, new_start] = std::ranges::mismatch(before, after);
  before.erase(before.begin(), old_start);
  after.erase(after.begin(), new_start);
  while (!before.empty() && !after.empty() && before.back() == after.back()) {
    before.pop_back();
    after.pop_back();
  }
  for (const auto line : before) text += definition_line(ChangeKind::kRemoved, line, style);
  for (const auto line : after) text += definition_line(ChangeKind::kAdded, line, style);
  return text;
}

std::string render_whole_rows(const TableChange& table, ChangeKind kind, Style style) {
  std::optional<Table> rows;
  for (const RowChange& row : table.rows) {
    if (row.kind != kind) continue;
    std::vector<std::string> header = {""};
    std::vector<std::string> cells = {mark_of(kind)};
    for (const CellChange& cell : row.cells) {
      header.push_back(cell.column);
      cells.push_back(fitted_value(kind == ChangeKind::kAdded ? cell.after : cell.before, style));
    }
    if (!rows) rows.emplace(header);
    rows->add(cells, colour_of(kind));
  }
  return rows ? rows->render(style, 4) : "";
}

std::string render_updated_rows(const TableChange& table, Style style) {
  Table rows;
  for (const RowChange& row : table.rows) {
    if (row.kind != ChangeKind::kModified) continue;
    std::string mark = "~";
    std::string name = fitted(key_text(row.key), style);
    for (const CellChange& cell : row.cells) {
      std::string column = cell.column + ":";
      for (const std::string& line : change_lines(cell, style)) {
        rows.add(
            {std::exchange(mark, ""), std::exchange(name, ""), std::exchange(column, ""), line},
            Colour::kYellow);
      }
    }
  }
  return rows.render(style, 4);
}

std::string render_rows(const TableChange& table, Style style) {
  std::string text = render_whole_rows(table, ChangeKind::kRemoved, style) +
                     render_whole_rows(table, ChangeKind::kAdded, style) +
                     render_updated_rows(table, style);
  if (table.rows.size() == table.total()) return text;
  const std::string rest = count_of(table.total() - table.rows.size(), "more row");
  return text + "    " +
         style.paint(Colour::kDim, fmt::format("… {}; see them with {}", rest, style.more_rows)) +
         "\n";
}

}  // namespace

std::string key_text(const std::vector<Cell>& key) {
  std::vector<std::string> cells;
  cells.reserve(key.size());
  for (const Cell& cell : key) cells.push_back(cell.column + "=" + to_quoted_text(cell.value));
  return join(cells, ", ");
}

std::string render_database(const DatabaseChanges& changes, Detail detail, Style style) {
  std::string text;
  for (const ObjectChange& object : changes.objects) text += render_object(object, detail, style);
  for (const TableChange& table : changes.tables) {
    if (detail == Detail::kFull && !text.empty()) text += "\n";
    text += fmt::format("  {}: {}\n", style.paint(Colour::kBold, printable(table.name)),
                        summarize(table));
    if (detail == Detail::kFull) text += render_rows(table, style);
  }
  return text;
}

}  // namespace agents::output
