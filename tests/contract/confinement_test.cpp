// Confined SQL, as sandboxes and MCP clients send it, keeps to its database on every engine.

#include "agents/database_handler.hpp"
#include "base/text.hpp"
#include "engines/mysql/database.hpp"
#include "engines/postgres/database.hpp"

namespace agents::test {
namespace {

// In the scripts, {in} is a file that exists, {out} one that must not come to, and {other} another
// database.
struct Case {
  std::string engine;
  std::vector<std::string> reaching;
  std::string ordinary;
};

std::vector<Case> cases() {
  return {
      {"sqlite",
       {"ATTACH '{out}' AS a", "ATTACH '{out}' || '' AS a", "ATTACH 'file:{out}?mode=rwc' AS a",
        "VACUUM INTO '{out}'", "SELECT load_extension('{in}')", "SELECT readfile('{in}')"},
       "CREATE TEMP TABLE u AS SELECT * FROM t; PRAGMA user_version = 2; ANALYZE; VACUUM"},
      {"duckdb",
       {"ATTACH '{out}' AS a", "COPY t TO '{out}'", "COPY t FROM '{in}'", "EXPORT DATABASE '{out}'",
        "SELECT * FROM read_text('{in}')", "SELECT * FROM '{in}'", "SELECT * FROM glob('{in}')",
        "SET enable_external_access = true", "PRAGMA profiling_output = '{out}'"},
       "CREATE TEMP TABLE u AS SELECT * FROM t; CREATE MACRO twice(x) AS 2 * x; SET threads = 1"},
      {"postgres",
       {"COPY t TO '{out}'", "COPY t FROM '{in}'", "COPY t FROM PROGRAM 'echo 1'",
        "SELECT pg_read_file('{in}')", "SELECT * FROM pg_catalog.pg_ls_dir('.')",
        "SELECT pg_stat_file('{in}')", "SELECT lo_import('{in}')", "LOAD 'auto_explain'",
        "DO $$ BEGIN COPY t TO '{out}'; END $$",
        "DO 'BEGIN EXECUTE ''COPY t TO ''''{out}''''''; END'",
        "CREATE FUNCTION f() RETURNS text LANGUAGE sql AS $b$ SELECT pg_read_file('{in}') $b$",
        "CREATE FUNCTION f(int) RETURNS int LANGUAGE internal AS 'int4abs'",
        "CREATE SERVER s FOREIGN DATA WRAPPER nowhere", "DELETE FROM ONLY public.far",
        "ALTER DATABASE {other} CONNECTION LIMIT 9", "GRANT pg_monitor TO {other}",
        "REASSIGN OWNED BY {other} TO admin"},
       R"(COPY t FROM stdin;
2
\.
CREATE TABLE database (role text, load int); GRANT SELECT ON database TO PUBLIC;
ALTER TABLE database DROP role; COMMENT ON TABLE t IS 'COPY t TO ''x''';
DO $$ DECLARE load int; BEGIN load := 1; UPDATE t SET x = load;
  EXECUTE format('ALTER DATABASE %I SET work_mem = 999', current_database()); END $$; VACUUM)"},
      {"mysql",
       {"SELECT 1 INTO OUTFILE '{out}'", "SELECT 1 INTO DUMPFILE '{out}'",
        "SELECT LOAD_FILE('{in}')", "LOAD DATA INFILE '{in}' INTO TABLE t", "USE {other}",
        "SELECT * FROM {other}.far", "SHOW TABLES FROM {other}", "SELECT * FROM far",
        "CALL dynamic('DO 1')", "PREPARE p FROM 'SELECT * FROM {other}.far'",
        "EXECUTE IMMEDIATE concat('DO', ' 1')", "BEGIN NOT ATOMIC DROP DATABASE {other}; END",
        "SET STATEMENT sql_mode = '' FOR USE {other}",
        "CREATE EVENT e ON SCHEDULE AT '2037-01-01' DO DROP USER {other}",
        "CREATE PROCEDURE p() BEGIN PREPARE s FROM @s; END",
        "CREATE TABLE u (x INT) DATA DIRECTORY = '{out}'",
        "CREATE TABLE u (x INT) ENGINE = FEDERATED"},
       "CREATE TABLE u (role INT, user INT, password INT, KEY k (user)); ALTER TABLE u DROP role;"
       "CREATE PROCEDURE p() BEGIN IF TRUE THEN UPDATE u USE INDEX (k) SET password = 1; END IF; "
       "END;"
       "CALL p(); SET @s = IF(TRUE, 'ALTER TABLE u ADD y INT', 'DO 1'); PREPARE s FROM @s; EXECUTE "
       "s;"
       "SELECT u.y FROM u, information_schema.engines"}};
}

class Confinement : public WorldTest, public testing::WithParamInterface<Case> {
 protected:
  // On a server the login may do anything, so that every refusal is ours.
  void SetUp() override {
    put("in.csv", "1\n");
    database->sql("CREATE TABLE t (x INTEGER); INSERT INTO t VALUES (1);");
    other->sql("CREATE TABLE far (x INTEGER);");
    if (const auto* postgres = dynamic_cast<const PostgresDatabase*>(database.get())) {
      postgres->admin(
          "ALTER ROLE :it SUPERUSER; CREATE FOREIGN DATA WRAPPER nowhere;"
          "CREATE SERVER away FOREIGN DATA WRAPPER nowhere; CREATE FOREIGN TABLE far () SERVER "
          "away");
    }
    if (const auto* mysql = dynamic_cast<const MysqlDatabase*>(database.get())) {
      mysql->as_root("GRANT ALL ON *.* TO {}");
      mysql->sql(
          filled("CREATE VIEW far AS SELECT * FROM {other}.far;\nDELIMITER //\n"
                 "CREATE PROCEDURE dynamic(s TEXT) BEGIN SET @s = s; PREPARE p FROM @s; END"));
    }
  }

