// Browsing a database.

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/json_writer.hpp"
#include "base/text.hpp"
#include "dbx/methods.hpp"
#include "dbx/search.hpp"
#include "dbx/shapes.hpp"

namespace agents::dbx {
namespace {

namespace meta = sql::meta;
using sql::Metadata;
using sql::Scope;

using Look = Result<std::string> (*)(Metadata&, const Scope&, const Params&);

Result<std::string> look_in(sql::ClientSession& session, const Call& call, Look look) {
  std::string result;
  const auto visit = [&](Metadata& metadata) -> Result<void> {
    const Scope scope = TRY(metadata.resolve(TRY(call.params.scope())));
    result = TRY(look(metadata, scope, call.params));
    return {};
  };
  TRY(session.inspect(visit, call.context));
  return result;
}

// As in DBX's own agents, a database that does not exist stands for the current one.
Result<std::string> look_anywhere(const Call& call, Look look) {
  const auto work = [&](sql::ClientSession& session, sql::Login login) -> Result<std::string> {
    const std::string wanted = TRY(call.params.scope()).database;
    if (call.agent.connects_per_database && !wanted.empty() && wanted != login.database) {
      login.database = wanted;
      auto connection = call.agent.connect(login, call.context);
      if (connection) {
        sql::ClientSession visitor(std::move(*connection));
        return look_in(visitor, call, look);
      }
      if (connection.error().code != ErrorCode::kNotFound) return Failure(connection.error());
    }
    return look_in(session, call, look);
  };
  return call.sessions.with(call.session_id, work);
}

template <Look Function>
Result<std::string> looking(const Call& call) {
  return look_anywhere(call, Function);
}

Result<std::string> databases(Metadata& metadata, const Scope& scope, const Params& /*params*/) {
  std::vector<meta::Database> found = TRY(metadata.databases());
  if (found.empty()) found.push_back({scope.database.empty() ? "main" : scope.database});
  return to_json(std::move(found));
}

Result<std::string> schemas(Metadata& metadata, const Scope& scope, const Params& params) {
  const bool system_too = TRY(params.flag("show_system_schemas"));
  const std::vector<std::string> allowed = TRY(params.texts("visible_schemas"));
  std::vector<std::string> names;
  for (meta::Schema& schema : TRY(metadata.schemas(scope))) {
    const bool visible = params.has("visible_schemas")
                             ? std::ranges::count(allowed, schema.name) > 0
                             : system_too || !schema.system;
    if (visible) names.push_back(std::move(schema.name));
  }
  return to_json(std::move(names));
}

Result<std::string> tables(Metadata& metadata, const Scope& scope, const Params& params) {
  const auto selected = TRY(select_objects(TRY(metadata.tables(scope)), params));
  return to_json(selected, scope.schema, "table_type");
}

Result<std::string> objects(Metadata& metadata, const Scope& scope, const Params& params) {
  std::vector<meta::Object> all = TRY(metadata.tables(scope));
  for (meta::Object& routine : TRY(metadata.routines(scope))) all.push_back(std::move(routine));
  const auto selected = TRY(select_objects(std::move(all), params));
  return to_json(selected, scope.schema, "object_type");
}

template <auto List>
Result<std::string> of_table(Metadata& metadata, const Scope& scope, const Params& params) {
  return to_json(TRY((metadata.*List)(scope, TRY(params.required("table")))));
}

Result<std::string> constraints(Metadata& metadata, const Scope& scope, const Params& params) {
  const std::string table = TRY(params.required("table"));
  const std::vector<ForeignKeyInfo> keys = TRY(metadata.foreign_keys(scope, table));
  return to_json(TRY(metadata.constraints(scope, table)), keys);
}

Result<std::string> table_ddl(Metadata& metadata, const Scope& scope, const Params& params) {
  const std::string table = TRY(params.required("table"));
  const std::string ddl = TRY(metadata.table_ddl(scope, table));
  if (ddl.empty()) return fail(ErrorCode::kNotFound, "there is no table " + quote(table));
  return JsonWriter().text(ddl).take();
}

Result<std::string> source_text(Metadata& metadata, const Scope& scope, const meta::Object& object,
                                std::string_view table) {
  std::string text = TRY(metadata.source(scope, object, table));
  if (!text.empty()) return text;
  return fail(ErrorCode::kNotFound,
              "there is no " + to_lower(object.type) + " " + quote(object.name));
}

Result<meta::Object> object_in(const Params& params, std::string_view type_field) {
  meta::Object object;
  object.name = TRY(params.required("name"));
  object.type = sql::normalized_type(TRY(params.required(type_field)));
  return object;
}

Result<std::string> source(Metadata& metadata, const Scope& scope, const Params& params) {
  const meta::Object object = TRY(object_in(params, "object_type"));
  const std::string text =
      TRY(source_text(metadata, scope, object, TRY(params.text("relation_name"))));
  JsonWriter json;
  json.begin_object().key("name").text(object.name).key("object_type").text(object.type);
  json.key("schema").text_or_null(scope.schema).key("source").text(text);
  return json.end_object().take();
}

Result<std::string> bare_source(Metadata& metadata, const Scope& scope, const Params& params) {
  const meta::Object object = TRY(object_in(params, "objectType"));
  return JsonWriter().text(TRY(source_text(metadata, scope, object, {}))).take();
}

Result<std::string> data_types(Metadata& metadata, const Scope& /*scope*/,
                               const Params& /*params*/) {
  return to_json(TRY(metadata.data_types()));
}

constexpr auto kMetadataMethods = std::to_array<Method>({
    {"list_databases", looking<databases>},
    {"list_schemas", looking<schemas>},
    {"list_tables", looking<tables>},
    {"list_objects", looking<objects>},
    {"get_columns", looking<of_table<&Metadata::columns>>},
    {"list_indexes", looking<of_table<&Metadata::indexes>>},
    {"list_foreign_keys", looking<of_table<&Metadata::foreign_keys>>},
    {"list_triggers", looking<of_table<&Metadata::triggers>>},
    {"list_constraints", looking<constraints>},
    {"get_table_ddl", looking<table_ddl>},
    {"get_object_source", looking<source>},
    {"list_data_types", looking<data_types>},
    {"completion_assistant_search_v1", looking<complete>},
});

}  // namespace

std::span<const Method> metadata_methods() {
  return kMetadataMethods;
}

Result<std::string> get_bare_source(const Call& call) {
  return looking<bare_source>(call);
}

}  // namespace agents::dbx
