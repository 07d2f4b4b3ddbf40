#include "engines/mysql/merge/script.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/merge/row_script.hpp"
#include "engines/mysql/merge/state_merge.hpp"
#include "engines/mysql/schema/ddl.hpp"
#include "sql/secrets.hpp"

namespace agents::engines::mysql {
namespace {

using enum ObjectType;

constexpr std::string_view kScriptSettings =
    "SET NAMES utf8mb4, time_zone = '+00:00',"
    " sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION'";
constexpr std::string_view kDropDatabase =
    "SET @statement = CONCAT('DROP DATABASE `', REPLACE(DATABASE(), '`', '``'), '`');\n"
    "PREPARE dropping FROM @statement;\n"
    "EXECUTE dropping;\n";

// The options of a table on another server can hold a password.
std::string creation_of(const Definition& relation) {
  const std::string text = without_inherited_collations(relation.text);
  return storage_of(relation) == Storage::kElsewhere ? sql::mask_secrets(text, kDialect) : text;
}

class ScriptWriter {
 public:
  ScriptWriter(const Plan& plan, const State& from, const State& to, const ByteSink& sink,
               const Job& job)
      : plan_(plan), from_(from), to_(to), sink_(sink), job_(job) {}

  Result<void> run() {
    TRY(write(kScriptSettings));
    TRY(write("SET foreign_key_checks = 0 /*M! , check_constraint_checks = 0 */"));
    TRY(try_a_trigger());
    if (!from_.inventory.exists) TRY(write("ALTER DATABASE " + options_));
    TRY(drop(false));
    for (const KeptTable& table : plan_.alters) TRY(alter(*table.now, table.alteration.insertions));
    for (const KeptTable& table : plan_.alters) TRY(alter(*table.now, table.alteration.removals));
    TRY(refill());
    TRY(drop(true));
    TRY(reshape());
    TRY(create_relations());
    for (const KeptTable& table : plan_.alters)
      TRY(alter(*table.wanted, table.alteration.additions));
    for (const Definition* relation : plan_.recounts) TRY(set_counter(*relation));
    for (const Definition* object : plan_.creates) {
      if (object->engine.empty()) TRY(create_program(*object));
    }
    if (options_ != to_.inventory.options)
      TRY(write("ALTER DATABASE /*M!100500 COMMENT '' */ " + to_.inventory.options));
    if (!from_.inventory.exists) TRY(write("COMMIT"));  // The server may not commit by itself.
    return write("SET foreign_key_checks = 1 /*M! , check_constraint_checks = 1 */");
  }

 private:
  Result<void> write(std::string_view statement) { return sink_(std::string(statement) + ";\n"); }

  // A login that may not create them is to be stopped before it has dropped any.
  Result<void> try_a_trigger() {
    const auto trigger = std::ranges::find_if(plan_.creates, [&](const Definition* object) {
      return object->type == kTrigger && from_.inventory.find(kTrigger, object->name) != nullptr;
    });
    if (trigger == plan_.creates.end()) return {};
    const Definition& old = *from_.inventory.find(kTrigger, (*trigger)->name);
    const Tokens tokens = tokens_of(**trigger);
    const auto keyword =
        std::ranges::find_if(tokens, [](const auto& t) { return t.is("TRIGGER"); });
    const std::string name = "agents_stand_in_" + std::string(24, '0');
    TRY(sink_(
        "-- Triggers are dropped and created again below. This fails first if you may not.\n"));
    TRY(write(fmt::format("{} {} AFTER DELETE ON {} FOR EACH ROW DO 0",
                          sql::text_between(tokens.front(), *keyword), name,
                          quote_name(old.table))));
    return write("DROP TRIGGER " + name);
  }

  Result<void> drop(bool relations) {
    for (const Definition* object : plan_.drops) {
      if (object->engine.empty() == relations) continue;
      if (object->type == kHistogram) {
        TRY(write(fmt::format("ANALYZE TABLE {} DROP HISTOGRAM ON {}", quote_name(object->table),
                              quote_name(object->name.substr(object->table.size() + 1)))));
        continue;
      }
      const bool is_package = object->type == kPackage || object->type == kPackageBody;
      if (is_package) TRY(write("SET sql_mode = ORACLE"));
      TRY(write(fmt::format("DROP {} IF EXISTS {}", to_upper(keyword_of(object->type)),
                            quote_name(object->name))));
      if (is_package) TRY(write(kScriptSettings));
    }
    return {};
  }

  // With GTIDs, no transaction may also write a table that ignores it.
  Result<void> refill() {
    for (const Storage storage : {Storage::kTransactional, Storage::kPlain}) {
      bool is_open = false;
      for (const KeptTable& table : plan_.refills) {
        if (storage_of(*table.now) != storage) continue;
        if (storage == Storage::kTransactional && !std::exchange(is_open, true))
          TRY(write("START TRANSACTION"));
        TRY(write_row_changes(table, sink_, job_));
      }
      if (is_open) TRY(write("COMMIT"));
    }
    return {};
  }

  Result<void> reshape() {
    for (const KeptTable& table : plan_.alters) {
      TRY(alter(*table.now, table.alteration.changes));
      if (table.now->name != table.wanted->name) {
        TRY(write(fmt::format("RENAME TABLE {} TO {}", quote_name(table.now->name),
                              quote_name(table.wanted->name))));
      }
      if (!table.wanted->counter.empty()) TRY(set_counter(*table.wanted));
    }
    return {};
  }

