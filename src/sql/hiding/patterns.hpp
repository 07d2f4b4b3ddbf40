#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace agents::sql {

// What stands in the place of hidden content.
inline constexpr std::string_view kMask = "[hidden]";

// One spelling for all the names that some engine takes for the same: without case and accents, and
// cut where PostgreSQL cuts.
[[nodiscard]] std::string folded(std::string_view name);

// A resource's `hide` list. A pattern is [SCHEMA.]TABLE.COLUMN, and each part may be a shell's
// glob. One word names a column of any table, and all columns of a table. With a `!` before it a
// pattern shows what it names, and the last one that names a column decides.
class ColumnPatterns {
 public:
  explicit ColumnPatterns(const std::vector<std::string>& patterns);

  // Whether the column is hidden; nothing if no pattern names it. The names are folded. An empty
  // schema or table stands for any.
  [[nodiscard]] std::optional<bool> decide(const std::string& schema, const std::string& table,
                                           const std::string& column) const;
  // Whether some column of the table may be hidden.
  [[nodiscard]] bool names_table(const std::string& table) const;
  // Whether a pattern picks that column out, as opposed to taking a whole table.
  [[nodiscard]] bool singles_out(const std::string& column) const;

  // A pattern whose table is not among these then holds for every table: that one may have been
  // renamed.
  void widen_to_strangers(const std::vector<std::string>& tables);

 private:
  struct Pattern {
    std::string schema = "*";
    std::string table = "*";
    std::string column = "*";
    bool hides = true;
  };

  std::vector<Pattern> patterns_;  // From the last.
};

}  // namespace agents::sql
