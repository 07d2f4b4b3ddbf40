#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agents/handler.hpp"
#include "handlers/lsp/symbols.hpp"
#include "handlers/lsp/workspace_edit.hpp"

namespace agents::lsp {

struct RenamePlan {
  Renaming renaming;
  EditedFiles files;
  std::vector<std::string> warnings;
};

// The name in what a user has written, without the space around it.
Result<std::string> new_name_in(std::string_view data, const std::string& file);

// Writes nothing.
Result<RenamePlan> plan_rename(Project& project, const Symbol& symbol, const std::string& new_name);

// It cannot be cancelled. If a file cannot be written, those before it are put back.
Result<WriteResult> carry_out(const RenamePlan& plan, Writable& folder);

}  // namespace agents::lsp
