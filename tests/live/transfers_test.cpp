// Rollbacks and reverts beside an application that writes all the time, and must not notice.

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <iostream>

#include "base/text.hpp"
#include "drivers/odbc/connection_strings.hpp"
#include "engines/postgres/pooler.hpp"
#include "live/application.hpp"

namespace agents::test {
namespace {

constexpr std::string_view kBank = R"sql(
  CREATE TABLE accounts (id INT PRIMARY KEY, owner VARCHAR(20) NOT NULL DEFAULT 'customer',
                         balance INT NOT NULL DEFAULT 1000);
  CREATE TABLE transfers (id {generated}, source INT NOT NULL,
                          target INT NOT NULL, amount INT NOT NULL, note VARCHAR(20),
                          FOREIGN KEY (source) REFERENCES accounts (id),
                          FOREIGN KEY (target) REFERENCES accounts (id));
  CREATE VIEW audit AS
    SELECT sum(balance) AS total, count(CASE WHEN balance <> 1000
        + (SELECT coalesce(sum(amount), 0) FROM transfers WHERE target = accounts.id)
        - (SELECT coalesce(sum(amount), 0) FROM transfers WHERE source = accounts.id) THEN 1 END)
      AS wrong
    FROM accounts;
  INSERT INTO accounts (id)
    WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100) SELECT i FROM n;
)sql";

// The parameter is "postgres", "pgbouncer", "mysql" or "sqlite".
class Transfers : public WorldTest, public testing::WithParamInterface<std::string> {
 protected:
  Transfers() {
    options.lock_timeout = WorkspaceOptions().lock_timeout;
    restart();
    const std::map<std::string, std::string> generated = {
        {"mysql", "BIGINT AUTO_INCREMENT PRIMARY KEY"},
        {"postgres", "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY"},
        {"sqlite", "INTEGER PRIMARY KEY AUTOINCREMENT"}};
    bank_->sql(replace_all(std::string(kBank), "{generated}", generated.at(engine())));
    if (GetParam() == "pgbouncer")
      pooler_.emplace(*this, dynamic_cast<PostgresDatabase&>(*bank_), 8);
    must(workspace().add_resource({.type = engine(),
                                   .name = "bank",
                                   .fields = pooler_ ? pooler_->fields() : bank_->fields()}));
  }

  static bool is_mysql() { return GetParam() == "mysql"; }
  static std::string engine() { return GetParam() == "pgbouncer" ? "postgres" : GetParam(); }

  Application start_client() const {
    std::string address = pooler_ ? pooler_->location() : bank_->location();
    if (is_mysql()) address = odbc_string("mysql", *bank_);
    return Application(
        {.arguments = {kPython, source_folder() + "/tests/live/transfers.py", GetParam()},
         .environment = {{"BANK", address}}});
  }

  // None of them disturbs the total, which the client checks all the time.
  static std::vector<std::string> mistakes() {
    return {
        "UPDATE accounts SET owner = 'nobody' WHERE id % 3 = 0",
        "ALTER TABLE accounts ALTER COLUMN owner SET DEFAULT 'nobody'",
        "ALTER TABLE accounts ADD COLUMN nickname VARCHAR(20)",
        "CREATE INDEX by_amount ON transfers (amount)",
        is_mysql() ? "ALTER TABLE accounts COMMENT 'old'" : "COMMENT ON TABLE accounts IS 'old'",
        "DELETE FROM transfers; UPDATE accounts SET balance = 1000",
        "ALTER TABLE transfers ALTER COLUMN amount SET DEFAULT 1",
        "ALTER TABLE transfers ADD COLUMN fee INT NOT NULL DEFAULT 0",
        "CREATE INDEX by_owner ON accounts (owner)",
        "UPDATE transfers SET note = 'nobody'"};
  }

  // The dump, without the rows and counters that the client changes.
  std::string definitions() const {
    const std::string dump = bank_->dump();
    std::string kept;
    for (const std::string_view line : split(dump, '\n')) {
      if (line.starts_with("INSERT ") || line.starts_with("SELECT pg_catalog.setval") ||
          line.find_first_of("0123456789") == 0) {
        continue;
      }
      const std::size_t counter = std::min(line.find(" AUTO_INCREMENT="), line.size());
      kept.append(line.substr(0, counter));
      if (counter < line.size()) kept.append(line.substr(line.find(' ', counter + 1)));
      kept += '\n';
    }
    return kept;
  }

  std::unique_ptr<Database> bank_ = make_database(engine(), *this, "bank");
  std::optional<Pooler> pooler_;
};

INSTANTIATE_TEST_SUITE_P(Live, Transfers, testing::Values("postgres", "pgbouncer", "mysql"),
                         [](const auto& each) { return each.param; });

