// Random changes to every kind of object, as scripts and as reverts beside later work.

#include "base/text.hpp"
#include "engines/postgres/changes.hpp"
#include "engines/postgres/shop.hpp"

namespace agents::test {
namespace {

class PostgresMergeHistory : public PostgresShop, public testing::WithParamInterface<unsigned> {
 protected:
  // Rows that break these could not be written back beside later work.
  void SetUp() override {
    PostgresShop::SetUp();
    start_from(every_kind_of_object() +
               "DELETE FROM animals WHERE legs > 99; ALTER DOMAIN positive DROP CONSTRAINT young;");
  }

  std::string change() {
    std::string changes;
    for (int i = 0; i < 3; ++i) changes += change_at_random(*this, database, dice, false) + "\n";
    return changes;
  }

  void run_script(const std::string& from, const std::string& to) {
    std::string script;
    must(workspace().diff_sql(from, to, [&](std::string_view part) {
      script += part;
      return Result<void>();
    }));
    database.sql(script);
  }

  // A revert lowers no counter.
  [[nodiscard]] static std::string without_counters(const std::string& dump) {
    std::string rest;
    for (const std::string_view line : split(dump, '\n')) {
      if (!line.starts_with("SELECT pg_catalog.setval")) rest.append(line) += '\n';
    }
    return rest;
  }

  Dice dice{GetParam()};
};

TEST_P(PostgresMergeHistory, AScriptReachesEitherStateAndARevertKeepsLaterWork) {
  for (int round = 0; round < 2; ++round) {
    SCOPED_TRACE(change());
    const std::string changed = database.dump();
    const std::string after = checkpoint("shop");
    run_script(after, id);
    ASSERT_EQ(database.dump(), original);
    run_script(id, after);
    ASSERT_EQ(database.dump(), changed);

    database.sql("CREATE SCHEMA beside; CREATE TABLE beside.t AS SELECT 1 AS one");
    if (changed != original) must(workspace().revert({id + ".." + after}));
    EXPECT_EQ(database.sql("TABLE beside.t; DROP TABLE beside.t; DROP SCHEMA beside"), "1\n");
    ASSERT_EQ(without_counters(database.dump()), without_counters(original));
    start_from("");
  }
}

TEST_P(PostgresMergeHistory, AScriptKeepsTheOrderOfAnInheritingTablesColumns) {
  start_from("ALTER TABLE animals ADD late text");
  database.sql("DROP TABLE birds");
  run_script(checkpoint("shop"), id);
  EXPECT_EQ(database.dump(), original);
}

INSTANTIATE_TEST_SUITE_P(Seeds, PostgresMergeHistory, testing::ValuesIn(history_seeds(2)));

}  // namespace
}  // namespace agents::test
