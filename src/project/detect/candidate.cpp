#include "project/detect/candidate.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/findings.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"

namespace agents::project {

void Candidate::set_place(const types::DatabaseUrl& url) {
  host = join(url.hosts, ",");
  port = url.port;
  database = url.name;
}

void Findings::add_file(const Survey& survey, const std::string& type, const fs::path& folder,
                        const fs::path& path, const std::string& origin) {
  if (path.empty() || path.filename() == ":memory:") return;
  const fs::path file = (survey.root / folder / path).lexically_normal();
  if (!is_within(file, survey.root) || path.native().starts_with('~')) {
    notes.push_back(fmt::format("{} names '{}', which is not guarded: it is outside the project",
                                origin, path.native()));
    return;
  }
  const std::string relative = file.lexically_relative(survey.root);
  const std::string stem = to_lower(file.stem().native());
  const bool is_main =
      std::ranges::count(split("app data database dev development local main", ' '), stem) > 0;
  candidates.push_back({.entry = {.name = is_main ? "db" : replace_all(stem, "development_", ""),
                                  .type = type,
                                  .fields = {{"path", {relative}}},
                                  .origin = origin},
                        .folder = folder,
                        .database = resolve_links(file).value_or(file)});
}

void Findings::note(std::string_view what, const Error& error) {
  notes.push_back(as_warning(what, as_finding(error)));
}

std::vector<EnvFile> env_files_in(const Survey& survey, const fs::path& folder,
                                  Findings& findings) {
  std::vector<EnvFile> files;
  const auto add = [&](const char* name, const char* stands_for) {
    std::error_code ignored;
    if (!fs::is_regular_file(survey.root / folder / name, ignored)) return;
    if (auto variables = types::Dotenv::read(survey.root / folder / name)) {
      files.push_back({folder / stands_for, std::move(*variables)});
    } else {
      findings.note((folder / name).native() + " was not searched", variables.error());
    }
  };
  for (const char* name : {".env.development.local", ".env.dev.local", ".env.local",
                           ".env.development", ".env.dev", ".env"}) {
    add(name, name);
  }
  for (const char* name : {".env.example", ".env.sample", ".env.template", ".env.dist"}) {
    if (files.empty() && !survey.has(folder / ".env")) add(name, ".env");
  }
  return files;
}

}  // namespace agents::project
