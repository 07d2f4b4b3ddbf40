#include "mcp/schemas.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/percent.hpp"
#include "base/text.hpp"
#include "mcp/errors.hpp"
#include "mcp/file_page.hpp"
#include "mcp/pages.hpp"

namespace agents::mcp {
namespace {

constexpr int kResourceNotFound = -32002;  // Until 2025-11-25.
constexpr std::size_t kSchemasPerPage = 200;
constexpr std::size_t kMaxUriBytes = 1000;
constexpr std::uint64_t kMaxNames = 500;

struct Schema {
  std::string resource;
  std::string uri;
  bool is_ddl = false;

  std::string_view mime_type() const { return is_ddl ? "application/sql" : "application/json"; }
};

std::string uri_of(std::string_view name) {
  return "agents:///" + strictly_encoded(name, "/-._") + "/schema";
}

Result<std::vector<Schema>> all_schemas(const Access& access) {
  const std::vector<Resource> databases = TRY(access.resources("database"));
  std::vector<Schema> schemas;
  for (const Resource& resource : TRY(access.resources())) {
    schemas.push_back({resource.name, uri_of(resource.name),
                       std::ranges::count(databases, resource.id, &Resource::id) > 0});
  }
  return schemas;
}

Result<std::string> text_of(Access& access, const Schema& schema, const Context& context) {
  const ResourceHandle resource = TRY(access.for_reading(schema.resource));
  if (!schema.is_ddl) {
    return page_of_children(TRY(resource.list_details("", context)), {.max_rows = kMaxNames},
                            "call the list tool");
  }
  const FilePage page = TRY(read_page(resource, "", {}, "call the read tool", context));
  return (page.note.empty() ? "" : "-- " + page.note + "\n") + page.text;
}

}  // namespace

Handled list_schemas(const Access& access, const rpc::Call& call, JsonWriter& result) {
  const auto schemas = all_schemas(access);
  if (!schemas) return rpc::fault(rpc::kInternalError, render_error(schemas.error()));
  const auto cursor = parse_integer(call.request.params["cursor"].text().value_or("0"));
  if (cursor.value_or(-1) < 0) return rpc::fault(rpc::kInvalidParams, "Invalid cursor");

  const std::size_t start = std::min(static_cast<std::size_t>(*cursor), schemas->size());
  const std::size_t count = std::min(kSchemasPerPage, schemas->size() - start);
  const auto write = [](JsonWriter& json, const Schema& schema) {
    json.begin_object().key("uri").text(schema.uri).key("name").text(schema.resource);
    json.key("description").text(schema.is_ddl ? "The database's DDL" : "The names at its top");
    json.key("mimeType").text(schema.mime_type()).end_object();
  };
  result.key("resources").array(std::span(*schemas).subspan(start, count), write);
  if (start + count < schemas->size()) result.key("nextCursor").text(std::to_string(start + count));
  return {};
}

Handled read_schema(Access& access, const rpc::Call& call, Era era, JsonWriter& result) {
  const auto uri = call.request.params["uri"].text();
  if (!uri) return rpc::fault(rpc::kInvalidParams, R"("uri" must be a string)");
  const auto schemas = all_schemas(access);
  if (!schemas) return rpc::fault(rpc::kInternalError, render_error(schemas.error()));
  const auto schema = std::ranges::find(*schemas, *uri, &Schema::uri);
  if (schema == schemas->end()) {
    return rpc::fault(era == Era::kHandshake ? kResourceNotFound : rpc::kInvalidParams,
                      "Resource not found",
                      JsonWriter()
                          .begin_object()
                          .key("uri")
                          .text(abridged(*uri, kMaxUriBytes))
                          .end_object()
                          .take());
  }
  const auto text = text_of(access, *schema, call.stop);
  if (!text) return rpc::fault(rpc::kInternalError, render_error(text.error()));
  result.key("contents").begin_array().begin_object().key("uri").text(schema->uri);
  result.key("mimeType").text(schema->mime_type()).key("text").text(*text).end_object().end_array();
  return {};
}

}  // namespace agents::mcp
