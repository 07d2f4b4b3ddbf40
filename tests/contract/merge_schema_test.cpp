// How one side's definitions merge with the other side's rows and definitions.

#include "contract/merge_case.hpp"

namespace agents::test {
namespace {

const std::string two_rows =
    "CREATE TABLE @ (id INTEGER PRIMARY KEY, a VARCHAR(9), b SMALLINT);"
    "INSERT INTO @ VALUES (1, 'x', 10), (2, 'y', 20);";
const std::string add_a_row = "INSERT INTO @ (id, a, b) VALUES (3, 'z', 30);";
const std::string add_a_column = "ALTER TABLE @ ADD COLUMN c INTEGER DEFAULT 7;";
const std::string drop_a_column = "ALTER TABLE @ DROP COLUMN b;";
const std::string change_the_key =
    redefine("id INTEGER, a VARCHAR(9), b SMALLINT, PRIMARY KEY (id, a)");

// The case, and the same with the sides exchanged.
void add_both_ways(MergeCases& cases, MergeCase one) {
  cases.push_back(one);
  one.name += "_by_us";
  one.step.clear();
  std::swap(one.ours, one.theirs);
  cases.push_back(std::move(one));
}

std::string retype(const GuardedDatabase& db, const std::string& column, const std::string& type) {
  const std::string definition =
      column == "a" ? "a " + type + ", b SMALLINT" : "a VARCHAR(9), b " + type;
  return db.dialect("ALTER TABLE @ ALTER COLUMN " + column + " TYPE " + type + ";",
                    {{"mysql", "ALTER TABLE @ MODIFY " + column + " " + type + ";"},
                     {"sqlite", redefine("id INTEGER PRIMARY KEY, " + definition)}});
}

std::string with_check(const std::string& condition) {
  return redefine("id INTEGER PRIMARY KEY, a VARCHAR(9), b SMALLINT, CONSTRAINT @_c CHECK (" +
                  condition + ")");
}

std::string with_foreign_key(const std::string& parent) {
  return redefine(
      "id INTEGER PRIMARY KEY, a VARCHAR(9), b SMALLINT,"
      " CONSTRAINT @_f FOREIGN KEY (id) REFERENCES " +
      parent + " (id)");
}

// The names of the indexes that the case has made.
std::string index_names(const GuardedDatabase& db) {
  return db.dialect("SELECT name FROM sqlite_master WHERE type = 'index' AND name LIKE '@_i%'",
                    {{"postgres", "SELECT indexname FROM pg_indexes WHERE indexname LIKE '@_i%'"},
                     {"mysql",
                      "SELECT DISTINCT index_name FROM information_schema.statistics"
                      " WHERE table_schema = database() AND index_name LIKE '@_i%'"}});
}

std::string drop_index(const GuardedDatabase& db) {
  return db.dialect("DROP INDEX @_i;", {{"mysql", "DROP INDEX @_i ON @;"}});
}

TEST_P(MergeRules, AddedAndDroppedColumnsMergeWithRows) {
  MergeCases cases = {
      {.name = "returns_with_values",
       .base = two_rows,
       .ours = add_a_row + "UPDATE @ SET a = 'w' WHERE id = 2;",
       .theirs = add_a_column + "UPDATE @ SET c = id;",
       .step = "ALTER TABLE @ DROP COLUMN c;",
       .merged = "1|x|10|1 2|w|20|2 3|z|30|7"},
      {.name = "returns_in_the_middle",
       .base = "CREATE TABLE @ (id INTEGER PRIMARY KEY, b SMALLINT); INSERT INTO @ VALUES (1, 10);",
       .ours = "INSERT INTO @ VALUES (2, 20);",
       .theirs = redefine("id INTEGER PRIMARY KEY, a VARCHAR(9), b SMALLINT", "id, 'x', b"),
       .step = "ALTER TABLE @ DROP COLUMN a;",
       .query = "SELECT id, a, b FROM @ ORDER BY 1",
       .merged = "1|x|10 2||20"},
      {.name = "goes_unused",
       .base = two_rows + add_a_column,
       .ours = add_a_row,
       .theirs = "ALTER TABLE @ DROP COLUMN c;",
       .step = add_a_column,
       .merged = "1|x|10 2|y|20 3|z|30"},
      {.name = "not_by_position",
       .base = two_rows,
       .ours = "ALTER TABLE @ DROP COLUMN a; ALTER TABLE @ ADD COLUMN c INTEGER;",
       .theirs = add_a_row,
       .merged = "1|10| 2|20| 3|30|"},
      {.name = "same_column",
       .base = two_rows,
       .ours = add_a_column + add_a_row,
       .theirs = add_a_column + "DELETE FROM @ WHERE id = 1;",
       .merged = "2|y|20|7 3|z|30|7"},
      {.name = "two_columns",
       .base = two_rows,
       .ours = "ALTER TABLE @ ADD COLUMN d INTEGER DEFAULT 8;",
       .theirs = add_a_column,
       .query = "SELECT id, c, d FROM @ ORDER BY 1",
       .merged = "1|7|8 2|7|8"},
  };
  add_both_ways(cases, {.name = "added",
                        .base = two_rows,
                        .ours = add_a_row,
                        .theirs = add_a_column,
                        .merged = "1|x|10|7 2|y|20|7 3|z|30|7"});
  add_both_ways(cases, {.name = "filled",
                        .base = two_rows,
                        .ours = "DELETE FROM @ WHERE id = 1;",
                        .theirs = add_a_column + "UPDATE @ SET c = id;",
                        .merged = "2|y|20|2"});
  add_both_ways(cases, {.name = "dropped",
                        .base = two_rows,
                        .ours = "UPDATE @ SET a = 'w' WHERE id = 1;",
                        .theirs = drop_a_column,
                        .merged = "1|w 2|y"});
  expect_merged(cases);
}

TEST_P(MergeRules, RenamedMovedAndWidenedColumnsMergeWithRows) {
  const std::string edits = "UPDATE @ SET a = 'w' WHERE id = 1;" + add_a_row;
  const std::string edited = "1|w|10 2|y|20 3|z|30";
  MergeCases cases;
  add_both_ways(cases, {.name = "renamed",
                        .base = two_rows,
                        .ours = edits,
                        .theirs = "ALTER TABLE @ RENAME COLUMN a TO r;",
                        .step = "ALTER TABLE @ RENAME COLUMN r TO a;",
                        .query = "SELECT id, r, b FROM @ ORDER BY 1",
                        .merged = edited});
  add_both_ways(cases,
                {.name = "moved",
                 .base = two_rows,
                 .ours = edits,
                 .theirs = redefine("id INTEGER PRIMARY KEY, b SMALLINT, a VARCHAR(9)", "id, b, a"),
                 .query = "SELECT id, a, b FROM @ ORDER BY 1",
                 .merged = edited});
  add_both_ways(cases, {.name = "widened",
                        .base = two_rows,
                        .ours = edits,
                        .theirs = retype(db, "a", "VARCHAR(30)") +
                                  "UPDATE @ SET a = 'more_than_nine' WHERE id = 2;",
                        .merged = "1|w|10 2|more_than_nine|20 3|z|30"});
  // SQLite has no enum, and DuckDB cannot add to one.
  if (db.engine() == "mysql" || db.engine() == "postgres") {
    const bool is_mysql = db.engine() == "mysql";
    cases.push_back(
        {.name = "longer_enum",
         .base = (is_mysql ? "CREATE TABLE @ (id INTEGER PRIMARY KEY, e ENUM('s', 'm'));"
                           : "CREATE TYPE @_e AS ENUM ('s', 'm');"
                             "CREATE TABLE @ (id INTEGER PRIMARY KEY, e @_e);") +
                 std::string("INSERT INTO @ VALUES (1, 's');"),
         .ours = (is_mysql ? "ALTER TABLE @ MODIFY e ENUM('s', 'm', 'l');"
                           : "ALTER TYPE @_e ADD VALUE 'l';") +
                 std::string("INSERT INTO @ VALUES (2, 'l');"),
         .theirs = "UPDATE @ SET e = 'm';",
         .step = "UPDATE @ SET e = 's';",
         .merged = "1|m 2|l"});
  }
  if (db.engine() == "mysql") {
    cases.push_back(
        {.name = "longer_set",
         .base = "CREATE TABLE @ (id INTEGER PRIMARY KEY, e SET('s', 'm'));"
                 "INSERT INTO @ VALUES (1, 's');",
         .ours = "ALTER TABLE @ MODIFY e SET('s', 'm', 'l'); INSERT INTO @ VALUES (2, 's,l');",
         .theirs = "UPDATE @ SET e = 's,m';",
         .step = "UPDATE @ SET e = 's';",
         .merged = "1|s,m 2|s,l"});
  }
  expect_merged(cases);
}

TEST_P(MergeRules, TablesIndexesAndViewsComeAndGo) {
  const std::string index = "CREATE INDEX @_i ON @ (b);";
  const std::string linked = with_foreign_key("@_parent");
  expect_merged({
      {.name = "returns", .theirs = two_rows, .merged = "1|x|10 2|y|20"},
      {.name = "goes",
       .base = two_rows,
       .theirs = "DROP TABLE @;",
       .query = two_rows + "SELECT count(*) FROM @",
       .merged = "2"},
      {.name = "both_create",
       .ours = two_rows + add_a_row,
       .theirs = two_rows + "INSERT INTO @ VALUES (4, 'v', 40);",
       .merged = "1|x|10 2|y|20 3|z|30 4|v|40"},
      {.name = "new_key",
       .base = two_rows,
       .theirs = change_the_key + add_a_row,
       .merged = "1|x|10 2|y|20 3|z|30"},
      {.name = "new_type",
       .base = two_rows,
       .theirs = retype(db, "b", "BIGINT") + "UPDATE @ SET b = 100000 WHERE id = 1;",
       .merged = "1|x|100000 2|y|20"},
      {.name = "index_returns",
       .base = two_rows,
       .ours = add_a_row,
       .theirs = index,
       .step = drop_index(db),
       .query = index_names(db) + "; SELECT id FROM @ WHERE b = 30",
       .merged = "index_returns_x_i 3"},
      {.name = "index_goes",
       .base = two_rows + index,
       .ours = add_a_row,
       .theirs = drop_index(db),
       .step = index,
       .query = index_names(db) + "; SELECT id FROM @ WHERE b = 30",
       .merged = "3"},
      {.name = "our_index_stays",
       .base = two_rows,
       .ours = index,
       .theirs = add_a_row,
       .query = index_names(db) + "; SELECT id FROM @ WHERE b = 30",
       .merged = "our_index_stays_x_i 3"},
      {.name = "same_index",
       .base = two_rows,
       .ours = index + add_a_row,
       .theirs = index,
       .query = index_names(db),
       .merged = "same_index_x_i"},
      {.name = "same_check",
       .base = two_rows,
       .ours = with_check("b > 0") + add_a_row,
       .theirs = with_check("b > 0") + "DELETE FROM @ WHERE id = 1;",
       .merged = "2|y|20 3|z|30"},
      {.name = "same_foreign_key",
       .base = two_rows + "CREATE TABLE @_parent (id INTEGER PRIMARY KEY);"
                          "INSERT INTO @_parent VALUES (1), (2), (3);",
       .ours = linked + add_a_row,
       .theirs = linked + "DELETE FROM @ WHERE id = 1;",
       .step = "DROP TABLE @;" + two_rows,
       .merged = "2|y|20 3|z|30"},
      {.name = "view_returns",
       .base = two_rows,
       .ours = add_a_row,
       .theirs = "CREATE VIEW @_v AS SELECT a FROM @;",
       .step = "DROP VIEW @_v;",
       .query = "SELECT a FROM @_v ORDER BY 1",
       .merged = "x y z"},
  });
}

TEST_P(MergeRules, TablesThatCannotBeMergedConflict) {
  // It tells whether `@` is there, as no query of it can.
  const std::string count = "CREATE TABLE IF NOT EXISTS @ (id INTEGER); SELECT count(*) FROM @";
  expect_conflicts({
      {.name = "created_otherwise",
       .ours = two_rows,
       .theirs = "CREATE TABLE @ (id INTEGER PRIMARY KEY, n INTEGER); INSERT INTO @ VALUES (5, 6);",
       .merged = "1|x|10 2|y|20",
       .conflict = "schema @",
       .overwritten = "5|6"},
      {.name = "dropped_and_written",
       .base = two_rows,
       .ours = add_a_row,
       .theirs = "DROP TABLE @;",
       .query = count,
       .merged = "3",
       .conflict = "schema @",
       .overwritten = "0"},
      {.name = "dropped_and_altered",
       .base = two_rows,
       .ours = add_a_column,
       .theirs = "DROP TABLE @;",
       .query = count,
       .merged = "2",
       .conflict = "schema @",
       .overwritten = "0"},
      {.name = "dropped_by_us",
       .base = two_rows,
       .ours = "DROP TABLE @;",
       .theirs = add_a_row,
       .query = count,
       .merged = "0",
       .conflict = "schema @",
       .overwritten = "3"},
      // Without a key, whose index would keep its name.
      {.name = "renamed",
       .base = "CREATE TABLE @ (id INTEGER); INSERT INTO @ VALUES (1);",
       .ours = "INSERT INTO @ VALUES (2);",
       .theirs = "ALTER TABLE @ RENAME TO @_new;",
       .step = "ALTER TABLE @_new RENAME TO @;",
       .query = count + "; SELECT count(*) FROM @_new",
       .merged = "2 1",
       .conflict = "schema @",
       .overwritten = "0 1"},
      {.name = "new_key",
       .base = two_rows,
       .ours = add_a_row,
       .theirs = change_the_key,
       .merged = "1|x|10 2|y|20 3|z|30",
       .conflict = "schema @",
       .overwritten = "1|x|10 2|y|20"},
  });
}

TEST_P(MergeRules, ColumnsAndIndexesThatBothSidesChangedConflict) {
  MergeCases cases = {
      {.name = "dropped_and_written",
       .base = two_rows,
       .ours = "UPDATE @ SET b = 11 WHERE id = 1;",
       .theirs = drop_a_column,
       .merged = "1|x|11 2|y|20",
       .conflict = "row @ id=1 b: 10 11 -",
       .overwritten = "1|x 2|y"},
      {.name = "used_by_a_new_row",
       .base = two_rows + add_a_column,
       .ours = "INSERT INTO @ VALUES (3, 'z', 30, 99);",
       .theirs = "ALTER TABLE @ DROP COLUMN c;",
       .step = add_a_column,
       .merged = "1|x|10|7 2|y|20|7 3|z|30|99",
       .conflict = "row @ id=3 c: - 99 -",
       .overwritten = "1|x|10 2|y|20 3|z|30"},
      {.name = "dropped_by_us",
       .base = two_rows,
       .ours = drop_a_column,
       .theirs = "UPDATE @ SET b = 11 WHERE id = 1;",
       .merged = "1|x 2|y",
       .conflict = "row @ id=1 b: 10 - 11",
       .overwritten = "1|x 2|y"},
      {.name = "dropped_and_altered",
       .base = two_rows,
       .ours = retype(db, "b", "BIGINT"),
       .theirs = drop_a_column,
       .merged = "1|x|10 2|y|20",
       .conflict = "schema @ b:",
       .overwritten = "1|x 2|y"},
      {.name = "new_type",
       .base = two_rows,
       .ours = add_a_row,
       .theirs = retype(db, "b", "BIGINT"),
       .merged = "1|x|10 2|y|20 3|z|30",
       .conflict = "schema @ b:",
       .overwritten = "1|x|10 2|y|20 3|z|30"},
      {.name = "added_otherwise",
       .base = two_rows,
       .ours = "ALTER TABLE @ ADD COLUMN c INTEGER DEFAULT 8; UPDATE @ SET c = 7;",
       .theirs = add_a_column,
       .query = add_a_row + "SELECT c FROM @ WHERE id = 3; DELETE FROM @ WHERE id = 3",
       .merged = "8",
       .conflict = "schema @ c:",
       .overwritten = "7"},
      {.name = "other_index",
       .base = two_rows,
       .ours = "CREATE INDEX @_i ON @ (a);",
       .theirs = "CREATE INDEX @_i ON @ (b);",
       .query = index_names(db),
       .merged = "other_index_x_i",
       .conflict = "schema @",
       .overwritten = "other_index_x_i"},
      {.name = "other_check",
       .base = two_rows,
       .ours = with_check("b > 0"),
       .theirs = with_check("b > 1"),
       .merged = "1|x|10 2|y|20",
       .conflict = "schema @",
       .overwritten = "1|x|10 2|y|20"},
  };
  if (db.engine() == "duckdb") cases.pop_back();  // It keeps no names of constraints.
  expect_conflicts(cases);
}

TEST_P(MergeRules, TwoForeignKeysOfOneNameConflict) {
  const auto parent = [](const std::string& name) {
    return "CREATE TABLE " + name + " (id INTEGER PRIMARY KEY); INSERT INTO " + name +
           " VALUES (1), (2);";
  };
  const MergeCase keys{.name = "other_parent",
                       .base = two_rows + parent("@_one") + parent("@_two"),
                       .ours = with_foreign_key("@_one"),
                       .theirs = with_foreign_key("@_two"),
                       .step = "DROP TABLE @;" + two_rows,
                       .merged = "1|x|10 2|y|20",
                       .conflict = "schema @",
                       .overwritten = "1|x|10 2|y|20"};
  // DuckDB does not keep a constraint's name, so there the table gets both.
  if (db.engine() == "duckdb") {
    expect_merged({keys});
  } else {
    expect_conflicts({keys});
  }
}

TEST_P(MergeRules, WhatLaterWorkDependsOnCannotGo) {
  const std::string either = "(schema|constraint) @";
  expect_blocked({
      {.name = "indexed_column",
       .base = two_rows + add_a_column,
       .ours = "CREATE INDEX @_i ON @ (c);",
       .theirs = "ALTER TABLE @ DROP COLUMN c;",
       .step = add_a_column,
       .conflict = either},
      {.name = "referenced_table",
       .base = two_rows,
       .ours = "CREATE TABLE @_child (p INTEGER, FOREIGN KEY (p) REFERENCES @ (id));"
               "INSERT INTO @_child VALUES (1);",
       .theirs = "DROP TABLE @;",
       .conflict = either},
      {.name = "viewed_column",
       .base = two_rows + add_a_column,
       .ours = "CREATE VIEW @_v AS SELECT c FROM @;",
       .theirs = "ALTER TABLE @ DROP COLUMN c;",
       .step = add_a_column,
       .conflict = either},
  });
}

}  // namespace
}  // namespace agents::test
