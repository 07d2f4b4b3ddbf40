#include <sstream>
#include <thread>

#include "support/guarded_database.hpp"
#include "workspace/shop.hpp"

namespace agents::test {
namespace {

using Export = NamespaceTest;

TEST_F(Export, NeedsNeitherTheResourceNorItsData) {
  sh("ln -s a src/link; mkdir src/empty; chmod 751 src/a; git init -q src/repo");
  const std::string database = dump("shop.db");
  const std::string files = listing("src");
  const std::string id = checkpoint("shop");
  sh("rm -r shop.db src; agents resource remove shop/db; agents resource remove shop/src");
  sh("agents export " + id + " --resource shop/db --to out/copy.db");
  sh("agents export 0s --resource shop/src --to src/");
  EXPECT_EQ(dump("out/copy.db"), database);
  EXPECT_EQ(listing("src"), files);
  EXPECT_EQ(sh("ls -A out"), "copy.db\n");
}

TEST_F(Export, NeverOverwritesUnasked) {
  const std::string id = checkpoint("shop");
  set_both("1");
  put("notes", "mine");
  const auto export_to = [&](const char* name, const char* to, bool overwrite) {
    return workspace().export_to(name, id, path(to), {overwrite});
  };
  EXPECT_THAT(export_to("shop/db", "notes", false), fails_with(kAlreadyExists, "--overwrite"));
  EXPECT_THAT(export_to("shop/src", "src", true), fails_with(kAlreadyExists, "not empty"));
  EXPECT_THAT(export_to("shop/db", "shop.db", true), fails_with(kConflict, "shop/db"));
  EXPECT_THAT(export_to("shop/db", "home/catalog.db", true), fails_with(kInvalidArgument));
  put("open.db-wal", "");
  EXPECT_THAT(export_to("shop/db", "open.db", true), fails_with(kBusy, "open.db-wal"));
  EXPECT_EQ(get("notes") + values(), "mine1 1");
  must(export_to("shop/db", "notes", true));
  EXPECT_EQ(sql("notes", "SELECT v FROM t"), "0\n");
}

TEST_F(Export, GoesByStepsTimesAndAges) {
  const auto value_at = [&](const std::string& when) {
    sh("TZ=Asia/Kolkata agents export '" + when + "' --resource shop/db --to then.db --overwrite");
    return sql("then.db", "SELECT v FROM t");
  };
  const std::string first = checkpoint("shop");
  const std::string step = must(resource("shop/db").write("", "UPDATE t SET v = 1")).step_id;
  const std::string times = sh("TZ=Asia/Kolkata date '+%F %T'; date -u +%FT%TZ; TZ=EST5 date -Is");
  std::this_thread::sleep_for(std::chrono::seconds(1));
  must(resource("shop/db").write("", "UPDATE t SET v = 2"));
  EXPECT_EQ(value_at(step.substr(0, 5)), "0\n");
  EXPECT_EQ(value_at("last"), "1\n");
  std::istringstream lines(times);
  for (std::string time; std::getline(lines, time);) EXPECT_EQ(value_at(time), "1\n") << time;
  EXPECT_EQ(value_at("0s ago"), "2\n");
  EXPECT_THAT(workspace().export_to("shop/db", "10d", path("x")), fails_with(kNotFound, first));
  for (const char* when : {"yesterday", "2026-02-30", "25:00", ""}) {
    EXPECT_THAT(workspace().export_to("shop/db", when, path("x")), fails_with(kUsage, "2h"))
        << when;
  }
}

TEST_F(Export, OfDuckdbIsADatabaseFile) {
  const GuardedDatabase db(*this, "duckdb", "duck");
  db.run("CREATE TABLE t (id INT); INSERT INTO t VALUES (1)");
  const std::string before = db.dump();
  const std::string step = db.step("DROP TABLE t");
  const auto copy = make_database("duckdb", *this, "copy");
  must(workspace().export_to(db.name(), step, copy->location()));
  EXPECT_EQ(copy->dump(), before);
}

class SandboxOfThePast : public GuardedDatabaseTest {};

TEST_P(SandboxOfThePast, HasTheOldRowsAndCommitsOnlyItsOwnChanges) {
  db.database().allow_clones();
  db.run(
      "CREATE TABLE kept (id INT PRIMARY KEY); CREATE TABLE gone (id INT);"
      "INSERT INTO kept VALUES (1); INSERT INTO gone VALUES (7)");
  const std::string step = db.step("DROP TABLE gone; INSERT INTO kept VALUES (2)");
  EXPECT_THAT(run("agents sandbox create " + db.name() + " --as old --at " + step).err,
              HasSubstr("as of checkpoint"));
  EXPECT_EQ(sh("agents resource query sandbox/old --format csv "
               "'SELECT max(gone.id) AS a, max(kept.id) AS b FROM gone, kept' | tr -d '\\r'"),
            "a,b\n7,1\n");
  must(resource("sandbox/old").write("", "INSERT INTO kept VALUES (3)"));
  must(workspace().commit_sandbox("old"));
  EXPECT_EQ(db.rows("SELECT id FROM kept ORDER BY id"), "1 2 3");
}

INSTANTIATE_TEST_SUITE_P(Engines, SandboxOfThePast, testing::ValuesIn(engine_names()),
                         [](const auto& each) { return each.param; });

using SandboxExec = NamespaceTest;

TEST_F(SandboxExec, PointsEveryVariableOfAServerAtTheClone) {
  const auto server = make_database("postgres", *this, "live");
  server->allow_clones();
  server->sql("CREATE TABLE notes (id int); INSERT INTO notes VALUES (1), (2)");
  const std::string before = server->dump();
  put(".env", "DATABASE_URL=" + server->location() + "\nDIRECT_URL=${DATABASE_URL}\n");
  sh("agents resource add postgres shop/live --connection-string-env DATABASE_URL --env-file .env;"
     "agents sandbox create shop/live --as try");
  const Finished ran = run(R"(agents sandbox exec try -- sh -c '
      psql -q "$DATABASE_URL" -c "DELETE FROM notes WHERE id = 1"
      psql -q "$DIRECT_URL" -c "DELETE FROM notes WHERE id = 2"; exit 3')");
  EXPECT_EQ(ran.status, 3);
  EXPECT_THAT(ran.err, AllOf(HasSubstr("$DATABASE_URL, $DIRECT_URL"), Not(HasSubstr("://"))));
  EXPECT_THAT(row_counts(must(workspace().diff_sandbox("try"))), ElementsAre("notes +0 -2 ~0"));
  EXPECT_EQ(server->dump(), before);
  must(workspace().discard_sandbox("try"));
}

TEST_F(SandboxExec, NeverLeavesTheCommandWithTheOriginal) {
  sh("agents sandbox create shop/db --as db; agents sandbox create shop/src --as src");
  const std::string update = R"( -- sh -c 'sqlite3 "${DB:-shop.db}" "UPDATE t SET v = v + 1"')";
  EXPECT_THAT(run("agents sandbox exec db" + update).err, HasSubstr("was not run"));
  sh("agents sandbox exec db --variable DB" + update);
  sh("DB=$PWD/shop.db agents sandbox exec db" + update);
  sh("agents sandbox exec src -- sh -c 'printf 5 >a'");
  EXPECT_EQ(sh("URL=sqlite:///shop.db agents sandbox exec db -- printenv URL"),
            "sqlite:///" + must(workspace().find_resource("sandbox/db")).address + "\n");
  EXPECT_EQ(values(), "0 0");
  sh("agents sandbox commit db; agents sandbox commit src");
  EXPECT_EQ(values(), "2 5");
}

}  // namespace
}  // namespace agents::test
