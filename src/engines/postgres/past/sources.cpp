#include "engines/postgres/past/sources.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "engines/postgres/merge/script_rows.hpp"
#include "engines/postgres/schema/definitions.hpp"
#include "engines/postgres/schema/names.hpp"
#include "engines/postgres/sql/dialect.hpp"

namespace agents::engines::postgres {
namespace {

using rows::Source;

constexpr std::size_t kLongestIdentifier = 63;  // The server cuts the rest off.

// These run SQL that is built as they go, or tell how full a table is.
bool leads_anywhere(std::string_view word) {
  return word.size() > kLongestIdentifier || contains(word, "_to_xml") ||
         word.starts_with("crosstab") || word.starts_with("pgstat") ||
         (word.starts_with("pg_stat") && word != "pg_stat_activity") ||
         sql::Token{.text = word}.is_one_of(
             "execute connectby ts_stat ts_rewrite xpath_table reltuples relpages pg_relation_size "
             "pg_table_size pg_total_relation_size pg_indexes_size pg_database_size");
}

bool is_routine(const Entry& entry) {
  return entry.type == "FUNCTION" || entry.type == "PROCEDURE" || entry.type == "AGGREGATE";
}

bool is_in_unknown_language(const Entry& routine) {
  const std::vector<sql::Token> tokens = sql::tokenize(routine.create, kDialect);
  const auto language = std::ranges::find(tokens, "LANGUAGE", &sql::Token::text);
  return language != tokens.end() && language + 1 != tokens.end() &&
         !language[1].is_one_of("sql plpgsql c internal");
}

Source routine_source(const Entry& entry) {
  Source source{.kind = Source::Kind::kRoutine,
                .name = name_of(entry),
                .texts = {entry.create},
                .is_opaque = is_in_unknown_language(entry)};
  // The tag has the arguments' types after the name, and either may hold a parenthesis.
  for (auto at = entry.tag.find('('); at != std::string::npos; at = entry.tag.find('(', at + 1)) {
    source.words.push_back(entry.tag.substr(0, at));
  }
  return source;
}

Source sequence_source(const Entry& entry, const rows::Snapshot& state) {
  Source source{.name = name_of(entry),
                .schema = entry.schema,
                .words = {entry.tag, "pg_sequences", "pg_sequence_last_value"}};
  if (const rows::Counter* counter = state.counter(source.name)) source.digest = counter->value;
  if (source.digest.empty()) source.absence = "it is left out with the table that it counts for";
  return source;
}

Source relation_source(const Item& item, const Version& state) {
  const Entry& entry = item.entry;
  Source source{.name = item.table, .schema = entry.schema, .words = {entry.tag}};
  if (entry.type == "VIEW") source.texts.push_back(entry.create);
  for (const Item* part : state.entries.parts_of(item.table)) {
    // A view in a cycle gets its query from a rule.
    const bool is_query = part->entry.type == "RULE" && part->entry.tag.ends_with(" _RETURN");
    if (is_query || part->entry.type == "POLICY") source.texts.push_back(part->entry.create);
  }
  if (entry.type == "FOREIGN TABLE")
    source.absence = "a foreign table's rows are on another server";
  const rows::Table* table = state.snapshot.table(item.table);
  if (table == nullptr) return source;
  if (entry.type == "TABLE" || is_populated(state.snapshot, item.table)) source.take_rows(*table);
  if (entry.create.starts_with("CREATE UNLOGGED") && !table->pieces.empty()) {
    source.probe = "SELECT 1 FROM ONLY " + sql_name_of(item.table, state.entries) + " LIMIT 1";
  }
  return source;
}

// Large objects, or an extension's table, which its functions may read.
Source unlisted_source(const rows::Table& table, const EntryIndex& entries) {
  Source source{.kind = Source::Kind::kOther, .name = table.name};
  source.take_rows(table);
  if (LargeObjects::is_part(table)) {
    source.words = {"lo_get", "lo_open", "pg_largeobject", "pg_largeobject_metadata"};
    return source;
  }
  source.words = {sql::tokenize(sql_name_of(table.name, entries), kDialect).back().spelled()};
  if (!table.excluded) source.kind = Source::Kind::kImplicit;
  return source;
}

// Partitions, and tables that inherit.
std::multimap<std::string, std::string> children_in(const EntryIndex& entries) {
  std::multimap<std::string, std::string> children;
  for (const Item& item : entries.items()) {
    if (!item.entry.type.ends_with("TABLE") || !is_table_or_view(item.entry)) continue;
    const std::vector<std::string> lineage = entries.lineage(item.table);
    if (lineage.size() > 1) children.emplace(lineage[1], item.table);
    if (!contains(item.entry.create, "\nINHERITS (")) continue;
    for (const Item* needed : item.needs) {
      if (is_table_or_view(needed->entry)) children.emplace(needed->table, item.table);
    }
  }
  return children;
}

}  // namespace

rows::Sources sources_of(const Version& state) {
  rows::Sources sources{.dialects = {kDialect, kBackslashDialect}, .is_opaque = leads_anywhere};
  const auto children = children_in(state.entries);
  for (const Item& item : state.entries.items()) {
    const Entry& entry = item.entry;
    if (is_table_or_view(entry)) {
      Source& source = sources.all.emplace_back(relation_source(item, state));
      for (auto [each, end] = children.equal_range(item.table); each != end; ++each)
        source.children.push_back(each->second);
    } else if (entry.type == "SEQUENCE") {
      sources.all.push_back(sequence_source(entry, state.snapshot));
    } else if (is_routine(entry)) {
      sources.all.push_back(routine_source(entry));
    } else if (entry.type == "DOMAIN") {
      sources.all.push_back(
          {Source::Kind::kOther, name_of(entry), {}, {entry.tag}, {entry.create}});
    } else if (entry.type == "OPERATOR" || entry.type == "CAST") {
      sources.all.push_back({Source::Kind::kImplicit, name_of(entry), {}, {}, {entry.create}});
    }
  }
  for (const rows::Table& table : state.snapshot.tables) {
    if (state.entries.relation(table.name) == nullptr)
      sources.all.push_back(unlisted_source(table, state.entries));
  }
  return sources;
}

std::string source_relying_on(const Item& item, const EntryIndex& entries) {
  const Entry& entry = item.entry;
  if (is_table_or_view(entry) || is_routine(entry) || entry.type == "SEQUENCE")
    return name_of(entry);
  if (entry.type == "TABLE ATTACH" || entry.tag.ends_with(" _RETURN")) return item.table;
  // Here the login owns every table, so no other policy applies to it.
  const Item* table = entry.type == "POLICY" ? entries.table(item.table) : nullptr;
  const bool is_forced = table != nullptr && contains(table->entry.create, " FORCE ROW LEVEL");
  return is_forced ? item.table : "";
}

}  // namespace agents::engines::postgres
