#pragma once

#include <compare>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "handlers/lsp/server.hpp"

namespace agents::lsp {

// Where something starts, in a file of the project.
struct Place {
  std::string file;
  std::size_t offset = 0;

  auto operator<=>(const Place&) const = default;
};

// The locations in a server's answer.
struct Places {
  std::set<Place> inside;
  std::set<std::string> outside;  // As PATH:LINE. Those files are never read.
};

// A project as one operation sees it: each file is read once, and a server answers for that text.
class Project {
 public:
  // The arguments outlive it.
  Project(const ProjectFiles& files, Server& server, const Context& context)
      : files_(files), server_(server), context_(context) {}

  [[nodiscard]] const ProjectFiles& files() const { return files_; }
  [[nodiscard]] const Server& server() const { return server_; }
  [[nodiscard]] Unit unit() const { return server_.habits().unit; }

  // Whether the file is text in a language that the server may know.
  Result<bool> serves(const std::string& file);
  Result<const SourceText*> source(const std::string& file);
  // FILE:LINE:COLUMN, counting from 1.
  Result<std::string> describe(const Place& place);

  Result<Json> symbols(const std::string& file);
  // Absent if the server keeps quiet about the file.
  Result<Json> diagnostics(const std::string& file);
  // `more` is as in Server::request().
  Result<Json> ask(std::string_view method, const Place& place, std::string_view more = {});
  // These give nothing if the server does not offer them.
  Result<Json> hover(const Place& place);
  Result<Places> definitions(const Place& place);
  Result<Places> references(const Place& place);

  // The project's own files that hold the word and are in the family of `file`. The server has
  // read them afterwards, since some know only what they were shown.
  Result<std::vector<std::string>> introduce(std::string_view word, const std::string& file);

 private:
  Result<void> open(const std::string& file);
  Places places_in(const Json& answer);

  const ProjectFiles& files_;
  Server& server_;
  const Context& context_;
  std::map<std::string, SourceText> sources_;
};

}  // namespace agents::lsp
