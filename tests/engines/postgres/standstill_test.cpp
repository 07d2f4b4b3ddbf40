// The shortcut for a database in which nothing has changed. A write anywhere on the server defeats
// it, so these tests have a server of their own.

#include <fmt/core.h>

#include <map>

#include "base/text.hpp"
#include "engines/postgres/own_server.hpp"
#include "engines/postgres/pooler.hpp"
#include "store/scratch_store.hpp"
#include "support/other_connection.hpp"
#include "support/shortcut.hpp"

namespace agents::test {
namespace {

constexpr const char* kStillTables = R"sql(
  CREATE TYPE mood AS ENUM ('sad');
  CREATE SEQUENCE tickets;
  CREATE TABLE held (id serial, n int);
  CREATE TABLE brief (n int, mood mood DEFAULT 'sad');
  CREATE UNLOGGED TABLE fleeting (n int);
  INSERT INTO held (n) VALUES (1); INSERT INTO brief VALUES (1); INSERT INTO fleeting VALUES (1);)sql";

class PostgresOwnServerStandstill : public PostgresAlone {
 protected:
  void SetUp() override {
    PostgresAlone::SetUp();
    database.sql(kStillTables);
  }

  // The server ends all sessions and recovers, but its main process stays.
  void crash_a_session() const {
    OtherConnection victim(*this, database);
    sh(
        fmt::format("kill -KILL {0}; while [[ -e /proc/{0} ]]; do sleep 0.01; done;"
                    "until pg_isready {1} -d postgres; do sleep 0.02; done",
                    trim(victim.run("SELECT pg_backend_pid()")), PostgresDatabase::flags("admin")));
  }

  // Whether the capture reads no table.
  bool takes_shortcut(const Manifest& previous, ChunkStore& from) {
    struct Meter final : Progress {
      void begin(std::string_view /*label*/, std::uint64_t /*expected_bytes*/) override {}
      void advance(std::uint64_t /*bytes*/) override { has_read = true; }
      bool has_read = false;
    } meter;
    latest = must(capture(&previous, {from, scope, Context({}, &meter)}));
    return !meter.has_read;
  }

  // Autovacuum may end a transaction in between.
  bool comes_to_rest() {
    for (int attempt = 0; attempt < 5; ++attempt) {
      if (takes_shortcut(Manifest(latest), store)) return true;
    }
    return false;
  }

  void expect_a_full_scans_result(const Manifest& previous) {
    EXPECT_EQ(must(capture(&previous, job)).state.hex(), must(scan(job)).state.hex());
  }

