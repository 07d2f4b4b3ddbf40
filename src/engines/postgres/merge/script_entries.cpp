#include "engines/postgres/merge/script_entries.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/restore/column_order.hpp"
#include "engines/postgres/schema/ddl_text.hpp"
#include "engines/postgres/schema/ddl_tokens.hpp"
#include "engines/postgres/schema/definitions.hpp"
#include "engines/postgres/sql/dialect.hpp"
#include "engines/postgres/sql/values.hpp"
#include "sql/secrets.hpp"

namespace agents::engines::postgres {
namespace {

// They name roles or need more than an owner's rights, and no row or other object depends on them.
constexpr std::array<std::string_view, 6> kOptionalTypes = {
    "ACL",           "DATABASE PROPERTIES", "DEFAULT ACL", "DISABLED FOREIGN KEYS OF",
    "EVENT TRIGGER", "USER MAPPING"};

bool is_optional_entry(const Entry& entry) {
  const bool is_about_anothers =
      entry.tag.starts_with("EXTENSION ") || entry.tag.starts_with("EVENT TRIGGER ");
  return std::ranges::count(kOptionalTypes, entry.type) > 0 ||
         (entry.type == "COMMENT" && is_about_anothers);
}

// The script does not know the name of the database that it will run in.
std::string in_this_database(const std::string& statements) {
  std::string block;
  for (const std::vector<sql::Token>& tokens : ddl::statements_in(statements)) {
    const std::string text = replace_all(ddl::text_of(tokens, 0, tokens.size()), "%", "%%");
    block += fmt::format("EXECUTE format({}, current_database()); ",
                         string_constant(with_database(text, "%I")));
  }
  return "DO " + string_constant("BEGIN " + block + "END");
}

std::string statement_line(const Entry& entry, std::string_view statements) {
  std::string text(trim(for_replay(statements)));
  if (text.empty()) return text;
  if (concerns_database(entry)) text = in_this_database(text);
  return text + (text.ends_with(';') ? "\n" : ";\n");
}

// Before PostgreSQL 18, a partitioned table cannot have such a foreign key.
std::string unvalidated(std::string_view statement) {
  statement = statement.substr(0, statement.find_last_not_of(";\n") + 1);
  return fmt::format("DO {};\n", string_constant(fmt::format(
                                     "BEGIN {} NOT VALID; EXCEPTION WHEN wrong_object_type THEN "
                                     "RAISE WARNING USING MESSAGE = SQLERRM; END",
                                     statement)));
}

}  // namespace

EntrySpeller::EntrySpeller(const Version& to, ScriptTarget target)
    : to_(to), starts_empty_(target == ScriptTarget::kEmptyDatabase) {
  for (const rows::Table& table : to.snapshot.tables) {
    if (!table.excluded) continue;
    for (std::string& name : to.entries.lineage(table.name)) excluded_.insert(std::move(name));
  }
}

std::string EntrySpeller::lines_of(const Entry& entry, std::string_view statements,
                                   bool is_optional) const {
  if (!is_optional || !starts_empty_) return statement_line(entry, statements);
  std::string script;
  for (const std::vector<sql::Token>& tokens : ddl::statements_in(statements)) {
    const std::string line = statement_line(entry, ddl::text_of(tokens, 0, tokens.size()));
    script += fmt::format(
        "DO {};\n", string_constant(fmt::format("BEGIN {} {}", trim(line), kUnlessForbidden)));
  }
  return script;
}

std::string EntrySpeller::removal(const Entry& entry) const {
  return lines_of(entry, undo_of(entry).value_or(""), true);
}

std::string EntrySpeller::ownership(const Entry& entry) const {
  return lines_of(entry, set_owner(entry), true);
}

bool EntrySpeller::refers_to_excluded_rows(const Entry& entry) const {
  const Item* key = entry.type == "FK CONSTRAINT" ? to_.entries.find(entry.identity()) : nullptr;
  if (key == nullptr) return false;
  const rows::Table* own = to_.snapshot.table(key->table);
  return (own == nullptr || !own->excluded) &&
         std::ranges::any_of(key->needs,
                             [&](const Item* each) { return excluded_.contains(each->table); });
}

Result<std::string> EntrySpeller::creation(const Entry& entry) const {
  if (starts_empty_ && refers_to_excluded_rows(entry)) return unvalidated(entry.create);
  std::string script;
  std::string statements = entry.create;
  const rows::Object shown = to_objects({entry}).front();
  if (!shown.unmasked.empty() && !shown.definition.starts_with(trim(shown.unmasked))) {
    if (!starts_empty_) {
      return fail(ErrorCode::kUnsupported,
                  "the script would show a password of the " + shown.type + " " + quote(shown.name),
                  {}, on_command_line("choose the tables with --table"));
    }
    script = "-- A password is masked here. Put it in before you run this.\n";
    statements = sql::mask_secrets(statements, kDialect);
  }
  if (entry.type == "TABLE") statements += "\n" + reordering_of(entry, to_.snapshot);
  const std::string method = entry.access_method == "heap" ? "" : entry.access_method;
  std::string resets;
  for (const auto& [setting, value] : {std::pair{"default_tablespace", entry.tablespace},
                                       {"default_table_access_method", method}}) {
    if (value.empty()) continue;
    script += fmt::format("SET LOCAL {} = {};\n", setting, kDialect.quote(value));
    resets += fmt::format("SET LOCAL {} TO DEFAULT;\n", setting);
  }
  return script + lines_of(entry, statements, is_optional_entry(entry)) + resets + ownership(entry);
}

}  // namespace agents::engines::postgres
