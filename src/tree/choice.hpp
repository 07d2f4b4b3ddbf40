#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agents/merge.hpp"
#include "base/os/file.hpp"
#include "tree/filter.hpp"

namespace agents::tree {

// Which files, and which tables of database files, a selection takes and volatile patterns spare.
// A path is relative to the resource, and is judged together with the folders above it.
class Choice {
 public:
  // Absolute paths in the selection name something only if they lie inside `root`, or inside
  // `alias`, which is where a container sees it.
  Choice(const Selection& selection, const std::vector<std::string>& volatiles,
         const fs::path& root = "/", const fs::path& alias = {});
  // Takes these relative paths as they stand, and nothing if there is none.
  [[nodiscard]] static Choice exactly(const std::vector<std::string>& paths);

  // What is volatile takes part only if it is asked for by its own name.
  [[nodiscard]] bool takes_file(std::string_view path, bool is_folder) const;
  // Of a database file. Tables are chosen in every one, unless there are paths too.
  [[nodiscard]] bool may_take_tables_of(std::string_view path) const;
  // Without patches: the selection and the volatile patterns for the tables in that file.
  [[nodiscard]] Merge for_database(std::string_view path) const;

  // The paths of the selection, as they were typed, that name this very entry.
  [[nodiscard]] std::vector<std::string> paths_naming(std::string_view path, bool is_folder) const;
  // Whether one of them could name something inside the folder.
  [[nodiscard]] bool may_name_inside(std::string_view folder) const;

 private:
  struct Path {
    std::string typed;
    std::string relative;
    std::optional<Filter> pattern;  // If it has wildcards. It names `relative` as it stands too.

    [[nodiscard]] bool names(std::string_view path, bool is_folder) const;
  };
  struct VolatileTable {
    Filter database;
    std::string table;
  };

  [[nodiscard]] bool is_volatile(std::string_view path, bool is_folder) const;

  Selection selection_;
  std::vector<Path> paths_;
  bool has_volatiles_;
  Filter volatile_files_;
  std::vector<VolatileTable> volatile_tables_;
};

}  // namespace agents::tree
