#include "dbx/search.hpp"

#include <algorithm>
#include <functional>
#include <tuple>

#include "base/errors.hpp"
#include "base/json_writer.hpp"
#include "base/text.hpp"

namespace agents::dbx {
namespace {

namespace meta = sql::meta;

constexpr std::uint64_t kDefaultCandidates = 100;

bool is_continuation(char byte) {
  return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80U;
}

// Whether the filter's characters occur in this order. A substring's do too.
bool passes(std::string_view text, std::string_view filter) {
  const std::string lower = to_lower(text);
  for (std::size_t at = 0; !filter.empty();) {
    const std::string_view character(
        filter.begin(), std::find_if_not(filter.begin() + 1, filter.end(), is_continuation));
    at = lower.find(character, at);
    if (at == std::string::npos) return false;
    at += character.size();
    filter.remove_prefix(character.size());
  }
  return true;
}

// With their types normalized, whatever the driver said.
std::vector<meta::Object> sorted(std::vector<meta::Object> objects) {
  for (meta::Object& object : objects) object.type = sql::normalized_type(object.type);
  std::ranges::sort(objects, {}, [](const meta::Object& object) {
    return std::tie(object.name, object.type, object.signature);
  });
  return objects;
}

struct Candidate {
  std::string name;
  std::string kind;
  std::string schema;
  std::string parent;  // A column's table.
  std::string comment;
  std::string data_type;
  std::string signature;
};

class Completion {
 public:
  Completion(sql::Metadata& metadata, sql::Scope scope)
      : metadata_(metadata), scope_(std::move(scope)) {}

  Result<std::string> run(const Params& params) {
    TRY(read(params));
    if (wants("database")) TRY(add_databases());
    if (wants("schema")) TRY(add_schemas());
    if (wants("table") || wants("view")) add_objects(TRY(metadata_.tables(scope_)));
    if (wants("function") || wants("procedure")) add_objects(TRY(metadata_.routines(scope_)));
    if (wants("column") && !parent_.empty()) TRY(add_columns());
    const bool incomplete = found_.size() > limit_;
    if (incomplete) found_.resize(limit_);
    JsonWriter json;
    json.begin_object().key("candidates").array(found_, std::bind_front(&Completion::write, this));
    json.key("incomplete").boolean(incomplete).key("fallback_used").boolean(false);
    return json.end_object().take();
  }

 private:
  Result<void> read(const Params& params) {
    case_sensitive_ = TRY(params.flag("case_sensitive"));
    mask_ = folded(TRY(params.text("mask")));
    anywhere_ = TRY(params.text("match_mode")) == "contains";
    limit_ = TRY(params.count("max_results", kDefaultCandidates, 1));
    parent_ = TRY(params.text("parent_name"));
    const std::string parent_schema = TRY(params.text("parent_schema"));
    if (!parent_schema.empty()) scope_ = TRY(metadata_.resolve({scope_.database, parent_schema}));
    for (const std::string& kind : TRY(params.texts("object_kinds"))) {
      kinds_.push_back(to_lower(kind));
    }
    if (kinds_.empty()) kinds_ = {"table", "view"};
    if (wants("routine")) kinds_.insert(kinds_.end(), {"function", "procedure"});
    return {};
  }

  bool wants(std::string_view kind) const { return std::ranges::count(kinds_, kind) > 0; }

  std::string folded(const std::string& text) const {
    return case_sensitive_ ? text : to_lower(text);
  }

  void add(Candidate candidate) {
    const std::size_t at = folded(candidate.name).find(mask_);
    const bool matches = at == 0 || (anywhere_ && at != std::string::npos);
    if (matches && wants(candidate.kind)) found_.push_back(std::move(candidate));
  }

  Result<void> add_databases() {
    std::vector<meta::Database> databases = TRY(metadata_.databases());
    std::ranges::sort(databases, {}, &meta::Database::name);
    for (const meta::Database& database : databases) add({database.name, "database"});
    return {};
  }

  Result<void> add_schemas() {
    std::vector<meta::Schema> schemas = TRY(metadata_.schemas(scope_));
    std::ranges::sort(schemas, {}, &meta::Schema::name);
    for (const meta::Schema& schema : schemas) add({schema.name, "schema", schema.name});
    return {};
  }

  void add_objects(std::vector<meta::Object> objects) {
    for (const meta::Object& object : sorted(std::move(objects))) {
      add({.name = object.name,
           .kind = object.type.ends_with("VIEW") ? "view" : to_lower(object.type),
           .schema = scope_.schema,
           .comment = object.comment,
           .signature = object.signature});
    }
  }

  Result<void> add_columns() {
    for (const ColumnInfo& column : TRY(metadata_.columns(scope_, parent_))) {
      add({column.name, "column", scope_.schema, parent_, column.comment, column.type});
    }
    return {};
  }

  void write(JsonWriter& json, const Candidate& each) const {
    json.begin_object().key("name").text(each.name).key("kind").text(each.kind);
    json.key("database").text_or_null(scope_.database).key("schema").text_or_null(each.schema);
    json.key("parent_schema").text_or_null(each.parent.empty() ? "" : each.schema);
    json.key("parent_name").text_or_null(each.parent).key("comment").text_or_null(each.comment);
    json.key("data_type").text_or_null(each.data_type);
    json.key("signature").text_or_null(each.signature).end_object();
  }

  sql::Metadata& metadata_;
  sql::Scope scope_;
  std::vector<std::string> kinds_;
  std::string mask_;
  std::string parent_;
  bool case_sensitive_ = false;
  bool anywhere_ = false;
  std::uint64_t limit_ = 0;
  std::vector<Candidate> found_;
};

}  // namespace

Result<std::vector<meta::Object>> select_objects(std::vector<meta::Object> objects,
                                                 const Params& params) {
  std::vector<std::string> types =
      TRY(params.texts(params.has("object_types") ? "object_types" : "objectTypes"));
  std::ranges::transform(types, types.begin(), sql::normalized_type);
  const std::string filter = to_lower(trim(TRY(params.text("filter"))));
  std::uint64_t to_skip = TRY(params.count("offset"));
  const std::uint64_t limit = TRY(params.count("limit"));

  std::vector<meta::Object> selected;
  for (meta::Object& object : sorted(std::move(objects))) {
    if (!types.empty() && std::ranges::count(types, object.type) == 0) continue;
    if (!passes(object.name, filter) && !passes(object.comment, filter)) continue;
    if (to_skip > 0) {
      --to_skip;
    } else if (limit == 0 || selected.size() < limit) {
      selected.push_back(std::move(object));
    }
  }
  return selected;
}

Result<std::string> complete(sql::Metadata& metadata, const sql::Scope& scope,
                             const Params& params) {
  return Completion(metadata, scope).run(params);
}

}  // namespace agents::dbx
