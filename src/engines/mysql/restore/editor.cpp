#include "engines/mysql/restore/editor.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/checkpoint/time_zones.hpp"
#include "engines/mysql/restore/draft.hpp"
#include "engines/mysql/restore/lock_queue.hpp"
#include "engines/mysql/schema/inventory.hpp"

namespace agents::engines::mysql {
namespace {

using enum ObjectType;

// START TRANSACTION would release the locks.
constexpr std::string_view kKeepLocksAtCommit = "SET autocommit = 0";

struct LockRequest {
  std::set<std::string> tables;
  std::string statement;

  static LockRequest of(const std::vector<Definition>& relations, std::string_view mode) {
    std::set<std::string> names;
    std::vector<std::string> clauses;
    for (const Definition& relation : relations) {
      if (storage_of(relation) == Storage::kElsewhere) continue;
      names.insert(relation.name);
      clauses.push_back(quote_name(relation.name) + " " + std::string(mode));
      for (const std::string& alias : ZoneProbe::of(relation.name, relation.text).aliases) {
        clauses.push_back(fmt::format("{} AS {} READ", quote_name(relation.name), alias));
      }
    }
    return {std::move(names), "LOCK TABLES " + join(clauses, ", ")};
  }
};

}  // namespace

Result<void> Editor::lock(const std::vector<Definition>& relations) {
  TRY(ask_for_lock(relations));
  return await_lock();
}

Result<void> Editor::lock_for_reading(const std::vector<Definition>& relations) {
  TRY(ask_for_lock(relations, "READ"));
  return await_lock();
}

Result<void> Editor::lock_gently(const std::vector<Definition>& relations) {
  TRY(unlock());
  LockRequest request = LockRequest::of(relations, "WRITE");
  if (request.tables.empty()) return {};
  TRY(link_.run(kKeepLocksAtCommit));
  TRY(retitled(mysql::lock_gently(link_, request.statement, request.tables),
               "cannot lock the tables"));
  locked_ = std::move(request.tables);
  return {};
}

Result<void> Editor::ask_for_lock(const std::vector<Definition>& relations, std::string_view mode) {
  TRY(unlock());
  LockRequest request = LockRequest::of(relations, mode);
  if (request.tables.empty()) return {};
  TRY(link_.run(kKeepLocksAtCommit));
  TRY(link_.start(request.statement));
  asked_for_ = std::move(request.tables);
  return {};
}

Result<void> Editor::await_lock() {
  if (asked_for_.empty()) return {};
  std::set<std::string> names = std::exchange(asked_for_, {});
  TRY(retitled(link_.await_answer(), "cannot lock the tables"));
  locked_ = std::move(names);
  return {};
}

Result<void> Editor::unlock() {
  if (locked_.empty()) return {};
  locked_.clear();
  TRY(link_.run("UNLOCK TABLES"));
  return link_.run("SET autocommit = 1");
}

bool Editor::holds(const Definition& object) const {
  if (object.type == kTrigger) return locked_.contains(object.table);
  return !object.engine.empty() && locked_.contains(object.name);
}

Result<void> Editor::create_database() {
  TRY(change("CREATE DATABASE " + quote_name(link_.address().database)));
  return link_.select_database();
}

Result<void> Editor::drop_database() {
  TRY(unlock());
  return change("DROP DATABASE " + quote_name(link_.address().database));
}

Result<void> Editor::set_database_options(std::string_view options) {
  TRY(unlock());
  // The options leave out a comment that is empty; a later one overrides this.
  return change(fmt::format("ALTER DATABASE {} /*M!100500 COMMENT '' */ {}",
                            quote_name(link_.address().database), options));
}

Result<void> Editor::set_read_only(bool read_only) {
  TRY(unlock());
  return change(fmt::format("ALTER DATABASE {} READ ONLY = {:d}",
                            quote_name(link_.address().database), read_only));
}

bool Editor::replaces(const Definition& object) const {
  if (object.type == kView) return true;
  return link_.product().mariadb && (object.type == kFunction || object.type == kProcedure);
}

Result<void> Editor::drop(const Definition& object) {
  if (!holds(object)) TRY(unlock());
  if (object.type == kHistogram) {
    return change(fmt::format("ANALYZE TABLE {} DROP HISTOGRAM ON {}", quote_name(object.table),
                              quote_name(object.name.substr(object.table.size() + 1))));
  }
  // The body of a package goes with the package, and only their own mode knows either.
  const std::string sql =
      fmt::format("DROP {} IF EXISTS {}", keyword_of(object.type), quote_name(object.name));
  const bool is_package = object.type == kPackage || object.type == kPackageBody;
  return retitled(is_package ? change_under({.sql_mode = "ORACLE"}, sql) : change(sql),
                  "cannot drop the " + object.label());
}

Result<void> Editor::create(const Definition& object) {
  if (!holds(object)) TRY(unlock());
  const std::string headline = "cannot create the " + object.label();
  std::string sql = object.text;
  if (replaces(object)) sql.insert(std::string_view("CREATE").size(), " OR REPLACE");
  TRY(use_database_collation(object.environment.database_collation));
  return retitled(change_under(object.environment, sql), headline);
}

Result<void> Editor::set_counter(const Definition& relation) {
  return retitled(change(fmt::format("ALTER {} {} {}", relation.reference(),
                                     relation.is_table() ? "AUTO_INCREMENT =" : "RESTART WITH",
                                     relation.counter.empty() ? "1" : relation.counter)),
                  "cannot set the counter of the " + relation.label());
}

Result<void> Editor::reset_counter(const Definition& table) {
  Definition shown{.name = table.name};
  TRY(show(link_, shown));
  if (shown.counter == table.counter) return {};
  TRY(set_counter(table));
  return unfold_checks(shown);
}

// To renew the checks copies the table, which would compute its generated values anew.
Result<void> Editor::unfold_checks(const Definition& wanted) {
  if (link_.product().mariadb || names_of_checks(wanted).empty() ||
      contains(wanted.text, " GENERATED ALWAYS AS ")) {
    return {};
  }
  Definition reached{.name = wanted.name};
  TRY(show(link_, reached));
  const std::string renewal = renewal_of_checks(wanted);
  if (renewal_of_checks(reached) != renewal) std::ignore = change(renewal);
  return {};
}

Result<void> Editor::change(std::string_view sql) {
  TRY(link_.check_interrupt());
  auto done = link_.run(sql);
  // If the answer was cut off, the statement may have taken effect all the same.
  written_ = written_ || done || done.error().code == ErrorCode::kIo ||
             done.error().code == ErrorCode::kCancelled;
  return done;
}

Result<void> Editor::change_under(const Environment& environment, std::string_view sql) {
  std::string settings = "SET sql_mode = " + text_literal(environment.sql_mode);
  const auto add = [&](std::string_view variable, const std::string& value) {
    if (!value.empty()) settings += fmt::format(", {} = {}", variable, text_literal(value));
  };
  add("time_zone", environment.time_zone);
  add("character_set_client", environment.character_set);
  add("collation_connection", environment.collation);
  TRY(link_.run(settings));
  auto done = change(sql);
  auto pinned = pin_settings(link_);
  return done ? pinned : done;
}

// The session's variable misses what another session has set.
Result<bool> Editor::has_database_collation(const std::string& collation) {
  if (collation.empty()) return true;
  const std::vector<Record> both =
      TRY(link_.records("SELECT @@collation_database, default_collation_name"
                        " FROM information_schema.schemata WHERE schema_name = DATABASE()"));
  return !both.empty() && both[0].at(0) == collation && both[0].at(1) == collation;
}

// A program takes the database's collation of the moment, and there is no other way to give it one.
Result<void> Editor::use_database_collation(const std::string& collation) {
  if (TRY(has_database_collation(collation))) return {};
  TRY(unlock());
  return change(fmt::format("ALTER DATABASE {} COLLATE {}", quote_name(link_.address().database),
                            quote_name(collation)));
}

}  // namespace agents::engines::mysql
