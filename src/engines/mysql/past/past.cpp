#include "engines/mysql/past/past.hpp"

#include "base/errors.hpp"
#include "engines/mysql/past/place.hpp"
#include "engines/mysql/past/stored_schema.hpp"

namespace agents::engines::mysql {
namespace {

using rows::Source;

// These tell how full a table is.
bool leads_anywhere(std::string_view word) {
  return sql::Token{.text = word}.is_one_of(
      "table_rows avg_row_length data_length index_length cardinality");
}

Source source_of(const Definition& object, const State& state) {
  Source source{.kind = Source::Kind::kOther, .name = source_name(object), .words = {object.name}};
  if (object.is_table() || object.type == ObjectType::kView) source.kind = Source::Kind::kRelation;
  if (object.type == ObjectType::kFunction) source.kind = Source::Kind::kRoutine;
  if (object.type == ObjectType::kSequence) source.digest = "at " + object.counter;
  if (object.engine.empty()) source.texts.push_back(object.text);
  if (!object.is_table()) return source;
  const rows::Table* table = state.table(object.name);
  if (table == nullptr) {
    source.absence = coverage_warning(object);
    return source;
  }
  source.take_rows(*table);
  // A restart empties a MEMORY table, and a crash may lose the last commits.
  if (!table->pieces.empty())
    source.probe = "SELECT 1 FROM " + quote_name(object.name) + " LIMIT 1";
  return source;
}

// No stored function can run SQL that it builds, so the texts tell all.
rows::Sources sources_of(const State& state) {
  using enum ObjectType;
  rows::Sources sources{.dialects = {kDialect, dialect_under("NO_BACKSLASH_ESCAPES")},
                        .is_opaque = leads_anywhere};
  for (const Definition& object : state.inventory.objects) {
    if (object.type == kTrigger || object.type == kEvent || object.type == kHistogram) continue;
    sources.all.push_back(source_of(object, state));
    if (!object.versioned) continue;
    sources.all.push_back({.kind = Source::Kind::kOther,
                           .name = "the history of " + object.name,
                           .words = {"system_time"},
                           .absence = "it holds only the rows that were current"});
  }
  return sources;
}

Result<std::unique_ptr<sql::Connection>> connect_to_place(const HandlerConfig& config,
                                                          const State& state,
                                                          const PastRequest& request,
                                                          const Job& job) {
  const rows::Sources sources = sources_of(state);
  const rows::Needs needs = rows::needs_of(request.sql, sources);
  TRY(rows::check_is_stored(needs));
  const PastPlace where = TRY(request.place());
  return rows::open_place(*make_place(config, where.config, state, job), snapshot_of(state), needs,
                          where.folder / "ledger", !config.hidden.empty() && !request.sql.empty());
}

}  // namespace

Result<std::unique_ptr<sql::Connection>> connect_to_past(const HandlerConfig& config,
                                                         const PastRequest& request,
                                                         const Job& job) {
  State state = TRY(load_state(request.state, job.store));
  if (!request.sql.empty()) return connect_to_place(config, state, request, job);
  return stored_schema(std::move(state), [&config, &request, &job](const State& stored) {
    return connect_to_place(config, stored, request, job);
  });
}

}  // namespace agents::engines::mysql
