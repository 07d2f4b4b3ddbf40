#include "drivers/dbx_client/driver.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "drivers/dbx_client/cursor.hpp"
#include "drivers/dbx_client/metadata.hpp"
#include "drivers/guarded_connection.hpp"

namespace agents::drivers::dbx_client {
namespace {

using rpc::Json;
using sql::TransactionControl;

struct Identity {
  std::string product;
  std::string database;
  drivers::Flavor flavor;
};

// An agent need not say what it is connected to.
Result<Identity> identify(Agent& agent) {
  const auto reply = agent.call("connection_info");
  if (agent.is_lost()) return Failure(reply.error());
  const Json info = reply.value_or(Json());
  const Json database = info["databaseInfo"];
  const std::string_view name = database["productName"].text().value_or("A database");
  const std::string product =
      fmt::format("{} {}", name, database["productVersion"].text().value_or(""));
  Identity identity{.product = std::string(trim(product)),
                    .database = agent.settings().field("dbname"),
                    .flavor = drivers::flavor_of(name)};
  if (identity.database.empty())
    identity.database = database["currentDatabase"].text().value_or("");
  sql::Dialect& dialect = identity.flavor.dialect;
  dialect.switch_schema = {};  // Each request names the schema.
  if (info["identifierQuote"].text() == "`") {
    dialect.identifier_quote = '`';
    dialect.backtick_identifiers = true;
  }
  return identity;
}

class AgentConnection final : public GuardedConnection {
 public:
  AgentConnection(std::unique_ptr<Agent> agent, Identity identity, std::string schema)
      : GuardedConnection(identity.flavor),
        agent_(std::move(agent)),
        product_(std::move(identity.product)),
        metadata_(*agent_, dialect(), {std::move(identity.database), std::move(schema)}) {}

  std::string product() const override { return product_; }
  std::chrono::milliseconds statement_timeout() const override {
    return agent_->settings().statement_timeout;
  }
  void interrupt(bool interrupted) override { agent_->interrupt(interrupted); }
  sql::Metadata& metadata() override { return metadata_; }

 private:
  Result<std::unique_ptr<sql::Cursor>> send(std::string_view statement,
                                            sql::Intent intent) override {
    if (intent == sql::Intent::kRead) return open_query(*agent_, statement);
    if (!held_) return run_whole(*agent_, statement);
    held_->emplace_back(statement);
    return drivers::no_rows(0);
  }

  Result<std::uint64_t> control(TransactionControl control, std::string_view statement) override {
    const bool commits = control == TransactionControl::kCommit;
    if (flavor().speaks_begin) {
      TRY(run_whole(*agent_, statement));
    } else if (control == TransactionControl::kBegin) {
      TRY(begin_or_hold());
    } else if (const auto held = std::exchange(held_, std::nullopt)) {
      if (commits) return run_together(*agent_, *held);
    } else if (in_transaction()) {
      TRY(agent_->call(commits ? "commit_manual_transaction" : "rollback_manual_transaction", {},
                       statement_timeout()));
    }
    return 0;
  }

  // Every agent can run a list of statements as a transaction, but not every one can keep it open.
  Result<void> begin_or_hold() {
    const auto begun = agent_->call("begin_manual_transaction", [this](JsonWriter& json) {
      json.key("schema").text_or_null(agent_->settings().field("schema"));
    });
    if (agent_->is_lost()) return Failure(begun.error());
    if (!begun) held_.emplace();
    return {};
  }

  std::unique_ptr<Agent> agent_;
  std::string product_;
  AgentMetadata metadata_;
  std::optional<std::vector<std::string>> held_;  // The statements that wait for the commit.
};

// Empty if the agent is left to take the current one, which is known only for some engines.
Result<std::string> schema_of(Agent& agent, const drivers::Flavor& flavor) {
  std::string named = agent.settings().field("schema");
  if (!named.empty() || flavor.current_schema.empty()) return named;
  const auto reply = agent.call(
      "execute_query", [&](JsonWriter& json) { json.key("sql").text(flavor.current_schema); });
  if (agent.is_lost()) return Failure(reply.error());
  for (const Json& row : reply.value_or(Json())["rows"].items()) {
    for (const Json& cell : row.items()) return std::string(cell.text().value_or(""));
  }
  return {};
}

class AgentDriver final : public sql::Driver {
 public:
  Result<Location> locate(const HandlerConfig& config) const override {
    return TRY(AgentSettings::of(config)).location();
  }

  Result<HandlerConfig> relocate(HandlerConfig config, std::string_view location) const override {
    if (location.starts_with("jdbc:") || contains(location, "://")) {
      // It may name another server, which the password is not meant for.
      for (const char* field : {"password", "url_params", "dbname"}) config.settings.erase(field);
      config.settings["connection_string"] = location;
      return config;
    }
    if (config.settings.contains("connection_string")) {
      return fail(ErrorCode::kInvalidArgument, "a database's name is not enough",
                  "this resource is given by a connection string",
                  "add the other database as a resource, and give that one's name");
    }
    config.settings["dbname"] = location;
    return config;
  }

  Result<std::unique_ptr<sql::Connection>> connect(const HandlerConfig& config, sql::Access access,
                                                   const Context& context) const override {
    if (access == sql::Access::kSandbox) {
      return fail(ErrorCode::kUnsupported, "an agent cannot be kept from committing");
    }
    auto agent = TRY(Agent::start(TRY(AgentSettings::of(config)), context));
    Identity identity = TRY(identify(*agent));
    std::string schema = TRY(schema_of(*agent, identity.flavor));
    return std::make_unique<AgentConnection>(std::move(agent), std::move(identity),
                                             std::move(schema));
  }
};

}  // namespace

const sql::Driver& driver() {
  static const AgentDriver kDriver;
  return kDriver;
}

}  // namespace agents::drivers::dbx_client
