// Random changes by another connection, taken back under random settings and logins.

#include "engines/postgres/changes.hpp"
#include "engines/postgres/engine.hpp"
#include "engines/postgres/pooler.hpp"
#include "engines/postgres/restore/restore.hpp"
#include "engines/postgres/shop.hpp"
#include "store/scratch_store.hpp"

namespace agents::test {
namespace {

namespace postgres = engines::postgres;

class PostgresProperty : public PostgresShop, public testing::WithParamInterface<unsigned> {
 protected:
  struct State {
    Manifest manifest;
    std::string dump;
  };

  State capture(const Manifest* previous) {
    return {must(postgres::engine().checkpoints(config)->capture(previous, job)), database.dump()};
  }

  void change_until_the_dump_differs(const State& from) {
    for (std::size_t left = 1 + dice.below(10); left > 0 || database.dump() == from.dump;) {
      story += change_at_random(*this, database, dice) + "\n";
      if (left > 0) --left;
    }
  }

  void expect_return_to(const State& state, postgres::RebuildScope extent) {
    const auto restore = must(
        postgres::begin_restore(must(postgres::Address::of(config)), state.manifest, extent, job));
    must(restore->capture());
    must(restore->check());
    must(restore->apply());
    EXPECT_THAT(
        restore->warnings(),
        testing::Each(testing::ContainsRegex("was stale|a rebuild, with|prepared statements")));
    EXPECT_EQ(database.dump(), state.dump);
  }

  Dice dice{GetParam()};
  std::string story;
  HandlerConfig config{.settings = settings_of(database)};
  store::ScratchStore store{path()};
  Scope scope;
  Context context;
  Job job{store, scope, context};
};

INSTANTIATE_TEST_SUITE_P(Seeds, PostgresProperty, testing::ValuesIn(history_seeds(2)));

TEST_P(PostgresProperty, BothKindsOfRestoreGiveTheSameDump) {
  database.sql(every_kind_of_object());
  const State first = capture(nullptr);
  change_until_the_dump_differs(first);
  const State second = capture(&first.manifest);
  change_until_the_dump_differs(second);
  const State third = capture(&second.manifest);
  SCOPED_TRACE(story);
  EXPECT_NE(second.manifest.state, first.manifest.state);
  EXPECT_NE(third.manifest.state, second.manifest.state);
  for (const State* state : {&second, &first, &third}) {
    expect_return_to(*state, postgres::RebuildScope::kLeast);
  }
  expect_return_to(second, postgres::RebuildScope::kEverything);
}

class PostgresHistory : public PostgresShop, public testing::WithParamInterface<unsigned> {
 protected:
  // For the login, or for the database, whose checkpoints then hold them.
  std::string draw_settings() {
    std::string script = "SET default_transaction_read_only = off;\n";
    for (const char* setting :
         {"standard_conforming_strings = off", "bytea_output = escape",
          "quote_all_identifiers = on", "TimeZone = 'Asia/Kathmandu'", "DateStyle = 'SQL, DMY'",
          "IntervalStyle = iso_8601", "extra_float_digits = -3", "search_path = sales",
          "array_nulls = off", "default_transaction_isolation = serializable",
          "default_transaction_read_only = on", "statement_timeout = '1min'",
          "enable_tidscan = off", "xmloption = document", "default_toast_compression = lz4",
          "plan_cache_mode = force_generic_plan", "transform_null_equals = on",
          "client_encoding = LATIN1"}) {
      if (!dice.one_in(4)) continue;
      script += "ALTER " + dice.one_of({"ROLE", "DATABASE"}) + " :it SET " + setting + ";\n";
    }
    database.sql(script);
    return script;
  }

  std::string draw_login() {
    std::string login = dice.one_of({"owner", "superuser", "pooler", "guest"});
    if (login == "superuser") log_in_as_superuser();
    if (login == "guest") {  // A member of the owner's role.
      const std::string guest = database.name() + "_guest";
      database.admin("CREATE ROLE " + guest + " LOGIN PASSWORD 'guest' IN ROLE :it", "postgres");
      log_in_with({{"user", {guest}}, {"password", {"guest"}}});
    }
    if (login == "pooler") log_in_with(pooler.emplace(*this, database, 1).fields());
    return login;
  }

  Dice dice{GetParam()};
  std::optional<Pooler> pooler;
};

INSTANTIATE_TEST_SUITE_P(Seeds, PostgresHistory, testing::ValuesIn(history_seeds(3)));

TEST_P(PostgresHistory, EveryRollbackGivesTheDumpOfItsCheckpoint) {
  database.sql(every_kind_of_object());
  const std::string login = draw_login();
  const bool alters_roles = login != "guest";  // It could not take that back.
  SCOPED_TRACE(login);
  SCOPED_TRACE(draw_settings());
  const auto step = [&] {
    std::string story = change_at_random(*this, database, dice, alters_roles);
    while (!dice.one_in(3)) story += "\n" + change_at_random(*this, database, dice, alters_roles);
    return story;
  };
  check_history(*this, database,
                {.resource = "shop/db",
                 .step = step,
                 .steps = 4,
                 .allow_clones = [&] { database.allow_clones(); }},
                dice);
}

using PostgresSettings = PostgresShop;

TEST_F(PostgresSettings, ReturnBesideThoseOfARoleThatTheLoginMayNotAlter) {
  database.admin("CREATE ROLE " + database.name() + "_guest; ALTER ROLE " + database.name() +
                     "_guest IN DATABASE :it SET work_mem = '9MB'",
                 "postgres");
  database.sql("ALTER DATABASE :it SET work_mem = '7MB'; ALTER DATABASE :it SET jit = off");
  const std::string before = database.dump();
  const std::string saved = checkpoint("shop");
  database.sql(
      "ALTER DATABASE :it RESET work_mem; ALTER DATABASE :it CONNECTION LIMIT 50;"
      "ALTER ROLE :it IN DATABASE :it SET jit = on");
  ASSERT_NE(database.dump(), before);
  rollback(saved);
  EXPECT_EQ(database.dump(), before);
}

}  // namespace
}  // namespace agents::test
