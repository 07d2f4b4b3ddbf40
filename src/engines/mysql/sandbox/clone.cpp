#include "engines/mysql/sandbox/clone.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/clone_names.hpp"
#include "engines/mysql/restore/editor.hpp"
#include "engines/mysql/sandbox/repointing.hpp"
#include "engines/mysql/schema/privileges.hpp"

namespace agents::engines::mysql {
namespace {

// The other database that one of a table's foreign keys refers to; empty if there is none.
std::string foreign_parent(const Definition& table) {
  const Tokens tokens = sql::tokenize(table.text, kDialect);
  for (std::size_t at = 0; at + 2 < tokens.size(); ++at) {
    if (tokens[at].is("REFERENCES") && tokens[at + 2].is(".")) return name_in(tokens[at + 1]);
  }
  return {};
}

Result<void> check_object(const Definition& object, const Inventory& inventory,
                          const std::string& original) {
  const auto refuse = [&](std::string cause, std::string hint) {
    return fail(ErrorCode::kUnsupported, "the " + object.label() + " cannot be cloned",
                std::move(cause), std::move(hint));
  };
  if (object.text.empty()) {
    return refuse("the login may not read it", "use a login that may, such as its definer");
  }
  if (object.broken) return refuse("it uses something that is gone", "mend it or drop it");
  if (const std::string other = object.is_table() ? foreign_parent(object) : ""; !other.empty()) {
    return refuse("a copy of its foreign key would bind the rows of the database " + quote(other),
                  "take a checkpoint instead, and roll back to it afterwards");
  }
  if (executes_name(object, original)) {
    return refuse("it builds SQL from a string that names " + quote(original),
                  "leave the database's name out of that string");
  }
  if (respells_name(object, inventory, original)) {
    return refuse("it spells " + quote(original) + " in another letter case",
                  "leave the database's name out of it");
  }
  if (is_replicated_event(object)) {
    return refuse("it came by replication", "clone the source's database");
  }
  return {};
}

}  // namespace

Result<Settings> place_clone(const HandlerConfig& config, std::string_view id,
                             const std::filesystem::path& folder) {
  const Address address = TRY(Address::of(config));
  Settings settings = clone_settings(config, address.database, id);
  if (is_made_already(folder)) return settings;
  const auto link = TRY(Link::open(address));
  const Privileges privileges = TRY(Privileges::load(*link, settings.at("dbname")));
  const auto has = [&](const char* privilege) { return privileges.on_database(privilege); };
  if (std::ranges::all_of(std::array{"CREATE", "DROP", "INSERT", "SELECT"}, has)) return settings;
  const std::string prefix = clone_prefix(settings.at(kCloneOf));
  return fail(ErrorCode::kPermissionDenied, "the login may not clone " + quote(address.database),
              "a clone is a database of its own",
              fmt::format("have an administrator run: GRANT ALL ON `{}%`.* TO {}",
                          replace_all(prefix, "_", "\\_"), TRY(account_of(*link))));
}

Result<void> check_cloneable(const Address& clone, const Inventory& original) {
  for (const Definition& object : original.objects)
    TRY(check_object(object, original, clone.clone_of));
  return {};
}

Result<void> remove_clone(const Address& clone, const Context& context) {
  TRY(check_is_clone(clone.database, clone.clone_of));
  const auto link = TRY(Link::open(clone));
  const StopRelay relay(*link, context);
  if (link->has_database() && Inventory{.options = TRY(read_options(*link))}.is_read_only()) {
    TRY(Editor(*link).set_read_only(false));
  }
  return retitled(link->run("DROP DATABASE IF EXISTS " + quote_name(clone.database)),
                  "cannot drop the database " + quote(clone.database));
}

}  // namespace agents::engines::mysql
