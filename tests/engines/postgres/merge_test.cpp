// What is particular to PostgreSQL in a revert. The rules themselves are in tests/contract.

#include "base/text.hpp"
#include "engines/postgres/shop.hpp"
#include "support/guarded_database.hpp"
#include "support/other_connection.hpp"

namespace agents::test {
namespace {

class PostgresMerge : public PostgresShop {
 protected:
  // The change lies between two checkpoints, and the later work after them.
  void arrange(const std::string& start, const std::string& change, const std::string& later) {
    start_from(start);
    database.sql(change);
    range = id + ".." + checkpoint("shop");
    database.sql(later);
  }

  [[nodiscard]] Result<RollbackResult> revert(const RevertOptions& how = {}) const {
    return workspace().revert({range}, how);
  }

  // In a dry run and under any choice, with nothing changed.
  [[nodiscard]] Conflict blocking_conflict() const {
    const std::string before = database.dump();
    const Conflicts foreseen = conflicts_of(revert({.dry_run = true}));
    const Conflicts met = conflicts_of(revert({.on_conflict = OnConflict::kOverwrite}));
    EXPECT_EQ(describe(foreseen), describe(met));
    EXPECT_EQ(database.dump(), before);
    return met.listed.at(0);
  }

  std::string range;
};

TEST_F(PostgresMerge, DroppedColumnsReturnAndLaterRowsGetTheirDefaults) {
  arrange(
      R"sql(CREATE TYPE size AS ENUM ('s', 'l'); CREATE DOMAIN score AS int DEFAULT 7;
    CREATE TABLE t (id int PRIMARY KEY, n serial UNIQUE, u uuid NOT NULL UNIQUE DEFAULT gen_random_uuid(),
      s size DEFAULT 'l', p score, at timestamptz DEFAULT '2020-01-02 03:04+05', note text CHECK (note <> ''));
    ALTER TABLE t ALTER note SET STATISTICS 5; INSERT INTO t (id, s, p) VALUES (1, 's', 1);
    DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET datestyle = German', current_database()); END $$)sql",
      "ALTER TABLE t DROP n, DROP u, DROP s, DROP p, DROP at; DROP TYPE size",
      R"sql(ALTER TABLE t ADD extra int DEFAULT 3, ADD CHECK (id > 0), ALTER id SET STATISTICS 9,
    SET (fillfactor = 70), REPLICA IDENTITY FULL; INSERT INTO t (id) VALUES (2), (3))sql");
  EXPECT_THAT(must(revert()).warnings, testing::Each(HasSubstr("a rebuild, with")));
  EXPECT_EQ(database.sql(R"sql(INSERT INTO t (id) VALUES (4);
    SELECT id, s, p, at = '2020-01-01 22:04Z', extra FROM t ORDER BY 1;
    SELECT max(n), count(DISTINCT u) FROM t; SELECT reloptions FROM pg_class WHERE relname = 't')sql"),
            "1|s|1|t|3\n2|l|7|t|3\n3|l|7|t|3\n4|l|7|t|3\n4|4\n{fillfactor=70}\n");
}

TEST_F(PostgresMerge, PartitionsAndChildrenMergeWithTheirParents) {
  arrange(
      R"sql(CREATE TABLE p (id int PRIMARY KEY, a text DEFAULT 'd', b text) PARTITION BY RANGE (id);
    CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (0) TO (10); CREATE TABLE p2 PARTITION OF p DEFAULT;
    CREATE TABLE up (x int, y int DEFAULT 5); CREATE TABLE down (z int) INHERITS (up);
    INSERT INTO p VALUES (1, 'a', 'b'), (11, 'c', 'd'); INSERT INTO down VALUES (1, 2, 3))sql",
      "ALTER TABLE p DROP a; UPDATE p SET id = 12 WHERE id = 1; ALTER TABLE up DROP y",
      "INSERT INTO p VALUES (2, 'later'); INSERT INTO down VALUES (7, 8)");
  must(revert());
  EXPECT_EQ(database.sql("TABLE p ORDER BY 1; TABLE down ORDER BY 1"),
            "1|a|b\n2|d|later\n11|c|d\n1|2|3\n7|5|8\n");

