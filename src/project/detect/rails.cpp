// The development databases of config/database.yml.

#include "project/sources/rails.hpp"

#include <algorithm>

#include "project/detect/candidate.hpp"

namespace agents::project {
namespace {

// The one that has the variables which the settings ask for.
const EnvFile* env_file_for(const std::string& settings, const std::vector<EnvFile>& files) {
  for (const EnvFile& file : files) {
    for (const types::Dotenv::Assignment& each : file.variables.assignments()) {
      if (each.name == "DATABASE_URL" || settings.find(each.name) != std::string::npos)
        return &file;
    }
  }
  return nullptr;
}

}  // namespace

void detect_rails(const Survey& survey, const fs::path& folder, const std::vector<EnvFile>& files,
                  Findings& findings) {
  const fs::path settings = folder / "config/database.yml";
  if (!survey.has(settings)) return;
  const EnvFile* own = env_file_for(survey.text_of(settings), files);
  const EnvFile file = own == nullptr ? EnvFile{folder / ".env"} : *own;
  const auto databases = read_rails(survey.root, settings, "development", file.variables);
  if (!databases) findings.note(settings.native() + " was not searched", databases.error());
  for (const SourcedDatabase& database : databases.value_or(std::vector<SourcedDatabase>())) {
    findings.explained.insert(database.variables.begin(), database.variables.end());
    const std::string part = database.entry.substr(database.entry.find('.') + 1);
    const std::string name = part == "development" || part == "primary" ? "db" : part;
    if (database.problem) {
      findings.note(database.entry + " is not guarded", *database.problem);
    } else if (database.fields.contains("path")) {
      findings.add_file(survey, database.type, folder, database.fields.at("path").text, settings);
    } else {
      Candidate& found = findings.candidates.emplace_back(
          Candidate{.entry = {.name = name,
                              .type = database.type,
                              .from = settings.native() + ":" + database.entry,
                              .env_file = file.path},
                    .folder = folder,
                    .host = database.value("host", file.variables),
                    .port = database.value("port", file.variables),
                    .database = database.value("dbname", file.variables)});
      if (const auto url =
              types::parse_database_url(database.value("connection_string", file.variables))) {
        found.set_place(*url);
        if (found.database.empty()) found.database = database.value("dbname", file.variables);
      }
    }
  }
}

}  // namespace agents::project
