#include "handlers/database/inspection.hpp"

#include "base/errors.hpp"
#include "sql/schema_diff.hpp"

namespace agents::handlers {
namespace {

// One side of a schema comparison. An absent database has no connection and no objects.
struct Schema {
  std::unique_ptr<sql::Connection> connection;
  std::vector<sql::SchemaObject> objects;
  std::string hash = sql::schema_hash({});
};

Result<Schema> load_schema(const sql::Driver& driver, const HandlerConfig& config,
                           const Context& context) {
  auto connection = driver.connect(config, sql::Access::kRead, context);
  if (!connection && connection.error().code == ErrorCode::kNotFound) return Schema();
  Schema schema{.connection = TRY(std::move(connection))};
  schema.objects = TRY(schema.connection->schema());
  // Unlike DDL, the text of a property does not say whose it is.
  std::vector<sql::SchemaObject> hashed = schema.objects;
  for (sql::SchemaObject& each : TRY(schema.connection->properties())) {
    hashed.push_back({each.type, each.name, each.type + " " + each.name + "\n" + each.definition});
    schema.objects.push_back(std::move(each));
  }
  schema.hash = sql::schema_hash(std::move(hashed));
  return schema;
}

Result<DiffResult> diff_ddl(const Schema& ours, const Schema& theirs) {
  DiffResult result{.hash = ours.hash, .other_hash = theirs.hash};
  result.no_change = result.hash == result.other_hash;
  result.changes.database.objects = sql::diff_schemas(ours.objects, theirs.objects);
  for (ObjectChange& object : result.changes.database.objects) {
    if (object.type != "table" || object.kind != ChangeKind::kModified) continue;
    const TableInfo before = TRY(ours.connection->describe(object.name));
    const TableInfo after = TRY(theirs.connection->describe(object.name));
    object.details = sql::describe_column_changes(before.columns, after.columns);
  }
  if (!ours.connection) {
    result.changes.before = Condition::kAbsent;
    result.changes.notes.emplace_back("this side does not exist");
  }
  if (!theirs.connection) {
    result.changes.after = Condition::kAbsent;
    result.changes.notes.emplace_back("the other side does not exist");
  }
  return result;
}

}  // namespace

Result<std::vector<TableInfo>> describe_tables(sql::Connection& connection, std::string_view table,
                                               const Context& context) {
  std::vector<TableInfo> tables;
  for (const std::string& name :
       table.empty() ? TRY(connection.table_names()) : std::vector{std::string(table)}) {
    TRY(context.check());
    tables.push_back(TRY(connection.describe(name)));
  }
  return tables;
}

Result<DiffResult> compare_schemas(const sql::Driver& driver, const HandlerConfig& ours,
                                   const HandlerConfig& theirs, const Context& context) {
  const Schema before = TRY(load_schema(driver, ours, context));
  return diff_ddl(before, TRY(load_schema(driver, theirs, context)));
}

}  // namespace agents::handlers
