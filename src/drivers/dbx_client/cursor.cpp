#include "drivers/dbx_client/cursor.hpp"

#include <algorithm>
#include <tuple>

#include "base/errors.hpp"
#include "drivers/dbx_client/values.hpp"

namespace agents::drivers::dbx_client {
namespace {

using rpc::Json;
using std::chrono::milliseconds;

constexpr std::uint64_t kAllRows = INT32_MAX;  // The executor does the capping.
constexpr std::uint64_t kFirstPageRows = 100;
constexpr std::uint64_t kPageRows = 2000;

std::vector<std::string> texts_in(const Json& list) {
  std::vector<std::string> texts;
  for (const Json& element : list.items()) texts.emplace_back(element.text().value_or(""));
  return texts;
}

void write_scope(const Agent& agent, JsonWriter& json) {
  json.key("database").text(agent.settings().field("dbname"));
  json.key("schema").text_or_null(agent.settings().field("schema"));
}

Result<std::uint64_t> affected_rows_in(std::string_view method, const Json& result) {
  const std::optional<std::int64_t> count = result["affected_rows"].integer();
  if (!count) return malformed(method, "lacks 'affected_rows'");
  return static_cast<std::uint64_t>(std::max<std::int64_t>(*count, 0));
}

// The executor's own timeout comes first, as it explains itself better.
milliseconds write_timeout(const Agent& agent) {
  const milliseconds timeout = agent.settings().statement_timeout;
  return timeout.count() == 0 ? timeout : timeout + std::chrono::seconds(1);
}

class PagedCursor final : public sql::Cursor {
 public:
  explicit PagedCursor(Agent& agent) : agent_(agent) {}
  PagedCursor(const PagedCursor&) = delete;
  PagedCursor& operator=(const PagedCursor&) = delete;
  ~PagedCursor() override {
    if (id_.empty()) return;
    std::ignore = agent_.call("close_query_session",
                              [this](JsonWriter& json) { json.key("sessionId").text(id_); });
  }

  Result<void> start(std::string_view method, std::string_view statement, milliseconds timeout) {
    const auto params = [&](JsonWriter& json) {
      json.key("sql").text(statement).key("maxRows").number(kAllRows);
      json.key("pageSize").number(kFirstPageRows).key("fetchSize").number(kPageRows);
      write_scope(agent_, json);
    };
    const Json result = TRY(agent_.call(method, params, timeout));
    if (!result["columns"].is_array()) return malformed(method, "lacks 'columns'");
    columns_ = {texts_in(result["columns"]), texts_in(result["column_types"])};
    columns_.types.resize(columns_.names.size());
    affected_rows_ = TRY(affected_rows_in(method, result));
    return take_page(method, result);
  }

  const ResultColumns& columns() const override { return columns_; }
  std::uint64_t affected_rows() const override { return affected_rows_; }

  Result<bool> next(Row& row) override {
    if (taken_ == page_.size() && !id_.empty()) TRY(fetch());
    if (taken_ == page_.size()) {
      if (!truncated_) return false;
      return fail(ErrorCode::kEngine, "the agent cut the result short", {},
                  "ask for fewer rows at a time");
    }
    const std::vector<Json> cells = page_[taken_++].items();
    if (cells.size() != columns_.names.size()) {
      return malformed("a query", "has a row that does not fit its columns");
    }
    row.resize(cells.size());
    for (std::size_t i = 0; i < cells.size(); ++i) row[i] = to_value(cells[i], columns_.types[i]);
    return true;
  }

 private:
  Result<void> fetch() {
    const auto params = [this](JsonWriter& json) {
      json.key("sessionId").text(id_).key("pageSize").number(kPageRows);
    };
    return take_page("fetch_query_page", TRY(agent_.call("fetch_query_page", params, {})));
  }

  Result<void> take_page(std::string_view method, const Json& result) {
    if (!result["rows"].is_array()) return malformed(method, "lacks 'rows'");
    page_ = result["rows"].items();
    taken_ = 0;
    truncated_ = result["truncated"].boolean().value_or(false);
    const bool has_more = result["has_more"].boolean().value_or(false);
    id_ = has_more ? result["session_id"].text().value_or("") : "";
    if (has_more && (id_.empty() || page_.empty())) {
      return malformed(method, "promises more rows, but has none or names no cursor");
    }
    return {};
  }

  Agent& agent_;
  ResultColumns columns_;
  std::vector<Json> page_;
  std::size_t taken_ = 0;
  std::string id_;  // Of the agent's cursor, while that has more.
  bool truncated_ = false;
  std::uint64_t affected_rows_ = 0;
};

}  // namespace

Result<std::unique_ptr<sql::Cursor>> open_query(Agent& agent, std::string_view query) {
  auto cursor = std::make_unique<PagedCursor>(agent);
  auto started = cursor->start("execute_query_page", query, {});
  if (!started && started.error().code == ErrorCode::kUnsupported) {
    started = cursor->start("execute_query", query, {});
  }
  TRY(std::move(started));
  return cursor;
}

Result<std::unique_ptr<sql::Cursor>> run_whole(Agent& agent, std::string_view statement) {
  auto cursor = std::make_unique<PagedCursor>(agent);
  TRY(cursor->start("execute_query", statement, write_timeout(agent)));
  return cursor;
}

Result<std::uint64_t> run_together(Agent& agent, const std::vector<std::string>& statements) {
  if (statements.empty()) return 0;
  const auto params = [&](JsonWriter& json) {
    write_scope(agent, json.key("statements").texts(statements));
  };
  return affected_rows_in("execute_transaction",
                          TRY(agent.call("execute_transaction", params, write_timeout(agent))));
}

}  // namespace agents::drivers::dbx_client
