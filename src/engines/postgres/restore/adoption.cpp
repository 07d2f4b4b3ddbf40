#include "engines/postgres/restore/adoption.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "engines/adopted_rows.hpp"
#include "engines/postgres/checkpoint/capture.hpp"
#include "engines/postgres/restore/handover.hpp"
#include "engines/postgres/schema/ddl_text.hpp"
#include "engines/postgres/schema/ddl_tokens.hpp"
#include "engines/postgres/schema/definitions.hpp"
#include "engines/postgres/sql/dialect.hpp"
#include "sql/statements.hpp"

namespace agents::engines::postgres {
namespace {

constexpr std::size_t kRestrictKeyDigits = 32;

// Whether a dump of one database can have it in such an entry.
bool is_dumped_statement(ddl::Tokens tokens, const Entry& entry) {
  if (tokens.size() < 2 || std::ranges::any_of(tokens, [](auto& each) { return each.is("\\"); })) {
    return false;
  }
  const sql::Token& verb = tokens[0];
  const bool is_aimed = concerns_database(entry);
  if (verb.is("DO")) return entry.type == "DISABLED FOREIGN KEYS OF";
  if (verb.is_one_of("SET RESET")) return ddl::reads(tokens, 1, {"SESSION", "AUTHORIZATION"});
  if (verb.is_one_of("COMMENT GRANT REVOKE SECURITY")) {
    const std::size_t object = ddl::find(tokens, {"ON"}) + 1;
    return object < tokens.size() && !tokens[object].is_one_of("PARAMETER ROLE TABLESPACE") &&
           (is_aimed || !tokens[object].is("DATABASE"));
  }
  if (!verb.is_one_of("ALTER CREATE DROP")) return false;
  if (tokens[1].is("DATABASE")) return is_aimed;
  if (tokens[1].is("ROLE")) return is_aimed && ddl::reads(tokens, 3, {"IN", "DATABASE"});
  if (tokens[1].is("USER")) return ddl::reads(tokens, 2, {"MAPPING", "FOR"});
  return !tokens[1].is_one_of("GROUP OWNED SUBSCRIPTION SYSTEM TABLESPACE");
}

Result<void> check_statements(std::string_view text, const Entry& entry) {
  const auto statements = sql::split_statements(text, kDialect);
  const auto is_dumped = [&](const sql::Statement& statement) {
    return is_dumped_statement(sql::tokenize(statement.text, kDialect), entry);
  };
  if (statements && statements->empty() == sql::tokenize(text, kDialect).empty() &&
      !contains(text, '\0') && std::ranges::all_of(*statements, is_dumped)) {
    return {};
  }
  return not_genuine("the definition of the " + described(entry) +
                     " holds a statement or a command that pg_dump does not write");
}

Result<void> check_large_objects(const rows::Snapshot& snapshot) {
  constexpr std::size_t kListColumns = 5;
  constexpr std::size_t kBlockColumns = 3;
  const rows::Table* list = snapshot.table(LargeObjects::kList);
  const rows::Table* blocks = snapshot.table(LargeObjects::kBlocks);
  if (list == nullptr && blocks == nullptr) return {};
  if (list != nullptr && list->columns.size() == kListColumns && blocks != nullptr &&
      blocks->columns.size() == kBlockColumns) {
    return {};
  }
  return not_genuine("its large objects are malformed");
}

}  // namespace

Result<Manifest> adopt(const Manifest& state, Adoption& adoption, const Job& job) {
  const rows::Snapshot found = TRY(rows::load_snapshot(state, kFormat, job.store));
  if (found.condition != Condition::kPresent) return rows::save_snapshot({}, kFormat, job.store);
  const CapturePoint then = CapturePoint::decode(found.note);
  CapturePoint nowhere;
  nowhere.version = then.version;
  nowhere.backslash_escapes = then.backslash_escapes;
  nowhere.reach = then.reach;
  rows::Snapshot snapshot{
      .condition = Condition::kPresent, .counters = found.counters, .note = nowhere.encode()};
  snapshot.tables = TRY(adopt_tables(found.tables, adoption, job));
  std::ranges::sort(snapshot.counters, {}, &rows::Counter::name);
  TRY(check_large_objects(snapshot));

  Entries entries = TRY(to_entries(found.objects));
  for (Entry& entry : entries) {
    entry.oid = 0;  // Here it would be some other object's.
    if (entry.type == "DATABASE PROPERTIES") entry.drop.clear();
    if (!adoption.is_pulled) continue;
    TRY(check_statements(entry.create, entry));
    TRY(check_statements(entry.drop, entry));
  }
  if (adoption.fits && adoption.destination) {
    TRY(hand_over(TRY(Address::of(*adoption.destination)), entries, snapshot, adoption.warnings,
                  job));
  }
  // What a diff shows is derived anew from what a restore runs.
  snapshot.objects = to_objects(entries);
  for (const rows::Table& table : snapshot.tables) {
    if (!is_populated(found, table.name)) snapshot.objects.push_back(unpopulated(table.name));
  }
  Manifest adopted = TRY(rows::save_snapshot(snapshot, state.format, job.store));
  adopted.not_covered = state.not_covered;
  return adopted;
}

// As pg_dump does it: until the key is given again, psql refuses every command of its own.
Result<void> write_guarded_script(const ScriptSource& write, const ByteSink& sink) {
  const std::string key = random_hex(kRestrictKeyDigits);
  bool is_restricted = false;
  TRY(write([&](std::string_view piece) -> Result<void> {
    // Only the heading of an export comes earlier. It is comments, and a command of our own.
    if (!is_restricted && !piece.starts_with("-- Run this with psql")) {
      is_restricted = true;
      TRY(sink("\\restrict " + key + "\n"));
    }
    return sink(piece);
  }));
  return is_restricted ? sink("\\unrestrict " + key + "\n") : Result<void>();
}

}  // namespace agents::engines::postgres
