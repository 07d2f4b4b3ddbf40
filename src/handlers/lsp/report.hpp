#pragma once

#include <string>

#include "handlers/lsp/symbols.hpp"

// What reading gives. docs/reference/lsp.md shows the layout.
namespace agents::lsp {

// Its diagnostics and outline.
Result<std::string> report_on_file(Project& project, const std::string& file);

// Its definition, hover text and references.
Result<std::string> report_on_symbol(Project& project, const Symbol& symbol);

}  // namespace agents::lsp
