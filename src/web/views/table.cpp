// A table's rows, now or as they were.

#include <algorithm>

#include "base/text.hpp"
#include "engines/engine.hpp"
#include "output/html/rows.hpp"
#include "sql/table_name.hpp"
#include "web/views/changes.hpp"
#include "web/views/points.hpp"
#include "web/views/views.hpp"

namespace agents::web {
namespace {

constexpr std::size_t kRowsOnAPage = 50;
constexpr std::chrono::seconds kQueryTimeout{60};

// With one row more than the page holds.
Result<std::string> page_query(const Visit& visit, const std::string& resource,
                               const TableInfo& table, std::size_t first) {
  const std::string type = TRY(visit.workspace().find_resource(resource)).type;
  const engines::Engine* engine = engines::engine_of(type, TRY(visit.workspace().types()));
  const sql::Dialect dialect = engine != nullptr ? engine->dialect() : sql::Dialect();
  std::vector<std::string> order = table.primary_key;
  for (std::string& column : order) column = dialect.quote(column);
  return fmt::format("SELECT * FROM {}{} LIMIT {} OFFSET {}", sql::table_in_sql(table, dialect),
                     order.empty() ? "" : " ORDER BY " + join(order, ", "), kRowsOnAPage + 1,
                     first);
}

std::vector<Cell> key_in(const Row& row, const ResultColumns& columns, const TableInfo& table) {
  std::vector<Cell> key;
  for (const std::string& name : table.primary_key) {
    const auto column = std::ranges::find(columns.names, name);
    if (column == columns.names.end()) return {};
    key.push_back({name, row[static_cast<std::size_t>(column - columns.names.begin())]});
  }
  return key;
}

Result<Html> render_table_rows(const Visit& visit, const ResourceHandle& database) {
  const std::string name = visit.url.value("table");
  const std::vector<TableInfo> described = TRY(database.describe(name, visit.context));
  if (name.empty() || described.empty()) return fail(ErrorCode::kUsage, "no table was named");
  const TableInfo& table = described.front();
  const std::size_t first = (visit.url.page() - 1) * kRowsOnAPage;
  const std::string sql = TRY(page_query(visit, database.name(), table, first));
  const QueryResult result =
      TRY(database.query(sql, {.max_rows = kRowsOnAPage, .timeout = kQueryTimeout}, visit.context));
  if (result.rows.empty() && first == 0) {
    return empty_state("No rows", Html("The table is empty at this point. Choose another above."));
  }
  Html headings = markup("<th scope=col>Row</th>");
  for (const std::string& column : result.columns.names) {
    headings += markup("<th scope=col>{}</th>", column);
  }
  Html rows;
  std::size_t number = first;
  for (const Row& row : result.rows) {
    rows += markup(
        "<tr><th scope=row>{}{}</th>", with_commas(++number),
        history_link(visit, database.name(), table.name, key_in(row, result.columns, table)));
    for (const Value& value : row) rows += markup("<td>{}</td>", output::html::render_value(value));
  }
  return markup("<div class=entry>{}{}</div>\n", grid(headings, rows),
                pager(visit, "Rows", {first, result.rows.size(), result.truncated}));
}

}  // namespace

Result<Page> table_page(const Visit& visit) {
  const std::string resource = TRY(visit.selector());
  const std::string table = visit.url.value("table");
  const std::string when = visit.url.value("at");
  Result<ResourceHandle> database = TRY(visit.workspace().resource(resource));
  if (!when.empty()) database = database->at(when);
  Html subtitle = markup("In {}{}.", resource, when.empty() ? ", as it is now" : "");
  if (database && database->moment()) {
    const Moment& moment = *database->moment();
    subtitle = markup("In {}, as it was at checkpoint <code>{}</code> of {}.", resource,
                      moment.checkpoint_id, render_time(moment.created));
  }
  Html body = page_heading(
      markup("Table <code>{}</code>", table), subtitle,
      button(visit, Url("/", {{"resource", resource}, {"table", table}}), "Steps that changed it"));
  const std::vector<Choice> points = TRY(recent_points(visit, resource));
  body += query_form(visit, "/table",
                     hidden_field("resource", resource) + hidden_field("table", table) +
                         select_field("at", "As it was", points, when),
                     "Show");
  const Result<Html> rows =
      database.and_then([&](const auto& handle) { return render_table_rows(visit, handle); });
  return Page{table, "/tables", body + (rows ? *rows : render_error(rows.error()))};
}

}  // namespace agents::web
