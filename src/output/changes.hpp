#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agents/changes.hpp"
#include "base/json_writer.hpp"
#include "output/style.hpp"

namespace agents::output {

enum class Detail {
  kNames,  // What changed, with counts.
  kFull,   // Also definitions, rows and patches.
};

// A line for each resource, then each one's changes. Patches keep their bytes, except on a
// terminal.
[[nodiscard]] std::string render_changes(const ChangeSet& changes, Detail detail, Style style);
[[nodiscard]] std::string render_database(const DatabaseChanges& changes, Detail detail,
                                          Style style);

// "2 schema changes; 3 rows deleted", or "no changes".
[[nodiscard]] std::string summarize(const ResourceChanges& changes);
[[nodiscard]] std::string summarize(const DatabaseChanges& changes);
[[nodiscard]] std::string summarize(const TableChange& table);
[[nodiscard]] std::string summarize(const FileChange& file);
[[nodiscard]] std::string summarize(const RefChange& ref);
[[nodiscard]] std::string summarize(const RepositoryChange& repository);

// "shop=2, name='Mug'".
[[nodiscard]] std::string key_text(const std::vector<Cell>& key);

// A folder's ends in a slash.
[[nodiscard]] std::string shown_path(const FileChange& file);
// True for a sequence or a setting, whose two sides are values and not definitions.
[[nodiscard]] bool holds_a_value(const ObjectChange& object);

[[nodiscard]] std::string mark_of(ChangeKind kind);
[[nodiscard]] Colour colour_of(ChangeKind kind);

// Members of an object that is already open.
void write_members(JsonWriter& json, const ChangeSet& changes);
void write_members(JsonWriter& json, const ResourceChanges& changes);

}  // namespace agents::output
