#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engines/mysql/schema/table_text.hpp"

namespace agents::engines::mysql {

// What a CREATE TABLE says, as the server prints it. Names are unquoted.
struct TableParts {
  struct Column {
    enum class Default { kNone, kNull, kConstant, kExpression };

    std::string name;
    std::string type;           // "int(10) unsigned".
    std::string rest;           // All that follows the type.
    std::string character_set;  // Also if it is inherited. Empty unless the column holds text.
    std::string holding;        // The type, with its character set and collation.
    std::string generation;     // "GENERATED ALWAYS AS (…) STORED", or empty.
    std::string unchecked;      // The whole definition, but for MariaDB's check of a column.
    std::vector<std::string> inputs;  // Of its generation.
    Default default_kind = Default::kNone;
    bool nullable = true;
    bool counts = false;   // AUTO_INCREMENT.
    bool stamped = false;  // ON UPDATE.

    [[nodiscard]] bool defaults_to_null() const {
      return nullable && (default_kind == Default::kNone || default_kind == Default::kNull);
    }
  };

  // A key, check or foreign key.
  struct Rule {
    std::string name;
    std::string text;
    std::vector<std::string> columns;  // Those of this table that it uses.
  };
  struct Key : Rule {
    std::vector<std::string> values;  // An expression for each part.
    std::string parts;                // "(`a`,`b`(10))".
    bool unique = false;
    bool plain = true;  // It has only whole columns.
  };
  struct Check : Rule {
    std::string condition;
  };
  struct ForeignKey : Rule {
    std::string database;  // Empty for the table's own.
    std::string parent;
    std::vector<std::string> parent_columns;
  };

  std::vector<Column> columns;
  std::vector<Key> keys;      // Neither full-text, spatial nor vector ones.
  std::vector<Check> checks;  // Those that are enforced.
  std::vector<ForeignKey> foreign_keys;
  std::string defaults;  // The table's character set and collation, as options.

  [[nodiscard]] static TableParts of(std::string_view create_table);

  // Null if there is none. Letter case does not count.
  [[nodiscard]] const Column* column(std::string_view name) const;
  // Whether a key starts with these columns, as a foreign key needs.
  [[nodiscard]] bool has_index_on(const std::vector<std::string>& names) const;
};

// Whether a table's or key's text has a key over arrays or periods, which no query can compare as
// the key does.
[[nodiscard]] bool has_opaque_key(std::string_view text);

// The tokens of an element that name columns of its table.
[[nodiscard]] std::vector<sql::Token> columns_used_by(const TableText::Element& element);

// The name of a key or constraint, or else the element's first words.
[[nodiscard]] std::string name_of(const TableText::Element& element);

}  // namespace agents::engines::mysql