  database.sql(
      "CREATE TABLE p3 PARTITION OF p FOR VALUES FROM (20) TO (30);"
      "INSERT INTO p VALUES (20), (21); UPDATE p SET b = 'x'");
  must(workspace().rollback(id, {.selection = {.tables = {"p"}, .where = "p.id IN (11, 20)"}}));
  EXPECT_EQ(database.sql("SELECT id, b FROM p ORDER BY 1"), "1|x\n2|x\n11|d\n21|x\n");
}

TEST_F(PostgresMerge, NoCascadeOrUncheckedKeyHidesAnOrphan) {
  arrange(
      R"sql(CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE child (id int PRIMARY KEY, parent int);
    INSERT INTO child VALUES (1, 99); ALTER TABLE child ADD CONSTRAINT owner FOREIGN KEY (parent)
      REFERENCES parent ON DELETE SET NULL NOT VALID)sql",
      "INSERT INTO parent VALUES (5)", "INSERT INTO child VALUES (2, 5)");
  const Conflict conflict = blocking_conflict();
  EXPECT_EQ(conflict.kind, Conflict::Kind::kConstraint);
  EXPECT_EQ(conflict.object, "child");
  EXPECT_EQ(conflict.key.at(0).value, Value(std::int64_t{2}));
  EXPECT_THAT(conflict.reason, HasSubstr("'owner'"));

  enrol({"child"});
  EXPECT_EQ(blocking_conflict().object, "child");
  enrol({"!child"});
  database.sql("DELETE FROM child WHERE id = 2; INSERT INTO parent VALUES (6)");
  must(revert());
  EXPECT_EQ(database.sql("TABLE parent; TABLE child"), "6\n1|99\n");
}

TEST_F(PostgresMerge, EveryRowThatBreaksAConstraintIsListed) {
  arrange(
      R"sql(CREATE TABLE p (id int PRIMARY KEY) PARTITION BY RANGE (id); CREATE TABLE p1 PARTITION OF p DEFAULT;
    CREATE TABLE c (id int PRIMARY KEY, p int REFERENCES p ON DELETE CASCADE, name text, n int);
    CREATE UNIQUE INDEX named ON c (lower(name)) WHERE id > 0; INSERT INTO p VALUES (1), (2);
    INSERT INTO c VALUES (1, 1, 'a', 0), (2, 2, 'b', 0), (3, NULL, 'c', NULL), (4, 1, NULL, 9))sql",
      "DELETE FROM c; INSERT INTO p VALUES (5), (6)",
      R"sql(DELETE FROM p WHERE id = 2; ALTER TABLE c ALTER n SET NOT NULL, ADD CONSTRAINT small CHECK (n < 9);
    INSERT INTO c VALUES (11, 5, 'A', 0), (12, 6, NULL, 0), (13, 1, 'C', 0), (-1, 1, 'b', 0))sql");
  std::vector<std::string> found;
  for (const Conflict& conflict : conflicts_of(revert()).listed) {
    found.push_back(std::to_string(std::get<std::int64_t>(conflict.key.at(0).value)) + " " +
                    std::string(split(conflict.reason, '\'').at(1)));
  }
  EXPECT_THAT(found, testing::UnorderedElementsAre("3 n", "4 small", "11 named", "13 named",
                                                   "2 c_p_fkey", "11 c_p_fkey", "12 c_p_fkey"));
}

TEST_F(PostgresMerge, WhatKeepsItsTextFollowsARenamedTableOrAPartition) {
  arrange(
      R"sql(CREATE TABLE t (id serial PRIMARY KEY); CREATE TABLE p (id int PRIMARY KEY) PARTITION BY LIST (id);
    CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1); CREATE TABLE c (p int REFERENCES p);
    INSERT INTO p VALUES (1); INSERT INTO c VALUES (1))sql",
      R"sql(ALTER TABLE t RENAME TO u; DELETE FROM c; ALTER TABLE p DETACH PARTITION p1; DROP TABLE p1;
    CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2))sql",
      "CREATE TABLE later ()");
  must(revert());
  database.sql("DROP TABLE later");
  EXPECT_EQ(database.dump(), original);
}

