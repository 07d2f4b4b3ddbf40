// An agent without a database, for the fake-connection contract. `driver_profile` chooses what is
// mounted on the fake connection. A driver joins with a line in `main`, and one in fake_test.js.

#include "dbx/agent.hpp"

#include <map>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "sql/postgres_family.hpp"

namespace agents::test {
namespace {

namespace meta = sql::meta;

// The parts of a driver that need no database.
struct Parts {
  sql::Dialect dialect;
  std::function<std::unique_ptr<sql::Metadata>(const sql::Dialect&, sql::Lookup)> make_metadata;
  sql::ValueReader read_flag;  // For the type FLAG.
};

template <class Metadata>
std::unique_ptr<sql::Metadata> make(const sql::Dialect& dialect, const sql::Lookup& lookup) {
  return std::make_unique<Metadata>(dialect, lookup);
}

class FakeCursor final : public sql::Cursor {
 public:
  FakeCursor(ResultColumns columns, std::vector<Row> rows, std::uint64_t changed)
      : columns_(std::move(columns)), rows_(std::move(rows)), changed_(changed) {}

  [[nodiscard]] const ResultColumns& columns() const override { return columns_; }
  [[nodiscard]] std::uint64_t affected_rows() const override { return changed_; }
  Result<bool> next(Row& row) override {
    if (at_ == rows_.size()) return false;
    row = rows_[at_++];
    return true;
  }

 private:
  ResultColumns columns_;
  std::vector<Row> rows_;
  std::uint64_t changed_;
  std::size_t at_ = 0;
};

// Only a statement's last two words count: "… ROWS 3" gives three rows, and "… CHANGES 3" changes
// as many. "SHOW LOG" gives, and forgets, all that the connection has been told.
class FakeConnection final : public sql::DirectConnection {
 public:
  explicit FakeConnection(const Parts& parts) : parts_(parts) {}

  [[nodiscard]] const sql::Dialect& dialect() const override { return parts_.dialect; }
  [[nodiscard]] std::string product() const override { return "Fake"; }
  void interrupt(bool /*interrupted*/) override {}
  [[nodiscard]] bool in_transaction() const override { return in_transaction_; }
  sql::Metadata& metadata() override { return *metadata_; }

  void set_fetch_size(std::uint64_t rows) override { fetch_size_ = rows; }
  [[nodiscard]] sql::ValueReader reader_for(std::string_view type) const override {
    return type == "FLAG" ? parts_.read_flag : nullptr;
  }

  Result<std::unique_ptr<sql::Cursor>> execute(std::string_view statement,
                                               sql::Intent /*intent*/) override {
    if (statement == "SHOW LOG") {
      return std::make_unique<FakeCursor>(ResultColumns{{"told"}, {"TEXT"}},
                                          std::exchange(log_, {}), 0);
    }
    log_.push_back({std::string(statement)});
    if (statement == "FAIL") return fail(ErrorCode::kEngine, "as told");
    if (statement == "BEGIN") in_transaction_ = true;
    if (statement == "COMMIT" || statement == "ROLLBACK") in_transaction_ = false;

    const std::size_t last_word = statement.rfind(' ') + 1;
    const auto count =
        static_cast<std::size_t>(parse_integer(statement.substr(last_word)).value_or(0));
    if (!statement.substr(0, last_word).ends_with("ROWS ")) {
      return std::make_unique<FakeCursor>(ResultColumns(), std::vector<Row>(), count);
    }
    const Row row = {std::string("Y"), Null(), static_cast<std::int64_t>(fetch_size_)};
    return std::make_unique<FakeCursor>(
        ResultColumns{{"flag", "no_flag", "fetch_size"}, {"FLAG", "FLAG", "INT"}},
        std::vector<Row>(count, row), 0);
  }

 private:
  // The catalog is empty, and whatever is asked without a FROM is "home".
  Result<sql::Records> look_up(const std::string& query) {
    log_.push_back({query});
    if (query.find("FROM") != std::string::npos) return {};
    return sql::Records{{"home", "home"}};
  }

  const Parts& parts_;
  std::unique_ptr<sql::Metadata> metadata_ =
      parts_.make_metadata(parts_.dialect, std::bind_front(&FakeConnection::look_up, this));
  std::vector<Row> log_;
  std::uint64_t fetch_size_ = 0;
  bool in_transaction_ = false;
};

// The least that a driver can implement, in the engine's own words and in no order.
class LeastMetadata final : public sql::Metadata {
 public:
  LeastMetadata(const sql::Dialect& dialect, const sql::Lookup& /*lookup*/) : Metadata(dialect) {}

  Result<sql::Scope> resolve(const sql::Scope& scope) override { return scope; }
  Result<std::vector<meta::Database>> databases() override { return {}; }
  Result<std::vector<meta::Schema>> schemas(const sql::Scope& /*scope*/) override { return {}; }
  Result<std::vector<meta::Object>> tables(const sql::Scope& /*scope*/) override {
    return std::vector<meta::Object>{{"v", "materialized view"}, {"t", "BASE TABLE"}};
  }
  Result<std::vector<ColumnInfo>> columns(const sql::Scope& /*scope*/,
                                          std::string_view /*table*/) override {
    return std::vector<ColumnInfo>{
        {.name = "a", .type = "INT", .nullable = false, .primary_key = true},
        {.name = "b\"",
         .type = "TEXT",
         .nullable = false,
         .default_value = "'x'",
         .primary_key = true}};
  }
  Result<std::vector<IndexInfo>> indexes(const sql::Scope& /*scope*/,
                                         std::string_view /*table*/) override {
    return std::vector<IndexInfo>{{"part", {"a + 1"}, true, false, "a > 0", {true}},
                                  {"key", {"b\"", "a"}, true, true},
                                  {"once", {"a"}, true}};
  }
  Result<std::vector<ForeignKeyInfo>> foreign_keys(const sql::Scope& /*scope*/,
                                                   std::string_view /*table*/) override {
    return std::vector<ForeignKeyInfo>{{{"a"}, "p", {"id"}, "NO ACTION", "CASCADE", "up", "s"}};
  }
};

}  // namespace
}  // namespace agents::test

int main(int argc, char** argv) {
  using namespace agents;
  const std::map<std::string, test::Parts> drivers = {
      {"least",
       {{},
        test::make<test::LeastMetadata>,
        [](const Value& flag) { return to_text(flag) == "Y"; }}},
      {"postgres-family",
       {{.switch_schema = "SET search_path TO {}"}, test::make<sql::PostgresFamilyMetadata>}},
  };
  const auto connect = [&](const sql::Login& login, const Context& /*context*/) {
    return std::make_unique<test::FakeConnection>(drivers.at(login.profile));
  };
  return dbx::run({.name = "fake", .connect = connect}, argc, argv);
}
