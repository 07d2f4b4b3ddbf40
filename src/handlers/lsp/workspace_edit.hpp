#pragma once

#include <map>
#include <set>
#include <string>

#include "handlers/lsp/project.hpp"

namespace agents::lsp {

struct Renaming {
  std::string from;
  std::string to;
};

struct EditedFile {
  std::string before;
  std::string after;
  std::size_t edits = 0;
};

// By their paths from the root.
using EditedFiles = std::map<std::string, EditedFile>;

// Works out the bytes that a WorkspaceEdit of either shape leads to, and writes nothing. Fails if
// any part of it reaches out of the project, does not fit the files or is more than `renaming`.
Result<EditedFiles> evaluate_edit(Project& project, const Json& edit, const Renaming& renaming);

// The same for the new name at each of the places at which the old one is spelled out.
Result<EditedFiles> evaluate_uses(Project& project, const std::set<Place>& uses,
                                  const Renaming& renaming);

}  // namespace agents::lsp
