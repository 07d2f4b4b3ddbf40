// A write holds only its own changes, and means what it would have meant without that.

#include <future>

#include "engines/postgres/shop.hpp"
#include "support/guarded_database.hpp"
#include "support/other_connection.hpp"

namespace agents::test {
namespace {

class PostgresIsolation : public PostgresShop {
 protected:
  void SetUp() override {
    PostgresShop::SetUp();
    start_from(R"sql(CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0);
      CREATE TABLE log (id serial PRIMARY KEY, n int))sql");
  }

  // The application commits once the change waits for it.
  void beside(const std::string& transaction, const std::function<void()>& change) {
    OtherConnection app(*this, database);
    app.run("BEGIN;" + transaction);
    auto changing = std::async(std::launch::async, change);
    while (app.run("SELECT count(*) FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY "
                   "(pg_blocking_pids(pid));") == "0\n") {
      ASSERT_NE(changing.wait_for(std::chrono::milliseconds(1)), std::future_status::ready);
    }
    EXPECT_EQ(app.run("COMMIT;"), "");
    changing.get();
  }

  [[nodiscard]] std::vector<std::string> rows_of_last_step() const {
    const StepInfo step = must(workspace().steps({.limit = 1})).at(0);
    EXPECT_TRUE(step.isolated);
    return row_counts(must(workspace().diff(step.before, step.after)));
  }
};

TEST_F(PostgresIsolation, ARowThatAnotherWritesMeanwhileIsNoFailure) {
  const std::string other = "UPDATE t SET n = n + 1; INSERT INTO log (n) VALUES (0);";
  beside(other, [&] { must(it().write("", "UPDATE t SET n = n + 10")); });
  EXPECT_THAT(rows_of_last_step(), testing::ElementsAre("t +0 -0 ~1"));
  beside(other,
         [&] { must(it().write("", "INSERT INTO log (n) VALUES (1); UPDATE t SET n = n + 10")); });
  EXPECT_EQ(database.sql("TABLE t; TABLE log ORDER BY 1"), "1|22\n1|0\n2|0\n3|1\n");
}

TEST_F(PostgresIsolation, ATableThatGoesTakesNoUnrecordedRowAlong) {
  beside("INSERT INTO t VALUES (2, 0);", [&] { must(it().remove("t")); });
  must(workspace().undo("shop"));
  beside("INSERT INTO t VALUES (3, 0);",
         [&] { must(it().write("", "CREATE TABLE copy AS TABLE t; TRUNCATE t")); });
  EXPECT_THAT(rows_of_last_step(), testing::ElementsAre("copy +3 -0 ~0", "t +0 -3 ~0"));
}

TEST_F(PostgresIsolation, WhatADeferredTriggerDoesIsPartOfTheStep) {
  database.sql(R"sql(CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS
      'BEGIN INSERT INTO log (n) VALUES (1 / NEW.n); RETURN NULL; END';
    CREATE CONSTRAINT TRIGGER noted AFTER INSERT ON t INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION note())sql");
  must(it().write("", "INSERT INTO t VALUES (2, 1)"));
  EXPECT_THAT(rows_of_last_step(), testing::ElementsAre("log +1 -0 ~0", "t +1 -0 ~0"));
  EXPECT_THAT(it().write("", "INSERT INTO t VALUES (3, 0)"),
              fails_with(kEngine, "the commit failed"));
  EXPECT_EQ(database.sql("SELECT count(*) FROM t"), "2\n");
}

}  // namespace
}  // namespace agents::test
