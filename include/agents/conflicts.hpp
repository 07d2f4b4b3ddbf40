#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agents/changes.hpp"

namespace agents {

// A place where a revert or a commit would overwrite other work.
struct Conflict {
  enum class Kind {
    kRow,
    kSchema,      // A definition, or a table as a whole.
    kConstraint,  // The result would break one.
    kFile,
    kResource,  // The resource as a whole.
  };

  Kind kind = Kind::kRow;
  std::string resource;
  std::string database;   // The path of the database file, if the object is in one inside a folder.
  std::string object;     // The table, other definition or path.
  std::vector<Cell> key;  // Of the row. In a table without a key, all of its cells.
  std::string column;
  // What both sides started from, what is there now, and what was to be brought in. Nothing where
  // the row or object is absent. In a table without a key, the numbers of copies.
  std::optional<Value> base;
  std::optional<Value> ours;
  std::optional<Value> theirs;
  std::string reason;      // In a few words.
  std::string step;        // The id of the later step that is in the way, if there is one.
  bool settleable = true;  // Whether kSkip and kOverwrite get past it.
};

// The count is exact; `listed` holds at most kMaxListed of them.
struct Conflicts {
  static constexpr std::size_t kMaxListed = 100;

  std::uint64_t count = 0;
  std::vector<Conflict> listed;
  bool blocking = false;  // Some were not settled, so nothing may change.

  [[nodiscard]] bool empty() const { return count == 0; }
};

enum class OnConflict {
  kStop,       // Change nothing.
  kSkip,       // Leave what conflicts as it is.
  kOverwrite,  // Let the incoming change win.
};

[[nodiscard]] std::string_view to_string(Conflict::Kind kind);
[[nodiscard]] std::string_view to_string(OnConflict choice);

}  // namespace agents
