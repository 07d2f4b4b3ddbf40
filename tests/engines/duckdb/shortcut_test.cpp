#include "support/shortcut.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "engines/engine.hpp"
#include "support/guarded_database.hpp"

namespace agents::test {
namespace {

// Writers that close the file or are killed, and programs that take no lock.
class DuckdbWriters {
 public:
  DuckdbWriters(const World& world, const Database& database, Dice& dice)
      : world_(world), database_(database), dice_(dice) {
    database.sql("CREATE SEQUENCE s; CREATE TABLE t AS SELECT range AS id, 0 AS n FROM range(99);");
    world.sh("cp data copy");
  }

  std::string step() {
    if (dice_.one_in(5)) return write();
    if (!dice_.one_in(5)) return "nothing";
    // This spoils a checksum, and leaves the size and the time of modification.
    const std::string write_unseen = fmt::format(
        "touch -r data times; printf {:06} | dd of=data bs=1 conv=notrunc status=none;"
        " touch -r times data",
        ++changes_ % 1'000'000);
    return run(dice_.one_of({"rm -f data.wal; cp -p copy data",
                             "rm -f data.wal; cp -p copy new; mv new data", "rm -f data.wal",
                             write_unseen, "chmod 600 data; chmod 644 data"}));
  }

  std::string write() {
    const std::string n = std::to_string(++changes_);
    const std::string change = dice_.one_of({"UPDATE t SET n = " + n, "CHECKPOINT",
                                             "CREATE OR REPLACE TABLE u AS SELECT nextval('s')",
                                             "CREATE OR REPLACE VIEW v AS SELECT " + n});
    const std::string sql = (dice_.one_in(4) ? "BEGIN; " : "") + change + ";\nSELECT 1;\n";
    world_.put("script", sql);
    // A writer that finds the file locked by a capture just fails.
    if (dice_.one_in(2)) return sql + run(database_.client() + " <script || true");
    return sql + run(fmt::format(R"sh(set +e; rm -f in out; mkfifo in out
        {} <in >out & writer=$!
        exec 3>in 4<out; cat script >&3
        read -r -u 4 && kill -9 $writer; wait $writer; true)sh",
                                 database_.client()));
  }

 private:
  [[nodiscard]] std::string run(const std::string& command) const {
    world_.sh(command);
    return command;
  }

  const World& world_;
  const Database& database_;
  Dice& dice_;
  unsigned changes_ = 0;
};

class DuckdbShortcut : public WorldTest, public testing::WithParamInterface<unsigned> {};

INSTANTIATE_TEST_SUITE_P(Seeds, DuckdbShortcut, testing::ValuesIn(history_seeds(1)));

TEST_P(DuckdbShortcut, FindsWhatAScanFinds) {
  Dice dice(GetParam());
  const auto database = make_database("duckdb", *this, "data");
  DuckdbWriters writers(*this, *database, dice);
  const auto checkpoints =
      engines::find_engine("duckdb")->checkpoints({.settings = {{"path", path("data")}}});
  check_shortcut(*this,
                 {.capture = std::bind_front(&Checkpointable::capture, checkpoints.get()),
                  .step = [&] { return writers.step(); },
                  .race = [&] { return writers.write(); },
                  .least_percent = 35},
                 dice);
}

class DuckdbManyTables : public WorldTest {};

// Tables are asked about a hundred at a time.
TEST_F(DuckdbManyTables, EachChangeIsFoundAmongThem) {
  const GuardedDatabase db(*this, "duckdb");
  std::string script = "BEGIN;";
  for (int i = 100; i < 330; ++i) {
    script += fmt::format("CREATE TABLE t{} AS SELECT range AS id, 1 AS n FROM range(5);", i);
  }
  db.run(script + "COMMIT; DELETE FROM t301 WHERE id = 1; DELETE FROM t302 WHERE id = 1;");
  sh("cp " + shell_word(db.database().location()) + " earlier");
  const std::string id = checkpoint(db.name());
  db.run(
      "UPDATE t100 SET n = 2; DELETE FROM t199 WHERE id = 2; INSERT INTO t200 VALUES (5, 1);"
      "DELETE FROM t301 WHERE id = 2; UPDATE t329 SET id = 3 - id WHERE id IN (1, 2);");
  const ChangeSet changes{.resources = {changes_since(id)}};
  EXPECT_THAT(row_counts(changes),
              ElementsAre("t100 +0 -0 ~5", "t199 +0 -1 ~0", "t200 +1 -0 ~0", "t301 +0 -1 ~0"));
  ASSERT_EQ(changes.resources[0].database.objects.size(), 1U);
  EXPECT_EQ(changes.resources[0].database.objects[0].name, "t329");  // Its order.
}

}  // namespace
}  // namespace agents::test