TEST_P(Transfers, NoErrorReachesTheClientAndTheTotalStaysRight) {
  const std::string designed = definitions();
  Application client = start_client();
  const auto take_checkpoints = [&](int count) {
    std::string id;
    for (int i = 0; i < count; ++i) {
      client.ask("wait 10");
      id = checkpoint("bank");
    }
    return id;
  };

  for (std::size_t round = 0; round < 20; ++round) {
    const std::string mistake = mistakes()[round % mistakes().size()];
    SCOPED_TRACE(fmt::format("round {}: {}", round, mistake));
    const std::string before = take_checkpoints(3);
    client.ask("pause");  // A careless statement can itself deadlock with the client.
    bank_->sql(mistake);
    client.ask("resume");
    take_checkpoints(2);

    if (round % 3 == 0) must(workspace().rollback(before, {.dry_run = true}));
    rollback(before);
    ASSERT_EQ(bank_->sql("SELECT total, wrong,"
                         " (SELECT count(*) FROM accounts WHERE owner <> 'customer'),"
                         " (SELECT count(note) FROM transfers) FROM audit"),
              "100000|0|0|0\n");
    ASSERT_EQ(definitions(), designed);
  }

  client.ask("wait 10");
  const nlohmann::json report = nlohmann::json::parse(client.ask("report"));
  std::cout << report << '\n';
  EXPECT_EQ(report["errors"], nlohmann::json::array());
  EXPECT_GE(report["transfers"], 900);
  EXPECT_EQ(report["prepared"] >= 3, !pooler_);
}

class Reverts : public Transfers {};

INSTANTIATE_TEST_SUITE_P(Live, Reverts, testing::Values("postgres", "mysql", "sqlite"),
                         [](const auto& each) { return each.param; });

TEST_P(Reverts, FiftyLoseNoneOfTheClientsRowsAndGiveItNoError) {
  // In the rows and tables that the client writes, with what tells whether each is in effect.
  const std::vector<std::pair<std::string, std::string>> steps = {
      {"UPDATE accounts SET owner = 'nobody' WHERE id % 3 = 0",
       "count(*) FROM accounts WHERE owner <> 'customer'"},
      {"UPDATE transfers SET note = 'nobody'", "count(note) FROM transfers"},
      {"DELETE FROM transfers WHERE amount = 0", "2 - count(*) FROM transfers WHERE amount = 0"},
      {"INSERT INTO transfers (source, target, amount) VALUES (1, 1, -1)",
       "count(*) FROM transfers WHERE amount < 0"},
      {"ALTER TABLE transfers ADD COLUMN fee INT NOT NULL DEFAULT 0;"
       "UPDATE accounts SET owner = 'payer' WHERE id = 1",
       "count(*) FROM accounts WHERE owner = 'payer'"}};
  if (engine() == "sqlite") bank_->sql("PRAGMA journal_mode = WAL");
  bank_->sql(
      "CREATE INDEX by_source ON transfers (source); CREATE INDEX by_target ON transfers (target);"
      "INSERT INTO transfers (source, target, amount) VALUES (1, 2, 0), (3, 4, 0)");
  const std::string own_rows = bank_->sql("SELECT * FROM transfers ORDER BY id");
  Application client = start_client();

  for (std::size_t round = 0; round < 10; ++round) {
    const auto& [mistake, effect] = steps[round % steps.size()];
    client.ask("pause");  // A run would hold the client's work too.
    const StartedRun started = must(workspace().begin_run({"bank"}));
    bank_->sql(mistake);
    must(workspace().finish_run(started));
    client.ask("resume");

    // Each revert but the first takes back the one before it.
    std::string step = started.step_id;
    for (int revert = 0; revert < 5; ++revert) {
      SCOPED_TRACE(fmt::format("round {}, revert {}: {}", round, revert, mistake));
      client.ask("wait 10");
      const auto reverted = workspace().revert({step});
      ASSERT_TRUE(reverted.has_value()) << describe(reverted.error());
      step = reverted->step_id;
      ASSERT_EQ(bank_->sql("SELECT " + effect) == "0\n", revert % 2 == 0);
    }
  }

  client.ask("wait 10");
  const nlohmann::json report = nlohmann::json::parse(client.ask("report"));
  std::cout << report << '\n';
  EXPECT_EQ(report["errors"], nlohmann::json::array());
  EXPECT_GE(report["transfers"], 450);
  EXPECT_EQ(bank_->sql("SELECT total, wrong, (SELECT count(*) FROM transfers WHERE amount > 0)"
                       " FROM audit"),
            "100000|0|" + report["transfers"].dump() + "\n");
  EXPECT_EQ(bank_->sql("SELECT * FROM transfers WHERE amount <= 0 ORDER BY id"), own_rows);
}

}  // namespace
}  // namespace agents::test
