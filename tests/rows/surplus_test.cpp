// Tables with more rows in changed pieces than are matched in memory.

#include <fmt/core.h>

#include <set>

#include "base/text.hpp"
#include "rows/multiset_difference.hpp"
#include "rows/table_diff.hpp"
#include "store/scratch_store.hpp"
#include "support/database.hpp"

namespace agents::test {
namespace {

class UnmatchedRows : public testing::TestWithParam<std::uint64_t> {
 protected:
  // Every piece but the last changes. Of each hundred rows, one goes, two change and three come.
  UnmatchedRows() {
    for (int id = 0; id < 1100; ++id) {
      const int place = id < 1000 ? id % 100 : -1;
      old_lines.push_back(fmt::format("{}\tsame", id));
      if (place == 0) continue;
      new_lines.push_back(fmt::format("{}\t{}", id, place == 1 || place == 2 ? "\\N" : "same"));
      if (place >= 97) new_lines.push_back(fmt::format("{}\tnew", -id));
    }
  }

  [[nodiscard]] rows::Table table_of(const std::vector<std::string>& lines) const {
    rows::PieceWriter writer({}, job);
    for (const std::string& line : lines) {
      must(writer.add(line));
      if (line.ends_with("99\tsame")) must(writer.cut());
    }
    must(writer.cut());
    return {.name = "t",
            .columns = {{"id", "int", rows::ValueKind::kInteger}, {"note", "text"}},
            .pieces = must(writer.finish())};
  }

  [[nodiscard]] std::array<std::uint64_t, 3> counts(const rows::Table& before,
                                                    const rows::Table& after) const {
    const TableChange change = must(rows::diff_rows(before, after, 5, job, GetParam()));
    EXPECT_THAT(change.rows, SizeIs(5));
    return {change.inserted, change.deleted, change.updated};
  }

  store::ScratchStore store{{}};
  Scope scope;
  Context context;
  Job job{store, scope, context};
  std::vector<std::string> old_lines;
  std::vector<std::string> new_lines;
};

INSTANTIATE_TEST_SUITE_P(Limits, UnmatchedRows,
                         testing::Values(100, rows::MultisetDifference::kMaxRowsInMemory));

TEST_P(UnmatchedRows, TurnsOneVersionIntoTheOther) {
  const rows::Table before = table_of(old_lines);
  const rows::Table after = table_of(new_lines);
  auto unmatched =
      must(rows::MultisetDifference::between(before.pieces, after.pieces, job, {}, GetParam()));
  std::multiset<std::string, std::less<>> rows(old_lines.begin(), old_lines.end());
  const auto remove = [&](std::string_view line) {
    EXPECT_FALSE(rows.extract(std::string(line)).empty());
    return Result<void>();
  };
  const auto add = [&](std::string_view line) {
    rows.emplace(line);
    return Result<void>();
  };
  must(unmatched.for_each(rows::Side::kBefore, remove, job));
  // Past the limit, whole pieces go.
  EXPECT_EQ(old_lines.size() - rows.size(), GetParam() == 100 ? 1100 : 30);
  must(unmatched.for_each(rows::Side::kAfter, add, job));
  EXPECT_THAT(rows, testing::UnorderedElementsAreArray(new_lines));
}

TEST_P(UnmatchedRows, IsCountedExactly) {
  old_lines.insert(old_lines.end(), 3, "5000\ttwin");
  new_lines.insert(new_lines.begin(), 3, "5000\ttwin");
  rows::Table before = table_of(old_lines);
  rows::Table after = table_of(new_lines);
  EXPECT_THAT(counts(before, after), ElementsAre(50, 30, 0));
  before.key = after.key = {0};
  EXPECT_THAT(counts(before, after), ElementsAre(30, 10, 20));

  for (std::string& line : new_lines) line += line.starts_with("50\t") ? "\tother" : "\tusual";
  rows::Table wider = table_of(new_lines);
  wider.key = {0};
  wider.columns.push_back({.name = "added", .type = "text", .filler = "usual"});
  EXPECT_THAT(counts(before, wider), ElementsAre(30, 10, 21));
}

class MultisetDifferenceAtFullSize : public WorldTest,
                                     public testing::WithParamInterface<std::string> {};

INSTANTIATE_TEST_SUITE_P(Engines, MultisetDifferenceAtFullSize,
                         testing::Values("postgres", "mysql"),
                         [](const auto& engine) { return engine.param; });

// It takes minutes; run it with --gtest_also_run_disabled_tests.
TEST_P(MultisetDifferenceAtFullSize, DISABLED_DiffsAndRollsBack) {
  constexpr std::uint64_t kRows = (rows::MultisetDifference::kMaxRowsInMemory / 2) + 100'000;
  const auto database = make_database(GetParam(), *this, "large");
  std::string script =
      "CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER); INSERT INTO t VALUES (0, 0);";
  for (std::uint64_t rows = 1; rows < kRows; rows *= 2) {
    script += fmt::format("INSERT INTO t SELECT id + {0}, id % 9 FROM t WHERE id + {0} < {1};",
                          rows, kRows);
  }
  database->sql(script);
  must(workspace().add_resource({.type = GetParam(), .name = "it", .fields = database->fields()}));
  const auto digest = [&] {
    return sh(database->client() + " <<<'SELECT id, n FROM t ORDER BY id;' | sha256sum");
  };
  const std::string before = digest();
  const std::string id = checkpoint("it");
  database->sql(
      "UPDATE t SET n = -1 WHERE id % 100 = 0; DELETE FROM t WHERE id % 1000 = 1;"
      "INSERT INTO t VALUES (-1, 0)");
  ASSERT_NE(digest(), before);
  const TableChange rows = changes_since(id).database.tables.at(0);
  EXPECT_EQ(std::tuple(rows.inserted, rows.deleted, rows.updated),
            std::tuple(1U, kRows / 1000, kRows / 100));
  rollback(id);
  EXPECT_EQ(digest(), before);
}

}  // namespace
}  // namespace agents::test
