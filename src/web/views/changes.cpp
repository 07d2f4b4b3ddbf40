#include "web/views/changes.hpp"

#include <algorithm>
#include <span>

#include "base/text.hpp"
#include "output/html/database.hpp"
#include "output/html/files.hpp"
#include "output/html/page.hpp"
#include "output/html/rows.hpp"
#include "web/parts.hpp"

namespace agents::web {
namespace {

namespace html = output::html;
using output::Detail;

constexpr std::size_t kRowsInOverview = 15;
constexpr std::size_t kChangedRowsOnAPage = 50;
static_assert(kRowsInABlock % kChangedRowsOnAPage == 0);
constexpr std::uint64_t kRowsOfALargeStep = 20'000;
constexpr std::size_t kFilesOnAPage = 50;
constexpr std::size_t kRoomOfAnEntry = 100'000;
constexpr std::size_t kRoomOfAPage = 8'000'000;
constexpr std::size_t kPatchInOverview = 10'000;  // Surely fits the room of an entry.

std::size_t first_row_of(const Url& url) {
  return url.value("table").empty() ? 0 : (url.page() - 1) * kChangedRowsOnAPage;
}

std::string block_key(std::string_view comparison, std::size_t first_row) {
  return fmt::format("{} {}", comparison, first_row);
}

template <class Item>
std::span<const Item> part_of(const std::vector<Item>& items, std::size_t first, std::size_t most) {
  const auto rest = std::span(items).subspan(std::min(first, items.size()));
  return rest.first(std::min(most, rest.size()));
}

void drop_first_rows(DatabaseChanges& database, std::size_t count) {
  for (TableChange& table : database.tables) {
    const auto kept = part_of(table.rows, count, kRowsInABlock);
    if (count > 0) table.rows = std::vector(kept.begin(), kept.end());
  }
}

// One resource's changes.
class ChangesView {
 public:
  // Without `is_paged`, it has no links to more.
  ChangesView(const Visit& visit, const ResourceChanges& changes, const ChangeLinks& links,
              bool is_paged)
      : visit_(visit),
        changes_(changes),
        links_(links),
        is_paged_(is_paged),
        table_(is_paged ? visit.url.value("table") : ""),
        path_(is_paged ? visit.url.value("path") : "") {}

  Html render() const {
    Html body =
        html::render_condition(changes_) + html::render_notes(changes_.notes, kRoomOfAnEntry);
    if (path_.empty()) body += render_database(changes_.database, "");
    if (!path_.empty() || table_.empty()) body += render_files();
    return body;
  }

 private:
  bool is_narrowed() const { return !table_.empty() || !path_.empty(); }

  Url narrowed_to(const std::string& table, const std::string& path) const {
    const Url whole = visit_.url.with("page", "").with("notice", "");
    return whole.with("resource", changes_.resource).with("table", table).with("path", path);
  }

  Html revert_button(const std::string& table, const std::string& path,
                     std::string_view label) const {
    if (links_.step.empty()) return {};
    const Url url(
        "/revert",
        {{"step", links_.step}, {"resource", changes_.resource}, {"table", table}, {"path", path}});
    return button(visit_, url, label);
  }

  static Html toolbar(const Html& tools) {
    return tools.empty() ? Html() : markup("<p class=tools>{}</p>\n", tools);
  }

  Html browse_buttons(const std::string& table) const {
    const auto is = [&](ChangeKind kind) {
      return std::ranges::any_of(changes_.database.objects, [&](const ObjectChange& object) {
        return object.kind == kind && object.type == "table" && object.name == table;
      });
    };
    const Url url("/table", {{"resource", changes_.resource}, {"table", table}});
    Html tools;
    if (!is(ChangeKind::kAdded))
      tools += button(visit_, url.with("at", links_.before), "Table before");
    if (!is(ChangeKind::kRemoved))
      tools += button(visit_, url.with("at", links_.after), "Table after");
    return tools;
  }

