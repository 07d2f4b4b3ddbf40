#include "engines/postgres/past/definitions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "engines/postgres/checkpoint/settings.hpp"
#include "engines/postgres/past/sources.hpp"
#include "engines/postgres/restore/column_order.hpp"
#include "engines/postgres/restore/stage.hpp"
#include "engines/postgres/schema/ddl_text.hpp"
#include "engines/postgres/schema/ddl_tokens.hpp"
#include "engines/postgres/schema/definitions.hpp"
#include "engines/postgres/schema/undumped.hpp"
#include "engines/postgres/sql/dialect.hpp"

namespace agents::engines::postgres {
namespace {

// Each takes some locks, of which the server has only so many.
constexpr std::size_t kEntriesPerCommit = 100;

constexpr std::array<std::string_view, 8> kNeverCreated = {
    "ACL",          "DATABASE",     "DEFAULT ACL",    "EVENT TRIGGER",
    "SUBSCRIPTION", "USER MAPPING", "SECURITY LABEL", kInvalidIndex};

bool is_created(const Entry& entry) {
  return std::ranges::count(kNeverCreated, entry.type) == 0 &&
         !entry.type.starts_with("PUBLICATION");
}

std::string feed_of(const Entry& view) {
  return "agents_past.feed_" + to_hex(Fingerprint::of(name_of(view)).view());
}

std::string_view query_of(const Entry& view) {
  const std::vector<sql::Token> tokens = sql::tokenize(view.create, kDialect);
  return ddl::text_of(tokens, ddl::find(tokens, {"AS"}) + 1,
                      ddl::find(tokens, {"WITH", "NO", "DATA"}));
}

std::string fed_view(const Entry& view) {
  ddl::Edits edits(view.create);
  edits.replace(query_of(view), "TABLE " + feed_of(view));
  return "CREATE SCHEMA IF NOT EXISTS agents_past;" + feed_definition(view) + edits.apply();
}

Result<void> create_entry(Link& link, const Entry& entry, const Version& state, Purpose purpose) {
  if (concerns_database(entry)) return {};
  std::string statements = entry.create;
  if (entry.type == "TABLE") statements += reordering_of(entry, state.snapshot);
  if (entry.type == "MATERIALIZED VIEW" && purpose == Purpose::kRows) statements = fed_view(entry);
  if (entry.type == "EXTENSION") {  // Its schema may be beyond the checkpoint.
    const std::vector<sql::Token> tokens = sql::tokenize(entry.create, kDialect);
    std::ignore = link.attempt(fmt::format("CREATE SCHEMA {}", tokens.at(tokens.size() - 2).text));
  }
  return link.attempt(for_replay(statements));
}

using Refused = std::vector<std::pair<const Item*, std::string>>;

Result<Refused> create_items(Link& link, std::span<const Item* const> items, const Version& state,
                             Purpose purpose) {
  Refused refused;
  while (!items.empty()) {
    const auto batch = items.first(std::min(items.size(), kEntriesPerCommit));
    TRY(link.run("BEGIN;" + writable_settings(link) + "SET LOCAL lc_monetary TO DEFAULT"));
    TRY(as_the_user(link, [&]() -> Result<void> {
      for (const Item* item : batch) {
        auto created = create_entry(link, item->entry, state, purpose);
        if (!created && !is_refusal(created.error())) return created;
        if (!created) refused.emplace_back(item, created.error().message);
      }
      return {};
    }));
    TRY(link.run("SET LOCAL synchronous_commit = local; COMMIT"));
    items = items.subspan(batch.size());
  }
  return refused;
}

}  // namespace

Result<void> take_settings(Link& neighbour, const std::string& database, const Version& state) {
  const auto& items = state.entries.items();
  const auto properties = std::ranges::find_if(
      items, [](const Item& item) { return item.entry.type == "DATABASE PROPERTIES"; });
  if (properties == items.end()) return {};
  const std::string aimed = with_database(properties->entry.create, kDialect.quote(database));
  TRY(neighbour.run("BEGIN;" + writable_settings(neighbour)));
  for (const std::vector<sql::Token>& tokens : ddl::statements_in(aimed)) {
    if (!sql::is_at(tokens, ddl::find(tokens, {"DATABASE"}) + 2, "SET")) continue;
    auto done = neighbour.attempt(std::string(ddl::text_of(tokens, 0, tokens.size())));
    if (!done && !is_refusal(done.error())) return done;
  }
  return neighbour.run("COMMIT");
}

Result<rows::Unbuilt> create_definitions(Link& link, const Version& state, Purpose purpose) {
  std::vector<const Item*> items;
  for (const Item& item : state.entries.items()) {
    if (is_created(item.entry)) items.push_back(&item);
  }
  // What names an object without depending on it may have come too early.
  const Refused early = TRY(create_items(link, items, state, purpose));
  items.clear();
  for (const auto& [item, reason] : early) items.push_back(item);
  rows::Unbuilt unbuilt;
  for (const auto& [item, reason] : TRY(create_items(link, items, state, purpose))) {
    const std::string cause = "cannot create the " + described(item->entry) + ": " + reason;
    const std::string source = source_relying_on(*item, state.entries);
    if (!source.empty()) unbuilt.emplace(source, cause);
    const std::string& type = item->entry.type;
    if (type == "TRIGGER" || type == "RULE" || type == "FK CONSTRAINT")
      unbuilt.emplace(rows::kUnbuiltCopier, cause);
  }
  return unbuilt;
}

std::string feed_definition(const Entry& view, std::string_view query) {
  return fmt::format("CREATE OR REPLACE VIEW {} AS {};", feed_of(view),
                     query.empty() ? query_of(view) : query);
}

}  // namespace agents::engines::postgres
