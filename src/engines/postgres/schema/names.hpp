#pragma once

#include <string>
#include <string_view>

namespace agents::engines::postgres {

// A condition on `n`, a row of pg_namespace: the schema is a user's.
inline constexpr std::string_view kIsUserSchema =
    "(n.nspname !~ '^pg_' AND n.nspname <> 'information_schema')";

// What users call an object: "orders" in the schema `public`, and "sales.orders" elsewhere. A part
// is quoted only if it could be misread.
[[nodiscard]] std::string display_name(std::string_view schema, std::string_view name);

// The name as SQL.
[[nodiscard]] std::string qualified_name(std::string_view schema, std::string_view name);

}  // namespace agents::engines::postgres