  // `path` is that of the file which holds the table, if one does.
  Html render_table(const TableChange& table, const std::string& path, bool is_revertible) const {
    const std::size_t first = table_.empty() ? 0 : first_row_of(visit_.url);
    const auto rows = part_of(table.rows, first % kRowsInABlock,
                              table_.empty() ? kRowsInOverview : kChangedRowsOnAPage);
    TableChange shown{.rows = {rows.begin(), rows.end()}};
    const auto count = [&](ChangeKind kind) {
      return static_cast<std::uint64_t>(std::ranges::count(rows, kind, &RowChange::kind));
    };
    shown.inserted = count(ChangeKind::kAdded);
    shown.deleted = count(ChangeKind::kRemoved);
    shown.updated = count(ChangeKind::kModified);
    const bool has_past = links_.past && path.empty();
    Html body = html::render_rows(shown, kRoomOfAPage, [&](const RowChange& row) {
      return has_past ? history_link(visit_, changes_.resource, table.name, row.key) : Html();
    });
    const bool has_more = first + rows.size() < table.total();
    Html tools;
    if (!table_.empty()) {
      body += pager(visit_, "Rows", {first, rows.size(), has_more, with_commas(table.total())});
    } else if (has_more) {
      tools = is_paged_ ? link(visit_, narrowed_to(table.name, path),
                               Html("All " + count_of(table.total(), "row")))
                        : markup("<span>and {}</span>",
                                 count_of(table.total() - rows.size(), "more row"));
    }
    if (has_past) tools += browse_buttons(table.name);
    if (is_revertible) tools += revert_button(table.name, path, "Revert table");
    return html::render_entry({.name = table.name,
                               .remarks = Html(output::summarize(table)),
                               .body = body + toolbar(tools)});
  }

  Html render_object(ObjectChange object, const std::string& path, bool has_tools) const {
    if (object.details.size() > kRowsInOverview) {  // Such as the values of a dropped column.
      object.details.resize(kRowsInOverview);
      object.details.back() = "…";
    }
    html::Entry entry = html::entry_of(object, Detail::kFull, kRoomOfAnEntry);
    if (has_tools && object.type == "table") {
      const Html browse = links_.past && path.empty() ? browse_buttons(object.name) : Html();
      entry.body += toolbar(browse + revert_button(object.name, path, "Revert table"));
    }
    return html::render_entry(entry);
  }

  Html render_database(const DatabaseChanges& database, const std::string& path,
                       bool is_revertible = true) const {
    Html tables;
    for (const TableChange& table : database.tables) {
      if (table_.empty() || table.name == table_)
        tables += render_table(table, path, is_revertible);
    }
    Html objects;
    for (const ObjectChange& object : database.objects) {
      if (!table_.empty()) break;
      const bool has_rows =
          std::ranges::count(database.tables, object.name, &TableChange::name) > 0;
      objects += render_object(object, path, is_revertible && !has_rows);
    }
    return html::render_group("Schema", objects) + html::render_group("Rows", tables);
  }

  Html render_file(const FileChange& file) const {
    html::Entry entry =
        html::entry_of(file, Detail::kFull, is_narrowed() ? kRoomOfAPage : kRoomOfAnEntry);
    const Html tables =
        render_database(file.database, file.path) + render_database(file.data, file.path, false);
    if (!tables.empty()) entry.body = markup("<div class=nested>\n{}</div>\n", tables);
    Html tools;
    if (is_paged_ && !is_narrowed() && tables.empty() && file.patch.size() > kPatchInOverview) {
      tools = link(visit_, narrowed_to("", file.path), Html("This file alone"));
    }
    if (links_.past) {
      const Url url("/history", {{"resource", changes_.resource}, {"path", file.path}});
      tools += button(visit_, url, "History");
    }
    const bool is_folder = entry.name.ends_with('/');
    tools += revert_button("", file.path, is_folder ? "Revert folder" : "Revert file");
    entry.body += toolbar(tools);
    return html::render_entry(entry);
  }

