#pragma once

#include <map>
#include <memory>
#include <string>

#include "engines/postgres/client/link.hpp"
#include "rows/row_text.hpp"
#include "sql/driver.hpp"

namespace agents::engines::postgres {

using TypeNames = std::map<Oid, std::string>;

Result<TypeNames> read_type_names(Link& link);

[[nodiscard]] rows::ValueKind kind_of(Oid type);

// With Intent::kRead the statement runs in a read-only transaction or savepoint of its own, which
// is always rolled back.
Result<std::unique_ptr<sql::Cursor>> open_cursor(Link& link, const std::string& statement,
                                                 sql::Intent intent, const TypeNames& types);

}  // namespace agents::engines::postgres
