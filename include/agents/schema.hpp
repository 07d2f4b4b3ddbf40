#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// What a database says of its tables. An empty string stands for "none".
namespace agents {

struct ColumnInfo {
  std::string name;
  std::string type;  // In full: "NUMERIC(10,2)".
  bool nullable = true;
  std::optional<std::string> default_value;  // An SQL expression.
  bool auto_increment = false;
  bool generated = false;
  bool primary_key = false;
  std::string extra;  // The engine's own further words, such as "on update current_timestamp".
  std::string comment;
  std::optional<std::int64_t> precision;
  std::optional<std::int64_t> scale;
  std::optional<std::int64_t> length;
  std::string character_set;
  std::string collation;
};

struct IndexInfo {
  std::string name;
  std::vector<std::string> columns;  // In key order; an expression stands as its text.
  bool unique = false;
  bool primary = false;
  std::string filter;             // A partial index's condition.
  std::vector<bool> expressions;  // Which of `columns` are expressions; empty if unknown.
  std::string type;               // Such as "btree".
  std::vector<std::string> included_columns;
  std::string comment;
};

struct ForeignKeyInfo {
  std::vector<std::string> columns;
  std::string referenced_table;
  std::vector<std::string> referenced_columns;
  std::string on_update;
  std::string on_delete;
  std::string name;
  std::string referenced_schema;  // Empty in a TableInfo, whose tables' names say it.
};

struct TriggerInfo {
  std::string name;
  std::string timing;  // "BEFORE", "AFTER" or "INSTEAD OF".
  std::string event;   // "INSERT", "UPDATE" or "DELETE", or several: "INSERT OR UPDATE".
  std::string definition;
};

// A table or a view. Columns are in table order; the other lists are in a stable order.
struct TableInfo {
  std::string name;
  std::string type;  // "table" or "view".
  std::vector<ColumnInfo> columns;
  std::vector<std::string> primary_key;
  std::vector<IndexInfo> indexes;
  std::vector<ForeignKeyInfo> foreign_keys;  // Outgoing.
  std::vector<TriggerInfo> triggers;
  std::string definition;
  std::string problem;  // Why the columns are unknown: a broken view, a missing extension.
};

// The tables as a Mermaid `erDiagram`.
[[nodiscard]] std::string to_mermaid(const std::vector<TableInfo>& tables);

}  // namespace agents
