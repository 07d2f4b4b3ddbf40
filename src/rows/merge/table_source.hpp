#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/three.hpp"
#include "rows/pieces.hpp"

// What an engine tells a merge about one table. A row is a line as in row_text.hpp, with a field
// for each stored column. What a field holds is the engine's choice, as long as two values are the
// same only if their fields are.
namespace agents::rows {

inline constexpr std::string_view kNullField = "\\N";

struct ColumnShape {
  std::string name;
  std::string type;
  std::string definition;  // The rest of it, without its name: the default, NOT NULL and so on.
  bool stored = true;      // A generated column has no field.

  [[nodiscard]] bool is_defined_like(const ColumnShape& other) const {
    return type == other.type && definition == other.definition && stored == other.stored;
  }
};

struct TableShape {
  std::vector<ColumnShape> columns;
  std::vector<std::string> key;  // The names of stored columns. Without any, the rows are a bag.
  bool key_may_be_null = false;  // Rows that have a NULL in it are a bag, too.
};

class TableSource {
 public:
  // Which rows have to be read. It is always right to read more, as long as the rows that are left
  // out are left out of each version concerned.
  enum class Extent {
    kIncoming,  // All but those that the base and theirs have alike.
    kDisputed,  // All but those that all three have alike.
    kAll,
  };

  virtual ~TableSource() = default;

  // A base that lacks the table has the shape of ours, and no rows.
  [[nodiscard]] virtual const TableShape& shape(Role role) const = 0;
  virtual Result<void> read(Role role, Extent extent, const LineSink& sink) = 0;
  // The field that a row gets when it is inserted without that column; nothing if that cannot be
  // worked out. It is asked once for each such row.
  virtual Result<std::optional<std::string>> default_of(Role role, const ColumnShape& column) = 0;
  // For display.
  [[nodiscard]] virtual Value value_of(Role role, const ColumnShape& column,
                                       std::string_view field) const = 0;
  // For each of these rows of ours or theirs, whether the condition holds.
  virtual Result<std::vector<bool>> match(Role role, const std::string& condition,
                                          std::span<const std::string_view> lines) = 0;
};

}  // namespace agents::rows
