#pragma once

#include <string>
#include <string_view>
#include <vector>

// Reads and adjusts statements as SHOW CREATE prints them.
namespace agents::engines::mysql {

// Removes a table's AUTO_INCREMENT=N option and returns N. That is "1" if only a column has the
// attribute, and empty if the table has no counter.
[[nodiscard]] std::string cut_auto_increment(std::string& create_table);

// MySQL prints the collation of a column that only inherits it, and would take that for a choice.
[[nodiscard]] std::string without_inherited_collations(std::string_view create_table);

// The tables and views that follow REFERENCES, FROM or JOIN.
[[nodiscard]] std::vector<std::string> relations_named_in(std::string_view statement);

// Whether the table has a foreign key to that one of its database.
[[nodiscard]] bool refers_to(std::string_view create_table, std::string_view parent);

// "user@host", or a role's name. Empty if the statement names no definer.
[[nodiscard]] std::string definer_of(std::string_view statement);

}  // namespace agents::engines::mysql
