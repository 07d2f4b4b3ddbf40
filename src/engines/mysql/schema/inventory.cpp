#include "engines/mysql/schema/inventory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/schema/privileges.hpp"

namespace agents::engines::mysql {
namespace {

using enum ObjectType;

constexpr int kAttempts = 5;

// The mode is not strict: a row may hold what only a lax one admits, and each is verified anyway.
constexpr std::string_view kPinnedSettings =
    "SET NAMES utf8mb4, character_set_results = binary, time_zone = '+00:00',"
    " sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION'";

// Each on its own, since a server may lack one or keep it from this login.
constexpr std::array<std::string_view, 10> kRelaxedLimits = {
    "SET foreign_key_checks = 0, sql_quote_show_create = 1, sql_safe_updates = 0,"
    " sql_auto_is_null = 0, sql_big_selects = 1, sql_select_limit = 18446744073709551615,"
    " wait_timeout = 86400, group_concat_max_len = 4294967295",
    "SET explicit_defaults_for_timestamp = 1",
    "SET innodb_strict_mode = 0",
    "SET max_heap_table_size = GREATEST(@@max_heap_table_size, 1 << 32)",
    "/*M! SET check_constraint_checks = 0, max_statement_time = 0, idle_transaction_timeout = 0,"
    " system_versioning_alter_history = KEEP */",
    "/*!50708 SET max_execution_time = 0 */",
    "/*!80013 SET sql_require_primary_key = 0 */",
    "/*!80030 SET sql_generate_invisible_primary_key = 0 */",
    "/*!80030 SET show_gipk_in_create_table_and_information_schema = 1 */",
    "/*!80400 SET restrict_fk_on_non_standard_key = 0 */"};

std::set<ObjectType> unseen_with(const Privileges& privileges) {
  std::set<ObjectType> unseen;
  if (!privileges.on_database("SELECT")) unseen.insert({kSequence, kTable, kView});
  if (!privileges.on_database("TRIGGER")) unseen.insert(kTrigger);
  if (!privileges.on_database("EVENT")) unseen.insert(kEvent);
  if (!privileges.on_database("EXECUTE") && !privileges.on_database("ALTER ROUTINE") &&
      !privileges.on_database("CREATE ROUTINE") && !privileges.on_server("SELECT")) {
    unseen.insert({kPackage, kPackageBody, kFunction, kProcedure, kLibrary});
  }
  return unseen;
}

// A table whose rows the login may not read counts as hidden.
Result<void> hide_if_unreadable(Link& link, Definition& table) {
  auto read = link.run("SELECT * FROM " + quote_name(table.name) + " LIMIT 0");
  if (read || read.error().code != ErrorCode::kPermissionDenied) return read;
  table.text.clear();
  return {};
}

std::set<std::pair<std::string, std::string>> stored_in(const std::vector<Definition>& objects) {
  std::set<std::pair<std::string, std::string>> names_and_engines;
  for (const Definition& object : objects) {
    if (!object.engine.empty()) names_and_engines.emplace(object.name, object.engine);
  }
  return names_and_engines;
}

}  // namespace

Result<std::unique_ptr<Link>> open_pinned(const Address& address) {
  auto link = TRY(Link::open(address));
  TRY(pin_and_relax(*link));
  return link;
}

Result<void> pin_and_relax(Link& link) {
  TRY(pin_settings(link));
  for (const std::string_view setting : kRelaxedLimits) {
    auto done = link.run(setting);
    if (!done && setting == kRelaxedLimits.front()) return done;
  }
  return {};
}

Result<void> while_pinned(Link& link, const std::function<Result<void>()>& work) {
  constexpr std::string_view kSettings = "SHOW SESSION VARIABLES";
  const std::vector<Record> own = TRY(link.records(kSettings));
  TRY(pin_and_relax(link));
  const std::vector<Record> pinned = TRY(link.records(kSettings));
  TRY(work());
  for (const Record& setting : own) {
    const auto sets_it = [&](std::string_view sql) {
      return contains(sql, " " + setting[0] + " = ");
    };
    if (!sets_it(kPinnedSettings) && std::ranges::none_of(kRelaxedLimits, sets_it)) continue;
    if (std::ranges::count(pinned, setting) > 0) continue;
    const std::string& value = setting.at(1);
    const bool is_number = !value.empty() && is_digit(value.front());
    TRY(link.run(fmt::format("SET {} = {}", setting[0], is_number ? value : "'" + value + "'")));
  }
  return {};
}

Result<void> pin_settings(Link& link) {
  return link.run(kPinnedSettings);
}

Storage storage_of(const Definition& table) {
  const sql::Token engine{.text = table.engine};
  if (engine.is("InnoDB")) return Storage::kTransactional;
  return engine.is_one_of("FEDERATED MRG_MyISAM BLACKHOLE SPIDER SPHINX CONNECT OQGRAPH S3")
             ? Storage::kElsewhere
             : Storage::kPlain;
}

bool has_own_rows(const Definition& object) {
  return !object.engine.empty() && !object.text.empty() &&
         storage_of(object) != Storage::kElsewhere;
}

const Definition* Inventory::find(ObjectType type, std::string_view name) const {
  const auto found = std::ranges::find_if(objects, [&](const Definition& object) {
    return object.type == type && object.name == name;
  });
  return found == objects.end() ? nullptr : &*found;
}

std::string Inventory::unseen_warning() const {
  std::vector<std::string> types;
  for (const ObjectType type : {kTable, kView, kFunction, kProcedure, kTrigger, kEvent}) {
    if (unseen.contains(type)) types.push_back(std::string(keyword_of(type)) + "s");
  }
  if (types.empty()) return {};
  return "the login may not see all " + join(types, ", ") + "; those it cannot are not covered";
}

std::vector<std::string> Inventory::not_covered() const {
  std::vector<std::string> lines = {unseen_warning()};
  std::ranges::transform(objects, std::back_inserter(lines), coverage_warning);
  std::erase(lines, "");
  return lines;
}

std::string coverage_warning(const Definition& object) {
  if (object.text.empty())
    return fmt::format("the {} is not covered: the login may not read it", object.label());
  if (object.broken)
    return fmt::format("the {} is broken, so a rollback cannot create it", object.label());
  if (object.versioned) return fmt::format("the history of the {} is not covered", object.label());
  if (!object.is_table() || storage_of(object) != Storage::kElsewhere) return {};
  return fmt::format("the rows of the {} {} are not covered", object.engine, object.label());
}

Result<std::string> read_options(Link& link) {
  const std::string name = quote_name(link.address().database);
  const std::string text = TRY(link.records("SHOW CREATE DATABASE " + name)).at(0).at(1);
  const Tokens tokens = sql::tokenize(text, kDialect);
  const std::string_view head = sql::text_between(tokens.at(0), tokens.at(2));
  return std::string(trim(std::string_view(text).substr(head.size())));
}

Result<Inventory> read_inventory(Link& link) {
  if (!link.has_database()) return Inventory();
  Inventory inventory{.exists = true};
  inventory.options = TRY(read_options(link));
  inventory.unseen = unseen_with(TRY(Privileges::load(link, link.address().database)));
  inventory.objects = TRY(read_definitions(link));
  for (Definition& object : inventory.objects) {
    if (object.engine.empty() || !inventory.unseen.contains(kTable)) continue;
    TRY(hide_if_unreadable(link, object));
  }
  return inventory;
}

Result<Inventory> read_held_inventory(Link& link, const Hold& hold) {
  if (!link.has_database()) return Inventory();
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    std::vector<Definition> relations = TRY(list_relations(link));
    std::erase_if(relations, [](const Definition& relation) { return relation.type == kView; });
    if (const auto held = hold(relations); !held) {
      if (stored_in(TRY(list_relations(link))) != stored_in(relations)) continue;
      return Failure(held.error());
    }
    Inventory inventory = TRY(read_inventory(link));
    if (stored_in(inventory.objects) == stored_in(relations)) return inventory;
  }
  return fail(ErrorCode::kBusy, "another connection keeps creating or dropping tables", {},
              "try again");
}

}  // namespace agents::engines::mysql
