// What every SQL driver must do, behind the shared executor.

#include <thread>

#include "drivers/odbc/connection_strings.hpp"
#include "drivers/odbc/driver.hpp"
#include "engines/engine.hpp"
#include "sql/executor.hpp"
#include "sql/script.hpp"
#include "support/database.hpp"

namespace agents::test {
namespace {

using sql::Intent;
using sql::ResultStream;

class DriverContract : public WorldTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    const sql::Driver& driver =
        through_odbc ? drivers::odbc::driver() : engines::find_engine(engine)->driver();
    const Settings settings = through_odbc
                                  ? Settings{{"connection_string", odbc_string(engine, *database)}}
                                  : settings_of(*database);
    connection = must(driver.connect({.settings = settings}, sql::Access::kWrite, {}));
    must(sql::run_script(*connection,
                         "CREATE TABLE pets (id INTEGER PRIMARY KEY, name VARCHAR(20) NOT NULL);"
                         "INSERT INTO pets VALUES (1, 'a'), (2, 'b'), (3, 'c')",
                         {}));
  }

  [[nodiscard]] Result<QueryResult> query(std::string_view sql, const QueryOptions& limits = {},
                                          const Context& context = {}) const {
    QueryResult result;
    return sql::run_query(*connection, sql, limits, result, context).map([&] { return result; });
  }

  [[nodiscard]] ResultStream start(std::string_view sql, const QueryOptions& limits = {}) const {
    return must(ResultStream::start(*connection, sql, Intent::kWrite, limits, {}));
  }

  static std::size_t fetch(ResultStream& stream, std::uint64_t page_size) {
    QueryResult page;
    must(stream.fetch(page_size, std::bind_front(&QueryResult::row, &page), {}));
    return page.rows.size();
  }

  bool through_odbc = GetParam().starts_with("odbc_");
  std::string engine = GetParam().substr(GetParam().find('_') + 1);
  std::unique_ptr<Database> database = make_database(engine, *this, "pets");
  EngineTraits traits = database->traits();
  std::unique_ptr<sql::Connection> connection;
};

INSTANTIATE_TEST_SUITE_P(Engines, DriverContract, testing::ValuesIn(engine_names()),
                         [](const auto& engine) { return engine.param; });
INSTANTIATE_TEST_SUITE_P(Odbc, DriverContract, testing::Values("odbc_postgres", "odbc_sqlite"),
                         [](const auto& engine) { return engine.param; });

TEST_P(DriverContract, IsTruncatedOnlyIfAFurtherRowExists) {
  for (const std::uint64_t cap : {0U, 2U, 3U, 4U}) {
    const QueryResult result = must(query("SELECT * FROM pets;", {.max_rows = cap}));
    EXPECT_THAT(result.rows, SizeIs(std::min<std::uint64_t>(cap, 3)));
    EXPECT_EQ(result.truncated, cap < 3);
    EXPECT_THAT(result.columns.names, ElementsAre("id", "name"));
  }
}

TEST_P(DriverContract, StreamsSoThatACapEndsAnEndlessQuery) {
  EXPECT_THAT(must(query(traits.endless_rows)).rows, SizeIs(QueryOptions().max_rows));
}

TEST_P(DriverContract, PagesWithAnExactEnd) {
  ResultStream stream = start("SELECT * FROM pets");
  EXPECT_EQ(fetch(stream, 2), 2);
  EXPECT_TRUE(stream.has_more());
  EXPECT_EQ(fetch(stream, 1), 1);
  EXPECT_FALSE(stream.has_more());
  EXPECT_FALSE(stream.truncated());
}

TEST_P(DriverContract, AsksTheEngineWhetherThereAreRows) {
  EXPECT_EQ(start("UPDATE pets SET name = 'x' WHERE id < 3").affected_rows(), 2);
  EXPECT_EQ(start("CREATE TABLE other (x INTEGER)").affected_rows(), 0);
  std::string other =
      traits.delete_returning ? "DELETE FROM pets RETURNING id" : "(SELECT id FROM pets)";
  // That ODBC driver keeps the rows of RETURNING to itself.
  if (GetParam() == "odbc_sqlite") other = "PRAGMA table_info(pragma_database_list)";
  ResultStream returning = start(other);
  EXPECT_EQ(fetch(returning, 10), 3);
  EXPECT_THAT(start(" -- nothing").columns().names, IsEmpty());
}

TEST_P(DriverContract, HoldsATransactionAcrossStatements) {
  std::ignore = start("BEGIN");
  std::ignore = start("DELETE FROM pets");
  EXPECT_TRUE(connection->in_transaction());
  std::ignore = start("ROLLBACK");
  EXPECT_THAT(must(query("SELECT * FROM pets")).rows, SizeIs(3));
}

TEST_P(DriverContract, TimesOutAndIsCancelledAndGoesOn) {
  using namespace std::chrono_literals;
  EXPECT_THAT(query(traits.endless_work, {.timeout = 30ms}), fails_with(kTimeout));
  std::stop_source stop;
  const std::jthread canceller([&] {
    std::this_thread::sleep_for(30ms);
    stop.request_stop();
  });
  EXPECT_THAT(query(traits.endless_work, {}, stop.get_token()), fails_with(kCancelled));
  EXPECT_THAT(must(query(traits.endless_rows)).rows, Not(IsEmpty()));
}

TEST_P(DriverContract, AQueryCannotWrite) {
  for (const char* sql :
       {"DROP TABLE pets", "COMMIT; BEGIN READ WRITE; DROP TABLE pets; COMMIT",
        "DELETE FROM pets RETURNING id",
        "WITH g AS (DELETE FROM pets RETURNING id) SELECT count(*) FROM g",
        "WITH g AS (SELECT 1) DELETE FROM pets", "CREATE TEMPORARY TABLE t (x INTEGER)"}) {
    EXPECT_FALSE(query(sql).has_value()) << sql;
    EXPECT_THAT(query("DELETE FROM pets"), fails_with(kReadOnly));
  }
  EXPECT_THAT(must(query("SELECT * FROM pets")).rows, SizeIs(3));
}

TEST_P(DriverContract, ListsMetadataInAStableOrder) {
  must(
      sql::run_script(*connection,
                      "CREATE VIEW adults AS SELECT * FROM pets; CREATE INDEX z ON pets (name, id);"
                      "CREATE INDEX y ON pets (name)",
                      {}));
  EXPECT_THAT(must(connection->table_names()), ElementsAre("adults", "pets"));
  const TableInfo pets = must(connection->describe("pets"));
  EXPECT_THAT(pets.primary_key, ElementsAre("id"));
  EXPECT_FALSE(pets.columns.at(1).nullable);
  EXPECT_EQ(pets.indexes.back().name, "z");
  EXPECT_THAT(pets.indexes.back().columns, ElementsAre("name", "id"));
  EXPECT_THAT(connection->describe("pet"), fails_with(kNotFound, "did you mean 'pets'"));
}

}  // namespace
}  // namespace agents::test
