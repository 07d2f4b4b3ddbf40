// Captures on several connections. They count the server's connections, so they have their own.

#include <fmt/core.h>

#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

#include "base/text.hpp"
#include "engines/postgres/own_server.hpp"
#include "engines/postgres/pooler.hpp"
#include "store/scratch_store.hpp"
#include "support/other_connection.hpp"
#include "support/shortcut.hpp"

namespace agents::test {
namespace {

// Counts the threads that read rows. It holds the first back for a while, so that there is work
// left for a second.
class ReaderCount final : public Progress {
 public:
  void begin(std::string_view /*label*/, std::uint64_t /*expected_bytes*/) override {}
  void advance(std::uint64_t /*bytes*/) override {
    std::unique_lock lock(mutex_);
    if (!threads_.insert(std::this_thread::get_id()).second) return;
    joined_.notify_all();
    joined_.wait_for(lock, std::chrono::seconds(1), [&] { return threads_.size() > 1; });
  }

  [[nodiscard]] std::size_t count() const { return threads_.size(); }

 private:
  std::mutex mutex_;
  std::condition_variable joined_;
  std::set<std::thread::id> threads_;
};

class PostgresOwnServerHelpers : public PostgresAlone,
                                 public testing::WithParamInterface<unsigned> {
 protected:
  // Three tables of 17 MB, nearly all of it empty pages.
  void SetUp() override {
    PostgresAlone::SetUp();
    database.sql(on_each(R"sql(
      CREATE UNLOGGED TABLE @ (id int, n int, pad text) WITH (fillfactor = 10);
      INSERT INTO @ SELECT id, 0, repeat('x', 500) FROM generate_series(1, 2100) id;
      DELETE FROM @ WHERE id % 700 <> 0; VACUUM @;)sql"));
  }

  static std::string on_each(const std::string& sql) {
    return replace_all(sql, "@", "a") + replace_all(sql, "@", "b") + replace_all(sql, "@", "c");
  }

  // The tables are equal after every transaction, and so they must be in every capture.
  Result<Manifest> capture_equal_tables(const Manifest* previous, const Job& job) {
    ReaderCount count;
    Manifest manifest = TRY(capture(previous, {job.store, job.scope, Context({}, &count)}));
    readers = count.count();
    const rows::Snapshot found = TRY(rows::load_snapshot(manifest, manifest.format, job.store));
    EXPECT_TRUE(found.table("a")->sum() == found.table("b")->sum());
    EXPECT_TRUE(found.table("a")->sum() == found.table("c")->sum());
    return manifest;
  }

  std::size_t readers = 0;
};

INSTANTIATE_TEST_SUITE_P(Seeds, PostgresOwnServerHelpers, testing::ValuesIn(history_seeds(1)));

TEST_P(PostgresOwnServerHelpers, FindWhatOneConnectionFinds) {
  Dice dice(GetParam());
  OtherConnection writer(*this, database);
  const auto write = [&] {
    // The locks queue behind the capture's, and a helper's behind them.
    const std::string sql = on_each(replace_all(
        dice.one_of({"UPDATE @ SET n = n + 1;", "INSERT INTO @ VALUES (0, #);",
                     "DELETE FROM @ WHERE id = 0;", "LOCK @; UPDATE @ SET n = # WHERE id = 700;"}),
        "#", dice.number_below(1000)));
    EXPECT_EQ(writer.run("BEGIN; DO 'BEGIN PERFORM pg_current_xact_id(); END';" + sql + "COMMIT"),
              "");
    return sql;
  };
  check_shortcut(*this,
                 {.capture = [&](const Manifest* previous,
                                 const Job& job) { return capture_equal_tables(previous, job); },
                  .step = write,
                  .race = write,
                  .scan = [&](const Job& job) { return scan(job); },
                  .is_shortcut = [&](const Effort& /*effort*/) { return readers > 1; },
                  .least_percent = 50,
                  .rounds = 40},
                 dice);
}

TEST_P(PostgresOwnServerHelpers, AreNotUsedWhereConnectionsAreRationed) {
  store::ScratchStore store(path());
  const Scope scope;
  const Context context;
  const Job job{store, scope, context};
  database.admin("ALTER ROLE :it CONNECTION LIMIT 5");
  must(capture_equal_tables(nullptr, job));
  EXPECT_EQ(readers, 1);

  database.admin("ALTER ROLE :it CONNECTION LIMIT -1");
  const Pooler pooler(*this, database);
  config.settings["host"] = "127.0.0.1";
  config.settings["port"] = pooler.fields().at("port").text;
  must(capture_equal_tables(nullptr, job));
  EXPECT_EQ(readers, 1);
}

}  // namespace
}  // namespace agents::test
