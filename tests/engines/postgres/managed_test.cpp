#include "engines/postgres/managed.hpp"

namespace agents::test {
namespace {

TEST_F(PostgresManaged, WhatTheLoginCannotReachIsNamedOnce) {
  const Diagnosis diagnosis = must(workspace().doctor("shop")).at(0);
  EXPECT_TRUE(diagnosis.restorable);
  std::string report;
  for (const Finding& each : diagnosis.findings) report += each.problem + ": " + each.fix + "\n";
  for (const char* words : {"GRANT USAGE ON SCHEMA vault TO", "GRANT SELECT ON auth.tokens TO",
                            "'extensions.jobs'", "GRANT INSERT, UPDATE, DELETE ON logs.ddl TO",
                            "session_replication_role", "'pg_stat_statements'"}) {
    EXPECT_THAT(report, HasSubstr(words));
  }
  EXPECT_EQ(database.dump(), original);
  database.sql("UPDATE orders SET total = 0");
  EXPECT_THAT(must(it().create_checkpoint()).warnings, IsEmpty());
}

TEST_F(PostgresManaged, RowsReturnWithoutAnyDdl) {
  for (const char* change :
       {"UPDATE auth.users SET email = upper(email)", "UPDATE orders SET total = 0",
        "INSERT INTO orders (buyer) VALUES (1)", "INSERT INTO auth.users (email) VALUES ('cy@x')",
        "DELETE FROM profiles", "DELETE FROM auth.users"}) {
    database.sql(change);
    rollback(id);
    EXPECT_EQ(database.dump(), original) << change;
  }
}

TEST_F(PostgresManaged, DefinitionsReturnAndThePlatformsWorkStays) {
  as_platform("INSERT INTO vault.secrets (body) VALUES ('more'); CREATE TABLE vault.keys ()");
  const std::string wanted = dump_without_log();
  for (const char* change : {"ALTER TABLE orders ADD note text", "DROP TABLE profiles CASCADE",
                             "DROP FUNCTION welcome CASCADE"}) {
    database.sql(change);
    EXPECT_THAT(must(workspace().rollback(id)).warnings, Contains(HasSubstr("'logs.ddl' differ")));
    EXPECT_EQ(dump_without_log(), wanted) << change;
  }
}

TEST_F(PostgresManaged, NoCascadeReachesRowsThatTheLoginCannotSee) {
  database.sql("INSERT INTO auth.users (email) VALUES ('cy@x')");
  as_platform("INSERT INTO auth.tokens VALUES (3)");
  const std::string changed = database.dump();
  EXPECT_THAT(workspace().rollback(id), fails_with(kConflict, "rows of 'auth.tokens'"));
  EXPECT_EQ(database.dump(), changed);
}

TEST_F(PostgresManaged, ATriggerThatKeepsTheRowsFromReturningNeedsAGrant) {
  as_platform(R"sql(ALTER TABLE auth.users ADD version int DEFAULT 0;
    CREATE FUNCTION auth.bump() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.version := OLD.version + 1; RETURN NEW; END';
    CREATE TRIGGER bump BEFORE UPDATE ON auth.users FOR EACH ROW EXECUTE FUNCTION auth.bump())sql");
  start_from("");
  database.sql("UPDATE auth.users SET email = upper(email); UPDATE orders SET total = 0");
  for (const bool dry_run : {true, false}) {
    EXPECT_THAT(workspace().rollback(id, {.dry_run = dry_run}),
                AllOf(fails_with(kEngine, "GRANT SET ON PARAMETER session_replication_role"),
                      fails_with(kEngine, "--skip-unrestorable")));
  }
  EXPECT_THAT(must(workspace().rollback(id, {.skip_unrestorable = true})).warnings,
              Contains(HasSubstr("'auth.users' differ")));
  EXPECT_EQ(database.sql("SELECT sum(total) FROM orders"), "30\n");
  database.admin("GRANT SET ON PARAMETER session_replication_role TO :it");
  rollback(id);
  EXPECT_EQ(database.dump(), original);
}

TEST_F(PostgresManaged, AnothersDefinitionIsRefusedWithAnOfferOfTheRest) {
  for (const char* change :
       {"GRANT SELECT ON auth.users TO PUBLIC", "ALTER TABLE auth.users ADD phone text"}) {
    SCOPED_TRACE(change);
    as_platform(change);
    const std::string wanted = dump_without_log();
    database.sql("DELETE FROM orders; ALTER TABLE profiles ADD age int");
    EXPECT_THAT(workspace().rollback(id),
                AllOf(fails_with(kPermissionDenied, "GRANT \"" + platform),
                      fails_with(kPermissionDenied, "--skip-unrestorable")));
    EXPECT_THAT(must(workspace().rollback(id, {.skip_unrestorable = true})).warnings,
                Contains(HasSubstr("the login cannot restore the")));
    EXPECT_EQ(dump_without_log(), wanted);
  }
}

TEST_F(PostgresManaged, OnlyTheChosenSchemasAreCovered) {
  database.sql(
      "CREATE SCHEMA a; CREATE SCHEMA b; CREATE TABLE a.t AS SELECT 1 AS x; CREATE TABLE b.t AS "
      "TABLE a.t");
  const std::string whole = checkpoint("shop");
  sh("agents resource add postgres shop/db --update --schema public --schema a");
  const std::string narrow = checkpoint("shop");
  for (const std::string& saved : {narrow, whole}) {
    database.sql("DELETE FROM orders; DROP TABLE a.t; UPDATE b.t SET x = x + 1; CREATE VIEW b.v" +
                 saved + " AS SELECT");
    EXPECT_THAT(sh("agents diff " + saved), AllOf(HasSubstr("a.t"), Not(HasSubstr("b."))));
    rollback(saved);
  }
  EXPECT_EQ(database.sql("SELECT count(*) FROM orders; TABLE a.t; TABLE b.t; SELECT count(*) FROM "
                         "pg_views WHERE schemaname = 'b'"),
            "2\n1\n3\n2\n");

  const SandboxInfo sandbox = must(workspace().create_sandbox("shop/db"));
  must(resource(sandbox.name)
           .write("", "UPDATE orders SET total = 7 FROM auth.users u WHERE u.id = buyer"));
  must(workspace().commit_sandbox(sandbox.name));
  EXPECT_EQ(database.sql("SELECT sum(total) FROM orders"), "14\n");

  sh("agents resource add postgres shop/db --update --schema pubilc");
  EXPECT_THAT(run("agents doctor shop").out, HasSubstr("there is no schema 'pubilc'"));
}

TEST_F(PostgresManaged, ADryRunLeavesNoTrace) {
  const auto rows_changed_by = [&](const char* script) {
    const WriteResult result = must(it().write("", script, {.dry_run = true}));
    return result.changes.value_or(ResourceChanges()).database.tables.at(0).total();
  };
  EXPECT_EQ(rows_changed_by("INSERT INTO auth.users (email) VALUES ('cy@x')"), 1);
  EXPECT_EQ(rows_changed_by("ALTER TABLE orders ADD x int; INSERT INTO orders DEFAULT VALUES"), 1);
  database.admin("ALTER ROLE :it NOCREATEDB");  // These two need no clone.
  EXPECT_EQ(rows_changed_by("UPDATE orders SET total = 0"), 2);
  EXPECT_EQ(rows_changed_by("DELETE FROM profiles WHERE id = 1"), 1);
  EXPECT_EQ(database.dump(), original);
}

TEST_F(PostgresManaged, ASandboxCommitsOnlyItsOwnChanges) {
  const SandboxInfo sandbox = must(workspace().create_sandbox("shop/db"));
  EXPECT_THAT(sandbox.warnings, Not(Contains(HasSubstr("not exact"))));
  const char* change =
      "ALTER TABLE orders RENAME TO sales; INSERT INTO auth.users (email) VALUES ('cy@x');"
      "CREATE TABLE carts (owner int REFERENCES auth.users)";
  must(resource(sandbox.name).write("", change));
  const std::string table = database.sql("SELECT 'orders'::regclass::oid");
  EXPECT_TRUE(must(workspace().commit_sandbox(sandbox.name)).discarded);
  EXPECT_EQ(database.sql("SELECT 'sales'::regclass::oid"), table);
  const std::string committed = dump_without_log();
  rollback(id);
  database.sql(change);
  EXPECT_EQ(dump_without_log(), committed);
}

TEST_F(PostgresManaged, ASandboxCannotCommitWhatTheLoginMayNotDo) {
  for (const char* change :
       {"INSERT INTO logs.ddl (tag) VALUES ('forged')", "ALTER TABLE auth.users ADD phone text"}) {
    const SandboxInfo sandbox = must(workspace().create_sandbox("shop/db"));
    must(resource(sandbox.name).write("", change));
    EXPECT_THAT(workspace().commit_sandbox(sandbox.name),
                AllOf(fails_with(kPermissionDenied, "GRANT"),
                      Not(fails_with(kPermissionDenied, "--skip"))));
    EXPECT_EQ(database.dump(), original);
  }
}

// Each needs a server that has its extension.
class PostgresOwnServerExtension : public PostgresManaged {
 protected:
  // Runs the statements that the error gives.
  template <class T>
  void follow_advice(const Result<T>& failed) const {
    ASSERT_FALSE(failed);
    const std::string& hint = failed.error().hint;
    const std::size_t start = hint.find("in psql: ");
    ASSERT_NE(start, std::string::npos) << describe(failed.error());
    database.admin(hint.substr(start, hint.rfind(';') + 1 - start).substr(sizeof "in psql:"));
  }

