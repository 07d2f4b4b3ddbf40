#include "engines/postgres/restore/replay.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/checkpoint/settings.hpp"
#include "engines/postgres/restore/amendment.hpp"
#include "engines/postgres/restore/column_order.hpp"
#include "engines/postgres/restore/whole_database.hpp"
#include "engines/postgres/schema/ddl_text.hpp"
#include "engines/postgres/schema/ddl_tokens.hpp"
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

}  // namespace

// A dump's order is not quite one for dropping: a partition's key cannot go before its parent's,
// and is gone afterwards.
Result<void> Builder::undo(Steps entries) {
  for (std::vector<const Entry*> left(entries.begin(), entries.end()); !left.empty();) {
    std::vector<const Entry*> held;
    Error obstacle;
    for (const Entry* entry : left) {
      const auto undone = undo(*entry);
      if (undone || passes_over(*entry, undone.error())) continue;
      if (!is_held(link_.state())) return Failure(failed_to("remove", *entry, undone.error()));
      obstacle = undone.error();
      held.push_back(entry);
    }
    if (held.size() == left.size()) {
      advise(obstacle, "no checkpoint holds what depends on it; drop that, or end its session");
      return Failure(failed_to("remove", *held.back(), std::move(obstacle)));
    }
    left = std::move(held);
  }
  return {};
}

Result<void> Builder::undo_what_can_go(Steps entries) {
  for (const Entry* entry : entries) {
    if (auto undone = undo(*entry); !undone && !is_refusal(undone.error())) return undone;
  }
  return {};
}

Result<void> Builder::undo(const Entry& entry) {
  const std::optional<std::string> statements = undo_of(entry);
  if (!statements) return {};
  TRY(stage_.budget.step());
  auto undone = link_.attempt(for_replay(aimed(link_, entry, *statements)));
  return !undone && is_refusal(undone.error()) && is_undefined(link_.state()) ? Result<void>()
                                                                              : undone;
}

// A database that another login has made anew stays theirs; the final comparison says so.
Result<void> Builder::change_owners(Steps entries) {
  for (const Entry* entry : entries) {
    const auto changed = link_.attempt(aimed(link_, *entry, set_owner(*entry)));
    if (changed || concerns_database(*entry) || passes_over(*entry, changed.error())) continue;
    return Failure(failed_to("give back", *entry, changed.error()));
  }
  return {};
}

// An index or a constraint runs users' functions on the rows.
Result<void> Builder::create(Steps entries) {
  if (entries.empty()) return {};
  return in_the_users_formats(link_, [&] { return create_all(entries); });
}

Result<std::vector<const Entry*>> Builder::create_what_fits(Steps entries) {
  std::vector<const Entry*> refused;
  TRY(in_the_users_formats(link_, [&]() -> Result<void> {
    for (const Entry* entry : entries) {
      TRY(stage_.budget.step());
      auto created = entry->type == kAlteration ? Result<void>() : create(*entry);
      if (!created && !is_refusal(created.error())) return created;
      if (!created || entry->type == kAlteration) refused.push_back(entry);
    }
    return {};
  }));
  return refused;
}

// What names an object without depending on it, as an array of regclass does, may come too early.
Result<void> Builder::create_all(Steps entries) {
  for (std::vector<const Entry*> left(entries.begin(), entries.end()); !left.empty();) {
    std::vector<std::pair<const Entry*, Error>> early;
    for (const Entry* entry : left) {
      TRY(stage_.budget.step());
      const auto created = create(*entry);
      if (created) continue;
      const bool is_early = is_refusal(created.error()) && is_undefined(link_.state());
      if (!is_early && passes_over(*entry, created.error())) continue;
      if (!is_early) return Failure(failed_to("create", *entry, created.error()));
      early.emplace_back(entry, created.error());
    }
    const bool is_stuck = early.size() == left.size();
    left.clear();
    for (const auto& [entry, error] : early) {
      if (!is_stuck) left.push_back(entry);
      if (is_stuck && !passes_over(*entry, error))
        return Failure(failed_to("create", *entry, error));
    }
  }
  return {};
}

