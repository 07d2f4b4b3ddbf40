#include "project/detect/services.hpp"

#include <algorithm>

#include "base/pasted_text.hpp"
#include "project/sources/compose.hpp"
#include "types/settings.hpp"

namespace agents::project {
namespace {

// The application's own login and database, at the service's address.
void reach_through(const Candidate& service, Candidate& candidate) {
  ResourceEntry& entry = candidate.entry;
  entry.type = service.entry.type;
  candidate.host = service.host;
  candidate.port = service.port;
  if (!entry.from.empty() && candidate.database != service.database) {
    entry.fields["host"] = {service.host};
    entry.fields["port"] = {service.port};
    return;
  }
  entry.from = service.entry.from;
  // Compose reads only its own .env, and a URL has the container's address.
  if (entry.env_file != service.entry.env_file) entry.fields.clear();
  entry.env_file = service.entry.env_file;
  for (const char* field : {"connection_string", "host", "port"}) entry.fields.erase(field);
  if (!entry.fields.contains("dbname") && candidate.database != service.database) {
    entry.fields["dbname"] = {candidate.database};
  }
}

// Says whether the candidate is a database of that service.
bool reconcile(const ComposeService& service, const Candidate& published, Candidate& candidate) {
  const std::string& type = published.entry.type;
  if (!candidate.entry.type.empty() && candidate.entry.type != type) return false;
  // Variables such as POSTGRES_DB, with no address, are there for Compose.
  const bool configures = candidate.host.empty() && candidate.port.empty() &&
                          candidate.entry.from.empty() && candidate.database == published.database;
  if (configures || std::ranges::count(service.hosts, candidate.host) > 0) {
    reach_through(published, candidate);
    return true;
  }
  Candidate typed = candidate;
  typed.entry.type = type;
  if (!types::is_local_host(candidate.host) || port_of(typed) != published.port) return false;
  candidate.entry.type = type;
  return true;
}

void add_service(const ComposeService& service, const Candidate& published, Findings& findings) {
  const std::string what = "the service '" + service.database.entry + "' is not guarded";
  // What is only waiting for .env goes into the file all the same.
  if (service.database.problem && service.database.problem->code != ErrorCode::kNotFound) {
    findings.note(what, *service.database.problem);
    std::erase_if(findings.candidates, [&](const Candidate& each) {
      return std::ranges::count(service.hosts, each.host) > 0;
    });
    return;
  }
  bool is_used = false;
  for (Candidate& candidate : findings.candidates) {
    is_used = reconcile(service, published, candidate) || is_used;
  }
  if (is_used && (!service.names_database || published.database.empty())) return;
  if (published.database.empty() && !service.database.problem) {
    findings.notes.push_back(
        what + ": it names no database; add one to agents.yaml with `from` and `dbname`");
    return;
  }
  findings.candidates.push_back(published);
}

}  // namespace

std::string port_of(const Candidate& candidate) {
  if (!candidate.port.empty()) return candidate.port;
  return candidate.entry.type == "postgres" ? "5432" : "3306";
}

std::vector<fs::path> detect_services(const Survey& survey, const fs::path& folder,
                                      Findings& findings) {
  std::vector<fs::path> data_folders;
  for (const char* name :
       {"compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"}) {
    const fs::path file = folder / name;
    if (!survey.has(file)) continue;
    const auto variables =
        types::Dotenv::read(survey.root / folder / ".env").value_or(types::Dotenv());
    const auto services = read_compose(survey.root, file, variables);
    if (!services) findings.note(file.native() + " was not searched", services.error());
    if (const auto advice = advice_on_pasting(survey.text_of(file));
        advice && services && services->empty()) {
      findings.notes.push_back(file.native() + " has no database; if it should, " + *advice);
    }
    for (const ComposeService& service : services.value_or(std::vector<ComposeService>())) {
      for (const fs::path& each : service.data_folders) {
        if (each != survey.root) data_folders.push_back(each.lexically_relative(survey.root));
      }
      const SourcedDatabase& database = service.database;
      add_service(service,
                  {.entry = {.name = services->size() == 1 ? "db" : database.entry,
                             .type = database.type,
                             .from = file.native() + ":" + database.entry,
                             .env_file = folder / ".env"},
                   .folder = folder,
                   .host = database.value("host", variables),
                   .port = database.value("port", variables),
                   .database = database.value("dbname", variables)},
                  findings);
    }
    break;
  }
  return data_folders;
}

}  // namespace agents::project
