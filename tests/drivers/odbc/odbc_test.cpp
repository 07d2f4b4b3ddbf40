// The `odbc` type and the driver under it, against Debian's real ODBC drivers.

#include <array>

#include "base/text.hpp"
#include "drivers/odbc/connection.hpp"
#include "drivers/odbc/connection_strings.hpp"
#include "engines/postgres/database.hpp"

namespace agents::test {
namespace {

namespace odbc = drivers::odbc;

constexpr const char* kShop = R"sql(
  CREATE TABLE a_b (id INTEGER NOT NULL, code VARCHAR(20) NOT NULL, price NUMERIC(12,2) DEFAULT 5,
                    PRIMARY KEY (code, id));
  CREATE TABLE axb (id INTEGER PRIMARY KEY, x INTEGER, y VARCHAR(20),
                    FOREIGN KEY (y, x) REFERENCES a_b (code, id) ON DELETE CASCADE);
  CREATE INDEX by_y ON axb (y, id);
  CREATE VIEW ids AS SELECT id FROM axb;
  INSERT INTO a_b VALUES (1, 'é', 1.5);)sql";

class Odbc : public WorldTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    database->sql(kShop);
    sh("agents resource add odbc shop/db --connection-string " +
       shell_word(odbc_string(GetParam(), *database)));
  }

  [[nodiscard]] ResourceHandle db() const { return resource("shop/db"); }
  [[nodiscard]] Result<WriteResult> write(std::string_view script) const {
    return db().write({}, script, {.checkpoint = false});
  }

  std::unique_ptr<Database> database = make_database(GetParam(), *this, "shop");
};

INSTANTIATE_TEST_SUITE_P(Drivers, Odbc, testing::Values("mysql", "postgres", "sqlite"),
                         [](const auto& engine) { return "through_" + engine.param; });

void expect_the_shop(const TableInfo& parent, const TableInfo& child) {
  ASSERT_THAT(parent.columns, SizeIs(3));  // As a pattern, its name matches the other table too.
  EXPECT_EQ(parent.columns[1].name, "code");
  EXPECT_THAT(parent.columns[1].type, HasSubstr("(20)"));
  EXPECT_FALSE(parent.columns[1].nullable);
  EXPECT_THAT(parent.columns[2].type, HasSubstr("(12,2)"));
  EXPECT_THAT(parent.columns[2].default_value.value_or(""), StartsWith("5"));
  EXPECT_THAT(parent.primary_key, ElementsAre("code", "id"));
  EXPECT_THAT(parent.foreign_keys, IsEmpty());

  ASSERT_THAT(child.foreign_keys, SizeIs(1));
  EXPECT_THAT(child.foreign_keys[0].columns, ElementsAre("y", "x"));
  EXPECT_EQ(child.foreign_keys[0].referenced_table, "a_b");
  EXPECT_THAT(child.foreign_keys[0].referenced_columns, ElementsAre("code", "id"));
  EXPECT_EQ(child.foreign_keys[0].on_delete, "CASCADE");
  const auto index = std::ranges::find(child.indexes, "by_y", &IndexInfo::name);
  ASSERT_NE(index, child.indexes.end());
  EXPECT_THAT(index->columns, ElementsAre("y", "id"));
  EXPECT_FALSE(index->unique);
  EXPECT_EQ(std::ranges::count(child.indexes, true, &IndexInfo::primary), 1);
}

TEST_P(Odbc, ListsDescribesAndReads) {
  EXPECT_THAT(must(db().test()), HasSubstr("3 tables and views"));
  EXPECT_THAT(must(db().list_children({})), ElementsAre("a_b", "axb", "ids"));
  const std::vector<TableInfo> tables = must(db().describe({}));
  expect_the_shop(tables.at(0), tables.at(1));
  EXPECT_EQ(tables.at(2).type, "view");
  EXPECT_THAT(must(db().read({})).data, AllOf(HasSubstr("CREATE TABLE"), HasSubstr("by_y")));
}

TEST_P(Odbc, DescribesTriggers) {
  const Settings bodies = {{"mysql", "SET NEW.id = NEW.id"},
                           {"postgres", "EXECUTE FUNCTION suppress_redundant_updates_trigger()"},
                           {"sqlite", "BEGIN SELECT 1; END"}};
  database->sql("CREATE TRIGGER audit BEFORE UPDATE ON axb FOR EACH ROW " + bodies.at(GetParam()));
  const std::vector<TableInfo> tables = must(db().describe({}));
  EXPECT_THAT(tables.at(0).triggers, IsEmpty());
  ASSERT_THAT(tables.at(1).triggers, SizeIs(1));
  const TriggerInfo& trigger = tables.at(1).triggers[0];
  EXPECT_EQ(join({trigger.name, trigger.timing, trigger.event}, " "), "audit BEFORE UPDATE");
}

TEST(OdbcPlace, IsAllButTheLogin) {
  for (const char* text : {"Driver=X;Server=tcp:h;Project=a;Uid=me@org;Pwd={x;Host=y}",
                           "Driver=X;PWD=p@ss;Server=tcp:h;Project=a"}) {
    EXPECT_EQ(odbc::place_in(text), "Driver=X;Server=tcp:h;Project=a");
  }
}

