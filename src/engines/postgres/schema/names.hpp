#pragma once

#include <set>
#include <string>
#include <string_view>

#include "base/text.hpp"

namespace agents::engines::postgres {

// A condition on `n`, a row of pg_namespace: the schema is a user's.
inline constexpr std::string_view kIsUserSchema =
    "(n.nspname !~ '^pg_' AND n.nspname <> 'information_schema')";

// What users call an object: "orders" in the schema `public`, and "sales.orders" elsewhere. A part
// is quoted only if it could be misread.
[[nodiscard]] std::string display_name(std::string_view schema, std::string_view name);

// The schema in such a name.
[[nodiscard]] std::string schema_in(std::string_view display_name);
// The name as SQL.
[[nodiscard]] std::string qualified_name(std::string_view schema, std::string_view name);

// Object ids as the text of an array, for a parameter.
template <class Ids>
[[nodiscard]] std::string oid_array(const Ids& ids) {
  return "{" + join({ids.begin(), ids.end()}, ",") + "}";
}

// For a message: the first few in quotes, and how many more there are.
[[nodiscard]] std::string some_of(const std::set<std::string>& names);

}  // namespace agents::engines::postgres
