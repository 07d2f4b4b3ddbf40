// DBX's `duckdb` slot has a protocol of its own. Most of it is the usual one under other names.

#include <fmt/core.h>

#include <array>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "dbx/methods.hpp"

namespace agents::dbx {
namespace {

Result<std::string> answer_as(std::string_view method, const Call& call) {
  return find_method(method)->answer(call);
}

Result<std::string> attach_statement(const Params& params, const sql::Dialect& dialect) {
  const std::string name = dialect.quote(TRY(params.required("name")));
  return fmt::format("ATTACH {} AS {}", dialect.literal(TRY(params.required("path"))), name);
}

// Attaches the databases, and then runs the script.
Result<std::string> set_up(const Call& call, const std::vector<rpc::Json>& databases,
                           const std::string& script) {
  return call.with_session([&](sql::ClientSession& session) -> Result<std::string> {
    std::vector<std::string> statements;
    statements.reserve(databases.size() + 1);
    for (const rpc::Json& database : databases) {
      statements.push_back(TRY(attach_statement(Params(database), session.connection().dialect())));
    }
    statements.push_back(script);
    TRY(session.run_batch(statements, {}, call.context));
    return kOk;
  });
}

Result<std::string> connect_slot(const Call& call) {
  const std::string script = TRY(call.params.text("initScript"));
  sql::Login login{.database = TRY(call.params.required("path"))};
  call.sessions.close(call.session_id);
  TRY(call.sessions.open(call.session_id, std::move(login), call.context));
  auto done = set_up(call, call.params.json()["attachedDatabases"].items(), script);
  if (!done) call.sessions.close(call.session_id);
  return done;
}

Result<std::string> complete_in_slot(const Call& call) {
  Call inner = call;
  if (call.params.has("request")) inner.params = Params(call.params.json()["request"]);
  return answer_as("completion_assistant_search_v1", inner);
}

constexpr auto kSlotMethods = std::to_array<Method>({
    {"connect", connect_slot, Stage::kConnect},
    {"attach_database", [](const Call& call) { return set_up(call, {call.params.json()}, {}); }},
    {"execute", [](const Call& call) { return answer_as("execute_query", call); }},
    {"list_databases", [](const Call& call) { return answer_as("list_databases", call); }},
    {"list_schemas", [](const Call& call) { return answer_as("list_schemas", call); }},
    {"list_tables", [](const Call& call) { return answer_as("list_tables", call); }},
    {"list_columns", [](const Call& call) { return answer_as("get_columns", call); }},
    {"get_table_ddl", [](const Call& call) { return answer_as("get_table_ddl", call); }},
    {"get_object_source", get_bare_source},
    {"completion_assistant", complete_in_slot},
    {"cancel", [](const Call& call) { return answer_as("cancel_session", call); }, Stage::kCancel},
    {"shutdown", [](const Call& call) { return answer_as("shutdown", call); }, Stage::kClose},
});

}  // namespace

std::span<const Method> duckdb_slot_methods() {
  return kSlotMethods;
}

}  // namespace agents::dbx