TEST_F(PostgresMerge, AKeyDoesNotReturnWithoutItsPartInALaterPartition) {
  arrange("CREATE TABLE p (id int PRIMARY KEY) PARTITION BY RANGE (id)",
          "ALTER TABLE p DROP CONSTRAINT p_pkey", "CREATE TABLE later PARTITION OF p DEFAULT");
  EXPECT_THAT(blocking_conflict().reason, HasSubstr("the partition 'later' would lack"));
}

TEST_F(PostgresMerge, RowsThatAPolicyHidesMergeLikeOthers) {
  const std::string unforced = "ALTER TABLE t NO FORCE ROW LEVEL SECURITY;";
  const std::string forced = ";ALTER TABLE t FORCE ROW LEVEL SECURITY";
  arrange(
      R"sql(CREATE TABLE t (id int PRIMARY KEY, tenant text); INSERT INTO t VALUES (1, 'a'), (2, 'b');
    CREATE POLICY own ON t USING (tenant = 'a'); ALTER TABLE t ENABLE ROW LEVEL SECURITY)sql" +
          forced,
      unforced + "DELETE FROM t" + forced, unforced + "INSERT INTO t VALUES (3, 'b')" + forced);
  must(revert());
  EXPECT_EQ(database.sql("TABLE t"), "1|a\n");
  EXPECT_EQ(database.admin("TABLE t ORDER BY 1"), "1|a\n2|b\n3|b\n");
}

TEST_F(PostgresMerge, AConstraintThatReturnsIsNotWeakened) {
  arrange("CREATE TABLE t (id int PRIMARY KEY, n int CONSTRAINT small CHECK (n < 9))",
          "ALTER TABLE t DROP CONSTRAINT small", "INSERT INTO t VALUES (1, 10)");
  EXPECT_THAT(blocking_conflict().reason, HasSubstr("'small'"));
}

TEST_F(PostgresMerge, WhatLaterWorkIsBuiltOnStays) {
  arrange("CREATE TABLE t (id int PRIMARY KEY)",
          "ALTER TABLE t ADD c int; CREATE TYPE e AS ENUM ('x'); CREATE SCHEMA s", "");
  for (const auto& [later, removal] : std::vector<std::pair<std::string, std::string>>{
           {"CREATE VIEW later AS SELECT c FROM t", "DROP VIEW later"},
           {"ALTER TABLE t ADD CONSTRAINT later CHECK (c > 0)",
            "ALTER TABLE t DROP CONSTRAINT later"},
           {"CREATE TABLE s.later (x e)", "DROP TABLE s.later"}}) {
    SCOPED_TRACE(later);
    database.sql(later);
    EXPECT_EQ(blocking_conflict().kind, Conflict::Kind::kSchema);
    database.sql(removal);
  }
  must(revert());
  EXPECT_EQ(database.dump(), original);
}

TEST_F(PostgresMerge, ALargeObjectMergesAsAWhole) {
  arrange("SELECT lo_from_bytea(1, 'one'), lo_from_bytea(2, 'two'), lo_from_bytea(3, 'three')",
          "SELECT lo_unlink(1), lo_put(2, 0, 'T'), lo_from_bytea(4, 'four')",
          "SELECT lo_put(2, 40000, 'far'), lo_put(3, 0, 'T')");
  EXPECT_EQ(conflicts_of(revert()).count, 1);
  must(revert({.on_conflict = OnConflict::kSkip}));
  EXPECT_EQ(database.sql("SELECT oid, encode(lo_get(oid, 0, 3), 'escape') FROM "
                         "pg_largeobject_metadata ORDER BY 1"),
            "1|one\n2|Two\n3|Thr\n");
}

