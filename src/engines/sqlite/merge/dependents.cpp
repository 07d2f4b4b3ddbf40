#include "engines/sqlite/merge/dependents.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/sqlite/client/values.hpp"
#include "engines/sqlite/schema/ddl.hpp"

namespace agents::engines::sqlite {
namespace {

// A statement that SQLite can only compile if some definition works. It is never run.
struct Probe {
  std::string object;
  std::string subject;  // What it tries, in words.
  std::string statement;
};

Result<std::string> statement_to_fire(const sqlite_api::Database& database,
                                      const SchemaEntry& trigger) {
  const std::string table = "main." + kDialect.quote(trigger.table);
  const std::string event = parse_trigger(trigger.name, trigger.definition).event;
  if (event == "INSERT") return "INSERT INTO " + table + " DEFAULT VALUES";
  if (event == "DELETE") return "DELETE FROM " + table;
  std::vector<std::string> cells;
  TRY(database.for_each(
      "SELECT name FROM pragma_table_info(?, 'main')", {trigger.table},
      [&](const auto& row) { cells.push_back(kDialect.quote(row.text(0)) + " = NULL"); }));
  return "UPDATE " + table + " SET " + join(cells, ", ");
}

Result<std::vector<Probe>> probes_of(const sqlite_api::Database& database) {
  std::vector<Probe> probes;
  for (const SchemaEntry& entry : TRY(read_entries(database))) {
    const std::string name = kDialect.quote(entry.name);
    if (entry.type == "view") {
      probes.push_back({entry.name, "the view", "SELECT * FROM main." + name});
    } else if (entry.type == "trigger") {
      // A view that is broken has no columns to list, and has its own probe.
      probes.push_back(
          {entry.table, "a trigger", statement_to_fire(database, entry).value_or("SELECT 1")});
    } else if (entry.type == "table" && entry.root == 0) {
      if (const auto content = Module::of({.definition = entry.definition}).external_content()) {
        probes.push_back(
            {entry.name, "the full-text index", "SELECT 1 FROM main." + kDialect.quote(*content)});
      }
    } else if (entry.type == "table") {
      probes.push_back(
          {entry.name, "a foreign key", "PRAGMA main.foreign_key_check(" + name + ")"});
      TRY(database.for_each("SELECT DISTINCT \"table\" FROM pragma_foreign_key_list(?, 'main')",
                            {entry.name}, [&](const auto& row) {
                              probes.push_back(
                                  {entry.name, "a foreign key",
                                   "SELECT 1 FROM main." + kDialect.quote(row.text(0))});
                            }));
    }
  }
  return probes;
}

// By object and subject: SQLite's complaints.
using Faults = std::map<std::pair<std::string, std::string>, std::set<std::string>>;

// A column in double quotes that has gone only shows while such names cannot be strings, and then
// an old-fashioned string hides what follows it. So it tries both ways.
Result<void> find_faults(const sqlite_api::Database& database, Faults& faults) {
  const std::vector<Probe> probes = TRY(probes_of(database));
  configure(database, SQLITE_DBCONFIG_ENABLE_TRIGGER, true);
  for (const bool allows_strings : {false, true}) {
    configure(database, SQLITE_DBCONFIG_DQS_DML, allows_strings);
    for (const Probe& probe : probes) {
      const auto compiled = database.prepare(probe.statement);
      if (!compiled) faults[{probe.object, probe.subject}].insert(compiled.error().message);
    }
  }
  configure(database, SQLITE_DBCONFIG_ENABLE_TRIGGER, false);
  return {};
}

}  // namespace

Result<void> check_dependents(Draft& draft) {
  const Versions& versions = draft.versions();
  if (std::ranges::equal(TRY(read_entries(*draft)), versions.state(Role::kOurs).entries, {},
                         &SchemaEntry::definition, &SchemaEntry::definition)) {
    return {};
  }
  Faults faults;
  TRY(find_faults(*draft, faults));
  if (faults.empty()) return {};
  Faults known;
  for (const Role role : {Role::kOurs, Role::kTheirs})
    TRY(find_faults(*versions.state(role).database, known));
  for (const auto& [about, complaints] : faults) {
    const std::set<std::string>& old = known[about];
    const auto fresh =
        std::ranges::find_if(complaints, [&](const auto& each) { return !old.contains(each); });
    if (fresh == complaints.end()) continue;
    draft.merge().block({.kind = Conflict::Kind::kSchema,
                         .object = about.first,
                         .reason = fmt::format("{} would no longer work: {}", about.second,
                                               fresh->substr(0, fresh->find(" - should this")))});
  }
  return {};
}

}  // namespace agents::engines::sqlite
