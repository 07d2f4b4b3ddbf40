#include "rows/long_values.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "rows/row_text.hpp"
#include "support/guarded_database.hpp"

namespace agents::test {
namespace {

// Such values wait in a file of their own, and are shown without being copied.
class LongValues : public GuardedDatabaseTest {
 protected:
  // 9 MB with a tab in every hundred bytes, and `middle` halfway.
  [[nodiscard]] std::string text_around(const std::string& middle) const {
    const std::string piece = "'" + std::string(99, 'a') + "\t'";
    const std::string half =
        db.dialect("repeat(" + piece + ", 45000)",
                   {{"sqlite", "replace(printf('%.*c', 45000, '.'), '.', " + piece + ")"}});
    return db.dialect(fmt::format("{0} || '{1}' || {0}", half, middle),
                      {{"mysql", fmt::format("concat({0}, '{1}', {0})", half, middle)}});
  }
};

INSTANTIATE_TEST_SUITE_P(Engines, LongValues, testing::ValuesIn(engine_names()),
                         [](const auto& each) { return each.param; });

TEST_P(LongValues, AreComparedShownAndMerged) {
  db.run(
      fmt::format("CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER, body {});"
                  "INSERT INTO t VALUES (1, 0, {}); INSERT INTO t VALUES (2, 0, 'short');",
                  db.dialect("TEXT", {{"mysql", "LONGTEXT"}}), text_around("old")));
  const std::string step = db.step("UPDATE t SET body = " + text_around("new") +
                                   " WHERE id = 1; UPDATE t SET body = 'brief' WHERE id = 2;");
  const std::string shown = sh("agents show " + step);
  EXPECT_THAT(shown, HasSubstr("a\\toldaaaaaaaaaaaa… → …aaaaaaaaaaa\\tnewa"));
  EXPECT_THAT(shown, HasSubstr("'short' → 'brief'"));

  db.run("UPDATE t SET n = 7;");
  sh("agents revert --yes " + step);
  EXPECT_EQ(db.rows("SELECT id, n FROM t WHERE body IN ('short', " + text_around("old") +
                    ") ORDER BY id"),
            "1|7 2|7");
}

TEST_P(LongValues, AreInAScriptOnlyWhereTheyHaveChanged) {
  db.run(
      fmt::format("CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER, body {});"
                  "INSERT INTO t VALUES (1, 0, {}); INSERT INTO t VALUES (2, 0, 'short');",
                  db.dialect("TEXT", {{"mysql", "LONGTEXT"}}), text_around("old")));
  const std::string before = checkpoint("shop");
  db.run("UPDATE t SET n = 7;");
  const std::string script = db.script(checkpoint("shop"), before);
  EXPECT_LT(script.size(), 10000);
  db.run(script);
  EXPECT_EQ(db.rows("SELECT id, n, length(body) FROM t ORDER BY id"), "1|0|9000003 2|0|5");
}

// MySQL gets a row of this size in slices.
TEST_P(LongValues, TwoInOneRowComeBackFromAnUpdateAndADeletion) {
  const std::string type = db.dialect("TEXT", {{"mysql", "LONGTEXT CHARACTER SET utf8mb4"}});
  db.run(fmt::format(
      "CREATE TABLE t (id INTEGER PRIMARY KEY, a {0}, b {0}); INSERT INTO t VALUES (1, {1}, {2});",
      type, text_around("é''\""), text_around("€")));
  const std::string dump = db.contents();
  for (const char* change : {"UPDATE t SET a = b, b = 'short';", "DELETE FROM t;"}) {
    sh("agents revert --yes " + db.step(change));
    EXPECT_TRUE(db.contents() == dump) << change;
  }
}

TEST_P(LongValues, TellRowsWithoutAKeyApart) {
  db.run(fmt::format("CREATE TABLE t (body {}); INSERT INTO t VALUES ({});",
                     db.dialect("TEXT", {{"mysql", "LONGTEXT"}}), text_around("old")));
  const std::string step = db.step("UPDATE t SET body = " + text_around("new") + ";");
  db.run("INSERT INTO t VALUES (" + text_around("own") + ");");
  sh("agents revert --yes " + step);
  const auto copies = [&](const std::string& middle) {
    return db.rows("SELECT count(*) FROM t WHERE body = " + text_around(middle));
  };
  EXPECT_EQ(copies("old") + copies("new") + copies("own"), "101");
}

TEST_P(LongValues, AreSeenWholeByAConflictAndByACondition) {
  db.run(
      fmt::format("CREATE TABLE t (id INTEGER PRIMARY KEY, body {}); INSERT INTO t VALUES (1, {});",
                  db.dialect("TEXT", {{"mysql", "LONGTEXT"}}), text_around("old")));
  const std::string before = checkpoint("shop");
  const std::string step = db.step("UPDATE t SET body = 'step';");
  db.run("UPDATE t SET body = 'later';");
  const Conflicts found = conflicts_of(workspace().revert({step}));
  ASSERT_THAT(found.listed, SizeIs(1));
  const auto text = std::get<std::string>(found.listed[0].theirs.value_or(Value()));
  EXPECT_EQ(text.size(), 9000003);
  EXPECT_EQ(text.substr(4500000, 3), "old");

  sh("agents rollback --yes --table t --where 'length(body) > 9000000' " + before);
  EXPECT_EQ(db.rows("SELECT length(body) FROM t"), "9000003");
}

TEST(LongFields, NoSliceEndsInsideACharacter) {
  std::string_view field = "abc€😀";
  EXPECT_EQ(rows::decode_front(field, 5), "abc");
  EXPECT_EQ(rows::decode_front(field, 1), "€");
  EXPECT_EQ(rows::decode_front(field, 1), "😀");
  EXPECT_EQ(field, "");
}

TEST(LongFields, AreConvertedToUtf8WithTheirEscapes) {
  const std::string text = replace_all(std::string(5000, '.'), ".", "\xe9\\t\\\\");
  EXPECT_TRUE(rows::decode_as_utf8(text, "WIN1252") ==
              replace_all(std::string(5000, '.'), ".", "é\t\\"));
}

TEST(LongFields, NoSliceEndsInsideAnEscape) {
  for (const std::size_t offset : {0U, 1U, 2U, 3U}) {
    const std::string value = std::string(rows::kLongValueBytes - offset, 'a') + "\\\\\tN\\N";
    std::string field;
    rows::append_field(field, value);
    std::string decoded;
    for (std::string_view rest = field; !rest.empty();) {
      decoded += rows::decode_front(rest, rows::kLongValueBytes);
    }
    EXPECT_TRUE(decoded == value) << offset;
  }
}

}  // namespace
}  // namespace agents::test
