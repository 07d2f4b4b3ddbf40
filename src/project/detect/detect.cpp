#include "project/detect/detect.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "project/detect/candidate.hpp"
#include "project/detect/proposals.hpp"
#include "project/detect/services.hpp"
#include "types/settings.hpp"

namespace agents::project {
namespace {

constexpr std::size_t kMostLooseFiles = 8;
constexpr std::size_t kLongestName = 60;

// For variables that do not say: by the port, or else by the driver that the application needs.
std::string guess_type(const Survey& survey, const Candidate& candidate) {
  if (candidate.port == "5432") return "postgres";
  if (candidate.port == "3306") return "mysql";
  std::string needs;
  for (const char* name :
       {"requirements.txt", "pyproject.toml", "Pipfile", "package.json", "Gemfile", "go.mod"}) {
    needs += to_lower(survey.text_of(candidate.folder / name));
  }
  const bool postgres = contains(needs, "psycopg") || contains(needs, "asyncpg") ||
                        contains(needs, "\"pg\"") || contains(needs, "/pgx");
  const bool mysql = contains(needs, "mysql") || contains(needs, "mariadb");
  if (postgres == mysql) return {};
  return postgres ? "postgres" : "mysql";
}

bool is_same_database(const Candidate& one, const Candidate& other) {
  if (one.entry.type != other.entry.type) return false;
  // A URL that is not set yet most likely leads to the server that the project starts.
  if (one.database.empty() || other.database.empty())
    return one.folder == other.folder && one.entry.name == other.entry.name;
  const bool both_local = types::is_local_host(one.host) && types::is_local_host(other.host);
  return one.database == other.database && port_of(one) == port_of(other) &&
         (both_local || equals_ignoring_case(one.host, other.host));
}

std::string free_name(const std::vector<ResourceEntry>& resources, const Candidate& candidate) {
  const auto is_free = [&](const std::string& name) {
    return std::ranges::count(resources, name, &ResourceEntry::name) == 0;
  };
  std::string wanted = name_like(candidate.entry.name, "db");
  if (is_free(wanted)) return wanted;
  std::string name =
      name_like(candidate.folder.filename().native(), candidate.entry.type) + "-" + wanted;
  for (int number = 2; !is_free(name); ++number) name = fmt::format("{}-{}", wanted, number);
  return name;
}

std::vector<Candidate> distinct(const Survey& survey, Findings& findings) {
  std::vector<Candidate> kept;
  for (Candidate& candidate : findings.candidates) {
    if (candidate.entry.type.empty()) candidate.entry.type = guess_type(survey, candidate);
    if (std::ranges::any_of(kept, std::bind_front(is_same_database, std::cref(candidate))))
      continue;
    if (candidate.entry.type.empty()) {
      findings.notes.push_back(
          candidate.entry.origin +
          " is not guarded: it does not say which kind of database it is; add it to agents.yaml");
    } else {
      kept.push_back(std::move(candidate));
    }
  }
  return kept;
}

std::vector<std::string> volatiles_for(const Survey& survey, const Candidate& candidate) {
  if (candidate.entry.type == "duckdb") return {};
  // A schema's folder, or a file's, lies inside its application's.
  for (fs::path folder = candidate.folder;; folder = folder.parent_path()) {
    if (auto tables = volatile_tables(survey, folder); !tables.empty()) return tables;
    if (folder.empty()) break;
  }
  // A server that the root describes serves the applications below it.
  std::set<std::string> tables;
  for (const fs::path& folder : survey.folders) {
    if (!candidate.folder.empty() || candidate.entry.fields.contains("path")) break;
    std::ranges::move(volatile_tables(survey, folder), std::inserter(tables, tables.end()));
  }
  return {tables.begin(), tables.end()};
}

}  // namespace

std::string name_like(std::string_view word, std::string_view otherwise) {
  std::string name;
  for (const char c : word.substr(0, character_start(word, kLongestName))) {
    if (is_word_byte(c)) {
      name += c;
    } else if (!name.empty() && is_word_byte(name.back())) {
      name += c == '.' ? '.' : '-';
    }
  }
  if (!name.empty() && !is_word_byte(name.back())) name.pop_back();
  return name.empty() || printable(name) != name ? std::string(otherwise) : name;
}

Detection detect_resources(const fs::path& root) {
  Survey survey = survey_of(root);
  Findings findings;
  for (const fs::path& folder : survey.folders) {
    if (folder.filename() == "prisma") continue;  // Its .env is read with its schema.
    findings.explained.clear();
    const std::vector<EnvFile> files = env_files_in(survey, folder, findings);
    for (const auto detect : {detect_prisma, detect_rails, detect_variables}) {
      detect(survey, folder, files, findings);
    }
  }
  for (const fs::path& folder : survey.folders) {
    std::ranges::move(detect_services(survey, folder, findings),
                      std::back_inserter(survey.generated));
  }
  // The rest are still captured as databases, with the folder.
  survey.databases.resize(std::min(survey.databases.size(), kMostLooseFiles));
  for (const auto& [type, path] : survey.databases) {
    findings.add_file(survey, type, path.parent_path(), path.filename(), {});
  }

  Detection detection{.resources = {folder_entry(survey)}};
  std::vector<Candidate> databases = distinct(survey, findings);
  for (Candidate& candidate : databases) {
    if (databases.size() == 1) candidate.entry.name = "db";
    candidate.entry.name = free_name(detection.resources, candidate);
    candidate.entry.volatiles = volatiles_for(survey, candidate);
    detection.resources.push_back(std::move(candidate.entry));
  }
  if (databases.empty()) {
    findings.notes.emplace_back(
        "no database was found; if the project has one, add it to agents.yaml");
  }
  for (std::string& note : findings.notes) {
    if (std::ranges::count(detection.notes, note) == 0) detection.notes.push_back(std::move(note));
  }
  return detection;
}

}  // namespace agents::project
