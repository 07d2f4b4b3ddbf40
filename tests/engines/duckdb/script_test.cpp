#include "engines/duckdb/shop.hpp"

namespace agents::test {
namespace {

class DuckdbScript : public DuckdbShop {
 protected:
  [[nodiscard]] std::string quoted(const std::string& file) const {
    return "'" + path(file).native() + "'";
  }
};

TEST_F(DuckdbScript, AFailureLeavesEveryByteAsItWas) {
  change_in_wal("INSERT INTO items (name) VALUES ('late')");
  const std::string before = bytes();
  EXPECT_THAT(db().write("",
                         "CREATE TABLE large AS SELECT random() FROM range(1500000);\n"
                         "INSERT INTO items (name) VALUES ('x');\n"
                         "INSERT INTO items VALUES (1, 'twice', 0)"),
              fails_with(kEngine, "line 3"));
  EXPECT_EQ(bytes(), before);
  EXPECT_THAT(must(workspace().log()), IsEmpty());
}

TEST_F(DuckdbScript, OnlyASuccessCreatesAMissingFile) {
  shop->destroy();
  EXPECT_THAT(db().write("", "CREATE TABLE t (x INTEGER); oops"), fails_with(kEngine));
  EXPECT_FALSE(must(db().remove("t")).existed);
  EXPECT_EQ(sh("ls"), "home\n");
  EXPECT_EQ(must(db().write("", "CREATE TABLE t (x INTEGER); INSERT INTO t VALUES (1), (2)"))
                .rows_affected,
            2);
  EXPECT_EQ(sh("ls"), "home\nshop.duckdb\n");
}

TEST_F(DuckdbScript, DoesNotDeleteAWalWhoseFileIsGone) {
  change_in_wal("DELETE FROM items");
  sh("rm shop.duckdb");
  EXPECT_THAT(db().write("", "CREATE TABLE t (x INTEGER)", {.checkpoint = false}),
              fails_with(kDamaged, "only its WAL"));
  EXPECT_TRUE(exists("shop.duckdb.wal"));
}

TEST_F(DuckdbScript, RunsUpkeepAndStatementsOfSeveralSteps) {
  must(db().write("", R"sql(
    INSTALL json; LOAD json; SET threads = 1;
    UPDATE items SET name = $x$a;b$x$ || E'\';' WHERE id = 1;
    CHECKPOINT; VACUUM ANALYZE; FORCE CHECKPOINT;
    CREATE TABLE wide AS PIVOT items ON id USING max(name) GROUP BY price;
    CREATE TABLE extensions AS SELECT 1 AS x; UPDATE extensions SET x = 2;
    ALTER TABLE extensions ADD COLUMN id INTEGER DEFAULT nextval('ids');
  )sql"));
  EXPECT_EQ(shop->sql(R"(SELECT max("1") FROM wide; FROM extensions;)"), "a;b';\n2|4\n");
  EXPECT_THAT(db().write("", ".mode csv\nFROM items"), fails_with(kUnsupported, "'.mode'"));
}

TEST_F(DuckdbScript, LoadsWhatDuckdbExported) {
  const std::string before = shop->dump();
  change("EXPORT DATABASE " + quoted("out"));
  shop->destroy();
  must(db().write("", "IMPORT DATABASE " + quoted("out")));
  EXPECT_EQ(shop->dump(), before);
}

TEST_F(DuckdbScript, NeverFetchesAnExtension) {
  for (const char* script :
       {"INSTALL no_such", "FORCE INSTALL json", "UPDATE EXTENSIONS", "EXPLAIN ANALYZE INSTALL x",
        "SET GLOBAL autoinstall_known_extensions = true", "RESET autoinstall_known_extensions"}) {
    EXPECT_THAT(db().write("", script), fails_with(kUnsupported, "never downloaded")) << script;
  }
  EXPECT_EQ(row_of("SELECT current_setting('autoinstall_known_extensions'),"
                   " current_setting('autoload_known_extensions')"),
            Row({false, false}));
}

TEST_F(DuckdbScript, NamesTheOtherFilesThatItWrote) {
  const WriteResult result =
      must(db().write("", "COPY (FROM items) TO " + quoted("items.csv") + "; ATTACH " +
                              quoted("b.duckdb") + "; CREATE TABLE b.t AS FROM items; DETACH b"));
  EXPECT_THAT(result.warnings, ElementsAre(HasSubstr("items.csv"), HasSubstr("b.duckdb")));
  EXPECT_EQ(make_duckdb_database(*this, "b.duckdb")->sql("SELECT count(*) FROM t"), "3\n");
  EXPECT_THAT(db().write("", "ATTACH " + quoted("b.duckdb") + "; DETACH b; DELETE FROM items"),
              fails_with(kInvalidArgument, "DETACH b"));
}

TEST_F(DuckdbScript, KeepsAwayFromGuardedPathsAndItsOwnFile) {
  const auto kept = make_duckdb_database(*this, "kept.duckdb");
  kept->sql("CREATE TABLE t AS SELECT 5 AS x");
  add("duckdb", "other/kept", "kept.duckdb");
  set_read_only("other/kept");
  sh("ln -s kept.duckdb link");
  const std::string before = sh("sha256sum *.duckdb*; ls");
  const std::vector<std::pair<std::string, ErrorCode>> cases = {
      {"ATTACH " + quoted("link") + " AS k; DROP TABLE k.t", kReadOnly},
      {"ATTACH " + quoted("link") + " AS k (READ_ONLY false)", kReadOnly},
      {"COPY items TO " + quoted("kept.duckdb.wal"), kReadOnly},
      {"PREPARE p AS COPY items TO " + quoted("kept.duckdb"), kReadOnly},
      {"EXPORT DATABASE " + quoted("home/out"), kPermissionDenied},
      {"COPY items TO " + quoted("shop.duckdb"), kPermissionDenied},
      {"COPY items TO " + quoted(".") + " (PARTITION_BY id, OVERWRITE)", kPermissionDenied},
      {"COPY items TO (" + quoted("kept") + " || '.duckdb')", kInvalidArgument}};
  for (const auto& [script, code] : cases) {
    EXPECT_THAT(db().write("", script), fails_with(code)) << script;
  }
  EXPECT_EQ(sh("sha256sum *.duckdb*; ls"), before);
  EXPECT_FALSE(exists("home/out"));
  must(
      db().write("", "ATTACH " + quoted("link") + " AS k (READ_ONLY); CREATE TABLE t AS FROM k.t"));
  EXPECT_EQ(shop->sql("FROM t"), "5\n");
}

TEST_F(DuckdbScript, DeletesAViewOrATableOfAnySchemaButNoParent) {
  change(
      "CREATE SCHEMA s; CREATE TABLE s.items (x INTEGER); CREATE VIEW v AS SELECT 1;"
      "CREATE TABLE sales (item INTEGER REFERENCES items (id))");
  EXPECT_TRUE(must(db().remove("s.items")).existed);
  EXPECT_TRUE(must(db().remove("V")).existed);
  EXPECT_THAT(db().remove("items"), fails_with(kEngine, "sales"));
  EXPECT_THAT(must(db().list_children("")), ElementsAre("items", "sales"));
}

TEST_F(DuckdbScript, ASandboxReachesNoFile) {
  put("secret.csv", "a\n1\n");
  for (const auto strategy : {SandboxStrategy::kTransactionRollback, SandboxStrategy::kClone}) {
    const auto sandbox = must(db().create_sandbox(strategy));
    const Value own_file =
        must(sandbox->query("SELECT path FROM duckdb_databases() WHERE database_name = 'shop'"))
            .rows.at(0)
            .at(0);
    for (const std::string& script : std::vector<std::string>{
             "ATTACH " + quoted("shop.duckdb") + " AS real", "COPY items TO " + quoted("out.csv"),
             "COPY items TO '" + to_text(own_file) + "'", "FROM " + quoted("secret.csv"),
             "IMPORT DATABASE " + quoted("out")}) {
      EXPECT_THAT(sandbox->write("", script), fails_with(kPermissionDenied)) << script;
    }
    EXPECT_THAT(sandbox->write("", "SET enable_external_access = true"), fails_with(kEngine));
    EXPECT_THAT(sandbox->query("FROM " + quoted("secret.csv")), fails_with(kPermissionDenied));
    EXPECT_EQ(
        must(sandbox->write("", "SET TimeZone = 'UTC'; DELETE FROM shop.items")).rows_affected, 3);
  }
  EXPECT_EQ(sh("ls"), "home\nsecret.csv\nshop.duckdb\n");
}

TEST_F(DuckdbScript, ASandboxHoldsNoLockAndLeavesNothing) {
  change_in_wal("DELETE FROM items WHERE id = 3");
  auto sandbox = must(db().create_sandbox());
  const std::string first = must(sandbox->create_checkpoint()).checkpoint_id;
  change("DELETE FROM items");
  must(sandbox->write("", "INSERT INTO items (name) VALUES ('new')"));
  const std::string second = must(sandbox->create_checkpoint()).checkpoint_id;
  must(sandbox->remove("items"));
  must(sandbox->rollback_to(second));
  EXPECT_THAT(must(sandbox->query("FROM items")).rows, SizeIs(3));
  must(sandbox->rollback_to(first));
  EXPECT_THAT(must(sandbox->query("FROM items")).rows, SizeIs(2));
  EXPECT_THAT(sandbox->rollback_to(second), fails_with(kNotFound));
  sandbox.reset();
  EXPECT_TRUE(fs::is_empty(path("home/scratch")));
}

TEST_F(DuckdbScript, WhatAKilledProcessLeftIsCleared) {
  const auto sandbox = must(db().create_sandbox());
  put("home/scratch/agents-scratch-left/shop.duckdb", "large");
  sh("touch -d '1 hour ago' home/scratch/*");
  must(db().test());
  EXPECT_FALSE(exists("home/scratch/agents-scratch-left"));
  EXPECT_THAT(must(sandbox->query("FROM items")).rows, SizeIs(3));
}

TEST_F(DuckdbScript, EachResourceInMemoryLastsAsLongAsTheProcess) {
  for (const char* name : {"ram/a", "ram/b"}) {
    must(workspace().add_resource({"duckdb", name, {{"path", {":memory:"}}}}));
  }
  const ResourceHandle a = resource("ram/a");
  must(a.write("", "CREATE TABLE t (x INTEGER); INSERT INTO memory.t VALUES (1), (2)"));
  const std::string id = checkpoint("ram");
  must(a.write("", "DELETE FROM t WHERE x = 1"));
  EXPECT_EQ(changes_since(id).database.tables.at(0).deleted, 1);
  must(must(a.create_sandbox())->remove("t"));
  rollback(id);
  EXPECT_THAT(must(a.query("FROM t")).rows, SizeIs(2));
  EXPECT_THAT(must(resource("ram/b").list_children("")), IsEmpty());
  EXPECT_FALSE(must(a.diff("ram/b")).no_change);
  EXPECT_FALSE(must(a.diff(":memory:")).no_change);

  const std::string scratch = sh("ls home/scratch");
  EXPECT_EQ(sh("agents resource ls ram/a"), "");
  EXPECT_EQ(sh("ls home/scratch"), scratch);
}

}  // namespace
}  // namespace agents::test
