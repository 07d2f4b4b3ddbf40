// Constraints are judged on the merged result, and no cascade or trigger acts on it.

#include "contract/merge_case.hpp"

namespace agents::test {
namespace {

const std::string unique_table =
    "CREATE TABLE @ (id INTEGER PRIMARY KEY, u VARCHAR(9) UNIQUE);"
    "INSERT INTO @ VALUES (1, 'a'), (2, 'b');";
const std::string plain_table =
    "CREATE TABLE @ (id INTEGER PRIMARY KEY, n INTEGER); INSERT INTO @ VALUES (1, 1);";
const std::string read_both_tables = "SELECT * FROM @ ORDER BY 1; SELECT * FROM @_child ORDER BY 1";

// DuckDB has no actions; its foreign keys only refuse.
std::string family(const GuardedDatabase& db, const std::string& action) {
  return "CREATE TABLE @ (id INTEGER PRIMARY KEY, n INTEGER);"
         "CREATE TABLE @_child (id INTEGER PRIMARY KEY, p INTEGER,"
         " FOREIGN KEY (p) REFERENCES @ (id) " +
         (db.traits().cascades ? action : "") +
         "); INSERT INTO @ VALUES (1, 0), (2, 0); INSERT INTO @_child VALUES (10, 1);";
}

TEST_P(MergeRules, AResultThatBreaksAConstraintIsAConflict) {
  const std::string not_null =
      db.dialect("ALTER TABLE @ ALTER COLUMN n SET NOT NULL;",
                 {{"mysql", "ALTER TABLE @ MODIFY n INTEGER NOT NULL;"},
                  {"sqlite", redefine("id INTEGER PRIMARY KEY, n INTEGER NOT NULL")}});
  const std::string replacing = db.dialect("", {{"sqlite", " ON CONFLICT REPLACE"}});
  expect_blocked({
      {.name = "unique_value",
       .base = "CREATE TABLE @ (id INTEGER PRIMARY KEY, u VARCHAR(9) UNIQUE" + replacing + ");",
       .ours = "INSERT INTO @ VALUES (4, 'c');",
       .theirs = "INSERT INTO @ VALUES (3, 'c');",
       .step = "DELETE FROM @;",
       .conflict = "constraint @"},
      {.name = "unique_index",
       .base = plain_table,
       .ours = "INSERT INTO @ VALUES (2, 1);",
       .theirs = "CREATE UNIQUE INDEX @_i ON @ (n);",
       .conflict = "constraint @"},
      {.name = "checked",
       .base = "CREATE TABLE @ (id INTEGER PRIMARY KEY, lo INTEGER, hi INTEGER, CHECK (lo <= hi));"
               "INSERT INTO @ VALUES (1, 1, 9);",
       .ours = "UPDATE @ SET lo = 7;",
       .theirs = "UPDATE @ SET hi = 3;",
       .step = "UPDATE @ SET hi = 9;",
       .conflict = "constraint @"},
      {.name = "their_null",
       .base = plain_table,
       .ours = not_null,
       .theirs = "INSERT INTO @ VALUES (2, NULL);",
       .step = "DELETE FROM @ WHERE id = 2;",
       .conflict = "constraint @"},
      {.name = "our_null",
       .base = plain_table,
       .ours = "INSERT INTO @ VALUES (2, NULL);",
       .theirs = not_null,
       .conflict = "constraint @"},
      {.name = "no_default",
       .base = plain_table,
       .ours = "INSERT INTO @ VALUES (2, 2);",
       .theirs = redefine("id INTEGER PRIMARY KEY, n INTEGER, c INTEGER NOT NULL", "id, n, 5"),
       .step = "ALTER TABLE @ DROP COLUMN c;",
       .conflict = "(constraint|row|schema) @"},
  });
}

TEST_P(MergeRules, AnOrphanIsAConflictAndNoCascadeRemovesIt) {
  const auto later_child = [&](std::string name, const std::string& action) {
    return MergeCase{.name = std::move(name),
                     .base = family(db, action),
                     .ours = "INSERT INTO @_child VALUES (20, 2);",
                     .theirs = "DELETE FROM @ WHERE id = 2;",
                     .step = "INSERT INTO @ VALUES (2, 0);",
                     .conflict = "constraint @"};
  };
  expect_blocked({
      later_child("cascading", "ON DELETE CASCADE"),
      later_child("nulling", "ON DELETE SET NULL"),
      {.name = "lost_parent",
       .base = family(db, ""),
       .ours = "DELETE FROM @ WHERE id = 2;",
       .theirs = "INSERT INTO @_child VALUES (20, 2);",
       .step = "DELETE FROM @_child WHERE id = 20;",
       .conflict = "constraint @"},
  });
}

TEST_P(MergeRules, AValidResultIsReachedWhateverLiesOnTheWay) {
  const std::string swap =
      "UPDATE @ SET u = 't' WHERE u = 'a'; UPDATE @ SET u = 'a' WHERE u = 'b';"
      "UPDATE @ SET u = 'b' WHERE u = 't';";
  const std::string by_hand = db.traits().cascades ? "" : "DELETE FROM @_child WHERE p = 2;";
  expect_merged({
      {.name = "swapped",
       .base = unique_table,
       .ours = "INSERT INTO @ VALUES (3, 'c');",
       .theirs = swap,
       .step = swap,
       .merged = "1|b 2|a 3|c"},
      {.name = "nulls_never_collide",
       .base = unique_table,
       .ours = "INSERT INTO @ VALUES (4, NULL);",
       .theirs = "INSERT INTO @ VALUES (3, NULL);",
       .merged = "1|a 2|b 3| 4|"},
      {.name = "children_return",
       .base = family(db, "ON DELETE CASCADE") + "DELETE FROM @ WHERE id = 2;",
       .ours = "INSERT INTO @ VALUES (3, 0); INSERT INTO @_child VALUES (30, 3);",
       .theirs = "INSERT INTO @ VALUES (2, 0); INSERT INTO @_child VALUES (20, 2), (21, 2);",
       .step = by_hand + "DELETE FROM @ WHERE id = 2;",
       .query = read_both_tables,
       .merged = "1|0 2|0 3|0 10|1 20|2 21|2 30|3"},
      {.name = "children_go",
       .base = family(db, "ON DELETE CASCADE") + "INSERT INTO @_child VALUES (20, 2);",
       .ours = "INSERT INTO @_child VALUES (11, 1);",
       .theirs = by_hand + "DELETE FROM @ WHERE id = 2;",
       .step = "INSERT INTO @ VALUES (2, 0); INSERT INTO @_child VALUES (20, 2);",
       .query = read_both_tables,
       .merged = "1|0 10|1 11|1"},
      {.name = "children_stay",
       .base = family(db, "ON DELETE CASCADE"),
       .ours = "INSERT INTO @_child VALUES (11, 1); INSERT INTO @ VALUES (3, 0);",
       .theirs = "UPDATE @ SET n = 5;",
       .step = "UPDATE @ SET n = 0;",
       .query = read_both_tables,
       .merged = "1|5 2|5 3|0 10|1 11|1"},
  });
}

TEST_P(MergeRules, WhatATriggerDidIsMergedOnceAndItStillWorks) {
  const bool has_triggers = db.engine() != "duckdb";
  // Without triggers, the application keeps the log.
  const auto logged = [&](const std::string& statement, const std::string& id) {
    return statement + (has_triggers ? "" : "INSERT INTO @_log VALUES (" + id + ");");
  };
  const std::string base = plain_table + (has_triggers ? db.audit_triggers("@", "@_log")
                                                       : "CREATE TABLE @_log (id INTEGER);");
  const std::string ours = logged("INSERT INTO @ VALUES (3, 3);", "3");
  const std::string insert = logged("INSERT INTO @ VALUES (2, 2);", "2");
  const std::string erase = "DELETE FROM @ WHERE id = 2; DELETE FROM @_log;";
  const std::string query = logged("INSERT INTO @ VALUES (4, 4);", "4") +
                            "SELECT * FROM @ ORDER BY 1; SELECT * FROM @_log ORDER BY 1";
  expect_merged({
      {.name = "row_goes",
       .base = base + insert,
       .ours = ours,
       .theirs = erase,
       .step = insert,
       .query = query,
       .merged = "1|1 3|3 4|4 3 4"},
      {.name = "row_comes",
       .base = base,
       .ours = ours,
       .theirs = insert,
       .step = erase,
       .query = query,
       .merged = "1|1 2|2 3|3 4|4 2 3 4"},
  });
}

}  // namespace
}  // namespace agents::test
