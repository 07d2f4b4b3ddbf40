#include "engines/postgres/schema/index_constants.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.hpp"
#include "engines/postgres/schema/ddl_tokens.hpp"
#include "engines/postgres/sql/dialect.hpp"

namespace agents::engines::postgres {
namespace {

using IndexIds = std::map<std::string, std::uint64_t>;  // By the name that a regclass prints.

constexpr std::uint64_t kFirstIdOfDefaults = std::uint64_t{1} << 40U;

IndexIds index_ids(const Entries& entries) {
  IndexIds ids;
  for (const Entry& entry : entries) {
    if (entry.type != "INDEX" && entry.type != "CONSTRAINT") continue;
    const std::vector<sql::Token> drop = sql::tokenize(entry.drop, kDialect);
    const std::size_t dot = ddl::find(drop, {"."});
    if (dot == drop.size()) continue;
    ids[fmt::format("{}.{}", drop[dot - 1].text, drop[drop.size() - 2].text)] = entry.id;
  }
  return ids;
}

std::vector<std::uint64_t> indexes_named_in(ddl::Tokens tokens, const IndexIds& ids) {
  std::vector<std::uint64_t> named;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (!ddl::reads(tokens, at + 1, {":", ":", "REGCLASS"})) continue;
    const auto found = ids.find(std::string(tokens[at].unquoted()));
    if (found != ids.end()) named.push_back(found->second);
  }
  return named;
}

std::size_t end_of_default(ddl::Tokens column, std::size_t at) {
  for (int depth = 0; at < column.size(); ++at) {
    if (column[at].is("(")) ++depth;
    if (column[at].is(")")) --depth;
    const bool ends =
        column[at].is("NOT") || column[at].is("COLLATE") || column[at].is("CONSTRAINT");
    if (depth == 0 && ends) break;
  }
  return at;
}

// A child that only inherits a default would not get it afterwards.
bool has_children(const Entry& table, const Entries& entries) {
  return std::ranges::any_of(entries, [&](const Entry& other) {
    return other.type == "TABLE" && std::ranges::count(other.needs, table.id) > 0;
  });
}

// Spells them as pg_dump does a default that it has set apart itself.
void take_out_defaults(Entry& table, const IndexIds& ids, const Entries& entries, Entries& late) {
  const std::vector<sql::Token> drop = sql::tokenize(table.drop, kDialect);
  const std::string_view name = ddl::text_of(drop, 2, drop.size() - 1);
  ddl::Edits edits(table.create);
  for (const std::string_view item : ddl::parse_table(table.create).items) {
    const std::vector<sql::Token> column = sql::tokenize(item, kDialect);
    const std::size_t start = ddl::find(column, {"DEFAULT"});
    std::vector<std::uint64_t> needs = indexes_named_in(column, ids);
    if (start == column.size() || needs.empty() || has_children(table, entries)) continue;
    const std::size_t end = end_of_default(column, start);
    needs.push_back(table.id);
    needs.insert(needs.end(), table.needs.begin(), table.needs.end());
    late.push_back({.id = kFirstIdOfDefaults + late.size(),
                    .type = "DEFAULT",
                    .schema = table.schema,
                    .tag = fmt::format("{} {}", table.tag, column[0].unquoted()),
                    .create = fmt::format("ALTER TABLE ONLY {} ALTER COLUMN {} SET {};\n", name,
                                          column[0].text, ddl::text_of(column, start, end)),
                    .drop = fmt::format("ALTER TABLE {} ALTER COLUMN {} DROP DEFAULT;\n", name,
                                        column[0].text),
                    .owner = table.owner,
                    .after_rows = true,
                    .needs = std::move(needs)});
    edits.replace({column[start - 1].text.end(), column[end - 1].text.end()}, "");
  }
  table.create = edits.apply();
}

}  // namespace

void postpone_defaults_that_name_indexes(Entries& entries) {
  const IndexIds ids = index_ids(entries);
  Entries late;
  for (Entry& entry : entries) {
    if (!contains(entry.create, "::regclass")) continue;
    if (entry.type == "TABLE") take_out_defaults(entry, ids, entries, late);
    if (entry.type != "DEFAULT") continue;
    const auto named = indexes_named_in(sql::tokenize(entry.create, kDialect), ids);
    if (named.empty()) continue;
    entry.after_rows = true;
    entry.needs.insert(entry.needs.end(), named.begin(), named.end());
    late.push_back(std::exchange(entry, {}));
  }
  std::erase_if(entries, [](const Entry& entry) { return entry.type.empty(); });
  std::ranges::move(late, std::back_inserter(entries));
}

}  // namespace agents::engines::postgres
