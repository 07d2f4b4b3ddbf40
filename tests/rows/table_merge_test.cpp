// The rules that no engine has a part in. tests/contract has the others, on real engines.

#include "rows/merge/table_merge.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "rows/merge/column_merge.hpp"
#include "support/matchers.hpp"

namespace agents::test {
namespace {

using Lines = std::vector<std::string>;

// "id a b | 1 x y | 2 x z". The column `id` is the key, and every default is "d".
class TypedTables final : public rows::TableSource {
 public:
  explicit TypedTables(const Three<std::string>& texts) {
    for (const Role role : kRoles) {
      const std::vector<std::string_view> parts = split(texts[role], '|');
      for (const std::string_view name : split(trim(parts[0]), ' ')) {
        shapes_[role].columns.push_back({std::string(name), name == "id" ? "int" : "text"});
        if (name == "id") shapes_[role].key = {"id"};
      }
      for (const std::string_view row : std::span(parts).subspan(1)) {
        rows_[role].push_back(
            replace_all(replace_all(trim(row), " ", "\t"), "-", rows::kNullField));
      }
    }
  }

  [[nodiscard]] const rows::TableShape& shape(Role role) const override { return shapes_[role]; }
  Result<void> read(Role role, Extent /*extent*/, const rows::LineSink& sink) override {
    for (const std::string& line : rows_[role]) must(sink(line));
    return {};
  }
  Result<std::optional<std::string>> default_of(Role /*role*/,
                                                const rows::ColumnShape& /*column*/) override {
    return "d";
  }
  [[nodiscard]] Value value_of(Role /*role*/, const rows::ColumnShape& /*column*/,
                               std::string_view field) const override {
    return std::string(field);
  }
  Result<std::vector<bool>> match(Role /*role*/, const std::string& condition,
                                  std::span<const std::string_view> lines) override {
    std::vector<bool> matches;
    for (const std::string_view line : lines) matches.push_back(contains(line, condition));
    return matches;
  }

