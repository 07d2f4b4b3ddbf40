// How a program is led to a clone in place of its original.

#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/os/paths.hpp"
#include "base/percent.hpp"
#include "base/text.hpp"
#include "types/variables/database_url.hpp"
#include "types/variables/dotenv.hpp"
#include "workspace/names.hpp"

namespace agents {
namespace workspace {
namespace {

using Variables = std::map<std::string, std::string>;

constexpr std::array<std::string_view, 4> kNameEndings = {"DATABASE", "_DB", "DB_NAME",
                                                          "DATABASE_NAME"};

// The environment's, and over them those of the file.
Result<Variables> variables_around(const ResourceRecord& record) {
  Variables variables;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string name(split(*entry, '=').front());
    variables[name] = environment_variable(name).value_or("");
  }
  const types::Dotenv file = TRY(types::Dotenv::read(record.env_file));
  for (const types::Dotenv::Assignment& each : file.assignments()) {
    if (auto value = file.own(each.name)) variables[each.name] = std::move(*value);
  }
  return variables;
}

// A URL, or libpq's list of keywords, in which the last one counts.
std::string with_database(const std::string& connection, const std::string& name) {
  const std::size_t scheme = connection.find("://");
  if (scheme == std::string::npos) return connection + " dbname='" + name + "'";
  const std::size_t at = connection.rfind('@', connection.rfind('/'));
  const std::size_t host = at == std::string::npos ? scheme + 3 : at;
  const std::size_t query = std::min(connection.find('?', host), connection.size());
  const std::size_t path = std::min(connection.find('/', host), query);
  const std::string options = connection.substr(query);
  const std::string encoded = percent_encoded(name);
  return connection.substr(0, path) + "/" + encoded + options +
         (contains(options, "dbname=") ? "&dbname=" + encoded : "");
}

// In the manner in which the value is written.
std::string with_file(const std::string& value, const std::string& path) {
  if (!types::parse_database_url(value)) return path;
  const std::string scheme = value.substr(0, value.find(':') + 1);
  const std::string options = value.substr(std::min(value.find('?'), value.size()));
  return scheme + (value.starts_with(scheme + "//") ? "///" : "") + path + options;
}

bool is_referred_to(const ResourceRecord& record, const char* field, const std::string& variable) {
  const auto found = record.fields.find(field);
  return found != record.fields.end() &&
         found->second == FieldValue{variable, FieldValue::Source::kEnvironment};
}

// Prisma starts from the folder of its schema, so only the name of the file is compared.
Variables for_file(const ResourceRecord& original, const fs::path& from, const fs::path& to,
                   const Variables& around) {
  Variables changed;
  for (const auto& [name, value] : around) {
    const auto url = types::parse_database_url(value);
    const bool names_it =
        url ? url->hosts.empty() && fs::path(url->name).filename() == from.filename()
            : fs::path(original.env_file).parent_path() / value == from;
    if (names_it || is_referred_to(original, "path", name)) changed[name] = with_file(value, to);
  }
  return changed;
}

// Frameworks often have several variables for one database, such as a second URL for migrations.
Variables for_server(const ResourceRecord& original, const types::DatabaseUrl& from,
                     const std::string& to, const Variables& around) {
  Variables changed;
  for (const auto& [name, value] : around) {
    const auto url = types::parse_database_url(value);
    const auto ends_name = [&variable = name](std::string_view end) {
      return variable.ends_with(end);
    };
    if (is_referred_to(original, "connection_string", name) ||
        (url && url->type == from.type && url->name == from.name)) {
      changed[name] = with_database(value, to);
    } else if (is_referred_to(original, "dbname", name) ||
               (value == from.name && std::ranges::any_of(kNameEndings, ends_name))) {
      changed[name] = to;
    }
  }
  return changed;
}

Result<Variables> leading_to(UnitOfWork& unit, const ResourceRecord& sandbox) {
  const Location clone = TRY(unit.bind(sandbox)).location;
  // Programs know nothing of the sandboxes in between.
  const ResourceRecord* first = &sandbox;
  while (const ResourceRecord* next = resource_with_id(unit, first->original_id)) first = next;
  if (first == &sandbox) {
    return fail(ErrorCode::kNotFound, "its original " + quote(sandbox.sandbox_of) + " was removed");
  }
  const Location original = TRY(unit.bind(*first)).location;
  const Variables around = TRY(variables_around(*first));
  if (!clone.path.empty()) {
    std::error_code ignored;
    if (fs::is_directory(clone.path, ignored)) return Variables{{"PWD", clone.path}};
    return for_file(*first, original.path, clone.path, around);
  }
  const auto from = types::parse_database_url(original.address);
  const auto to = types::parse_database_url(clone.address);
  if (!from || !to || from->type.empty()) return Variables();
  return for_server(*first, *from, to->name, around);
}

}  // namespace
}  // namespace workspace

Result<std::map<std::string, std::string>> Workspace::sandbox_variables(
    std::string_view name) const {
  using Variables = workspace::Variables;
  return with_unit_of_work(*environment_, [&](workspace::UnitOfWork& unit) -> Result<Variables> {
    TRY(unit.require_full_access());
    return workspace::leading_to(unit, *TRY(find_sandbox(unit, name)));
  });
}

}  // namespace agents
