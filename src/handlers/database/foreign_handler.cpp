#include "handlers/database/foreign_handler.hpp"

#include "base/errors.hpp"
#include "base/text.hpp"
#include "handlers/database/inspection.hpp"
#include "handlers/database/operations.hpp"
#include "sql/executor.hpp"
#include "sql/hiding/connection.hpp"
#include "sql/script.hpp"

namespace agents::handlers {

using sql::Access;

Result<std::unique_ptr<sql::Connection>> ForeignDatabaseHandler::connect(
    Access access, const Context& context) const {
  return sql::connect_hiding(driver_, config_, access, context);
}

Result<Location> ForeignDatabaseHandler::location() const {
  return driver_.locate(config_);
}

Result<std::string> ForeignDatabaseHandler::test(const Context& context) {
  // The schema would cost several requests for each table.
  const auto connection = TRY(connect(Access::kRead, context));
  const std::size_t count = TRY(connection->table_names()).size();
  return connection->product() + ", " + with_commas(count) +
         (count == 1 ? " table or view" : " tables and views");
}

Result<Content> ForeignDatabaseHandler::read(std::string_view /*path*/, const Context& context) {
  return read_ddl(*TRY(connect(Access::kRead, context)));
}

Result<std::vector<std::string>> ForeignDatabaseHandler::list_children(std::string_view /*path*/,
                                                                       const Context& context) {
  return TRY(connect(Access::kRead, context))->table_names();
}

Result<DiffResult> ForeignDatabaseHandler::diff(std::string_view other_location,
                                                const DiffOptions& options,
                                                const Context& context) {
  return diff_against(TRY(driver_.relocate(config_, other_location)), options, context);
}

Result<DiffResult> ForeignDatabaseHandler::diff_with(ResourceHandler& other,
                                                     const DiffOptions& options,
                                                     const Context& context) {
  const auto* database = dynamic_cast<const ForeignDatabaseHandler*>(&other);
  if (database == nullptr || &database->driver_ != &driver_) {
    return ResourceHandler::diff_with(other, options, context);
  }
  return diff_against(database->config_, options, context);
}

Result<DiffResult> ForeignDatabaseHandler::diff_against(const HandlerConfig& other,
                                                        const DiffOptions& options,
                                                        const Context& context) const {
  if (!options.data) return compare_schemas(driver_, config_, other, context);
  return fail(ErrorCode::kUnsupported, "comparing rows is not supported",
              "it needs checkpoints, which this type does not have",
              on_command_line("leave out --data to compare the schemas"));
}

Result<WriteResult> ForeignDatabaseHandler::write(std::string_view /*path*/, std::string_view data,
                                                  const Context& context) {
  return sql::run_script(*TRY(connect(Access::kWrite, context)), data, context);
}

Result<DeleteResult> ForeignDatabaseHandler::remove(std::string_view path, const Context& context) {
  TRY(check_table_name(path));
  return drop_table(*TRY(connect(Access::kWrite, context)), path, context);
}

Result<void> ForeignDatabaseHandler::query(std::string_view sql, const QueryOptions& options,
                                           RowSink& sink, const Context& context) {
  return sql::run_query(*TRY(connect(Access::kRead, context)), sql, options, sink, context);
}

Result<std::vector<TableInfo>> ForeignDatabaseHandler::describe(std::string_view table,
                                                                const Context& context) {
  return describe_tables(*TRY(connect(Access::kRead, context)), table, context);
}

}  // namespace agents::handlers
