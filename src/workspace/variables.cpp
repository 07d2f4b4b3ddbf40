#include "workspace/variables.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "types/fields.hpp"
#include "types/variables/database_url.hpp"
#include "workspace/steps/masking.hpp"

namespace agents::workspace {
namespace {

std::string headline_for(const std::string& name, const FieldDefinition& field) {
  return (field.secret ? "cannot read the secret " : "cannot read the field ") + quote(name);
}

// Prisma's `file:` starts at the schema's folder, or in its later versions at the project's.
fs::path prisma_file(const ResourceRecord& record, const fs::path& folder, const fs::path& path) {
  const fs::path at_project = (folder / path).lexically_normal();
  fs::path at_schema = (folder / "prisma" / path).lexically_normal();
  std::error_code ignored;
  for (const fs::path& each : {at_schema, at_project}) {
    if (resolve_links(each).value_or(each) == record.location) return each;
  }
  if (fs::exists(at_schema, ignored)) return at_schema;
  const bool is_older = fs::exists(folder / "prisma/schema.prisma", ignored) &&
                        !fs::exists(folder / "prisma.config.ts", ignored);
  return is_older && !fs::exists(at_project, ignored) ? at_schema : at_project;
}

bool is_template(std::string_view name) {
  return name.ends_with(".example") || name.ends_with(".sample") || name.ends_with(".template") ||
         name.ends_with(".dist");
}

}  // namespace

Result<std::string> as_field_value(const ResourceRecord& record, const std::string& name,
                                   const FieldDefinition& field, const std::string& value) {
  if (field.secret) return value;
  std::string text = value;
  std::string problem;
  if (field.type == FieldType::kPath) {
    const auto url = types::parse_database_url(value);
    if (url) text = url->name;
    const bool is_relative = !text.empty() && text.find_first_of("/~") != 0 && text != ":memory:";
    const fs::path folder = fs::path(record.env_file).parent_path();
    if (url && !url->hosts.empty()) {
      problem = "it names a server, not a file";
    } else if (is_relative && folder.empty()) {
      problem = "it is a relative path, and the resource has no env file to start from";
    } else if (is_relative) {
      text = value.starts_with("file:") ? prisma_file(record, folder, text) : folder / text;
    }
  }
  auto normal = types::normalize_literal(name, field, text);
  if (problem.empty() && normal) return normal;
  return fail(ErrorCode::kInvalidArgument, headline_for(name, field),
              problem.empty() ? normal.error().message : problem,
              "check $" + record.fields.at(name).text);
}

Result<std::string> field_from_variable(const ResourceRecord& record, const std::string& name,
                                        const FieldDefinition& field, const types::Dotenv& file) {
  const std::string& variable = record.fields.at(name).text;
  const std::optional<std::string> value = TRY(file.find(variable));
  const bool is_needed =
      field.secret || name == "dbname" || (field.required && !field.default_value);
  if (!is_needed && value.value_or("").empty()) return field.default_value.value_or("");
  if (!value) return file.missing(variable, headline_for(name, field));
  return as_field_value(record, name, field, *value);
}

std::vector<std::string> secrets_beside(const fs::path& env_file) {
  if (env_file.empty()) return {};
  const std::string own = env_file.filename();
  const std::string start = own.starts_with(".env.") ? ".env" : own;
  const std::vector<std::string> names =
      open_folder(env_file.parent_path())
          .and_then([](const File& folder) { return folder.list(); })
          .value_or(std::vector{own});
  std::vector<std::string> secrets;
  for (const std::string& name : names) {
    const bool is_kin = (name == start || name.starts_with(start + ".")) && !is_template(name);
    if (name != own && !is_kin) continue;
    const auto file = types::Dotenv::read(env_file.parent_path() / name);
    if (!file) continue;
    for (const types::Dotenv::Assignment& each : file->assignments()) {
      std::ranges::move(secrets_in_variable(each.name, each.value), std::back_inserter(secrets));
    }
  }
  return secrets;
}

}  // namespace agents::workspace