TEST_P(Odbc, GivesValuesWhole) {
  const std::string text = replace_all(std::string(50'000, 'x'), "x", "é");
  database->sql(GetParam() == "postgres"
                    ? "CREATE TABLE v (n BIGINT, t TEXT, e TEXT, z TEXT, b BYTEA)"
                    : "CREATE TABLE v (n BIGINT, t MEDIUMTEXT, e TEXT, z TEXT, b BLOB)");
  const std::string bytes = GetParam() == "postgres" ? R"('\x00ff')" : "x'00ff'";
  must(write("INSERT INTO v VALUES (-9223372036854775807, '" + text + "', '', NULL, " + bytes +
             ")"));
  const Row expected = {std::int64_t{-9223372036854775807}, text, "", Null(), Bytes{{"\0\xff", 2}}};
  EXPECT_TRUE(must(db().query("SELECT * FROM v")).rows.at(0) == expected);
  EXPECT_TRUE(database->sql("SELECT t FROM v") == text + "\n");
  EXPECT_EQ(must(db().query("SELECT count(*), '007' FROM v")).rows.at(0),
            (Row{std::int64_t{1}, "007"}));
}

TEST_P(Odbc, AScriptIsAllOrNothing) {
  const std::string before = database->dump();
  EXPECT_THAT(write("DELETE FROM a_b;\nINSERT INTO nowhere VALUES (1)"),
              AllOf(fails_with(kEngine, "line 2"), fails_with(kEngine, "nothing was applied")));
  EXPECT_EQ(database->dump(), before);
  EXPECT_EQ(must(write("BEGIN; DELETE FROM a_b; ROLLBACK; UPDATE a_b SET price = 2;"
                       "DELETE FROM axb; INSERT INTO a_b VALUES (2, ';', 2)"))
                .rows_affected,
            2);
  EXPECT_EQ(database->sql("SELECT count(*) FROM a_b WHERE price = 2"), "2\n");
}

TEST_P(Odbc, ChangesNothingUnlessTheCheckpointIsWaived) {
  const std::string before = database->dump();
  EXPECT_THAT(db().write({}, "DELETE FROM a_b"), fails_with(kUnsupported, "--no-checkpoint"));
  EXPECT_THAT(db().remove("ids"), fails_with(kUnsupported, "--no-checkpoint"));
  EXPECT_THAT(db().write({}, "DELETE FROM a_b", {.checkpoint = false, .dry_run = true}),
              fails_with(kUnsupported, "dry runs"));
  EXPECT_THAT(db().create_sandbox(), fails_with(kUnsupported));
  EXPECT_THAT(db().create_sandbox(SandboxStrategy::kClone), fails_with(kUnsupported));
  EXPECT_THAT(db().create_checkpoint(), fails_with(kUnsupported, "not supported"));
  EXPECT_THAT(db().query("DELETE FROM a_b"), fails_with(kReadOnly));
  EXPECT_EQ(database->dump(), before);

  EXPECT_FALSE(must(db().remove("id_", {.checkpoint = false})).existed);
  EXPECT_TRUE(must(db().remove("ids", {.checkpoint = false})).existed);
  EXPECT_THAT(database->dump(), Not(HasSubstr("ids")));
}

TEST_P(Odbc, ComparesSchemas) {
  const auto other = make_database(GetParam(), *this, "other");
  other->sql(kShop);
  const std::string location = odbc_string(GetParam(), *other);
  EXPECT_TRUE(must(db().diff(location)).no_change);
  other->sql("ALTER TABLE a_b ADD COLUMN note TEXT");
  const std::vector<ObjectChange> changes = must(db().diff(location)).changes.database.objects;
  ASSERT_THAT(changes, SizeIs(1));
  EXPECT_THAT(changes[0].details, ElementsAre(StartsWith("column note added")));
  EXPECT_THAT(db().diff(location, {.data = true}), fails_with(kUnsupported));
}

class OdbcDrivers : public WorldTest {};

TEST_F(OdbcDrivers, StandardMetadataServesPostgresToo) {
  const PostgresDatabase database(*this, "shop");
  database.sql(std::string(kShop) + "CREATE SCHEMA other; CREATE TABLE other.a_b (wrong INTEGER)");
  const std::array profiles = {odbc::Profile{.name = "plain", .driver = "PostgreSQL Unicode"}};
  const sql::Login login{.host = "127.0.0.1",
                         .port = static_cast<unsigned>(std::stoi(PostgresDatabase::port())),
                         .database = database.name(),
                         .user = database.name(),
                         .password = PostgresDatabase::kPassword};
  const auto connection = must(odbc::connect(profiles, login, {}));
  EXPECT_THAT(must(connection->table_names()), ElementsAre("a_b", "axb", "ids"));
  expect_the_shop(must(connection->describe("a_b")), must(connection->describe("axb")));
  EXPECT_EQ(must(connection->metadata().columns({.schema = "other"}, "a_b")).at(0).name, "wrong");
  EXPECT_THAT(must(connection->metadata().triggers({}, "a_b")), IsEmpty());
  EXPECT_EQ(must(connection->switch_to({.schema = "other"})), "");
}

TEST_F(OdbcDrivers, PostgresRefusesAWriteThatHidesInAFunctionAndKeepsToItsSchema) {
  const PostgresDatabase database(*this, "shop");
  database.sql(R"sql(
    CREATE TABLE t (x INTEGER); CREATE SCHEMA "o'ther"; CREATE TABLE "o'ther".t (y INTEGER);
    CREATE FUNCTION "o'ther".f() RETURNS INTEGER LANGUAGE sql
      AS 'INSERT INTO public.t VALUES (1) RETURNING x')sql");
  sh(R"(agents resource add odbc db --schema "o'ther" --connection-string )" +
     shell_word(odbc_string("postgres", database)));
  EXPECT_THAT(resource("db").query("SELECT f()"), fails_with(kReadOnly));
  EXPECT_THAT(must(resource("db").query("SELECT * FROM t")).columns.names, ElementsAre("y"));
  must(resource("db").remove("t", {.checkpoint = false}));
  EXPECT_EQ(database.sql("SELECT count(*), to_regclass('\"o''ther\".t') FROM t"), "0|\n");
}

TEST_F(OdbcDrivers, KnowsADriverBehindADataSource) {
  sql("a.db", "CREATE TABLE t (x)");
  put("odbc.ini", "[shop]\nDriver=SQLite3\nDatabase=" + path("a.db").native() + "\n");
  // Without its profile, the driver would read this result whole. unixODBC leaks its cache of
  // the file when it is unloaded.
  EXPECT_EQ(sh("export ODBCINI=$PWD/odbc.ini LSAN_OPTIONS=detect_leaks=0;"
               "agents resource add odbc db --connection-string DSN=shop;"
               "agents resource query db --max-rows 1 --format csv " +
               shell_word(EngineTraits().endless_rows) + " | tail -1 | tr -d '\r'"),
            "1\n");
}

TEST_F(OdbcDrivers, SaysWhatIsMissingAndShowsNoPassword) {
  const Finished all = run(R"sh(set +e
    agents resource add odbc a --connection-string 'Driver=Nonesuch;Pwd=hunter2'
    agents resource add odbc b --connection-string "Driver=SQLite3;Database=$PWD/absent.db"
    agents resource add odbc c --connection-string 'postgres://u:hunter2@localhost/x'
    agents resource test a; agents resource ls b)sh");
  EXPECT_THAT(all.err, AllOf(HasSubstr("install the driver"), HasSubstr("names no ODBC driver"),
                             HasSubstr("that the database is there"), Not(HasSubstr("hunter2"))));
  EXPECT_FALSE(exists("absent.db"));
}

TEST_F(OdbcDrivers, TheCommandLoadsNoClientLibraryToStart) {
  EXPECT_THAT(sh("ldd $(command -v agents)"),
              AllOf(HasSubstr("libc.so"), Not(HasSubstr("odbc")), Not(HasSubstr("libpq")),
                    Not(HasSubstr("mariadb"))));
}

Result<std::string> string_for(const sql::Login& login) {
  constexpr std::array kProfiles = {
      odbc::Profile{.name = "one", .driver = "One", .default_port = 7, .defaults = "A=1;B={x;y}"},
      odbc::Profile{.name = "two", .driver = "Two", .connection = "Db={database}", .tls = "S=1"}};
  return odbc::choose_profile(kProfiles, login).and_then([&](const odbc::Profile& profile) {
    return odbc::connection_string(profile, login, sql::Access::kWrite);
  });
}

TEST(OdbcProfile, FillsItsTemplate) {
  EXPECT_EQ(must(string_for({.host = "h",
                             .database = "a{port}",
                             .user = "u",
                             .password = "p;}",
                             .options = "profile=one&a=2%263"})),
            "Driver=One;a=2&3;Server=h;Port=7;Database=a{port};UID=u;PWD={p;}}};B={x;y};");
  EXPECT_EQ(must(string_for({.database = "d", .profile = "two", .tls = true})),
            "Driver=Two;Db=d;S=1;");
  EXPECT_EQ(must(string_for({.host = "h", .options = "Driver=Other"})), "Driver=Other;Server=h;");
  EXPECT_EQ(must(string_for({.host = "h", .connection_string = "driver={one};Pwd={a;B=}}}"})),
            "driver={one};Pwd={a;B=}}};A=1;B={x;y};");
}

TEST(OdbcProfile, RefusesWhatItCannotPassOn) {
  EXPECT_THAT(string_for({.database = "d;Driver=x", .profile = "one"}),
              fails_with(kInvalidArgument, "semicolon"));
  EXPECT_THAT(string_for({.profile = "one", .tls = true}), fails_with(kUnsupported, "TLS"));
  EXPECT_THAT(string_for({.options = "profile=three"}), fails_with(kInvalidArgument, "one, two"));
  EXPECT_THAT(string_for({}), fails_with(kInvalidArgument, "no ODBC driver was named"));
}

}  // namespace
}  // namespace agents::test
