#include "output/html/rows.hpp"

#include <algorithm>
#include <unordered_set>
#include <vector>

#include "base/text.hpp"
#include "output/changes.hpp"
#include "output/html/entries.hpp"
#include "output/html/excerpt.hpp"

namespace agents::output::html {
namespace {

constexpr Window kCellWindow{.bytes = 240};
constexpr std::size_t kMostColumns = 100;

using Rows = std::vector<const RowChange*>;
using Names = std::vector<std::string_view>;

// Only a long value may be wrapped to fit the screen.
std::string_view length_class(std::size_t characters) {
  return characters > 24 ? "long" : "short";
}

// Text is quoted, so that '2', 'NULL' and '' do not pass for 2, NULL and nothing.
Html as_text(std::string_view text, const Html& shown) {
  return markup("<q class={}>{}</q>", length_class(text.size()), shown);
}

Html as_blob(const Bytes& bytes, const Html& digits) {
  return markup("<span class='blob {}'><small>blob, {}</small> {}</span>",
                length_class(2 * bytes.data.size()), human_size(bytes.data.size()), digits);
}

Versions render_versions(const CellChange& cell) {
  const auto* old_text = std::get_if<std::string>(&cell.before);
  const auto* new_text = std::get_if<std::string>(&cell.after);
  if (old_text != nullptr && new_text != nullptr) {
    const Versions texts = compare_texts(*old_text, *new_text, kCellWindow);
    return {as_text(*old_text, texts.before), as_text(*new_text, texts.after)};
  }
  const auto* old_bytes = std::get_if<Bytes>(&cell.before);
  const auto* new_bytes = std::get_if<Bytes>(&cell.after);
  if (old_bytes != nullptr && new_bytes != nullptr) {
    const Versions digits = compare_bytes(old_bytes->data, new_bytes->data);
    return {as_blob(*old_bytes, digits.before), as_blob(*new_bytes, digits.after)};
  }
  return {render_value(cell.before), render_value(cell.after)};
}

Html render_cell(const RowChange& row, std::string_view column) {
  const auto cell = std::ranges::find(row.cells, column, &CellChange::column);
  if (cell == row.cells.end()) {
    const auto key = std::ranges::find(row.key, column, &Cell::column);
    if (key == row.key.end()) return markup("<td class=same>same</td>");
    return markup("<td>{}</td>", render_value(key->value));
  }
  if (row.kind != ChangeKind::kModified) {
    return markup("<td>{}</td>",
                  render_value(row.kind == ChangeKind::kAdded ? cell->after : cell->before));
  }
  const Versions versions = render_versions(*cell);
  return markup("<td class=changed><del>{}</del> → <ins>{}</ins></td>", versions.before,
                versions.after);
}

struct Columns {
  Names shown;
  std::size_t left_out = 0;
};

// What identifies the rows, then what changed in any of them. Neither crowds out the other.
Columns columns_of(const Rows& rows) {
  std::unordered_set<std::string_view> seen;
  const auto collect = [&](auto cells) {
    Names names;
    for (const RowChange* row : rows) {
      for (const auto& cell : row->*cells) {
        const bool is_new = seen.insert(cell.column).second;
        if (is_new && names.size() < kMostColumns) names.emplace_back(cell.column);
      }
    }
    return names;
  };
  const Names changed = collect(&RowChange::cells);
  Names shown = collect(&RowChange::key);
  shown.insert(shown.end(), changed.begin(), changed.end());
  return {.shown = shown, .left_out = seen.size() - shown.size()};
}

struct Grid {
  ChangeKind kind;
  std::string_view heading;
  std::uint64_t TableChange::* count;
  Rows rows;
};

// Takes the rows that it shows off `unshown`.
Html render_grid(const Grid& grid, std::size_t room, const RowMargin& margin,
                 TableChange& unshown) {
  const Columns columns = columns_of(grid.rows);
  const auto [body, rest] = fit(grid.rows, room, [&](const RowChange* row, std::size_t) {
    Html cells;
    for (const std::string_view column : columns.shown) cells += render_cell(*row, column);
    return markup("<tr class={}><th>{}{}</th>{}\n", to_string(grid.kind), sign_of(grid.kind),
                  margin ? margin(*row) : Html(), cells);
  });
  if (body.empty()) return {};
  unshown.*grid.count -= grid.rows.size() - rest.size();
  Html names;
  for (const std::string_view column : columns.shown) {
    names += markup("<th scope=col>{}</th>", excerpt(column, kCellWindow));
  }
  return markup(
      "<div class=scroll tabindex=0><table class=rows>\n"
      "<thead><tr><th scope=col>{}</th>{}<tbody>\n{}</table></div>\n{}",
      grid.heading, names, body, more_left_out(columns.left_out, "column"));
}

}  // namespace

Html render_value(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) {
    return as_text(*text, excerpt(*text, kCellWindow));
  }
  if (const auto* bytes = std::get_if<Bytes>(&value)) {
    return as_blob(*bytes, hex_excerpt(bytes->data));
  }
  if (std::holds_alternative<Null>(value)) return markup("<span class=null>NULL</span>");
  return markup("<span class=number>{}</span>", to_text(value));
}

Html render_rows(const TableChange& table, std::size_t room, const RowMargin& margin) {
  std::vector<Grid> grids = {{ChangeKind::kRemoved, "Deleted", &TableChange::deleted},
                             {ChangeKind::kAdded, "Inserted", &TableChange::inserted},
                             {ChangeKind::kModified, "Updated", &TableChange::updated}};
  for (const RowChange& row : table.rows) {
    std::ranges::find(grids, row.kind, &Grid::kind)->rows.push_back(&row);
  }
  std::erase_if(grids, [](const Grid& grid) { return grid.rows.empty(); });

  TableChange unshown{
      .inserted = table.inserted, .deleted = table.deleted, .updated = table.updated};
  Html html = fit(grids, room, [&](const Grid& grid, std::size_t share) {
                return render_grid(grid, share, margin, unshown);
              }).html;
  if (unshown.total() == 0) return html;
  const bool all_fitted = table.total() - unshown.total() == table.rows.size();
  return html + (all_fitted ? left_out(summarize(unshown),
                                       markup("A higher <code>--max-rows</code> shows more."))
                            : left_out(summarize(unshown)));
}

}  // namespace agents::output::html