TEST_F(PostgresMerge, AConditionCanNeitherWriteNorRunASecondStatement) {
  arrange(
      R"sql(CREATE TABLE t (id serial PRIMARY KEY, n int, twice int GENERATED ALWAYS AS (2 * n) STORED);
    INSERT INTO t (n) VALUES (1), (2);
    CREATE FUNCTION wipe() RETURNS bool LANGUAGE sql AS 'DELETE FROM t RETURNING true')sql",
      "UPDATE t SET n = n + 10", "");
  const std::string before = database.dump();
  const auto roll_back_where = [&](const std::string& condition) {
    return workspace().rollback(id, {.selection = {.tables = {"t"}, .where = condition}});
  };
  for (const char* condition : {"true; DROP TABLE t", "true)) UNION SELECT ((1", "wipe()",
                                "nextval('t_id_seq') > 0", "missing = 1", "id = '"}) {
    EXPECT_THAT(roll_back_where(condition), fails_with(kInvalidArgument, "condition")) << condition;
  }
  EXPECT_EQ(database.dump(), before);
  must(roll_back_where("t.twice = 4 -- as it was"));
  EXPECT_EQ(database.sql("SELECT n FROM t ORDER BY id"), "11\n2\n");
}

TEST_F(PostgresMerge, ARevertOfRowsLeavesOtherTablesToTheirWriters) {
  arrange("CREATE TABLE t (id serial PRIMARY KEY); CREATE TABLE orders (id serial PRIMARY KEY)",
          "INSERT INTO t DEFAULT VALUES", "");
  OtherConnection app(*this, database);
  app.run("BEGIN; INSERT INTO orders DEFAULT VALUES;");
  must(revert());
  EXPECT_EQ(app.run("COMMIT;"), "");
  EXPECT_EQ(database.sql("TABLE t; TABLE orders; SELECT nextval('orders_id_seq')"), "1\n2\n");
}

TEST_F(PostgresMerge, ASequenceThatFallsOrWasRenamedIsNotSetBack) {
  arrange("CREATE SEQUENCE down INCREMENT -1; CREATE SEQUENCE up",
          "SELECT nextval('down'), nextval('up'); ALTER SEQUENCE up RENAME TO other",
          "SELECT nextval('down'), nextval('other')");
  must(revert());
  EXPECT_EQ(database.sql("SELECT nextval('down'), nextval('up')"), "-3|3\n");
}

TEST_F(PostgresMerge, AScriptPointsValuesAtATableThatItRebuilds) {
  start_from("CREATE TABLE t (a int, b int); CREATE TABLE names AS SELECT 't'::regclass AS name");
  database.sql("ALTER TABLE t DROP a");
  std::string script;
  must(workspace().diff_sql(checkpoint("shop"), id, [&](std::string_view part) {
    script += part;
    return Result<void>();
  }));
  database.sql(script);
  EXPECT_EQ(database.dump(), original);
}

TEST_F(PostgresMerge, ADiffSaysWhichTableEachPartBelongsTo) {
  start_from("CREATE SCHEMA s; CREATE TABLE s.other (id int PRIMARY KEY)");
  database.sql(
      R"sql(CREATE TABLE s."a b" (id serial PRIMARY KEY, n int GENERATED ALWAYS AS IDENTITY,
      o int REFERENCES s.other); CREATE INDEX i ON s."a b" (o); COMMENT ON INDEX s.i IS 'x';
    CREATE TRIGGER g BEFORE UPDATE ON s."a b" FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
    CREATE POLICY p ON s."a b" USING (o IN (TABLE s.other)); GRANT SELECT (o) ON s."a b" TO PUBLIC)sql");
  const std::vector<ObjectChange> changes = changes_since(id).database.objects;
  EXPECT_GT(changes.size(), 12);
  for (const ObjectChange& change : changes) {
    EXPECT_EQ(change.table, change.type == "table" ? "" : "s.a b") << change.type << change.name;
  }
}

}  // namespace
}  // namespace agents::test