  Result<void> create_relations() {
    for (const Definition* relation : plan_.creates) {
      if (relation->engine.empty()) continue;
      TRY(write(creation_of(*relation)));
      if (const rows::Table* rows = covered_rows(to_, *relation, job_.scope))
        TRY(write_insertions(*relation, *rows, sink_, job_));
      if (!relation->counter.empty()) TRY(set_counter(*relation));
    }
    return {};
  }

  Result<void> alter(const Definition& table, const std::vector<std::string>& clauses) {
    if (clauses.empty()) return {};
    return write(fmt::format("ALTER TABLE {} {}", quote_name(table.name), join(clauses, ", ")));
  }

  Result<void> set_counter(const Definition& relation) {
    return write(
        fmt::format(fmt::runtime(relation.is_table() ? "ALTER TABLE {} AUTO_INCREMENT = {}"
                                                     : "ALTER SEQUENCE {} RESTART WITH {}"),
                    quote_name(relation.name), relation.counter.empty() ? "1" : relation.counter));
  }

  // It takes the session's settings and the database's collation of the moment.
  Result<void> create_program(const Definition& object) {
    const Environment& made = object.environment;
    if (!contains(options_ + " ", " " + made.database_collation + " ") &&
        !made.database_collation.empty()) {
      options_ = " " + made.database_collation;
      TRY(write("ALTER DATABASE COLLATE" + options_));
    }
    std::string settings = fmt::format("SET sql_mode = '{}'", made.sql_mode);
    const auto add = [&](std::string_view variable, const std::string& value) {
      if (!value.empty()) settings += fmt::format(", {} = '{}'", variable, value);
    };
    add("time_zone", made.time_zone);
    add("character_set_client", made.character_set);
    add("collation_connection", made.collation);
    TRY(write(settings));
    std::string delimiter = ";;";
    while (contains(object.text, delimiter)) delimiter += ';';
    TRY(sink_(fmt::format("DELIMITER {0}\n{1}\n{0}\nDELIMITER ;\n", delimiter, object.text)));
    return write(kScriptSettings);
  }

  const Plan& plan_;
  const State& from_;
  const State& to_;
  const ByteSink& sink_;
  Job job_;
  std::string options_ = (from_.inventory.exists ? from_ : to_).inventory.options;
};

// Without a key, a row is found by all of its values, so they must be known.
bool is_added_by_script(const TableParts::Column& column, bool has_key) {
  return has_key ? column.default_kind != TableParts::Column::Default::kExpression
                 : column.defaults_to_null();
}

// A script could only leave such a table empty.
Result<void> check_rebuilds(const Plan& plan, const State& to, const Scope& scope) {
  if (!plan.obstacles.empty()) return Failure(plan.obstacles.front().error);
  for (const Definition* table : plan.drops) {
    const Definition* wanted = to.inventory.find(kTable, table->name);
    if (!table->is_table() || wanted == nullptr || !has_own_rows(*wanted)) continue;
    if (covered_rows(to, *wanted, scope) != nullptr) continue;
    return fail(ErrorCode::kUnsupported, "no script can change the " + table->label(),
                "its rows are left out of the checkpoint",
                on_command_line("choose the other tables with --table"));
  }
  return {};
}

Result<void> write_whole_database(const Manifest& state, const ByteSink& sink, const Job& job) {
  const State none;
  const State to = TRY(load_state(state, job.store));
  if (!to.inventory.exists) {
    return fail(ErrorCode::kNotFound, "the database did not exist then", {},
                "choose another checkpoint");
  }
  const Plan plan = TRY(Plan::between(none, to, {}, job));
  TRY(sink("-- Run this in an empty database: mysql --comments NAME < FILE\n"));
  return ScriptWriter(plan, none, to, sink, job).run();
}

}  // namespace

Result<void> write_script(Merge& merge, const ByteSink& sink, const Job& job) {
  const std::optional<Manifest>& base = merge.patches.at(0).base;
  if (!base) return write_whole_database(merge.patches.front().theirs, sink, job);
  // With the base as ours, each table is taken whole.
  const Server none = []() -> Result<Link*> {
    return fail(ErrorCode::kInternal, "a script is written without a server");
  };
  const State to = TRY(merge_states(*base, merge, none, job));
  const State from = TRY(load_beside(*base, to, job));
  if (!to.inventory.exists) return from.inventory.exists ? sink(kDropDatabase) : Result<void>();
  // What it has for MariaDB, MySQL takes too.
  const Plan::Terms terms{.product = {.mariadb = true},
                          .may_renew = [](const Definition& /*trigger*/) { return true; },
                          .may_add = is_added_by_script,
                          .refills_plain_tables = true};
  const Plan plan = TRY(Plan::between(from, to, terms, job));
  TRY(check_rebuilds(plan, to, job.scope));
  if (plan.is_empty() && from.inventory.options == to.inventory.options) return {};
  if (!from.inventory.exists)
    TRY(sink("-- The database was missing. Create it, and run this in it.\n"));
  return ScriptWriter(plan, from, to, sink, job).run();
}

}  // namespace agents::engines::mysql
