#include "handlers/database/definitions_view.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "handlers/view.hpp"
#include "rows/snapshot.hpp"
#include "sql/schema_diff.hpp"

namespace agents::handlers {
namespace {

class DefinitionsView final : public View, public Queryable {
 public:
  DefinitionsView(rows::Snapshot snapshot, Advice advice)
      : snapshot_(std::move(snapshot)), advice_(std::move(advice)) {
    std::erase_if(snapshot_.objects, [](const auto& each) { return each.type == "setting"; });
    for (const rows::Object& object : snapshot_.objects) {
      if (object.type.ends_with("table") || object.type.ends_with("view")) {
        relations_.push_back(object);
      }
    }
    std::ranges::sort(relations_, {}, &sql::SchemaObject::name);
  }

  Result<void> read_to(std::string_view /*path*/, const ByteSink& sink,
                       const Context& /*context*/) override {
    std::vector<sql::SchemaObject> objects(snapshot_.objects.begin(), snapshot_.objects.end());
    for (sql::SchemaObject& object : objects) {
      if (object.definition.ends_with(';')) object.definition.pop_back();
    }
    return sink(sql::to_ddl(objects));
  }

  Result<std::vector<Child>> list_details(std::string_view /*path*/,
                                          const Context& /*context*/) override {
    std::vector<Child> children;
    children.reserve(relations_.size());
    for (const sql::SchemaObject& relation : relations_) children.push_back({relation.name});
    return children;
  }

  Result<void> query(std::string_view /*sql*/, const QueryOptions& /*options*/, RowSink& /*sink*/,
                     const Context& /*context*/) override {
    return fail(ErrorCode::kUnsupported, "only a server can run its SQL", {}, advice_);
  }

  Result<std::vector<TableInfo>> describe(std::string_view table, const Context& context) override {
    std::vector<TableInfo> tables;
    for (const sql::SchemaObject& relation : relations_) {
      if (table.empty() || relation.name == table) tables.push_back(info_of(relation));
    }
    if (table.empty() || !tables.empty()) return tables;
    return sql::no_such_table(table, TRY(list_children("", context)));
  }

 private:
  TableInfo info_of(const sql::SchemaObject& relation) const {
    TableInfo info{.name = relation.name,
                   .type = relation.type.ends_with("view") ? "view" : "table",
                   .definition = relation.definition};
    const rows::Table* stored = snapshot_.table(relation.name);
    if (stored == nullptr) {
      info.problem = "only a server can tell its columns";
      return info;
    }
    info.primary_key = stored->key_names();
    for (const rows::Column& column : stored->columns) {
      const bool is_key = std::ranges::count(info.primary_key, column.name) > 0;
      info.columns.push_back(
          {.name = column.name, .type = column.type, .nullable = !is_key, .primary_key = is_key});
    }
    return info;
  }

  rows::Snapshot snapshot_;
  Advice advice_;
  std::vector<sql::SchemaObject> relations_;
};

}  // namespace

Result<std::unique_ptr<ResourceHandler>> view_definitions(const Manifest& state, Advice advice,
                                                          const Job& job) {
  if (state.condition != Condition::kPresent) return absent_then("the database");
  return std::make_unique<DefinitionsView>(TRY(rows::load_snapshot(state, state.format, job.store)),
                                           std::move(advice));
}

}  // namespace agents::handlers
