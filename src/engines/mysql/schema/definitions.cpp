#include "engines/mysql/schema/definitions.hpp"

#include <fmt/core.h>
#include <mysqld_error.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/restore/stand_ins.hpp"
#include "engines/mysql/schema/ddl.hpp"

namespace agents::engines::mysql {
namespace {

using enum ObjectType;

constexpr std::array<std::string_view, 11> kKeywords = {
    "sequence", "table",   "package", "package body", "function", "procedure",
    "view",     "trigger", "event",   "library",      "histogram"};

constexpr unsigned kHasHistograms = 80003;
constexpr unsigned kHasLibraries = 90200;

constexpr std::string_view kRoutinesAndEvents =
    "SELECT routine_type, routine_name FROM information_schema.routines"
    " WHERE routine_schema = DATABASE()"
    " UNION ALL SELECT 'EVENT', event_name FROM information_schema.events"
    " WHERE event_schema = DATABASE()";

constexpr std::string_view kTriggers =
    "SELECT trigger_name, event_object_table, event_manipulation, action_order"
    " FROM information_schema.triggers WHERE event_object_schema = DATABASE()";

constexpr std::string_view kLibraries =
    " UNION ALL SELECT 'LIBRARY', library_name FROM information_schema.libraries"
    " WHERE library_schema = DATABASE()";

constexpr std::string_view kHistograms =
    "SELECT table_name, column_name, JSON_EXTRACT(histogram, '$.\"number-of-buckets-specified\"'),"
    " JSON_EXTRACT(histogram, '$.\"auto-update\"') FROM information_schema.column_statistics"
    " WHERE schema_name = DATABASE()";

// What counts is how it was asked for. Its buckets follow from the rows.
Result<std::vector<Definition>> read_histograms(Link& link) {
  std::vector<Definition> histograms;
  if (link.product().mariadb || link.product().version < kHasHistograms) return histograms;
  for (const Record& row : TRY(link.records(kHistograms))) {
    histograms.push_back(
        {.type = kHistogram,
         .name = row[0] + "." + row[1],
         .table = row[0],
         .text = fmt::format("ANALYZE TABLE {} UPDATE HISTOGRAM ON {} WITH {} BUCKETS{}",
                             quote_name(row[0]), quote_name(row[1]), row[2],
                             row[3] == "true" ? " AUTO UPDATE" : "")});
  }
  return histograms;
}

void keep_those_of(Owner owner, std::vector<Definition>& objects) {
  std::erase_if(objects, [&](const Definition& object) {
    return is_stand_in(object.name) != (owner == Owner::kRestore);
  });
}

bool means_gone(unsigned error) {
  return error == ER_NO_SUCH_TABLE || error == ER_SP_DOES_NOT_EXIST ||
         error == ER_TRG_DOES_NOT_EXIST || error == ER_EVENT_DOES_NOT_EXIST;
}

// The columns of SHOW CREATE differ from type to type.
void take_shown(Definition& object, Record row) {
  if (object.type == kEvent) {
    object.environment.time_zone = row.at(2);
    row.erase(row.begin() + 2);
  }
  if (object.type == kTable || object.type == kSequence) {
    object.text = row.at(1);
    if (object.type == kTable) object.counter = cut_auto_increment(object.text);
  } else if (object.type == kLibrary) {
    object.text = row.at(2);
    object.environment = {.sql_mode = row.at(1)};
  } else if (object.type == kView) {
    object.text = row.at(1);
    object.environment = {.character_set = row.at(2), .collation = row.at(3)};
  } else {
    object.text = row.at(2);
    object.environment = {row.at(1), object.environment.time_zone, row.at(3), row.at(4), row.at(5)};
  }
}

// The server lets a column be dropped under a trigger that uses it, but not such a trigger be made.
bool uses_a_missing_column(const Definition& trigger, const Definition& table) {
  const Tokens columns = sql::tokenize(table.text, kDialect);
  const Tokens tokens = sql::tokenize(trigger.text, kDialect);
  for (std::size_t at = 2; at < tokens.size(); ++at) {
    if (!tokens[at - 2].is_one_of("NEW OLD") || !tokens[at - 1].is(".")) continue;
    const auto is_it = [&](const sql::Token& column) {
      return equals_ignoring_case(column.unquoted(), tokens[at].unquoted());
    };
    // Other letters have cases that only the server knows.
    const bool is_ascii = std::ranges::all_of(
        tokens[at].unquoted(), [](char c) { return is_alphanumeric(c) || c == '_'; });
    if (is_ascii && std::ranges::none_of(columns, is_it)) return true;
  }
  return false;
}

void sort_by_type(std::vector<Definition>& objects) {
  std::ranges::sort(objects, {}, [](const Definition& object) {
    return std::tuple(object.type != kLibrary, object.type, object.table,
                      parse_integer(object.position), object.name);
  });
}

// Moves each table and view behind those of its type that it refers to, cycles aside.
std::vector<Definition> in_dependency_order(const std::vector<Definition>& objects) {
  std::map<std::pair<ObjectType, std::string>, const Definition*> waiting;
  for (const Definition& object : objects)
    waiting.emplace(std::pair(object.type, object.name), &object);
  std::vector<Definition> ordered;
  const std::function<void(ObjectType, const std::string&)> place = [&](ObjectType type,
                                                                        const std::string& name) {
    const auto found = waiting.extract({type, name});
    if (!found) return;
    if (type == kTable || type == kView) {
      for (const std::string& needed : relations_named_in(found.mapped()->text))
        place(type, needed);
    }
    ordered.push_back(*found.mapped());
  };
  for (const Definition& object : objects) place(object.type, object.name);
  return ordered;
}

}  // namespace

std::string_view keyword_of(ObjectType type) {
  return kKeywords.at(static_cast<std::size_t>(type));
}

std::string Definition::label() const {
  return std::string(keyword_of(type)) + " " + quote(name);
}

std::string Definition::reference() const {
  return std::string(keyword_of(type)) + " " + quote_name(name);
}

Tokens tokens_of(const Definition& object) {
  return sql::tokenize(object.text, dialect_under(object.environment.sql_mode));
}

std::string_view status_of(const Definition& object) {
  if (object.type != kEvent) return {};
  const Tokens tokens = tokens_of(object);
  const auto before =
      std::ranges::adjacent_find(tokens, [](const sql::Token& a, const sql::Token& b) {
        return a.is("PRESERVE") && b.is_one_of("ENABLE DISABLE");
      });
  if (tokens.end() - before < 4) return {};
  return sql::text_between(before[1], before[2].is("ON") ? before[3] : before[1]);
}

Result<std::vector<Definition>> list_programs(Link& link, Owner owner) {
  std::string query(kRoutinesAndEvents);
  if (!link.product().mariadb && link.product().version >= kHasLibraries) query += kLibraries;
  std::vector<Definition> programs;
  for (const Record& row : TRY(link.records(query))) {
    const auto* keyword = std::ranges::find(kKeywords, to_lower(row[0]));
    if (keyword == kKeywords.end())
      return fail(ErrorCode::kUnsupported, "unknown kind of routine " + quote(row[0]));
    programs.push_back({static_cast<ObjectType>(keyword - kKeywords.begin()), row[1]});
  }
  for (const Record& row : TRY(link.records(kTriggers))) {
    programs.push_back(
        {.type = kTrigger, .name = row[0], .table = row[1], .event = row[2], .position = row[3]});
  }
  keep_those_of(owner, programs);
  return programs;
}

Result<std::vector<Definition>> list_relations(Link& link, std::string_view name, Owner owner) {
  std::vector<Definition> relations;
  for (const Record& row :
       TRY(link.records("SELECT table_name, table_type, engine FROM information_schema.tables"
                        " WHERE table_schema = DATABASE() AND table_type <> 'TEMPORARY'" +
                        (name.empty() ? "" : " AND table_name = " + text_literal(name))))) {
    Definition& relation = relations.emplace_back(
        Definition{.name = row[0], .engine = row[2], .versioned = row[1] == "SYSTEM VERSIONED"});
    if (row[1].ends_with("VIEW")) relation.type = kView;
    if (row[1] == "SEQUENCE") relation.type = kSequence;
  }
  if (name.empty()) keep_those_of(owner, relations);
  std::ranges::sort(relations, {}, &Definition::name);
  return relations;
}

Result<void> show(Link& link, Definition& object) {
  auto rows = link.records("SHOW CREATE " + object.reference());
  if (!rows) {
    if (means_gone(link.error_number())) rows.error().code = ErrorCode::kNotFound;
    if (rows.error().code == ErrorCode::kPermissionDenied) return {};
    return Failure(retitled(rows.error(), "cannot read the " + object.label()));
  }
  take_shown(object, rows->at(0));
  // A default names its sequence's database, but has to follow the table into another.
  for (const std::string call : {"nextval(", "lastval(", "setval("}) {
    if (!object.is_table()) break;
    object.text = replace_all(object.text, call + quote_name(link.address().database) + ".", call);
  }
  if (object.type != kView) return {};
  object.broken = std::ranges::any_of(
      TRY(link.records("SHOW WARNINGS")),
      [](const Record& warning) { return parse_integer(warning.at(1)) == ER_VIEW_INVALID; });
  return {};
}

std::vector<Definition> in_creation_order(std::vector<Definition> objects) {
  sort_by_type(objects);
  return in_dependency_order(objects);
}

Result<std::vector<Definition>> read_definitions(Link& link) {
  std::vector<Definition> listed = TRY(list_relations(link));
  std::ranges::move(TRY(list_programs(link, Owner::kUser)), std::back_inserter(listed));
  std::ranges::move(TRY(read_histograms(link)), std::back_inserter(listed));
  sort_by_type(listed);
  std::vector<Definition> objects;
  for (Definition& object : listed) {
    const auto shown = object.type == kHistogram ? Result<void>() : show(link, object);
    if (!shown && shown.error().code != ErrorCode::kNotFound) return Failure(shown.error());
    if (!shown) continue;
    if (object.type == kTrigger) {
      const auto table = std::ranges::find_if(objects, [&](const Definition& each) {
        return each.is_table() && each.name == object.table && !each.text.empty();
      });
      object.broken = table != objects.end() && uses_a_missing_column(object, *table);
    }
    objects.push_back(std::move(object));
  }
  return in_dependency_order(objects);
}

}  // namespace agents::engines::mysql
