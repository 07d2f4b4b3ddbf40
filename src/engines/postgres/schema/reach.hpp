#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engines/postgres/client/link.hpp"
#include "engines/postgres/schema/archive.hpp"

namespace agents::engines::postgres {

// The schemas that a capture covers. It knows nothing of the others, and a restore spares them.
struct Reach {
  std::vector<std::string> chosen;  // By `--schema`; all if it is empty.
  std::vector<std::string> closed;  // The login may not use them. Sorted.

  static Result<Reach> read(Link& link);

  [[nodiscard]] bool covers(std::string_view schema) const;
  // What belongs to no schema, such as an extension, is always covered.
  [[nodiscard]] bool covers(const Entry& entry) const;

  bool operator==(const Reach&) const = default;
};

// These are conditions on `n`, a row of pg_namespace, and `c`, one of pg_class.

[[nodiscard]] std::string is_chosen_schema(const Link& link);
inline constexpr std::string_view kIsOpenSchema =
    "(has_schema_privilege(n.oid, 'USAGE') OR pg_has_role(n.nspowner, 'USAGE'))";
// Both of those.
[[nodiscard]] std::string is_reached_schema(const Link& link);

// The table is in such a schema. An extension's table counts only if the login may write it.
[[nodiscard]] std::string is_listed_table(const Link& link);

// The login can read all of its rows. For an owner under row security, see row_security.hpp.
inline constexpr std::string_view kIsReadable = R"sql(
  (has_schema_privilege(c.relnamespace, 'USAGE') AND has_table_privilege(c.oid, 'SELECT') AND (
    NOT row_security_active(c.oid) OR pg_has_role(c.relowner, 'USAGE') AND NOT pg_is_in_recovery()
      AND has_database_privilege(current_database(), 'TEMPORARY'))))sql";

// The login can lock its writers out.
inline constexpr std::string_view kIsLockable =
    "has_table_privilege(c.oid, 'UPDATE, DELETE, TRUNCATE')";

}  // namespace agents::engines::postgres
