#include "sql/hiding/connection.hpp"

#include <algorithm>
#include <functional>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "sql/hiding/admission.hpp"
#include "sql/hiding/messages.hpp"

namespace agents::sql {
namespace {

using Censor = std::function<Error(Error)>;

class CensoredCursor final : public Cursor {
 public:
  CensoredCursor(std::unique_ptr<Cursor> rows, Censor censor)
      : rows_(std::move(rows)), censor_(std::move(censor)) {}

  const ResultColumns& columns() const override { return rows_->columns(); }
  Result<bool> next(Row& row) override { return rows_->next(row).map_error(std::cref(censor_)); }
  std::uint64_t affected_rows() const override { return rows_->affected_rows(); }

 private:
  std::unique_ptr<Cursor> rows_;
  Censor censor_;
};

// A deferred trigger runs at the commit.
bool may_meet_quoter(std::string_view statement, const HiddenColumns& hidden) {
  if (hidden.quoters.empty()) return false;
  const std::vector<Token> tokens = tokenize(statement, hidden.dialect);
  return tokens.empty() || tokens.front().is_one_of("COMMIT CALL") ||
         std::ranges::any_of(tokens, [&](const Token& token) {
           return hidden.quoters.contains(folded(token.spelled()));
         });
}

Error censored(Error error, const HiddenColumns& hidden, std::string_view statement,
               Intent intent) {
  if (intent == Intent::kWrite && error.code == ErrorCode::kEngine &&
      may_meet_quoter(statement, hidden)) {
    return {.code = error.code,
            .message = "the database refused it",
            .cause = "its words are withheld, since a trigger may put hidden values in them"};
  }
  error.message = without_values(error.message, hidden, statement);
  error.cause = without_values(error.cause, hidden, statement);
  return error;
}

class HidingConnection final : public Connection {
 public:
  HidingConnection(Connection& inner, std::unique_ptr<Connection> owned,
                   std::vector<std::string> patterns)
      : owned_(std::move(owned)), inner_(inner), patterns_(std::move(patterns)) {}

  Result<std::unique_ptr<Cursor>> execute(std::string_view statement, Intent intent) override {
    const std::string sent = TRY(admitted(statement, intent));
    Censor censor = censor_for(statement, intent);
    auto rows = TRY(inner_.execute(sent, intent).map_error(censor));
    return std::make_unique<CensoredCursor>(std::move(rows), std::move(censor));
  }

  Result<std::uint64_t> load(std::string_view statement, std::string_view input) override {
    TRY(admitted(statement, Intent::kWrite));
    return inner_.load(statement, input).map_error(censor_for(statement, Intent::kWrite));
  }

  Result<bool> drop(std::string_view table) override {
    if (dynamic_cast<LineageSource*>(&inner_) != nullptr) {
      TRY(refresh());
      TRY(admit_drop(table, *hidden_));
    }
    is_stale_ = true;
    return inner_.drop(table);
  }

  // Deferred constraints are checked here.
  Result<void> ended_block() override {
    return inner_.ended_block().map_error(censor_for({}, Intent::kWrite));
  }

  Result<void> prepare_script(std::vector<Statement>& statements) override {
    is_stale_ = true;
    return inner_.prepare_script(statements);
  }

  const Dialect& dialect() const override { return inner_.dialect(); }
  std::string product() const override { return inner_.product(); }
  std::string summary() const override { return inner_.summary(); }
  std::chrono::milliseconds statement_timeout() const override {
    return inner_.statement_timeout();
  }
  void interrupt(bool interrupted) override { inner_.interrupt(interrupted); }
  Need need_shown_by_failure() const override { return inner_.need_shown_by_failure(); }
  Placement placement_of(std::string_view statement) const override {
    return inner_.placement_of(statement);
  }
  Result<void> begin() override { return inner_.begin(); }
  bool in_transaction() const override { return inner_.in_transaction(); }
  Result<void> began_block(std::string_view statement) override {
    return inner_.began_block(statement);
  }
  std::vector<std::string> side_effects() const override { return inner_.side_effects(); }
  Result<std::vector<SchemaObject>> schema() override { return inner_.schema(); }
  Result<std::vector<SchemaObject>> properties() override { return inner_.properties(); }
  Result<std::vector<std::string>> table_names() override { return inner_.table_names(); }
  Result<TableInfo> describe(std::string_view table) override { return inner_.describe(table); }

 private:
  Result<void> refresh() {
    if (!is_stale_) return {};
    hidden_ = std::make_shared<const HiddenColumns>(TRY(read_hidden_columns(inner_, patterns_)));
    is_stale_ = false;
    return {};
  }

  Result<std::string> admitted(std::string_view statement, Intent intent) {
    const std::vector<Token> head = first_tokens(statement, 6, inner_.dialect());
    // These must get through while a failed transaction answers nothing else.
    if (head[0].is_one_of("ROLLBACK RELEASE SAVEPOINT COMMIT") && head[5].text.empty()) {
      is_stale_ = is_stale_ || head[0].is("ROLLBACK");
      return std::string(statement);
    }
    TRY(refresh());
    is_stale_ = !head[0].is_one_of("INSERT UPDATE DELETE REPLACE") ||
                contains(to_lower(statement), "set_config");
    return hidden_->any() ? admit(statement, intent, *hidden_) : std::string(statement);
  }

  Censor censor_for(std::string_view statement, Intent intent) const {
    return [hidden = hidden_, text = std::string(statement), intent](Error error) {
      return hidden && hidden->any() ? censored(std::move(error), *hidden, text, intent) : error;
    };
  }

  std::unique_ptr<Connection> owned_;
  Connection& inner_;
  std::vector<std::string> patterns_;
  std::shared_ptr<const HiddenColumns> hidden_;
  bool is_stale_ = true;  // A statement may have changed the catalog, or how names are looked up.
};

}  // namespace

Result<HiddenColumns> read_hidden_columns(Connection& connection,
                                          const std::vector<std::string>& patterns) {
  auto* source = dynamic_cast<LineageSource*>(&connection);
  if (source == nullptr) {
    return fail(
        ErrorCode::kPermissionDenied, "this resource has hidden columns, so it runs no SQL",
        "its type cannot tell which views and routines would reveal them",
        "ask the user to keep them from the login by the database's own privileges instead");
  }
  const Lineage lineage = TRY(retitled(source->lineage(), "cannot tell which columns are hidden"));
  return HiddenColumns::of(lineage, ColumnPatterns(patterns), connection.dialect());
}

std::unique_ptr<Connection> hiding(Connection& connection,
                                   const std::vector<std::string>& patterns) {
  return std::make_unique<HidingConnection>(connection, nullptr, patterns);
}

Result<std::unique_ptr<Connection>> connect_hiding(const Driver& driver,
                                                   const HandlerConfig& config, Access access,
                                                   const Context& context) {
  auto connection = TRY(driver.connect(config, access, context));
  if (config.hidden.empty()) return connection;
  Connection& inner = *connection;
  return std::make_unique<HidingConnection>(inner, std::move(connection), config.hidden);
}

}  // namespace agents::sql