  void expect_all_to_work_with(const std::string& extension, const std::string& type,
                               const std::string& index, const std::string& value,
                               const std::string& other_value) {
    database.admin("CREATE EXTENSION " + extension +
                   " SCHEMA extensions; ALTER DATABASE :it SET search_path = public, extensions");
    start_from("CREATE TABLE places (id serial PRIMARY KEY, spot " + type +
               "); CREATE INDEX ON places USING " + index + "; INSERT INTO places (spot) VALUES (" +
               value + ")");
    const std::string update = "UPDATE places SET spot = " + other_value;
    EXPECT_TRUE(must(it().write("", update, {.dry_run = true})).changes.has_value());
    database.sql(update);
    rollback(id);
    EXPECT_EQ(database.dump(), original);

    follow_advice(workspace().create_sandbox("shop/db"));
    const SandboxInfo sandbox = must(workspace().create_sandbox("shop/db"));
    must(resource(sandbox.name).write("", update));
    EXPECT_TRUE(must(workspace().commit_sandbox(sandbox.name)).discarded);
    EXPECT_EQ(changes_since(id).database.tables.at(0).updated, 1);

    database.admin("DROP EXTENSION " + extension + " CASCADE");
    follow_advice(workspace().rollback(id));
    rollback(id);
    EXPECT_EQ(dump_without_log(), without_log(original));
  }
};

TEST_F(PostgresOwnServerExtension, Postgis) {
  expect_all_to_work_with("postgis", "geometry(Point, 4326)", "gist (spot)",
                          "'SRID=4326;POINT(0.1 2)'", "ST_Translate(spot, 1, 1)");
}

TEST_F(PostgresOwnServerExtension, Pgvector) {
  expect_all_to_work_with("vector", "vector(2)", "hnsw (spot vector_l2_ops)", "'[0.1,2]'",
                          "spot + '[1,1]'");
}

}  // namespace
}  // namespace agents::test
