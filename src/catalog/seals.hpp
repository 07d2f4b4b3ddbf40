#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/sqlite_api.hpp"
#include "catalog/tables.hpp"

// SQLite has no checksums: a flipped bit can change a row or hide it, and leave the file sound. So
// triggers keep a checksum of each row, its seal, in another table, and each vouches for the other.
namespace agents::catalog {

// The triggers also call this SQL function, with the record's kind, its owner, and whether the row
// was intact. A program without it, such as an older release that is still running, cannot write.
inline constexpr const char* kRowChanged = "row_changed";

Result<void> define_row_checksum(const sqlite_api::Database& database);
[[nodiscard]] bool has_seals(const sqlite_api::Database& database);
// Seals the rows and the schema, which must be complete, and every row that is written later.
Result<void> add_seals(const sqlite_api::Database& database);

// Whether the rows and the seals are the same: those of one owner, or all.
Result<bool> matches_seals(const sqlite_api::Database& database, const Table& table,
                           const sqlite_api::Parameter& owner = nullptr);
// These two fail with kDamaged.
Result<void> check_table(const sqlite_api::Database& database, const Table& table);
Result<void> check_whole_file(const sqlite_api::Database& database);

// For the values that only save work, and carry their own seal.
[[nodiscard]] std::string with_seal(std::string_view bytes);
[[nodiscard]] std::optional<std::string> without_seal(std::string_view sealed);

[[nodiscard]] Failure damaged_catalog(std::string cause);

}  // namespace agents::catalog
