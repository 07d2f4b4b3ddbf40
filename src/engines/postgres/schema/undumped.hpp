#pragma once

#include <string_view>

#include "engines/postgres/client/link.hpp"
#include "engines/postgres/schema/archive.hpp"

// States of a table that pg_dump says nothing of, as entries of our own.
namespace agents::engines::postgres {

// What a failed CREATE INDEX CONCURRENTLY leaves. No transaction can create one.
inline constexpr std::string_view kInvalidIndex = "INVALID INDEX";
// REPLICA IDENTITY USING INDEX, after the index is gone. It can only be given to a new table.
inline constexpr std::string_view kLostIdentity = "LOST REPLICA IDENTITY OF";
// An inherited column without its parent's NOT NULL. It goes only with its table.
inline constexpr std::string_view kNullableColumn = "NULLABLE COLUMN";

// Adds those three, and the foreign keys whose triggers are disabled.
Result<void> add_undumped(Link& link, Entries& entries);

}  // namespace agents::engines::postgres
