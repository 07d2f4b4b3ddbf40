#pragma once

#include <optional>
#include <string_view>

#include "sql/driver.hpp"

// The statements that SQLite treats differently inside a transaction.
namespace agents::engines::sqlite {

[[nodiscard]] sql::Placement placement_of(std::string_view statement);

[[nodiscard]] bool drops_a_table(std::string_view statement);
[[nodiscard]] bool sets_auto_vacuum(std::string_view statement);

// The value, if the statement is `PRAGMA foreign_keys = VALUE`.
[[nodiscard]] std::optional<bool> foreign_keys_setting(std::string_view statement);

}  // namespace agents::engines::sqlite
