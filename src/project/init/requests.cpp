#include "project/init/requests.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/percent.hpp"
#include "base/redaction.hpp"
#include "base/text.hpp"
#include "project/sources/source.hpp"
#include "types/fields.hpp"
#include "workspace/variables.hpp"

namespace agents::project {
namespace {

using Source = FieldValue::Source;

// As text, so that no link has a say in where `..` leads.
fs::path from_root(const fs::path& root, const std::string& path) {
  return (root / path).lexically_normal();
}

// A resource that takes nothing from variables gets the project's .env, whose secrets are then
// masked in its steps.
fs::path env_file_of(const fs::path& root, ResourceEntry entry) {
  if (!entry.env_file.empty()) return from_root(root, entry.env_file);
  const auto is_variable = [](const auto& field) {
    return field.second.source == Source::kEnvironment;
  };
  entry.env_file = ".env";
  const bool has_use = !entry.from.empty() || std::ranges::any_of(entry.fields, is_variable);
  return has_use || env_file_outside(root, entry) ? fs::path() : root / entry.env_file;
}

Result<void> add_sourced_fields(const fs::path& root, const ResourceEntry& entry,
                                const TypeRegistryMap& types, const types::Dotenv& dotenv,
                                Wanted& wanted) {
  SourcedDatabase database = TRY(read_source(root, entry.from, dotenv));
  if (!is_subtype_of(entry.type, database.type, types)) {
    return fail(
        ErrorCode::kConflict,
        fmt::format("{} has the type '{}', not '{}'", entry.from, database.type, entry.type), {},
        "correct `type` in agents.yaml");
  }
  // It would override them.
  if (entry.fields.contains("host") || entry.fields.contains("port"))
    database.fields.erase("connection_string");
  wanted.request.fields.merge(database.fields);
  wanted.uses.push_back(entry.from);
  for (const std::string& variable : database.variables) {
    if (dotenv.find(variable).value_or(std::nullopt)) wanted.uses.push_back("$" + variable);
  }
  return {};
}

class FieldReview {
 public:
  FieldReview(const fs::path& root, const types::Dotenv& dotenv, bool is_plain, Wanted& wanted)
      : root_(root), dotenv_(dotenv), is_plain_(is_plain), wanted_(wanted) {}

  // Makes its path absolute, and notes what it uses and reaches.
  Result<void> review(const std::string& name, const FieldDefinition& field, FieldValue& value) {
    if (value.source == Source::kEnvironment) {
      review_variable(name, field, value.text);
    } else if (value.source == Source::kFile ||
               (field.type == FieldType::kPath && value.text != ":memory:")) {
      value.text = TRY(reach(from_root(root_, value.text)));
      if (name != "path") wanted_.uses.push_back(fs::path(value.text).lexically_relative(root_));
    } else {
      review_text(name, field, value.text);
    }
    return {};
  }

 private:
  Result<fs::path> reach(const fs::path& path) {
    fs::path place = TRY(resolve_links(path));
    if (!is_within(place, root_))
      wanted_.risks.push_back("reaches " + quote(place.native()) + ", outside the project");
    return place;
  }

  void review_variable(const std::string& name, const FieldDefinition& field,
                       const std::string& variable) {
    wanted_.variables.push_back(variable);
    const std::optional<std::string> value = dotenv_.find(variable).value_or(std::nullopt);
    if (!value) return;
    wanted_.uses.push_back("$" + variable);
    for (const std::string& other : dotenv_.borrowed_for(variable)) {
      wanted_.uses.push_back("$" + other);
      wanted_.variables.push_back(other);
    }
    if (field.type != FieldType::kPath) {
      review_text(name, field, *value);
      return;
    }
    const workspace::ResourceRecord record{
        {.fields = wanted_.request.fields, .env_file = dotenv_.file()}};
    const auto path = workspace::as_field_value(record, name, field, *value);
    if (path && path->starts_with('/')) std::ignore = reach(*path);
  }

  void review_text(const std::string& name, const FieldDefinition& field, const std::string& text) {
    if (!is_plain_) {
      wanted_.uses.push_back(
          types::flag_name(name) + "=" +
          (field.secret ? types::mask_value(field, text) : mask_database_url(text)));
    }
    if (field.type != FieldType::kConnectionString) return;
    // With these, libpq writes to a file, or sends what it finds in one.
    for (const char* option : {"sslkeylogfile", "passfile"}) {
      if (!contains(percent_decoded(text), option)) continue;
      wanted_.risks.push_back(
          fmt::format("has a connection string whose '{}' names a file", option));
    }
  }

  const fs::path& root_;
  const types::Dotenv& dotenv_;
  bool is_plain_;
  Wanted& wanted_;
};

}  // namespace

bool is_plain_type(const std::string& type, const TypeRegistryMap& types) {
  return std::ranges::any_of(split("directory file sqlite duckdb postgres mysql", ' '),
                             [&](auto plain) { return is_subtype_of(type, plain, types); });
}

std::optional<fs::path> env_file_outside(const fs::path& root, const ResourceEntry& entry) {
  const fs::path file = from_root(root, entry.env_file);
  const fs::path place = resolve_links(file).value_or(file);
  return is_within(place, root) ? std::nullopt : std::optional(place);
}

Result<Wanted> wanted_for(const fs::path& root, const std::string& project,
                          const ResourceEntry& entry, const TypeRegistryMap& types) {
  const fs::path env_file = env_file_of(root, entry);
  Wanted wanted{.request = {.type = entry.type,
                            .name = project + "/" + entry.name,
                            .fields = entry.fields,
                            .read_only = entry.read_only,
                            .excludes = entry.excludes,
                            .allow_missing = true,
                            .volatiles = entry.volatiles,
                            .hidden = entry.hidden,
                            .env_file = env_file,
                            .guard = entry.guard,
                            .replace = true}};
  const auto read = types::Dotenv::read(env_file);
  // A field that needs the file says so itself. A folder named .env is a virtual environment.
  if (std::error_code ignored;
      !read && !entry.from.empty() && !fs::is_directory(env_file, ignored)) {
    return Failure(read.error());
  }
  const types::Dotenv dotenv = read.value_or(types::Dotenv());
  if (!entry.from.empty()) TRY(add_sourced_fields(root, entry, types, dotenv, wanted));
  const bool is_plain = is_plain_type(entry.type, types);
  const FieldMap fields = TRY(resolve_fields(entry.type, types));
  FieldReview review(root, dotenv, is_plain, wanted);
  for (auto& [name, value] : wanted.request.fields)
    TRY(review.review(name, fields.at(name), value));
  std::ranges::sort(wanted.uses);
  wanted.uses.erase(std::ranges::unique(wanted.uses).begin(), wanted.uses.end());
  if (!is_plain) {
    wanted.risks.push_back(
        fmt::format("has the type '{}', which may run a program or reach another machine, with {}",
                    entry.type, join(wanted.uses, ", ")));
  }
  return wanted;
}

}  // namespace agents::project
