#pragma once

#include "base/errors.hpp"
#include "engines/postgres/checkpoint/capture.hpp"
#include "engines/postgres/checkpoint/settings.hpp"
#include "engines/postgres/database.hpp"
#include "engines/postgres/engine.hpp"

namespace agents::test {

// A database on a server that nobody else uses, captured without a workspace.
class PostgresAlone : public WorldTest {
 protected:
  // A login over the socket takes a fraction of the time, which a long run needs.
  void SetUp() override { config.settings["host"] = server_variable("AGENTS_TEST_PG_SOCKET"); }

  [[nodiscard]] Result<Manifest> capture(const Manifest* previous, const Job& job) const {
    return engines::postgres::engine().checkpoints(config)->capture(previous, job);
  }

  // Reads every row, on one connection. It runs pg_dump if the definitions are outdated.
  Result<Manifest> scan(const Job& job) {
    namespace postgres = engines::postgres;
    if (!link) link = TRY(postgres::Link::open(TRY(postgres::Address::of(config)), {}));
    TRY(postgres::begin_reading(*link, postgres::writable_settings(*link)));
    const postgres::Capture found = TRY(postgres::capture_database(*link, {&definitions}, job));
    TRY(link->run("ROLLBACK"));
    definitions = found.to_snapshot();
    definitions.tables.clear();
    return found.save(job.store);
  }

  // The next scan logs in anew, and runs pg_dump.
  void forget_definitions() {
    definitions = {};
    link.reset();
  }

  // `how` is "stop" or "kill".
  void restart_server(const std::string& how) const {
    sh("$AGENTS_TEST_DATABASE_SERVER " + how +
       " postgres; $AGENTS_TEST_DATABASE_SERVER start postgres");
  }

  PostgresDatabase database{*this, "alone"};
  HandlerConfig config{.settings = settings_of(database)};
  rows::Snapshot definitions;
  std::unique_ptr<engines::postgres::Link> link;
};

}  // namespace agents::test
