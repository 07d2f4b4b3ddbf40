#include "support/guarded_database.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "engines/mysql/database.hpp"

namespace agents::test {

GuardedDatabase::GuardedDatabase(const World& world, std::string engine, const std::string& name)
    : world_(world),
      engine_(std::move(engine)),
      name_("shop/" + name),
      database_(make_database(engine_, world, name)) {
  run("CREATE TABLE untouched (id INTEGER PRIMARY KEY); INSERT INTO untouched VALUES (1);");
  must(world.workspace().add_resource(
      {.type = engine_, .name = name_, .fields = database_->fields()}));
}

GuardedDatabase::~GuardedDatabase() {
  const Workspace& workspace = world_.workspace();
  for (const auto& sandbox : workspace.list_sandboxes().value_or(std::vector<SandboxInfo>())) {
    if (sandbox.original == name_) std::ignore = workspace.discard_sandbox(sandbox.name);
  }
}

std::string GuardedDatabase::dialect(const std::string& usual,
                                     const std::map<std::string, std::string>& others) const {
  return others.contains(engine_) ? others.at(engine_) : usual;
}

void GuardedDatabase::run(const std::string& script) const {
  database_->sql(traits().enforce_foreign_keys + "\n" + script);
}

std::string GuardedDatabase::step(const std::string& script) const {
  const StartedRun started = must(world_.workspace().begin_run({name_}));
  run(script);
  must(world_.workspace().finish_run(started));
  return started.step_id;
}

std::string GuardedDatabase::sandbox_after(const std::string& script) const {
  database_->allow_clones();
  const SandboxInfo sandbox = must(world_.workspace().create_sandbox(name_));
  if (fs::exists(sandbox.address)) {
    make_database(engine_, world_, sandbox.address)
        ->sql(traits().enforce_foreign_keys + "\n" + script);
  } else {
    const std::string url = sandbox.address.substr(0, sandbox.address.find('?'));
    const std::string clone = url.substr(url.rfind('/') + 1);
    run(dialect("USE " + clone + ";", {{"postgres", "\\connect " + clone}}) + "\n" + script);
  }
  return sandbox.name;
}

std::string GuardedDatabase::audit_triggers(const std::string& table,
                                            const std::string& audit) const {
  if (engine_ == "mysql") dynamic_cast<const MysqlDatabase&>(*database_).allow_triggers();
  const std::string head = "CREATE TRIGGER {0}_{2} AFTER {2} ON {0} FOR EACH ROW ";
  const std::string insert = "INSERT INTO {1} VALUES ({3});";
  const std::string trigger = dialect(
      head + insert,
      {{"sqlite", head + "BEGIN " + insert + " END;"},
       {"postgres", "CREATE FUNCTION {0}_{2}() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN " +
                        insert + " RETURN NULL; END';" + head + "EXECUTE FUNCTION {0}_{2}();"}});
  return "CREATE TABLE " + audit + " (id INTEGER);" +
         fmt::format(fmt::runtime(trigger), table, audit, "insert", "NEW.id") +
         fmt::format(fmt::runtime(trigger), table, audit, "delete", "-OLD.id");
}

std::string GuardedDatabase::script(const std::string& from, const std::string& to) const {
  std::string text;
  must(world_.workspace().diff_sql(from, to, [&](std::string_view piece) {
    text += piece;
    return Result<void>();
  }));
  return text;
}

std::string GuardedDatabase::rows(const std::string& query) const {
  const std::string printed = database_->sql(query + ";");
  return replace_all(replace_all(trim(printed), "NULL", ""), "\n", " ");
}

std::string GuardedDatabase::contents() const {
  if (engine_ != "sqlite") return dump();
  const std::string text = database_->sql(".dump\nPRAGMA integrity_check;");
  std::vector<std::string_view> lines = split(text, '\n');
  std::ranges::sort(lines);
  return join({lines.begin(), lines.end()}, "\n");
}

std::vector<std::string> describe(const Conflicts& conflicts) {
  const auto text = [](const std::optional<Value>& value) { return value ? to_text(*value) : "-"; };
  std::vector<std::string> lines;
  for (const Conflict& each : conflicts.listed) {
    std::string line = fmt::format("{} {}", to_string(each.kind), each.object);
    for (const Cell& cell : each.key) line += " " + cell.column + "=" + to_text(cell.value);
    if (!each.column.empty()) line += " " + each.column;
    lines.push_back(
        fmt::format("{}: {} {} {}", line, text(each.base), text(each.ours), text(each.theirs)));
  }
  return lines;
}

std::vector<std::string> row_counts(const ChangeSet& changes) {
  std::vector<std::string> lines;
  for (const ResourceChanges& resource : changes.resources) {
    for (const TableChange& table : resource.database.tables) {
      lines.push_back(
          fmt::format("{} +{} -{} ~{}", table.name, table.inserted, table.deleted, table.updated));
    }
  }
  return lines;
}

}  // namespace agents::test
