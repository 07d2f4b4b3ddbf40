#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engines/postgres/schema/archive.hpp"

// Statements that are derived from pg_dump's.
namespace agents::engines::postgres {

// Whether the entry is about the database itself, and so has its name in it.
[[nodiscard]] bool concerns_database(const Entry& entry);

// The statements of such an entry, aimed at the database with that SQL name.
[[nodiscard]] std::string with_database(std::string_view statements, std::string_view name);

// The statements, such that the server stores, and later prints, what it printed them from. Run as
// they are, `x IN ('a', 'b')` and `BETWEEN … AND` come back in another spelling.
[[nodiscard]] std::string for_replay(std::string_view statements);

// What takes the entry back. Nothing if it can only go with what it is attached to.
[[nodiscard]] std::optional<std::string> undo_of(const Entry& entry);

// Empty if such an object has no owner of its own.
[[nodiscard]] std::string set_owner(const Entry& entry);

// Whether they compare values in a way that cannot name the operator's schema.
[[nodiscard]] bool relies_on_search_path(std::string_view statements);

}  // namespace agents::engines::postgres
