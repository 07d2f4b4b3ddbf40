// Handshake, connecting, cancelling and closing.

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/json_writer.hpp"
#include "base/text.hpp"
#include "dbx/methods.hpp"

namespace agents::dbx {
namespace {

Result<std::string> handshake(const Call& call) {
  std::vector<std::string> capabilities = {"connect",     "test_connection", "metadata", "query",
                                           "paged_query", "transaction",     "ddl"};
  const unsigned version = offers_version_2(call.params.json()) ? 2 : 1;
  if (version == 2)
    capabilities.insert(capabilities.end(), {"multi_session", "structured_error_v1"});
  JsonWriter json;
  json.begin_object().key("protocolVersion").number(version);
  json.key("agentProtocolVersion").number(version).key("capabilities").texts(capabilities);
  return json.end_object().take();
}

Result<std::string> open_session(const Call& call) {
  if (call.session_id.empty()) return fail(ErrorCode::kUsage, "'agentSessionId' is missing");
  TRY(call.sessions.open(call.session_id, TRY(call.params.login()), call.context));
  return kOk;
}

Result<std::string> connect(const Call& call) {
  sql::Login login = TRY(call.params.login());
  call.sessions.close(call.session_id);
  TRY(call.sessions.open(call.session_id, std::move(login), call.context));
  return kOk;
}

Result<std::string> close_session(const Call& call) {
  call.sessions.close(call.session_id);
  return kOk;
}

// The cursors come first: the request that is cancelled then finds them due when it ends.
Result<std::string> cancel_session(const Call& call) {
  call.sessions.close_cursors(call.session_id);
  call.transport.cancel_queue(call.session_id);
  return kOk;
}

Result<std::string> validate(const Call& call) {
  return call.with_session([&](sql::ClientSession& session) -> Result<std::string> {
    TRY(session.ping(call.context));
    return kOk;
  });
}

Result<void> write_database_info(JsonWriter& json, sql::ClientSession& session, const Call& call) {
  std::string database;
  TRY(session.inspect(
      [&](sql::Metadata& metadata) {
        return metadata.resolve({}).map(
            [&](const sql::Scope& scope) { database = scope.database; });
      },
      call.context));
  const std::string product = session.connection().product();
  const std::size_t space = product.rfind(' ');
  const bool has_version = space != std::string::npos && is_digit(product[space + 1]);
  json.key("databaseInfo").begin_object();
  json.key("productName").text(has_version ? product.substr(0, space) : product);
  if (has_version) json.key("productVersion").text(product.substr(space + 1));
  if (!database.empty()) json.key("currentDatabase").text(database);
  json.key("driverName").text("dbx-agent-" + call.agent.name);
  json.key("driverVersion").text(call.agent.version).end_object();
  return {};
}

Result<std::string> test_connection(const Call& call) {
  sql::ClientSession session(TRY(call.agent.connect(TRY(call.params.login()), call.context)));
  JsonWriter json;
  TRY(write_database_info(json.begin_object().key("ok").boolean(true), session, call));
  return json.end_object().take();
}

Result<std::string> connection_info(const Call& call) {
  return call.with_session([&](sql::ClientSession& session) -> Result<std::string> {
    JsonWriter json;
    json.begin_object().key("identifierQuote");
    json.text({&session.connection().dialect().identifier_quote, 1});
    TRY(write_database_info(json, session, call));
    return json.end_object().take();
  });
}

Result<std::string> shutdown(const Call& call) {
  call.transport.stop_reading();
  return close_session(call);
}

constexpr auto kLifecycleMethods = std::to_array<Method>({
    {"handshake", handshake, Stage::kRequest},
    {"open_session", open_session, Stage::kConnect},
    {"connect", connect, Stage::kConnect},
    {"test_connection", test_connection, Stage::kConnect},
    {"validate_connection", validate, Stage::kValidate},
    {"validate_session", validate, Stage::kValidate},
    {"connection_info", connection_info},
    {"cancel_session", cancel_session, Stage::kCancel},
    {"close_session", close_session, Stage::kClose},
    {"disconnect", close_session, Stage::kClose},
    {"shutdown", shutdown, Stage::kClose},
});

}  // namespace

std::span<const Method> lifecycle_methods() {
  return kLifecycleMethods;
}

bool offers_version_2(const rpc::Json& params) {
  const std::vector<rpc::Json> offered = params["supportedProtocolVersions"].items();
  return offered.empty() ||
         std::ranges::any_of(offered, [](const rpc::Json& each) { return each.integer() >= 2; });
}

}  // namespace agents::dbx
