// DuckDB itself aborts at the commit of a transaction that drops an index and makes it again.

#include "engines/duckdb/shop.hpp"
#include "engines/duckdb/sql/dbx_connection.hpp"
#include "sql/executor.hpp"

namespace agents::test {
namespace {

class DuckdbIndex : public DuckdbShop {
 protected:
  DuckdbIndex() { change("CREATE INDEX i ON items (name)"); }

  [[nodiscard]] Finished write(const std::string& script, const std::string& flags = {}) const {
    put("script.sql", script);
    return run("agents resource write shop/db --file script.sql " + flags);
  }

  // A deletion fails unless the index has the entries of its table.
  [[nodiscard]] std::string index_in_use() const {
    return sh(
        "for f in shop.duckdb*; do cp $f copy${f#shop.duckdb}; done; duckdb_shell copy --bail"
        " <<<'SELECT sql FROM duckdb_indexes(); SELECT id FROM items WHERE price = 7;"
        " SELECT id FROM items WHERE name = $$pen$$; DELETE FROM items; CHECKPOINT;'");
  }
};

TEST_F(DuckdbIndex, AScriptCanMakeOneAgain) {
  const std::string before = shop->dump();
  for (const char* script :
       {"DROP INDEX i; CREATE INDEX i ON items (price)",
        R"(BEGIN; DROP INDEX IF EXISTS main."i" CASCADE; COMMIT;
           CREATE INDEX IF NOT EXISTS "i" ON items (price))",
        "DROP INDEX i; CREATE INDEX i ON items (id); DROP INDEX i; CREATE INDEX i ON items (price)",
        "EXPLAIN ANALYZE DROP INDEX i; EXPLAIN ANALYZE CREATE INDEX i ON items (price)",
        "DROP INDEX i; CREATE INDEX i ON items (price); INSERT INTO items (name) VALUES ('nib')"}) {
    SCOPED_TRACE(script);
    EXPECT_THAT(write(script, "--dry-run").out, HasSubstr("index i"));
    EXPECT_EQ(write(script).status, 0);
    EXPECT_EQ(index_in_use(), "CREATE INDEX i ON items(price);\n2\n1\n");
    must(workspace().undo("shop/db"));
    EXPECT_EQ(shop->dump(), before);
  }
}

TEST_F(DuckdbIndex, SoCanOneInASandboxOrOnAnAttachedFile) {
  const std::string script = "DROP INDEX i; CREATE INDEX i ON items (price)";
  must(must(db().create_sandbox())->write("", script));
  const std::string sandbox = must(workspace().create_sandbox("shop/db")).name;
  must(resource(sandbox).write("", script));
  sh("cp shop.duckdb other.duckdb");
  EXPECT_EQ(write("ATTACH 'other.duckdb'; USE other;" + script).status, 0);
  EXPECT_THAT(sh("duckdb_shell other.duckdb <<<'SELECT sql FROM duckdb_indexes();'"),
              HasSubstr("(price)"));
}

TEST_F(DuckdbIndex, AFailureAfterwardsLeavesTheOldOne) {
  change_in_wal("INSERT INTO items (name) VALUES ('nib')");
  const std::string before = bytes();
  EXPECT_THAT(
      write("DETACH DATABASE IF EXISTS none; DROP INDEX i; CREATE INDEX i ON items (price); oops")
          .err,
      HasSubstr("oops"));
  EXPECT_EQ(bytes(), before);
  EXPECT_EQ(index_in_use(), "CREATE INDEX i ON items(\"name\");\n2\n1\n");
}

TEST_F(DuckdbIndex, AnAgentsSessionRefusesItInOneTransactionOnly) {
  {
    const auto session = must(engines::duckdb::connect_for_dbx({.database = shop->location()}, {}));
    const auto send = [&](const char* statement) {
      return sql::run_statement(*session, statement);
    };
    must(send("BEGIN"));
    must(send("DROP INDEX i"));
    EXPECT_THAT(send("CREATE UNIQUE INDEX i ON items (price)"),
                fails_with(kUnsupported, "commit in between"));
    must(send("CREATE INDEX other ON items (price)"));
    must(send("COMMIT"));
    must(send("DROP INDEX other"));
    must(send("CREATE INDEX i ON items (name)"));
    must(send("DROP INDEX i"));
    must(send("CREATE INDEX i ON items (price)"));
  }
  EXPECT_EQ(index_in_use(), "CREATE INDEX i ON items(price);\n2\n1\n");
}

}  // namespace
}  // namespace agents::test
