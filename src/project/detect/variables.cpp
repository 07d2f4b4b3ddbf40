// Databases in .env files: URLs, and sets such as DB_HOST and DB_NAME.

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "project/detect/candidate.hpp"

namespace agents::project {
namespace {

constexpr auto kByVariable = FieldValue::Source::kEnvironment;

// Prefixes, and the type that each implies.
constexpr std::array<std::pair<const char*, const char*>, 7> kVariableSets = {
    {{"DB_", ""},
     {"DATABASE_", ""},
     {"SQL_", ""},
     {"PG", "postgres"},
     {"POSTGRES_", "postgres"},
     {"MYSQL_", "mysql"},
     {"MARIADB_", "mysql"}}};
// Fields, and what follows the prefix.
constexpr std::array<std::pair<const char*, const char*>, 6> kSetMembers = {
    {{"host", "SOCKET HOST HOSTNAME SERVER"},
     {"port", "PORT"},
     {"dbname", "DATABASE NAME DB DBNAME"},
     {"user", "USERNAME USER"},
     {"password", "PASSWORD PASS PASSWD"},
     {"ssl_mode", "SSLMODE SSL_MODE"}}};

bool has_word(std::string_view variable, std::string_view list) {
  const std::vector<std::string_view> words = split(variable, '_');
  return std::ranges::any_of(split(list, ' '),
                             [&](auto word) { return std::ranges::count(words, word) > 0; });
}

// "analytics" for ANALYTICS_DATABASE_URL.
std::string name_from(std::string_view variable) {
  constexpr std::string_view kCommon =
      "CONNECTION DATABASE DB DEV DSN MARIADB MYSQL PG POSTGRES POSTGRESQL SQLALCHEMY SQLITE "
      "STRING URI URL";
  std::vector<std::string> words;
  for (const std::string_view word : split(variable, '_')) {
    if (!word.empty() && !has_word(word, kCommon)) words.push_back(to_lower(word));
  }
  return words.empty() ? "db" : join(words, "-");
}

void add_url(const Survey& survey, const fs::path& folder, const EnvFile& file,
             const std::string& variable, Findings& findings) {
  const std::string value = file.variables.own(variable).value_or("");
  const auto url = types::parse_database_url(value);
  const std::string upper = to_upper(variable);
  if (!url || has_word(upper, "TEST TESTING SHADOW")) return;
  const std::string origin = fmt::format("{} ({})", file.path.native(), variable);
  const bool says_database = has_word(upper, "DATABASE DB SQLITE");
  if (url->type.empty()) {
    if (says_database) {
      findings.notes.push_back(
          origin + " is not guarded: there are no checkpoints for its kind of database");
    }
  } else if (has_word(upper, "PROD PRODUCTION STAGING REPLICA")) {
    findings.notes.push_back(origin +
                             " is passed over, by its name; to guard it, add it to agents.yaml");
  } else if (!url->hosts.empty()) {
    Candidate& found = findings.candidates.emplace_back(
        Candidate{.entry = {.name = name_from(upper),
                            .type = url->type,
                            .fields = {{"connection_string", {variable, kByVariable}}},
                            .env_file = file.path,
                            .origin = origin},
                  .folder = folder});
    found.set_place(*url);
  } else if (says_database || !value.starts_with("file:")) {
    // Flask-SQLAlchemy starts at the instance folder.
    const bool is_flasks =
        survey.has(folder / "instance" / url->name) && !survey.has(folder / url->name);
    findings.add_file(survey, url->type, folder, fs::path(is_flasks ? "instance" : "") / url->name,
                      origin);
  }
}

// The first that has a value, or else the first that is there at all.
std::string member_of(const EnvFile& file, const std::string& prefix, std::string_view endings) {
  std::string empty;
  for (const std::string_view ending : split(endings, ' ')) {
    std::string variable = prefix + std::string(ending);
    const auto value = file.variables.own(variable);
    if (value && !value->empty()) return variable;
    if (value && empty.empty() && ending != "SOCKET") empty = std::move(variable);
  }
  return empty;
}

void add_set(const Survey& survey, const fs::path& folder, const EnvFile& file,
             const std::string& prefix, std::string type, Findings& findings) {
  const auto value_of = [&](std::string_view endings) {
    return file.variables.own(member_of(file, prefix, endings)).value_or("");
  };
  const std::string origin = fmt::format("{} ({}*)", file.path.native(), prefix);
  const std::string driver = value_of("CONNECTION ENGINE DRIVER DIALECT TYPE CLIENT ADAPTER");
  if (type.empty()) type = types::type_of_driver(driver);
  Candidate found{.entry = {.name = "db", .type = type, .env_file = file.path, .origin = origin},
                  .folder = folder,
                  .host = value_of(kSetMembers[0].second),
                  .port = value_of(kSetMembers[1].second),
                  .database = value_of(kSetMembers[2].second)};
  if (type == "sqlite" || type == "duckdb") {
    const bool is_laravels = found.database.empty() && survey.has(folder / "artisan");
    findings.add_file(survey, type, folder,
                      is_laravels ? "database/database.sqlite" : found.database, origin);
    return;
  }
  if (found.database.empty()) return;
  if (type.empty() && !driver.empty()) {
    findings.notes.push_back(origin +
                             " is not guarded: there are no checkpoints for its kind of database");
    return;
  }
  for (const auto& [field, endings] : kSetMembers) {
    std::string variable = member_of(file, prefix, endings);
    // A teammate's file may have these.
    const bool is_address = field == std::string_view("host") || field == std::string_view("port");
    if (variable.empty() && is_address) variable = prefix + to_upper(field);
    if (!variable.empty()) found.entry.fields[field] = {variable, kByVariable};
  }
  findings.candidates.push_back(std::move(found));
}

}  // namespace

void detect_variables(const Survey& survey, const fs::path& folder,
                      const std::vector<EnvFile>& files, Findings& findings) {
  std::vector<std::pair<const EnvFile*, std::string>> variables;
  std::set<std::string> seen = findings.explained;
  for (const EnvFile& file : files) {
    for (const types::Dotenv::Assignment& each : file.variables.assignments()) {
      if (!seen.insert(each.name).second) continue;
      variables.emplace_back(&file, each.name);
      if (const auto value = file.variables.find(each.name); !value) {
        findings.note(each.name + " was not searched", value.error());
      }
    }
  }
  std::ranges::stable_partition(variables,
                                [](const auto& each) { return each.second == "DATABASE_URL"; });
  for (const auto& [file, variable] : variables) add_url(survey, folder, *file, variable, findings);
  for (const auto& set : kVariableSets) {
    const auto file = std::ranges::find_if(files, [&](const EnvFile& each) {
      return !member_of(each, set.first, "DATABASE NAME DB DBNAME CONNECTION ENGINE").empty();
    });
    if (file == files.end() ||
        findings.explained.contains(member_of(*file, set.first, kSetMembers[2].second)))
      continue;
    add_set(survey, folder, *file, set.first, set.second, findings);
  }
}

}  // namespace agents::project
