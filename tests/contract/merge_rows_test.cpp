// How rows merge: by cell, in bags, and under keys that move.

#include "contract/merge_case.hpp"

namespace agents::test {
namespace {

// The row with the id 1 in three versions, each as "'a', 'b'" or absent. Ours also inserts a row
// and theirs deletes one, so that neither table can be taken whole.
MergeCase one_row(std::string name, const std::string& base, const std::string& ours,
                  const std::string& theirs, const std::string& merged) {
  const auto put = [](const std::string& cells) {
    return "DELETE FROM @ WHERE id = 1;" +
           (cells.empty() ? "" : "INSERT INTO @ VALUES (1, " + cells + ");");
  };
  const std::string other = "INSERT INTO @ VALUES (8, 'p', 'q');";
  return {.name = std::move(name),
          .base = "CREATE TABLE @ (id INTEGER PRIMARY KEY, a VARCHAR(9), b VARCHAR(9));" + other +
                  put(base),
          .ours = put(ours) + "INSERT INTO @ VALUES (9, 'r', 's');",
          .theirs = put(theirs) + "DELETE FROM @ WHERE id = 8;",
          .step = put(base) + other,
          .merged = (merged.empty() ? "" : "1|" + merged + " ") + "9|r|s"};
}

MergeCase clashing(MergeCase row, std::string conflict, const std::string& overwritten) {
  row.conflict = std::move(conflict);
  row.overwritten = (overwritten.empty() ? "" : "1|" + overwritten + " ") + "9|r|s";
  return row;
}

constexpr const char* kStock =
    "CREATE TABLE @ (id INTEGER PRIMARY KEY, n INTEGER); INSERT INTO @ VALUES (1, 9);";
constexpr const char* kBag =
    "CREATE TABLE @ (a INTEGER, b INTEGER); INSERT INTO @ VALUES (0, 0), (2, 2), (2, 2);";

TEST_P(MergeRules, RowsMergeCellByCell) {
  const std::string kept = db.dialect("STORED", {{"duckdb", "VIRTUAL"}});
  expect_merged({
      one_row("other_cells", "'a', 'b'", "'a', 'B'", "'A', 'b'", "A|B"),
      one_row("same_change", "'a', 'b'", "'A', 'b'", "'A', 'b'", "A|b"),
      one_row("same_and_more", "'a', 'b'", "'A', 'b'", "'A', 'B'", "A|B"),
      one_row("both_delete", "'a', 'b'", "", "", ""),
      one_row("same_insert", "", "'x', 'y'", "'x', 'y'", "x|y"),
      one_row("nulls", "'a', NULL", "'a', 'B'", "NULL, NULL", "|B"),
      {.name = "net_effect",
       .base = kStock,
       .ours = "INSERT INTO @ VALUES (2, 5);",
       .theirs = "INSERT INTO @ VALUES (2, 7); DELETE FROM @ WHERE id = 2; UPDATE @ SET n = 3;",
       .merged = "1|3 2|5"},
      {.name = "not_added_up",
       .base = kStock,
       .ours = "UPDATE @ SET n = n - 1;",
       .theirs = "UPDATE @ SET n = n - 1;",
       .merged = "1|8"},
      {.name = "generated",
       .base = "CREATE TABLE @ (id INTEGER PRIMARY KEY, a INTEGER, b INTEGER,"
               " total INTEGER GENERATED ALWAYS AS (a + b) " +
               kept + "); INSERT INTO @ (id, a, b) VALUES (1, 1, 1);",
       .ours = "UPDATE @ SET a = 10;",
       .theirs = "UPDATE @ SET b = 200;",
       .merged = "1|10|200|210"},
      {.name = "long_key",
       .base = "CREATE TABLE @ (k VARCHAR(9), l INTEGER, a INTEGER, b INTEGER, PRIMARY KEY (l, k));"
               "INSERT INTO @ VALUES ('x', 1, 0, 0), ('x', 2, 0, 0), ('y', 1, 0, 0);",
       .ours = "UPDATE @ SET a = 1 WHERE k = 'x';",
       .theirs = "UPDATE @ SET b = 2 WHERE l = 1;",
       .merged = "x|1|1|2 x|2|1|0 y|1|0|2"},
      {.name = "both_move",
       .base = kStock,
       .ours = "UPDATE @ SET id = 3;",
       .theirs = "UPDATE @ SET id = 2;",
       .merged = "2|9 3|9"},
  });
}

TEST_P(MergeRules, RowsWithoutAKeyMergeAsABag) {
  const std::string weak_key = db.dialect("UNIQUE", {{"sqlite", "PRIMARY KEY"}});
  expect_merged({
      {.name = "two_deletes",
       .base = kBag,
       .ours = "DELETE FROM @ WHERE a = 2;",
       .theirs = "DELETE FROM @ WHERE a = 0;",
       .merged = ""},
      {.name = "two_inserts",
       .base = kBag,
       .ours = "INSERT INTO @ VALUES (3, NULL);",
       .theirs = "INSERT INTO @ VALUES (2, 2), (4, NULL);",
       .merged = "0|0 2|2 2|2 2|2 3| 4|"},
      {.name = "one_copy_less",
       .base = kBag,
       .ours = "INSERT INTO @ VALUES (0, 0);",
       .theirs = "DELETE FROM @ WHERE a = 2; INSERT INTO @ VALUES (2, 2);",
       .merged = "0|0 0|0 2|2"},
      {.name = "updates",
       .base = kBag,
       .ours = "UPDATE @ SET b = 1 WHERE a = 0;",
       .theirs = "UPDATE @ SET b = 3 WHERE a = 2;",
       .merged = "0|1 2|3 2|3"},
      {.name = "null_in_key",
       .base = "CREATE TABLE @ (n INTEGER, k VARCHAR(9) " + weak_key +
               "); INSERT INTO @ VALUES (1, 'a'), (2, NULL);",
       .ours = "INSERT INTO @ VALUES (5, NULL);",
       .theirs = "INSERT INTO @ VALUES (3, NULL), (4, NULL);",
       .step = "DELETE FROM @ WHERE n > 2;",
       .merged = "1|a 2| 3| 4| 5|"},
  });
}

TEST_P(MergeRules, RowsThatBothSidesChangedConflict) {
  const std::string json = db.dialect("JSON", {{"duckdb", "TEXT"}, {"postgres", "JSONB"}});
  expect_conflicts({
      clashing(one_row("one_cell", "'a', 'b'", "'Z', 'b'", "'A', 'X'", "Z|b"),
               "row @ id=1 a: a Z A", "A|X"),
      clashing(one_row("they_delete", "'a', 'b'", "'A', 'b'", "", "A|b"), "row @ id=1 a: a A -",
               ""),
      clashing(one_row("we_delete", "'a', 'b'", "", "'A', 'b'", ""), "row @ id=1 a: a - A", "A|b"),
      clashing(one_row("both_insert", "", "'y', NULL", "'x', NULL", "y|"), "row @ id=1 a: - y x",
               "x|"),
      clashing(one_row("our_cell_stays", "'a', 'b'", "'Z', 'B'", "'A', 'b'", "Z|B"),
               "row @ id=1 a: a Z A", "A|B"),
      {.name = "stock",
       .base = kStock,
       .ours = "UPDATE @ SET n = n - 1;",
       .theirs = "UPDATE @ SET n = n + 1;",
       .step = "UPDATE @ SET n = n - 1;",
       .merged = "1|8",
       .conflict = "row @ id=1 n: 9 8 10",
       .overwritten = "1|10"},
      // Dolt would merge the two keys.
      {.name = "json_is_one_value",
       .base = "CREATE TABLE @ (id INTEGER PRIMARY KEY, j " + json +
               R"(); INSERT INTO @ VALUES (1, '{"a": 0, "b": 0}');)",
       .ours = R"(UPDATE @ SET j = '{"a": 1, "b": 0}';)",
       .theirs = R"(UPDATE @ SET j = '{"a": 0, "b": 1}';)",
       .query = "SELECT j FROM @",
       .merged = R"({"a": 1, "b": 0})",
       .conflict = "row @ id=1 j:",
       .overwritten = R"({"a": 0, "b": 1})"},
      {.name = "bag_agrees",
       .base = kBag,
       .ours = "INSERT INTO @ VALUES (1, 1);",
       .theirs = "INSERT INTO @ VALUES (1, 1); DELETE FROM @ WHERE a = 0;",
       .merged = "1|1 2|2 2|2",
       .conflict = "row @ a=1 b=1: 0 1 1",
       .overwritten = "1|1 2|2 2|2"},
      {.name = "bag_differs",
       .base = kBag,
       .ours = "INSERT INTO @ VALUES (2, 2);",
       .theirs = "DELETE FROM @ WHERE a = 2;",
       .merged = "0|0 2|2 2|2 2|2",
       .conflict = "row @ a=2 b=2: 2 3 0",
       .overwritten = "0|0"},
      {.name = "moved_and_edited",
       .base = kStock,
       .ours = "UPDATE @ SET n = 5;",
       .theirs = "UPDATE @ SET id = 2;",
       .step = "UPDATE @ SET id = 1;",
       .merged = "1|5 2|9",
       .conflict = "row @ id=1 n: 9 5 -",
       .overwritten = "2|9"},
  });
}

}  // namespace
}  // namespace agents::test
