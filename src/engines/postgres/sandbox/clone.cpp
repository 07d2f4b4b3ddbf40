#include "engines/postgres/sandbox/clone.hpp"

#include <fmt/core.h>

#include "agents/chunks.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/clone_names.hpp"
#include "engines/postgres/client/keeper.hpp"
#include "engines/postgres/restore/whole_database.hpp"
#include "engines/postgres/sql/dialect.hpp"

namespace agents::engines::postgres {
namespace {

constexpr std::string_view kInUse = "55006";

// The server waits five seconds for connections to go, and keeps new ones out meanwhile. That is
// worth it only for our own, which are closing.
constexpr const char* kIsIdleAndOurs = R"sql(
  SELECT FROM pg_catalog.pg_database d
  WHERE datname = $1 AND pg_catalog.pg_has_role(datdba, 'USAGE') AND NOT EXISTS (
    SELECT FROM pg_catalog.pg_stat_activity
    WHERE datid = d.oid AND usesysid IS NOT NULL AND application_name NOT IN ('agents', $2)))sql";

}  // namespace

Result<Settings> place_clone(const HandlerConfig& config, std::string_view id,
                             const std::filesystem::path& folder) {
  const Address address = TRY(Address::of(config));
  Settings settings = clone_settings(config, address.database(), id);
  settings[kCloneFolder] = folder;
  if (is_made_already(folder)) return settings;
  const auto neighbour = TRY(open_neighbour(address, {}));
  if (!TRY(may_create(*neighbour))) {
    return fail(
        ErrorCode::kPermissionDenied, "the login may not clone " + quote(address.database()),
        "a clone is a database of its own",
        "have an administrator run: ALTER ROLE " + kDialect.quote(neighbour->user()) + " CREATEDB");
  }
  return settings;
}

Result<bool> copy_as_template(const Address& original, const Address& clone,
                              const Context& context) {
  const auto neighbour = TRY(open_neighbour(original, context));
  if (neighbour->is_pooled()) return false;  // The pool stays connected to the original.
  const Record names = {original.database(), std::string(kIdleApplication)};
  if (TRY(neighbour->query(kIsIdleAndOurs, names)).empty()) return false;
  const auto copied = run_on_database(
      *neighbour, fmt::format("CREATE DATABASE {} TEMPLATE {}", kDialect.quote(clone.database()),
                              kDialect.quote(original.database())));
  if (!copied && neighbour->state() == kInUse) return false;
  TRY(copied);
  TRY(close_clone_of_anothers(*neighbour, clone.database()));
  return true;
}

std::string twin_of(const std::string& clone) {
  const std::size_t id = clone.rfind('_') + 1;
  return clone.substr(0, id) + Digest::of(clone).hex().substr(0, clone.size() - id);
}

Result<void> drop_clone(Link& neighbour, const std::string& clone) {
  TRY(check_is_clone(clone, neighbour.address().clone_of));
  const Records found = TRY(neighbour.query(
      "SELECT datistemplate FROM pg_catalog.pg_database WHERE datname = $1", {clone}));
  if (found.empty()) return {};
  const std::string name = kDialect.quote(clone);
  if (found[0][0] == "t")
    TRY(run_on_database(neighbour, "ALTER DATABASE " + name + " IS_TEMPLATE false"));
  auto dropped = run_on_database(neighbour, "DROP DATABASE IF EXISTS " + name + " (FORCE)");
  if (!dropped && (neighbour.state() == kInUse || neighbour.state() == "42501")) {
    advise(dropped.error(), "close the other logins' connections to it, then try again");
  }
  return retitled(std::move(dropped), "cannot drop the database " + quote(clone));
}

Result<void> remove_clone(const Address& clone, const Context& context) {
  TRY(check_is_clone(clone.database(), clone.clone_of));
  const auto neighbour = TRY(open_neighbour(clone, context));
  TRY(drop_clone(*neighbour, twin_of(clone.database())));
  return drop_clone(*neighbour, clone.database());
}

}  // namespace agents::engines::postgres