  [[nodiscard]] std::string filled(std::string script) const {
    script = replace_all(script, "{in}", path("in.csv").native());
    script = replace_all(script, "{out}", path("out").native());
    return replace_all(script, "{other}", settings_of(*other)["dbname"]);
  }

  std::unique_ptr<Database> other = make_database(GetParam().engine, *this, "other");
  std::unique_ptr<Database> database = make_database(GetParam().engine, *this, "it");
  std::unique_ptr<DatabaseResourceHandler> confined = must(DatabaseResourceHandler::create(
      GetParam().engine, {.settings = settings_of(*database), .confined = true}));
};

INSTANTIATE_TEST_SUITE_P(Engines, Confinement, testing::ValuesIn(cases()),
                         [](const auto& each) { return each.param.engine; });

TEST_P(Confinement, RefusesWhatReachesBeyondTheDatabase) {
  const std::string original = database->dump() + other->dump();
  const bool is_server = settings_of(*database).contains("dbname");
  for (const std::string& script : GetParam().reaching) {
    QueryResult rows;
    const auto read = confined->query(filled(script), {}, rows, {});
    const auto written = confined->write("", filled(script), {});
    EXPECT_FALSE(read || written) << script;
    if (!is_server) continue;
    const auto is_ours =
        testing::AnyOf(fails_with(kPermissionDenied, "keep to"), fails_with(kReadOnly));
    EXPECT_THAT(read, is_ours) << script;
    EXPECT_THAT(written, is_ours) << script;
  }
  EXPECT_FALSE(exists("out"));
  EXPECT_EQ(database->dump() + other->dump(), original);
}

TEST_P(Confinement, AdmitsOrdinarySql) {
  must(confined->write("", "INSERT INTO t VALUES (1); CREATE INDEX i ON t (x);", {}));
  must(confined->write("", GetParam().ordinary, {}));
  QueryResult result;
  must(confined->query("SELECT max(t.x) FROM t", {}, result, {}));
  EXPECT_THAT(result.rows, ElementsAre(ElementsAre(Value(std::int64_t{1}))));
}

}  // namespace
}  // namespace agents::test
