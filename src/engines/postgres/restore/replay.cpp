#include "engines/postgres/restore/replay.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/checkpoint/settings.hpp"
#include "engines/postgres/restore/column_order.hpp"
#include "engines/postgres/schema/ddl_text.hpp"
#include "engines/postgres/schema/definitions.hpp"
#include "engines/postgres/sql/dialect.hpp"

namespace agents::engines::postgres {
namespace {

// The SQLSTATEs of an unknown schema, table, column, function or other object.
bool is_undefined(std::string_view state) {
  constexpr std::array<std::string_view, 5> kStates = {"3F000", "42P01", "42703", "42883", "42704"};
  return std::ranges::count(kStates, state) > 0;
}

// Something depends on it, or it is inherited.
bool is_held(std::string_view state) {
  return state == "2BP01" || state == "42P16";
}

std::string aimed(const Link& link, const Entry& entry, const std::string& statements) {
  return concerns_database(entry) ? with_database(statements, kDialect.quote(link.database()))
                                  : statements;
}

Error failed_to(std::string_view verb, const Entry& entry, Error error) {
  return retitled(std::move(error),
                  fmt::format("cannot {} the {} '{}'", verb, to_lower(entry.type), name_of(entry)));
}

}  // namespace

// A dump's order is not quite one for dropping: a partition's key cannot go before its parent's,
// and is gone afterwards.
Result<void> undo_entries(Link& link, Steps entries, LockBudget& budget) {
  for (std::vector<const Entry*> left(entries.begin(), entries.end()); !left.empty();) {
    std::vector<const Entry*> held;
    Error obstacle;
    for (const Entry* entry : left) {
      const std::optional<std::string> statements = undo_of(*entry);
      if (!statements) continue;
      TRY(budget.step());
      const auto undone = link.attempt(for_replay(aimed(link, *entry, *statements)));
      if (undone || is_undefined(link.state())) continue;
      obstacle = failed_to("remove", *entry, undone.error());
      if (!is_held(link.state())) return Failure(std::move(obstacle));
      held.push_back(entry);
    }
    if (held.size() == left.size()) {
      advise(obstacle, "no checkpoint holds what depends on it; drop that, or end its session");
      return Failure(std::move(obstacle));
    }
    left = std::move(held);
  }
  return {};
}

// A database that another login has made anew stays theirs; the final comparison says so.
Result<void> change_owners(Link& link, Steps entries) {
  for (const Entry* entry : entries) {
    const auto changed = link.attempt(aimed(link, *entry, set_owner(*entry)));
    if (changed || concerns_database(*entry)) continue;
    return Failure(failed_to("give back", *entry, changed.error()));
  }
  return {};
}

// What names an object without depending on it, as an array of regclass does, may come too early.
Result<void> Builder::create(Steps entries) {
  for (std::vector<const Entry*> left(entries.begin(), entries.end()); !left.empty();) {
    std::vector<const Entry*> early;
    Error first;
    for (const Entry* entry : left) {
      TRY(budget_.step());
      const auto created = create(*entry);
      if (created) continue;
      Error error = failed_to("create", *entry, created.error());
      if (!is_undefined(link_.state())) return Failure(early.empty() ? error : first);
      if (early.empty()) first = std::move(error);
      early.push_back(entry);
    }
    if (early.size() == left.size()) return Failure(std::move(first));
    left = std::move(early);
  }
  return {};
}

Result<void> Builder::add_constraint(std::string_view statement) {
  auto added = run(for_replay(statement));
  if (added || !is_violation(link_.state())) return added;
  if (link_.state() == "23503" && !rows_are_exact_) return added;
  statement = statement.substr(0, statement.find_last_not_of(";\n") + 1);
  if (!run(for_replay(statement) + " NOT VALID")) return added;
  warnings_.push_back("a constraint is NOT VALID now, since the checkpoint's rows break it: " +
                      added.error().message);
  return {};
}

Result<void> Builder::create(const Entry& entry) {
  // pg_dump has spelled amounts of money in the database's own way.
  TRY(link_.run(
      fmt::format("SET LOCAL default_tablespace = {}; SET LOCAL default_table_access_method = {};"
                  "SET LOCAL lc_monetary TO DEFAULT",
                  entry.tablespace.empty() ? "''" : kDialect.quote(entry.tablespace),
                  kDialect.quote(entry.access_method.empty() ? "heap" : entry.access_method))));
  const std::string statements = aimed(link_, entry, entry.create);
  if (!entry.version.empty()) {  // The server may no longer have that one.
    std::ignore = link_.attempt(statements.substr(0, statements.rfind(';')) + " VERSION " +
                                kDialect.quote(entry.version));
  }
  TRY(entry.type == "FK CONSTRAINT" ? add_constraint(statements) : run(for_replay(statements)));
  if (entry.type == "TABLE") TRY(order_columns(entry));
  return link_.run((entry.owner == user_ ? "" : set_owner(entry)) + "SET LOCAL lc_monetary = 'C'");
}

// If that cannot be done, reading the rows back says so.
Result<void> Builder::order_columns(const Entry& table) {
  const rows::Table* wanted = target_.table(name_of(table));
  if (wanted == nullptr) return {};
  const std::string statements = TRY(reordering_of(link_, table, *wanted));
  if (!statements.empty()) std::ignore = run(for_replay(statements));
  return {};
}

Result<void> Builder::run(const std::string& statements) {
  Result<void> done;
  const auto keep_outcome = [&] {
    done = link_.attempt(statements);
    return Result<void>();
  };
  const bool needs_path = relies_on_search_path(statements);
  if (!needs_path) done = link_.attempt(statements);
  if (needs_path || (!done && is_undefined(link_.state()))) TRY(as_the_user(link_, keep_outcome));
  return done || link_.state() != "42501" ? done : run_past_row_security(statements);
}

// Checking a foreign key reads both tables.
Result<void> Builder::run_past_row_security(const std::string& statements) {
  const Record switches = TRY(link_.record(R"sql(
    SELECT string_agg(format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY;', oid::regclass), ''),
           string_agg(format('ALTER TABLE %s FORCE ROW LEVEL SECURITY;', oid::regclass), '')
    FROM pg_class
    WHERE relforcerowsecurity AND pg_has_role(relowner, 'USAGE') AND row_security_active(oid))sql"));
  return link_.attempt(switches[0] + statements + "\n;" + switches[1]);
}

bool is_violation(std::string_view state) {
  return state == "23502" || state == "23503" || state == "23514";
}

}  // namespace agents::engines::postgres
