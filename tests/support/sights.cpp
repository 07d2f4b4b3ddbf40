#include "support/sights.hpp"

#include <algorithm>

#include "agents/chunks.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "support/matchers.hpp"

namespace agents::test {
namespace {

constexpr std::string_view kUnreadable = "unreadable: ";

std::string as_unreadable(const Error& error) {
  return std::string(kUnreadable) + describe(error);
}

std::string sorted_rows(const ResourceHandle& database, const std::string& table) {
  auto result = database.query("SELECT * FROM " + table, {.max_rows = 1'000'000});
  if (!result && result.error().code == ErrorCode::kEngine) {
    result = database.query("SELECT * FROM \"" + table + "\"", {.max_rows = 1'000'000});
  }
  if (!result) return as_unreadable(result.error());
  std::vector<std::string> lines;
  for (const Row& row : result->rows) {
    std::string& line = lines.emplace_back();
    for (const Value& value : row) line += std::to_string(value.index()) + to_text(value) + "|";
  }
  std::ranges::sort(lines);
  return join(result->columns.names, "|") + "\n" + join(lines, "\n");
}

void look_below(const ResourceHandle& resource, const std::string& folder, Sights& sights) {
  std::string& names = sights["folder " + folder];
  const auto children = resource.list_details(folder);
  if (!children) {
    names = as_unreadable(children.error());
    return;
  }
  for (const Child& child : *children) {
    const std::string path =
        folder + (folder.empty() || folder.ends_with('/') ? "" : "/") + child.name;
    if (child.is_folder) look_below(resource, path, sights);
    // A store that keeps versions still lists a prefix whose objects are all deleted.
    if (const auto below = sights.find("folder " + path);
        path.ends_with('/') && below != sights.end() &&
        (below->second.empty() || below->second.starts_with(kUnreadable))) {
      sights.erase(below);
      continue;
    }
    names += child.name + "\n";
    if (!child.size) continue;
    const auto content = resource.read(path);
    sights["file " + path] =
        content ? std::to_string(*child.size) + " " + Digest::of(content->data).hex()
                : as_unreadable(content.error());
  }
}

}  // namespace

Sights sights_of(const ResourceHandle& resource, const std::vector<std::string>& folders) {
  Sights sights;
  const auto tables = resource.describe();
  if (!tables && tables.error().code == ErrorCode::kUnsupported) {
    for (const std::string& folder : folders) look_below(resource, folder, sights);
    return sights;
  }
  if (!tables) return {{"tables", as_unreadable(tables.error())}};
  sights["tables"] = join(must(resource.list_children("")), "\n");
  for (const TableInfo& table : *tables) {
    std::string& columns = sights["columns of " + table.name];
    for (const ColumnInfo& column : table.columns)
      columns += column.name + " " + column.type + "\n";
    columns += join(table.primary_key, ",");
    sights["rows of " + table.name] = sorted_rows(resource, table.name);
  }
  return sights;
}

void expect_same_sights(const Sights& past, const Sights& at_the_time) {
  for (const auto& [name, sight] : at_the_time) {
    if (sight.starts_with(kUnreadable)) continue;
    const auto found = past.find(name);
    const std::string shown = found == past.end() ? "absent" : found->second;
    EXPECT_TRUE(shown == sight) << name << " was\n"
                                << shorten(sight, 2000) << "\nbut the past shows\n"
                                << shorten(shown, 2000);
  }
}

}  // namespace agents::test
