#pragma once

#include <set>
#include <string>
#include <vector>

#include "project/detect/survey.hpp"
#include "project/file/project_file.hpp"
#include "types/variables/database_url.hpp"
#include "types/variables/dotenv.hpp"

namespace agents::project {

// A database that some file speaks of. Other files may speak of the same one.
struct Candidate {
  ResourceEntry entry;  // Its type is empty if the file does not say.
  fs::path folder;      // The application's.
  // Where the file says that it is. Whatever it leaves unsaid is empty.
  std::string host;
  std::string port;
  std::string database;

  void set_place(const types::DatabaseUrl& url);
};

struct EnvFile {
  fs::path path;  // From the root.
  types::Dotenv variables;
};

// What the detectors have found so far.
struct Findings {
  std::vector<Candidate> candidates;
  std::set<std::string> explained;  // The variables that need no candidate of their own.
  std::vector<std::string> notes;

  // `path` starts at `folder`. One outside the project gets only a note.
  void add_file(const Survey& survey, const std::string& type, const fs::path& folder,
                const fs::path& path, const std::string& origin);
  void note(std::string_view what, const Error& error);
};

// The folder's files for development, the one that wins first. Where there is only a template,
// that stands for the .env that is to be made from it.
[[nodiscard]] std::vector<EnvFile> env_files_in(const Survey& survey, const fs::path& folder,
                                                Findings& findings);

// Each adds what it finds in one folder.
void detect_prisma(const Survey& survey, const fs::path& folder, const std::vector<EnvFile>& files,
                   Findings& findings);
void detect_rails(const Survey& survey, const fs::path& folder, const std::vector<EnvFile>& files,
                  Findings& findings);
void detect_variables(const Survey& survey, const fs::path& folder,
                      const std::vector<EnvFile>& files, Findings& findings);

}  // namespace agents::project