  store::ScratchStore store{path()};
  Scope scope;
  Context context;
  Job job{store, scope, context};
  Manifest latest;
};

TEST_F(PostgresOwnServerStandstill, ItStoresNothingAndLeavesNothingOnAPooler) {
  const Pooler pooler(*this, database);
  sh("agents resource add postgres db --connection-string " + shell_word(pooler.location()));
  const std::string id = checkpoint("db", true);
  bool has_passed_a_lock = false;
  for (int attempt = 0; attempt < 3 && !has_passed_a_lock; ++attempt) {
    checkpoint("db", true);
    const std::uint64_t bytes = pack_bytes();
    OtherConnection other(*this, database);
    other.run("BEGIN; TRUNCATE brief");  // A scan would have to wait for this.
    const auto again = workspace().checkpoint({"db"}, {.automatic = true});
    has_passed_a_lock = again && again->checkpoint_id == id && pack_bytes() == bytes;
  }
  EXPECT_TRUE(has_passed_a_lock);
  EXPECT_EQ(pooler.leftovers(), "");
}

TEST_F(PostgresOwnServerStandstill, ACrashEmptiesUnloggedTablesWithoutATransaction) {
  database.admin("CHECKPOINT");
  scope.excludes = {{"held"}};  // Recovery would move its sequence.
  ASSERT_TRUE(comes_to_rest());
  crash_a_session();
  ASSERT_EQ(database.sql("SELECT count(*) FROM fleeting"), "0\n");
  expect_a_full_scans_result(latest);
}

TEST_F(PostgresOwnServerStandstill, AStandbyIsScanned) {
  sh("touch $AGENTS_TEST_SERVERS/postgres/standby.signal");
  database.sql("DROP TABLE fleeting");
  restart_server("stop");
  EXPECT_FALSE(comes_to_rest());
  database.admin("SELECT pg_promote()");
  EXPECT_TRUE(comes_to_rest());
}

TEST_F(PostgresOwnServerStandstill, TheManifestOfAnotherDatabaseIsNotTakenForThisOnes) {
  const PostgresDatabase other(*this, "other");
  other.sql(fmt::format("{} UPDATE brief SET n = 2", kStillTables));
  other.admin(fmt::format("GRANT :it TO {}", database.name()));
  ASSERT_TRUE(comes_to_rest());
  config.settings["dbname"] = other.name();
  expect_a_full_scans_result(latest);
}

TEST_F(PostgresOwnServerStandstill, NorIsAStateThatWasMadeFromACapture) {
  ASSERT_TRUE(comes_to_rest());
  rows::Snapshot made = must(rows::load_snapshot(latest, latest.format, store));
  made.tables.front().pieces.clear();
  expect_a_full_scans_result(must(rows::save_snapshot(made, latest.format, store)));
}

TEST_F(PostgresOwnServerStandstill, NorOneOfWhichAnyPartIsDamaged) {
  struct Damaged final : ChunkStore {
    Damaged(ChunkStore& sound, Digest bad, bool known) : base(sound), id(bad), is_known(known) {}
    Result<Digest> put(std::string_view data) override { return base.put(data); }
    Result<std::string> get(const Digest& wanted) override {
      return wanted == id ? fail(ErrorCode::kDamaged, "damaged") : base.get(wanted);
    }
    bool is_lost(const Digest& wanted) const override { return is_known && wanted == id; }
    bool any_lost() const override { return is_known; }
    ChunkStore& base;
    Digest id;
    bool is_known;
  };
  ASSERT_TRUE(comes_to_rest());
  const Manifest sound = latest;
  const Node root = must(store.get_node(sound.root));
  const Digest rows = must(store.get_node(root.nodes.at(1))).chunks.at(0);
  for (const Digest& id : {sound.root, root.nodes.front(), root.nodes.back(), rows}) {
    Damaged damaged(store, id, id == rows);
    EXPECT_FALSE(takes_shortcut(sound, damaged));
  }
}

class PostgresOwnServerShortcut : public PostgresOwnServerStandstill,
                                  public testing::WithParamInterface<unsigned> {
 protected:
  void SetUp() override {
    PostgresOwnServerStandstill::SetUp();
    database.admin(
        fmt::format("CREATE ROLE {} LOGIN; ALTER SYSTEM SET max_prepared_transactions = 2", guest));
    restart_server("stop");
    connect_writers();
  }

  void TearDown() override {
    writers.clear();
    for (const char* name : {"a", "b"}) {
      OtherConnection(*this, database).run(fmt::format("ROLLBACK PREPARED '{}'", name));
    }
    database.admin("ALTER SYSTEM RESET max_prepared_transactions");
  }

  // "one" and "two" hold transactions open. A statement that fails is as good as any other.
  void connect_writers() {
    writers.clear();
    for (const char* name : {"owner", "admin", "one", "two"}) {
      OtherConnection& writer = writers.try_emplace(name, *this, database).first->second;
      if (std::string_view(name) == "admin") writer.run("\\connect - admin\n");
      writer.run("SET lock_timeout = 10");
    }
  }

  std::string tell(const std::string& writer, const std::vector<std::string>& choices) {
    const std::string sql = replace_all(
        replace_all(dice.one_of(choices), "#", dice.number_below(1000)), ":guest", guest);
    // A failed transaction would answer nothing until it ends.
    const std::string printed =
        writers.at(writer).run(sql + ";\n\\if :ERROR\nROLLBACK;\n\\endif\n");
    return fmt::format("{}: {} -- {}", writer, sql, trim(printed));
  }

  std::string write_rows() {
    return tell("owner",
                {"UPDATE held SET n = #", "INSERT INTO held (n) VALUES (#)",
                 "DELETE FROM held WHERE id > 1", "UPDATE brief SET n = #",
                 "INSERT INTO fleeting VALUES (#)", "DELETE FROM fleeting WHERE n < #",
                 "BEGIN; TRUNCATE brief; INSERT INTO brief VALUES (#); COMMIT",
                 "SELECT lo_unlink(oid) FROM pg_largeobject_metadata",
                 "SELECT lo_from_bytea(0, '#')", "VACUUM FREEZE held", "VACUUM FULL brief"});
  }

  std::string move_sequence() {
    return tell("owner", {"SELECT nextval('tickets')", "SELECT nextval('held_id_seq')",
                          "SELECT setval('tickets', 1 + #, false)",
                          "SELECT setval('tickets', last_value, NOT is_called) FROM tickets"});
  }

  // No transaction stays open with a lock that a scan would wait for.
  std::string hold_transaction() {
    return tell(dice.one_of({"one", "two"}),
                {"BEGIN; INSERT INTO held VALUES (#, #)", "BEGIN; UPDATE held SET n = #",
                 "BEGIN; INSERT INTO fleeting VALUES (#)", "BEGIN; COMMENT ON TYPE mood IS '#'",
                 "BEGIN; SAVEPOINT s; DELETE FROM held WHERE id > 1",
                 "BEGIN; INSERT INTO held VALUES (#, 0); PREPARE TRANSACTION 'a'",
                 "BEGIN; COMMENT ON SEQUENCE tickets IS '#'; PREPARE TRANSACTION 'b'"});
  }

  std::string end_transaction() {
    const std::string told =
        dice.one_in(3)
            ? tell("owner", {"COMMIT PREPARED 'a'", "COMMIT PREPARED 'b'", "ROLLBACK PREPARED 'a'"})
            : tell(dice.one_of({"one", "two"}), {"COMMIT", "COMMIT", "COMMIT", "ROLLBACK"});
    if (!contains(told, "no transaction in progress") && !contains(told, "does not exist")) {
      forget_definitions();
    }
    return told;
  }

  std::string define() {
    forget_definitions();
    if (dice.one_in(3)) {
      return tell("admin", {"GRANT pg_read_all_data TO :guest", "ALTER ROLE :guest BYPASSRLS",
                            "REVOKE pg_read_all_data FROM :guest", "ALTER ROLE :guest NOBYPASSRLS",
                            "ALTER DATABASE :it SET work_mem = '1#MB'"});
    }
    return tell("owner",
                {"CREATE OR REPLACE VIEW seen AS SELECT # AS n", "DROP VIEW seen",
                 "ALTER TABLE brief ADD extra int DEFAULT #", "ALTER TABLE brief DROP extra",
                 "ALTER TYPE mood RENAME VALUE 'sad' TO 'glad'",
                 "ALTER TYPE mood RENAME VALUE 'glad' TO 'sad'", "ALTER SEQUENCE tickets RESTART",
                 "ALTER TABLE brief ENABLE ROW LEVEL SECURITY", "GRANT SELECT ON brief TO :guest",
                 "ALTER TABLE brief DISABLE ROW LEVEL SECURITY", "REVOKE ALL ON brief FROM :guest",
                 "CREATE SCHEMA side CREATE SEQUENCE s", "DROP SCHEMA side CASCADE"});
  }

  std::string reconfigure() {
    forget_definitions();
    const std::size_t what = dice.below(3);
    if (what == 0) {
      excluding.excludes = {{dice.one_of({"held", "brief", "none", "none"})}};
      return "exclude " + excluding.excludes[0][0];
    }
    if (what == 1) {
      config.settings["user"] = dice.one_in(3) ? guest : database.name();
      return "log in as " + config.settings["user"];
    }
    if (config.settings.erase("schema") > 0) return "cover all schemas";
    config.settings["schema"] = "public";
    return "cover only public";
  }

  std::string upset_server() {
    forget_definitions();
    const std::string how = dice.one_of({"stop", "kill", "crash a session"});
    if (dice.one_in(2)) writers.at("admin").run("CHECKPOINT");
    if (how == "crash a session") {
      crash_a_session();
    } else {
      restart_server(how);
    }
    connect_writers();
    return how;
  }

  std::string write() {
    const std::size_t lot = dice.below(10);
    if (lot < 2) return write_rows();
    if (lot < 4) return move_sequence();
    if (lot < 6) return hold_transaction();
    return lot < 9 ? end_transaction() : define();
  }

  std::string step() {
    if (dice.one_in(++steps < 200 ? 50 : 250)) return upset_server();  // It takes long.
    const std::size_t lot = dice.below(100);
    if (lot < 5) return reconfigure();
    return lot < 70 ? write() : tell("owner", {"SELECT count(*) FROM held", "VACUUM brief"});
  }

  Dice dice{GetParam()};
  std::string guest = database.name() + "_guest";
  Scope excluding;
  std::size_t steps = 0;
  std::map<std::string, OtherConnection> writers;
};

INSTANTIATE_TEST_SUITE_P(Seeds, PostgresOwnServerShortcut, testing::ValuesIn(history_seeds(1)));

TEST_P(PostgresOwnServerShortcut, FindsWhatAFullScanFinds) {
  const auto scoped = [&](const Job& given) { return Job{given.store, excluding, given.context}; };
  check_shortcut(*this,
                 {.capture = [&](const Manifest* previous,
                                 const Job& given) { return capture(previous, scoped(given)); },
                  .step = [&] { return step(); },
                  .race = [&] { return write(); },
                  .scan = [&](const Job& given) { return scan(scoped(given)); }},
                 dice);
}

}  // namespace
}  // namespace agents::test
