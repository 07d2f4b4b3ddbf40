#include "handlers/database/view.hpp"

#include "base/errors.hpp"
#include "handlers/database/inspection.hpp"
#include "handlers/view.hpp"
#include "sql/executor.hpp"
#include "sql/hiding/connection.hpp"
#include "sql/schema_diff.hpp"

namespace agents::handlers {
namespace {

class DatabaseView final : public View, public Queryable {
 public:
  DatabaseView(const engines::Engine& engine, HandlerConfig config, engines::PastRequest request,
               const Job& job)
      : engine_(engine), config_(std::move(config)), request_(std::move(request)), job_(job) {}

  Result<void> read_to(std::string_view /*path*/, const ByteSink& sink,
                       const Context& /*context*/) override {
    const auto schema = [](sql::Connection& connection) { return connection.schema(); };
    return sink(sql::to_ddl(TRY(with_connection({}, schema))));
  }

  Result<std::vector<Child>> list_details(std::string_view /*path*/,
                                          const Context& /*context*/) override {
    const auto list = [](sql::Connection& connection) { return connection.table_names(); };
    std::vector<Child> tables;
    for (std::string& name : TRY(with_connection({}, list))) tables.push_back({std::move(name)});
    return tables;
  }

  Result<void> query(std::string_view sql, const QueryOptions& options, RowSink& sink,
                     const Context& context) override {
    Result<void> done = with_connection(sql, [&](sql::Connection& connection) {
      const auto hiding =
          config_.hidden.empty() ? nullptr : sql::hiding(connection, config_.hidden);
      return sql::run_query(hiding ? *hiding : connection, sql, options, sink, context);
    });
    if (!done && advises(done.error(), Action::kWrite)) {
      advise(done.error(), next_step(Action::kWrite, "the past stays; to change the present, use"));
    }
    return done;
  }

  Result<std::vector<TableInfo>> describe(std::string_view table, const Context& context) override {
    return with_connection({}, [&](sql::Connection& connection) {
      return describe_tables(connection, table, context);
    });
  }

 private:
  template <class Work>
  std::invoke_result_t<Work, sql::Connection&> with_connection(std::string_view sql, Work work) {
    request_.sql = sql;
    auto result = engine_.connect_to_past(config_, request_, job_).and_then([&](const auto& open) {
      return work(*open);
    });
    // An engine that reads straight from the store can only call that an I/O error.
    if (!result && result.error().code == ErrorCode::kIo && job_.store.any_lost()) {
      return fail(ErrorCode::kDamaged, "the store has lost some of its data",
                  result.error().message, on_command_line("run: agents verify --repair"));
    }
    return result;
  }

  const engines::Engine& engine_;
  HandlerConfig config_;
  engines::PastRequest request_;
  const Job& job_;
};

}  // namespace

Result<std::unique_ptr<ResourceHandler>> view_database(const engines::Engine& engine,
                                                       HandlerConfig config,
                                                       engines::PastRequest request,
                                                       const Job& job) {
  if (request.state.condition == Condition::kAbsent) return absent_then("the database");
  if (request.state.condition == Condition::kDamaged) {
    return fail(ErrorCode::kDamaged, "the file was no database then", {},
                next_step(Action::kLog, "find another checkpoint with"));
  }
  return std::make_unique<DatabaseView>(engine, confined_for_view(std::move(config)),
                                        std::move(request), job);
}

HandlerConfig confined_for_view(HandlerConfig config) {
  config.confined = true;
  config.readable.clear();
  return config;
}

}  // namespace agents::handlers