  Html render_files() const {
    const std::vector<FileChange>& all = changes_.files;
    if (!path_.empty()) {
      const auto file = std::ranges::find(all, path_, &FileChange::path);
      return file == all.end() ? Html() : html::render_group("Files", render_file(*file));
    }
    const std::size_t first = is_paged_ ? (visit_.url.page() - 1) * kFilesOnAPage : 0;
    const auto files = part_of(all, first, kFilesOnAPage);
    Html entries;
    for (const FileChange& file : files) entries += render_file(file);
    const bool has_more = first + files.size() < all.size();
    if (!is_paged_) {
      entries += html::more_left_out(all.size() - files.size(), "path");
    } else if (!all.empty()) {
      entries += pager(visit_, "Files", {first, files.size(), has_more, with_commas(all.size())});
    }
    return html::render_group("Files", entries) +
           html::render_files({.repositories = changes_.repositories}, Detail::kFull, kRoomOfAPage);
  }

  const Visit& visit_;
  const ResourceChanges& changes_;
  const ChangeLinks& links_;
  bool is_paged_;
  std::string table_;
  std::string path_;
};

Html render_sections(const Visit& visit, const ChangeSet& changes, const ChangeLinks& links,
                     bool is_paged) {
  const std::string chosen = is_paged ? visit.url.value("resource") : "";
  Html sections = html::render_notes(changes.notes, kRoomOfAnEntry);
  if (!chosen.empty()) {
    const Url whole = visit.url.with("resource", "").with("table", "").with("path", "");
    sections += markup("<p class=part>This is one part of the changes. {}</p>\n",
                       link(visit, whole.with("page", ""), Html("Show all changes")));
  }
  for (const ResourceChanges& resource : changes.resources) {
    if (!chosen.empty() && resource.resource != chosen) continue;
    const Html body = ChangesView(visit, resource, links, is_paged).render();
    if (body.empty()) continue;
    sections += markup("<section>\n<h2>{}</h2>\n{}</section>\n", resource.resource, body);
  }
  return html::render_totals(changes) + sections;
}

}  // namespace

Result<Memo<StepChanges>::Shared> changes_for_page(const Visit& visit, const std::string& key,
                                                   const Comparison& compare) {
  const std::size_t skipped = first_row_of(visit.url) / kRowsInABlock * kRowsInABlock;
  if (auto kept = visit.site.changes.find(block_key(key, skipped))) return kept;
  StepChanges found = TRY(compare({.max_rows = skipped + kRowsInABlock}));
  for (ResourceChanges& resource : found.changes.resources) {
    drop_first_rows(resource.database, skipped);
    for (FileChange& file : resource.files) {
      drop_first_rows(file.database, skipped);
      drop_first_rows(file.data, skipped);
    }
  }
  if (key.empty()) return std::make_shared<const StepChanges>(std::move(found));
  return visit.site.changes.store(block_key(key, skipped), std::move(found));
}

void keep_if_large(const Visit& visit, StepChanges changes) {
  std::uint64_t rows = 0;
  const auto count = [&](const DatabaseChanges& database) {
    for (const TableChange& table : database.tables) rows += table.total();
  };
  for (const ResourceChanges& resource : changes.changes.resources) {
    count(resource.database);
    for (const FileChange& file : resource.files) count(file.database);
  }
  if (rows < kRowsOfALargeStep) return;
  std::string key = block_key(changes.step.id, 0);
  visit.site.changes.store(std::move(key), std::move(changes));
}

Html render_changes(const Visit& visit, const ChangeSet& changes, const ChangeLinks& links) {
  return render_sections(visit, changes, links, true);
}

Html render_outline(const Visit& visit, const ChangeSet& changes) {
  return render_sections(visit, changes, {}, false);
}

Html history_link(const Visit& visit, const std::string& resource, const std::string& table,
                  const std::vector<Cell>& key) {
  if (key.empty()) return {};
  Url url("/history", {{"resource", resource}, {"table", table}});
  for (const Cell& cell : key) url.add("key", to_text(cell.value));
  return markup(" <a class=history href=\"{}\">History</a>", visit.href(url));
}

}  // namespace agents::web
