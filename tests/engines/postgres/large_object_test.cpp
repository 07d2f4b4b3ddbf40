#include "engines/postgres/shop.hpp"

namespace agents::test {
namespace {

class PostgresLargeObjects : public PostgresShop {};

constexpr const char* kDocuments = R"sql(
  CREATE TABLE documents AS SELECT lo_from_bytea(0, 'contract') AS body;
  SELECT lo_from_bytea(2, convert_to(string_agg(md5(n::text), ''), 'UTF8')) FROM generate_series(1, 4000) n;
  SELECT lo_create(3), lo_create(4), lo_put(4, 200000, '\x01000000');
  COMMENT ON LARGE OBJECT 2 IS E'It''s\tlong\\';
  GRANT SELECT ON LARGE OBJECT 2 TO PUBLIC;
  GRANT ALL ON LARGE OBJECT 2 TO pg_monitor WITH GRANT OPTION;)sql";

TEST_F(PostgresLargeObjects, EachKindOfChangeIsShownAndTakenBack) {
  start_from(kDocuments);
  for (const char* change :
       {"SELECT lo_unlink(body) FROM documents; DELETE FROM documents",
        "SELECT lo_unlink(oid) FROM pg_largeobject_metadata", "SELECT lo_put(2, 40000, 'x')",
        "SELECT lo_put(2, 500000, 'longer')", "SELECT lo_put(4, 70000, 'in a hole')",
        R"(SELECT lo_put(3, 0, '\x00'))", "SELECT lo_truncate(lo_open(2, x'20000'::int), 32768)",
        "SELECT lo_from_bytea(5, 'new')", "COMMENT ON LARGE OBJECT 2 IS NULL",
        "REVOKE ALL ON LARGE OBJECT 2 FROM PUBLIC",
        "GRANT UPDATE ON LARGE OBJECT 3 TO pg_monitor"}) {
    SCOPED_TRACE(change);
    database.sql(change);
    EXPECT_FALSE(changes_since(id).empty());
    expect_exact_rollback();
  }
}

TEST_F(PostgresLargeObjects, TheDiffHasTheBytesAndUndoBringsThemBack) {
  start_from("SELECT lo_from_bytea(7, 'old')");
  database.sql("SELECT lo_put(7, 0, 'new')");
  const TableChange blocks = changes_since(id).database.tables.at(0);
  EXPECT_EQ(blocks.name, "pg_catalog.pg_largeobject");
  EXPECT_EQ(blocks.rows.at(0).cells.back().before, Value(Bytes{"old"}));
  EXPECT_EQ(blocks.rows.at(0).cells.back().after, Value(Bytes{"new"}));
  expect_exact_rollback();
  must(workspace().undo("shop"));
  EXPECT_EQ(database.sql("SELECT encode(lo_get(7), 'escape')"), "new\n");
  expect_exact_rollback();
  database.sql("SELECT lo_put(7, 0, 'N')");
  EXPECT_THAT(workspace().undo("shop"), fails_with(kConflict));
}

TEST_F(PostgresLargeObjects, ASuperuserRestoresTheirOwners) {
  log_in_as_superuser();
  start_from(kDocuments);
  database.admin("ALTER LARGE OBJECT 2 OWNER TO admin; SELECT lo_unlink(4)");
  expect_exact_rollback();
}

TEST_F(PostgresLargeObjects, ThoseThatTheLoginCouldNotReadAreNamedAndSpared) {
  database.admin("SELECT lo_from_bytea(7, 'theirs')");
  const CheckpointResult taken = must(it().create_checkpoint());
  EXPECT_THAT(taken.warnings, Contains(HasSubstr("large objects that the login may not")));
  database.admin("ALTER LARGE OBJECT 7 OWNER TO :it");
  database.sql("SELECT lo_create(8)");
  rollback(taken.checkpoint_id);
  EXPECT_EQ(database.sql("SELECT encode(lo_get(oid), 'escape') FROM pg_largeobject_metadata"),
            "theirs\n");
}

TEST_F(PostgresLargeObjects, ThoseOfAnExcludedTablesNewRowsStay) {
  enrol({"uploads"});
  start_from("CREATE EXTENSION lo; CREATE TABLE uploads (body oid, preview lo)");
  database.sql(
      "INSERT INTO uploads SELECT lo_from_bytea(7, 'a'), lo_from_bytea(8, 'b'); SELECT "
      "lo_create(9)");
  rollback(id);
  EXPECT_EQ(database.sql("SELECT lo_get(oid) FROM pg_largeobject_metadata ORDER BY oid"),
            "\\x61\n\\x62\n");
}

TEST_F(PostgresLargeObjects, TheyCanBeExcluded) {
  enrol({"pg_catalog.pg_largeobject"});
  start_from("SELECT lo_from_bytea(7, 'old')");
  database.sql("SELECT lo_put(7, 0, 'new'), lo_create(8)");
  EXPECT_TRUE(changes_since(id).empty());
  const std::string changed = database.dump();
  rollback(id);
  EXPECT_EQ(database.dump(), changed);
}

}  // namespace
}  // namespace agents::test
