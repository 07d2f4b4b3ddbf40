#include <fmt/core.h>

#include "sql/exclusions.hpp"
#include "support/database.hpp"

namespace agents::test {
namespace {

std::string repeated(std::size_t count, std::string_view text) {
  std::string all;
  for (std::size_t i = 0; i < count; ++i) all += text;
  return all;
}

std::string nested_executes(std::size_t depth) {
  std::string text;
  for (std::size_t i = 0; i < depth; ++i) text += fmt::format("EXECUTE $t{}$ ", i);
  for (std::size_t i = depth; i-- > 0;) text += fmt::format("$t{}$ ", i);
  return "DO $$ " + text + "$$";
}

class ScriptLimits : public WorldTest, public testing::WithParamInterface<std::string> {
 protected:
  static constexpr std::size_t kMany = 50'000;

  void SetUp() override {
    database->sql("CREATE TABLE t (x INTEGER); INSERT INTO t VALUES (1)" + repeated(39, ", (2)") +
                  ";");
    must(
        workspace().add_resource({.type = GetParam(), .name = "db", .fields = database->fields()}));
  }

  // The sanitizers need far more time and memory.
  [[nodiscard]] Finished run_capped(const std::string& commands) const {
    return run("[[ -v ASAN_OPTIONS || -v TSAN_OPTIONS ]] || ulimit -t 20 -d 1000000\n" + commands);
  }

  std::unique_ptr<Database> database = make_database(GetParam(), *this, "deep");
};

// Work that grew as the square of one of these would pass the caps many times over.
TEST_P(ScriptLimits, DeepNestingIsRefusedWithinACapOnTimeAndMemory) {
  const std::string before = database->dump();
  for (const std::string& script : {
           repeated(kMany, "BEGIN "),
           repeated(kMany, "BEGIN;"),
           "DO $$ " + repeated(kMany, "BEGIN ") + "$$",
           "DO $$ " + repeated(kMany, "THEN GRANT ") + repeated(kMany, "INTO . ") + "$$",
           "CREATE PROCEDURE p() " + repeated(kMany, "BEGIN ATOMIC ") + repeated(kMany, "; END "),
           "CREATE TRIGGER g " + repeated(kMany, "BEGIN; "),
           "SELECT " + repeated(kMany, "(") + repeated(kMany, "/*"),
           nested_executes(kMany / 2),
           "DELIMITER " + repeated(kMany, "a") + "b\n" + repeated(4 * kMany, "a"),
           "WRONG '" + repeated(kMany, "pwd=") + "'",
       }) {
    put("script", script);
    const Finished finished = run_capped(
        "agents resource write db --file script --dry-run || [[ $? == 1 ]] || exit 9\n"
        "agents resource write db --file script --no-checkpoint");
    EXPECT_EQ(finished.status, 1) << script.substr(0, 40) << finished.err.substr(0, 300);
    EXPECT_THAT(finished.err.substr(0, 4000),
                AllOf(HasSubstr("line 1"), Not(HasSubstr("out of memory"))));
  }
  EXPECT_EQ(database->dump(), before);
}

// The signal comes when the script has been read. The query keeps it from coming too late.
TEST_P(ScriptLimits, SigtermEndsADeeplyNestedScript) {
  const std::string before = database->dump();
  put("script",
      "SELECT sum(a.x * b.x + c.x * d.x + e.x * f.x) FROM t a, t b, t c, t d, t e, t f;"
      "DELETE FROM t; DO $$ " +
          repeated(4 * kMany, "BEGIN ") + "$$");
  const Finished finished = run_capped(
      "mkfifo pipe; agents resource write db --no-checkpoint <pipe &\n"
      "cat script >pipe; kill -TERM $!; wait $!");
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.err, HasSubstr("cancelled"));
  EXPECT_EQ(database->dump(), before);
}

INSTANTIATE_TEST_SUITE_P(, ScriptLimits, testing::ValuesIn(engine_names()),
                         [](const auto& each) { return each.param; });

TEST(TableExclusions, TheLastPatternOfAListDecides) {
  const Scope scope{.excludes = {{"log*", "!log_in*", "log_inbox"}, {"tmp"}, {"!tmp"}}};
  for (const std::string table : {"log", "log_inbox", "tmp"}) {
    EXPECT_TRUE(sql::is_excluded(table, scope)) << table;
  }
  EXPECT_FALSE(sql::is_excluded("log_ins", scope));
  EXPECT_FALSE(sql::is_excluded(std::vector<std::string>{"log_2024", "log_ins"}, scope));
  EXPECT_FALSE(sql::is_surely_excluded("log_2024", scope));
  EXPECT_TRUE(sql::is_surely_excluded("log_inbox", scope));
}

using ServerExclusions = WorldTest;

TEST_F(ServerExclusions, ATableThatIsTakenBackInIsComparedAndRolledBack) {
  for (const char* engine : {"mysql", "postgres"}) {
    const auto database = make_database(engine, *this, "logs");
    database->sql("CREATE TABLE log_a (x INTEGER); CREATE TABLE log_b (x INTEGER);");
    must(workspace().add_resource({.type = engine,
                                   .name = engine,
                                   .fields = database->fields(),
                                   .excludes = {{"*", "!log_b"}}}));
    const std::string id = checkpoint(std::string("local/") + engine);
    database->sql("INSERT INTO log_a VALUES (1); INSERT INTO log_b VALUES (2);");
    EXPECT_THAT(changes_since(id).database.tables,
                ElementsAre(testing::Field(&TableChange::name, "log_b")));
    rollback(id);
    EXPECT_EQ(database->sql("SELECT x FROM log_a UNION ALL SELECT x FROM log_b;"), "1\n") << engine;
  }
}

TEST_F(ServerExclusions, SoIsAPartitionByItsParentsName) {
  const auto database = make_database("postgres", *this, "parts");
  database->sql(
      "CREATE TABLE kept (x int) PARTITION BY LIST (x); CREATE TABLE p PARTITION OF kept DEFAULT");
  must(workspace().add_resource({.type = "postgres",
                                 .name = "db",
                                 .fields = database->fields(),
                                 .excludes = {{"*", "!kept"}}}));
  must(resource("db").write("", "INSERT INTO kept VALUES (1)"));
  database->sql("INSERT INTO kept VALUES (2)");
  must(workspace().undo("local/db"));
  EXPECT_EQ(database->sql("TABLE kept"), "2\n");
}

}  // namespace
}  // namespace agents::test
