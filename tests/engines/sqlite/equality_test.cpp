#include "engines/sqlite/equality.hpp"

namespace agents::test {
namespace {

std::vector<LaterChange> later_changes_in_sqlite() {
  const std::string plain = "CREATE TABLE t (a); INSERT INTO t VALUES (1), (2);";
  const std::string texts = "CREATE VIRTUAL TABLE f USING fts5(a); INSERT INTO f VALUES ('x');";
  const std::string counted =
      "CREATE TABLE t (id INTEGER PRIMARY KEY AUTOINCREMENT, a); INSERT INTO t VALUES (1, 1);";
  const std::string triggers =
      "CREATE TRIGGER one AFTER DELETE ON t BEGIN SELECT 1; END;"
      "CREATE TRIGGER two AFTER DELETE ON t BEGIN SELECT 2; END;";
  const std::string large = R"sql(
    CREATE TABLE t (id INTEGER PRIMARY KEY AUTOINCREMENT, a, b REAL); CREATE INDEX i ON t (a, b);
    INSERT INTO t SELECT value, hex(randomblob(value * 3)), value FROM generate_series(1, 900);
    CREATE TABLE w (k PRIMARY KEY, v) WITHOUT ROWID; INSERT INTO w SELECT a, id FROM t;
    DELETE FROM t WHERE id % 3 = 0; DELETE FROM w WHERE v % 5 = 0; ANALYZE;
  )sql";
  const auto one_value = [](const std::string& type, const std::string& value) {
    return "CREATE TABLE t (a " + type + "); INSERT INTO t VALUES (" + value + ");";
  };
  return {
      {"Rowid", plain, "UPDATE t SET rowid = 7 WHERE a = 2", "rowids"},
      {"RowidBesideAKey", one_value("TEXT PRIMARY KEY", "'k'"), "UPDATE t SET rowid = 7", "rowids"},
      {"RowidWithoutAName", "CREATE TABLE t (rowid, _rowid_, oid); INSERT INTO t VALUES (1, 1, 1)",
       "INSERT INTO t SELECT * FROM t; DELETE FROM t LIMIT 1", "rowids"},
      {"RowidThatVacuumChanges", plain + "DELETE FROM t WHERE a = 1", "VACUUM", "rowids"},
      {"SwappedValues", plain, "UPDATE t SET a = 3 - a", "rowids"},
      {"Type", plain, "UPDATE t SET a = 2.0 WHERE a = 2", "2.0"},
      {"TextAndBlob", one_value("", "'a'"), "UPDATE t SET a = x'61'", "0x61"},
      {"SignOfZero", one_value("", "0.0"), "UPDATE t SET a = -0.0", "-0.0"},
      {"Collation", one_value("COLLATE NOCASE", "'a'"), "UPDATE t SET a = 'A'", "'A'"},
      {"AfterNul", one_value("", "'a' || char(0) || 'b'"), "UPDATE t SET a = 'a' || char(0) || 'c'",
       "1 row updated"},
      {"StoredGeneratedColumn",
       "CREATE TABLE t (a, b AS (a + 1) STORED); INSERT INTO t VALUES (1);"
       "PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = replace(sql, '+ 1', '+ 2');",
       "UPDATE t SET a = a", "stored bytes"},
      {"ValueOfAnAddedColumn", plain + "ALTER TABLE t ADD b DEFAULT 5; UPDATE t SET a = 1;",
       "UPDATE t SET b = 6 WHERE rowid = 1", "1 row updated"},
      {"ValuesOfAnAddedColumnSwapped",
       "CREATE TABLE t (a); INSERT INTO t VALUES (1), (1); ALTER TABLE t ADD b DEFAULT 5;"
       "UPDATE t SET b = 6 WHERE rowid = 2",
       "UPDATE t SET b = 11 - b", "stored bytes"},
      {"ShadowTable", texts, "INSERT INTO f (f, rank) VALUES ('automerge', 8)", "stored index"},
      {"TriggerOnAShadowTable", texts,
       "CREATE TRIGGER g AFTER DELETE ON f_content BEGIN SELECT 1; END", "trigger g"},
      {"Statistics", large, "UPDATE sqlite_stat1 SET stat = '5 5 5'", "statistics"},
      {"Counter", counted, "UPDATE sqlite_sequence SET seq = 9", "sequence t"},
      {"TypeOfACounter", counted, "UPDATE sqlite_sequence SET seq = '1'", "sqlite_sequence"},
      {"OrderOfTriggers", plain + triggers,
       "DROP TRIGGER one; CREATE TRIGGER one AFTER DELETE ON t BEGIN SELECT 1; END", "order"},
      {"EntriesOfAnIndex",
       plain + "CREATE INDEX i ON t (a + 1); PRAGMA writable_schema = ON;"
               "UPDATE sqlite_schema SET sql = replace(sql, '+ 1', '+ 2');",
       "REINDEX", "index i"},
      {"UserVersion", plain, "PRAGMA user_version = 3", "user_version"},
      {"ApplicationId", plain, "PRAGMA application_id = 3", "application_id"},
      {"CacheSize", plain, "PRAGMA default_cache_size = 99", "default_cache_size"},
      {"ReservedBytes", plain, ".filectrl reserve_bytes 8\nVACUUM", "reserved_bytes"},
      {"AutoVacuum", plain, "PRAGMA auto_vacuum = FULL; VACUUM", "auto_vacuum"},
      {"DamagedPage", plain + "PRAGMA page_size = 4096; VACUUM",
       ".shell printf 'junk' | dd of=data bs=4096 seek=1 conv=notrunc status=none\n", "cannot be"},
      {"DamagedFile", plain, ".shell echo junk >data\n", "damaged"},

      {"Vacuum", large + texts + triggers, "VACUUM", ""},
      {"VacuumInUtf16", "PRAGMA encoding = 'UTF-16be'; PRAGMA page_size = 512;" + large, "VACUUM",
       ""},
      {"VacuumOfAnUnusedCounter", counted + "DROP TABLE t", "VACUUM", ""},
      {"Reindex", large, "REINDEX; ANALYZE", ""},
      {"WriteThatWasTakenBack", plain + "ALTER TABLE t ADD b DEFAULT 5",
       "UPDATE t SET b = 6; UPDATE t SET b = 5", ""}};
}

class SqliteEquality : public EqualityTest {};

INSTANTIATE_TEST_SUITE_P(Changes, SqliteEquality, testing::ValuesIn(later_changes_in_sqlite()),
                         testing::PrintToStringParamName());

TEST_P(SqliteEquality, DiffCommitAndUndoAgree) {
  check("sqlite");
}

}  // namespace
}  // namespace agents::test
