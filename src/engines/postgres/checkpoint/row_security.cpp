#include "engines/postgres/checkpoint/row_security.hpp"

#include "base/errors.hpp"
#include "engines/postgres/checkpoint/lock.hpp"
#include "engines/postgres/client/library.hpp"
#include "engines/postgres/sql/dialect.hpp"
#include "rows/row_text.hpp"

namespace agents::engines::postgres {
namespace {

// The server exempts an owner from its own policies while it carries out a foreign key's action. So
// such an action, in a temporary table, opens a cursor. With `row_security` off, a server that did
// not exempt us would fail the query rather than hide a row.
constexpr const char* kOpener = R"sql(
  SET LOCAL row_security = off;
  CREATE TEMPORARY TABLE agents_opener (
    id int PRIMARY KEY, parent int REFERENCES agents_opener ON DELETE SET NULL, query text);
  CREATE FUNCTION pg_temp.agents_open() RETURNS trigger LANGUAGE plpgsql AS $$
    DECLARE found refcursor := 'agents_rows';
    BEGIN OPEN found NO SCROLL FOR EXECUTE OLD.query; RETURN NEW; END $$;
  CREATE TRIGGER open BEFORE UPDATE ON agents_opener
    FOR EACH ROW EXECUTE FUNCTION pg_temp.agents_open())sql";

std::string as_line(const PGresult* row) {
  std::string line;
  for (int field = 0; field < pq().field_count(row); ++field) {
    if (field > 0) line += '\t';
    const bool is_null = pq().get_is_null(row, 0, field) != 0;
    rows::append_field(line, is_null
                                 ? std::nullopt
                                 : std::optional<std::string_view>(pq().get_value(row, 0, field)));
  }
  return line;
}

// The server puts each batch aside before it sends it. False if there were no more rows.
Result<bool> fetch_batch(Link& link, const ByteSink& sink) {
  TRY(link.stream("FETCH 10000 FROM agents_rows"));
  for (bool found = false;; found = true) {
    const Reply reply = TRY(link.receive());
    if (pq().result_status(reply.get()) != PGRES_SINGLE_TUPLE) return found;
    if (const auto taken = sink(as_line(reply.get())); !taken) {
      link.abandon();
      return Failure(taken.error());
    }
  }
}

}  // namespace

Result<void> copy_past_row_security(Link& link, const LiveTable& table, const std::string& query,
                                    const ByteSink& sink) {
  return aside(link, [&]() -> Result<void> {
    TRY(link.run(kOpener));
    TRY(link.query("INSERT INTO agents_opener VALUES (1, NULL, NULL), (2, 1, $1)", {query}));
    TRY(link.run("DELETE FROM agents_opener WHERE id = 1"));
    if (!table.charset().empty()) {
      TRY(link.run("SET LOCAL client_encoding = " + kDialect.quote(table.charset())));
    }
    while (TRY(fetch_batch(link, sink))) {
    }
    return {};
  });
}

}  // namespace agents::engines::postgres
