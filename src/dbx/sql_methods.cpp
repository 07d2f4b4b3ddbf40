// Running SQL: results, pages, transactions and plans.

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/json_writer.hpp"
#include "dbx/methods.hpp"

namespace agents::dbx {
namespace {

using sql::ClientSession;

constexpr std::uint64_t kDefaultPageSize = 100;
constexpr std::uint64_t kMaxTimeoutSeconds = INT32_MAX;
// The host takes 512 MiB, and weight_of() knows nothing of escapes.
constexpr std::size_t kMaxReplyBytes = std::size_t{400} << 20U;

// Queries and table reads have cursors of their own, which the first letter tells apart.
constexpr char kQuery = 'q';
constexpr char kTableRead = 't';

std::size_t weight_of(const Value& value) {
  constexpr std::size_t kOverhead = 8;
  if (const auto* text = std::get_if<std::string>(&value)) return text->size() + kOverhead;
  if (const auto* bytes = std::get_if<Bytes>(&value)) return (2 * bytes->data.size()) + kOverhead;
  return kOverhead;
}

// The result of whatever `run` does in the call's session. Rows are written as they come.
Result<std::string> result_of(
    const Call& call,
    const std::function<Result<sql::Page>(ClientSession&, const ClientSession::Take&)>& run) {
  const auto start = ClientSession::Clock::now();
  JsonWriter json;
  std::size_t weight = 0;
  const ClientSession::Take take = [&](const Row& row) -> Result<void> {
    for (const Value& value : row) weight += weight_of(value);
    if (weight > kMaxReplyBytes) {
      return fail(
          ErrorCode::kInvalidArgument,
          fmt::format(
              "the result is larger than the {} MiB of one reply; ask for fewer rows, or for pages",
              kMaxReplyBytes >> 20U));
    }
    json.array(row, std::mem_fn(&JsonWriter::cell));
    return {};
  };
  return call.with_session([&](ClientSession& session) -> Result<std::string> {
    json.begin_object().key("rows").begin_array();
    const sql::Page page = TRY(run(session, take));
    const auto elapsed =
        std::chrono::duration_cast<std::chrono::milliseconds>(ClientSession::Clock::now() - start);
    json.end_array().key("columns").texts(page.columns.names);
    json.key("column_types").texts(page.columns.types);
    json.key("affected_rows").number(page.affected_rows);
    json.key("execution_time_ms").number(static_cast<std::uint64_t>(elapsed.count()));
    json.key("truncated").boolean(page.truncated).key("has_more").boolean(!page.cursor.empty());
    if (!page.cursor.empty()) json.key("session_id").text(page.cursor);
    return json.end_object().take();
  });
}

Result<sql::Request> request_in(const Params& params) {
  sql::Request request;
  request.sql = TRY(params.required("sql"));
  request.scope = TRY(params.scope());
  request.max_rows = TRY(params.count("maxRows", request.max_rows));
  request.fetch_size = TRY(params.count("fetchSize"));
  request.timeout =
      std::chrono::seconds(std::min(TRY(params.count("timeoutSecs")), kMaxTimeoutSeconds));
  return request;
}

Result<std::uint64_t> page_size_in(const Params& params) {
  return params.count("pageSize", kDefaultPageSize, 1);
}

// Empty, which names no cursor, if it is of the other kind.
Result<std::string> cursor_in(const Params& params, char kind) {
  const std::string cursor = TRY(params.required("sessionId"));
  return cursor.starts_with(kind) ? cursor : "";
}

Result<std::string> execute_query(const Call& call) {
  return result_of(call, [&](ClientSession& session, const auto& take) -> Result<sql::Page> {
    return session.execute(TRY(request_in(call.params)), ClientSession::kAllRows, take,
                           call.context);
  });
}

template <char Kind>
Result<std::string> first_page(const Call& call) {
  return result_of(call, [&](ClientSession& session, const auto& take) -> Result<sql::Page> {
    sql::Request request = TRY(request_in(call.params));
    request.cursor_prefix = Kind;
    return session.execute(request, TRY(page_size_in(call.params)), take, call.context);
  });
}

template <char Kind>
Result<std::string> next_page(const Call& call) {
  return result_of(call, [&](ClientSession& session, const auto& take) -> Result<sql::Page> {
    const std::string cursor = TRY(cursor_in(call.params, Kind));
    return session.fetch(cursor, TRY(page_size_in(call.params)), take, call.context);
  });
}

template <char Kind>
Result<std::string> close_cursor(const Call& call) {
  return call.with_session([&](ClientSession& session) -> Result<std::string> {
    return session.close_cursor(TRY(cursor_in(call.params, Kind))) ? "true" : "false";
  });
}

template <auto Run>
Result<std::string> run_statements(const Call& call) {
  return result_of(call, [&](ClientSession& session, const auto& /*take*/) -> Result<sql::Page> {
    if (!call.params.has("statements")) return fail(ErrorCode::kUsage, "'statements' is missing");
    const std::vector<std::string> statements = TRY(call.params.texts("statements"));
    const sql::Scope scope = TRY(call.params.scope());
    return sql::Page{.affected_rows = TRY((session.*Run)(statements, scope, call.context))};
  });
}

Result<std::string> begin_manual(const Call& call) {
  return call.with_session([&](ClientSession& session) -> Result<std::string> {
    TRY(session.begin_manual(TRY(call.params.scope()), call.context));
    return kOk;
  });
}

Result<std::string> commit_manual(const Call& call) {
  return call.with_session([&](ClientSession& session) -> Result<std::string> {
    TRY(session.commit_manual(call.context));
    return kOk;
  });
}

Result<std::string> roll_back_manual(const Call& call) {
  return call.with_session([&](ClientSession& session) -> Result<std::string> {
    TRY(session.roll_back_manual());
    return kOk;
  });
}

Result<std::string> explain(const Call& call) {
  return call.with_session([&](ClientSession& session) -> Result<std::string> {
    const bool measure = TRY(call.params.text("mode")) == "autotrace";
    const sql::Plan plan =
        TRY(session.explain(TRY(request_in(call.params)), measure, call.context));
    JsonWriter json;
    json.begin_object().key("plan").text(plan.text).key("has_actual_stats").boolean(plan.measured);
    return json.end_object().take();
  });
}

constexpr auto kSqlMethods = std::to_array<Method>({
    {"execute_query", execute_query},
    {"execute_query_page", first_page<kQuery>},
    {"fetch_query_page", next_page<kQuery>, Stage::kFetch},
    {"close_query_session", close_cursor<kQuery>, Stage::kClose},
    {"start_table_read", first_page<kTableRead>},
    {"fetch_table_read_page", next_page<kTableRead>, Stage::kFetch},
    {"close_table_read_session", close_cursor<kTableRead>, Stage::kClose},
    {"execute_transaction", run_statements<&ClientSession::run_transaction>},
    {"execute_batch", run_statements<&ClientSession::run_batch>},
    {"begin_manual_transaction", begin_manual},
    {"commit_manual_transaction", commit_manual},
    {"rollback_manual_transaction", roll_back_manual},
    {"get_explain_info", explain},
});

}  // namespace

std::span<const Method> sql_methods() {
  return kSqlMethods;
}

}  // namespace agents::dbx