bool Builder::excuses(const Entry& entry) const {
  return options_.is_anothers(entry) || entry.owner.empty() ||
         passed_over_.contains(entry.identity());
}

// Of an entry with several statements, it runs those that it may.
bool Builder::passes_over(const Entry& entry, const Error& error) {
  const bool is_remark = entry.type == "ACL" || entry.type == "COMMENT";
  const bool is_beyond_us =
      error.code == ErrorCode::kPermissionDenied || excuses(entry) || is_remark;
  if (link_.address().clone_of.empty() || !is_refusal(error) || !is_beyond_us) return false;
  passed_over_.insert(entry.identity());
  if (entry.type == "EXTENSION") missing_extensions_.push_back(&entry);
  if (entry.type != "ACL" && entry.type != "DATABASE PROPERTIES") return true;
  const std::string statements = aimed(link_, entry, entry.create);
  for (const std::vector<sql::Token>& tokens : ddl::statements_in(statements)) {
    if (tokens[0].is_one_of("SET RESET")) continue;
    std::ignore = link_.attempt(std::string(ddl::text_of(tokens, 0, tokens.size())));
  }
  return true;
}

Error Builder::failed_to(std::string_view verb, const Entry& entry, Error error) {
  const bool is_alteration = entry.type == kAlteration;
  const bool was_refused = is_refusal(error);
  error =
      retitled(std::move(error), is_alteration ? "cannot alter " + quote(entry.tag)
                                               : fmt::format("cannot {} the {} '{}'", verb,
                                                             to_lower(entry.type), name_of(entry)));
  if (!was_refused) return error;
  stage_.lessons.culprit = is_alteration ? entry.tag : name_of(entry);
  const bool needs_superuser =
      entry.type == "EXTENSION" && error.code == ErrorCode::kPermissionDenied;
  if (needs_superuser && verb == "create") missing_extensions_.push_back(&entry);
  if (!missing_extensions_.empty()) {
    advise(error, how_to_provide(link_, stage_.wanted.entries, missing_extensions_));
  } else if (options_.is_anothers(entry) && error.code == ErrorCode::kPermissionDenied) {
    advise(error, how_to_join(link_, entry.owner));
  } else if (!needs_superuser) {
    if (is_alteration) stage_.lessons.unalterable.insert(entry.tag);
    return error;
  }
  stage_.lessons.is_hopeless = true;
  if (link_.address().clone_of.empty()) advise_also(error, restore_the_rest());
  return error;
}

Result<void> Builder::add_constraint(std::string_view statement) {
  auto added = run(for_replay(statement));
  if (added || !is_violation(link_.state()) || stage_.merging != nullptr) return added;
  if (link_.state() == "23503" && !rows_are_exact_ && !stage_.fills_clone) return added;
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
  const bool adds_check = entry.type == kAlteration && contains(statements, " ADD CONSTRAINT ");
  const std::size_t weakened = warnings_.size();
  auto created = adds_check || entry.type == "FK CONSTRAINT" ? add_constraint(statements)
                                                             : run(for_replay(statements));
  if (warnings_.size() > weakened) passed_over_.insert(entry.identity());
  // A partition may have got it from its parent.
  if (!created && !(adds_check && link_.state() == "42710")) {
    link_.clean_up("SET LOCAL lc_monetary = 'C'");
    return created;
  }
  if (entry.type == "TABLE") TRY(order_columns(entry));
  TRY(link_.run("SET LOCAL lc_monetary = 'C'"));
  const std::string owning = entry.owner == options_.user ? "" : set_owner(entry);
  return owning.empty() ? Result<void>() : link_.attempt(owning);
}

// If that cannot be done, reading the rows back says so.
Result<void> Builder::order_columns(const Entry& table) {
  const rows::Table* wanted = stage_.target.table(name_of(table));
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
  if (needs_path || (!done && is_undefined(link_.state())))
    TRY(on_the_users_path(link_, keep_outcome));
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