 private:
  Three<rows::TableShape> shapes_;
  Three<Lines> rows_;
};

// The result in the same form, and a "!" for each conflict.
std::string merged_table(const Three<std::string>& texts, Merge merge = {}) {
  TypedTables tables(texts);
  const Context context;
  rows::TableMerge table("t", tables, merge, context);
  if (const auto whole = must(table.plan())) return texts[*whole] + " !";
  Lines lines;
  must(tables.read(Role::kOurs, table.extent(), [&](std::string_view line) {
    if (!must(table.offer(line))) lines.push_back(must(table.carry_over(line)));
    return Result<void>();
  }));
  must(table.finish([&](auto /*ours*/, std::optional<std::string_view> line) {
    if (line) lines.emplace_back(*line);
    return Result<void>();
  }));
  std::ranges::sort(lines);
  Lines names;
  for (const rows::MergedColumn& column : table.columns()) {
    if (column.kept) names.push_back(column.name());
  }
  lines.insert(lines.begin(), join(names, " "));
  return replace_all(replace_all(join(lines, " | "), "\t", " "), rows::kNullField, "-") +
         (merge.conflicts.empty() ? "" : " " + std::string(merge.conflicts.count, '!'));
}

const Merge overwriting_merge{.on_conflict = OnConflict::kOverwrite};

TEST(TableMerge, KnowsARenamedColumnByItsValues) {
  EXPECT_EQ(merged_table({"id a | 1 x", "id a | 1 x | 2 y", "id c | 1 x"}), "id c | 1 x | 2 y");
  EXPECT_EQ(merged_table({"id a | 1 x", "id c | 1 x", "id a | 1 x | 2 y"}), "id c | 1 x | 2 y");
  EXPECT_EQ(merged_table({"a b | 1 x", "a b | 1 x | 2 y", "a c | 1 x"}), "a c | 1 x | 2 y");
  EXPECT_EQ(merged_table({"id a b", "id a b | 1 x y", "id c b"}), "id c b | 1 x y");
}

TEST(TableMerge, MovesNoValueIntoAColumnThatOnlyTookTheSamePlace) {
  EXPECT_EQ(merged_table({"id c | 1 d", "id c | 1 d | 2 y", "id a | 1 x"}),
            "id c a | 1 d x | 2 y d !");
  EXPECT_EQ(merged_table({"id c | 1 d", "id c | 1 d | 2 d", "id a | 1 x"}), "id a | 1 x | 2 d");
  EXPECT_EQ(merged_table({"id a", "id c", "id a | 1 x"}), "id c | 1 d !");
}

TEST(TableMerge, ReturnsAColumnToItsPlace) {
  EXPECT_EQ(merged_table({"id b | 1 y | 2 y", "id b e | 1 Y q | 3 z q", "id a b | 1 x y | 2 x y"}),
            "id a b e | 1 x Y q | 3 d z q");
  EXPECT_EQ(merged_table({"b | y | y", "b | y | y | z", "a b | 1 y | 2 y"}),
            "a b | 1 y | 2 y | d z");
}

TEST(TableMerge, KeepsAColumnThatLaterWorkHasWrittenUnlessItIsToOverwrite) {
  const Three<std::string> tables{"id a | 1 d | 2 d", "id a | 1 d | 2 - | 3 x | 4 -", "id | 1 | 2"};
  EXPECT_EQ(merged_table(tables), tables.ours + " !!");
  EXPECT_EQ(merged_table(tables, overwriting_merge), "id | 1 | 2 | 3 | 4 !!");
}

TEST(TableMerge, OverwritesOnlyTheCellsThatConflict) {
  const Three<std::string> tables{"id a b c | 1 a b c", "id a b c | 1 Z b C", "id a b c | 1 A B c"};
  EXPECT_EQ(merged_table(tables), tables.ours + " !");
  EXPECT_EQ(merged_table(tables, overwriting_merge), "id a b c | 1 A B C !");
}

TEST(TableMerge, TreatsRowsWithANullKeyAsABag) {
  EXPECT_EQ(merged_table({"id a | - x", "id a | - x | - y", "id a | - x | - x"}),
            "id a | - x | - x | - y");
}

TEST(TableMerge, TakesOnlyTheChosenCellsOfRowsThatMatchThenOrNow) {
  const std::string now = "id a b | 1 k B | 2 A B | 3 A B | 4 k B";
  const Three<std::string> tables{now, now, "id a b | 1 a b | 2 k b | 3 a b | 5 k b"};
  EXPECT_EQ(merged_table(tables, {.selection = {.where = "k"}}),
            "id a b | 1 a b | 2 k b | 3 A B | 5 k b");
  EXPECT_EQ(merged_table(tables, {.selection = {.columns = {"b"}, .where = "k"}}),
            "id a b | 1 k b | 2 A b | 3 A B | 4 k B");
}

// So many that the sieve's buckets are shared.
TEST(TableMerge, FindsEveryRowOfALargeSwap) {
  Three<std::string> tables{"id a b", "id a b", "id a b"};
  std::string expected = "id a b";
  for (int id = 100'000; id < 130'000; ++id) {
    const std::string row = " | " + std::to_string(id);
    const char* swapped = id % 2 == 0 ? " y" : " x";
    const char* later = id % 3 == 0 ? " B" : " b";
    const char* first = id % 2 == 0 ? " x" : " y";
    tables.base += row + first + " b";
    tables.ours += row + first + later;
    tables.theirs += row + swapped + " b";
    expected += row + swapped + later;
  }
  EXPECT_TRUE(merged_table(tables) == expected);
}

TEST(TableMerge, KnowsWhichTypesOnlyWiden) {
  EXPECT_TRUE(rows::widens("varchar(10)", "varchar(20)"));
  EXPECT_TRUE(rows::widens("character varying(10)", "text"));
  EXPECT_TRUE(rows::widens("enum('a')", "enum('a','b')"));
  EXPECT_FALSE(rows::widens("varchar(20)", "varchar(10)"));
  EXPECT_FALSE(rows::widens("enum('a')", "enum('b','a')"));
  EXPECT_FALSE(rows::widens("smallint", "bigint"));
}

}  // namespace
}  // namespace agents::test
