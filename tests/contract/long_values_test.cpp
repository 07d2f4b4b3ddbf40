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

TEST(LongFields, NoSliceEndsInsideAnEscape) {
  for (const std::size_t offset : {0U, 1U, 2U, 3U}) {
    const std::string value = std::string(rows::kLongValueBytes - offset, 'a') + "\\\\\tN\\N";
    std::string field;
    rows::append_field(field, value);
    std::string decoded;
    rows::decode_in_slices(field, [&](std::string_view slice) { decoded += slice; });
    EXPECT_TRUE(decoded == value) << offset;
  }
}

}  // namespace
}  // namespace agents::test
