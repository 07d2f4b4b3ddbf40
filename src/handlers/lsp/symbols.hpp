#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "handlers/lsp/project.hpp"

namespace agents::lsp {

struct Symbol {
  std::string name;       // As it stands in the source.
  std::string full_name;  // With what it is nested in: `Cart.total`, `shop::Cart`.
  std::string_view kind;  // Empty for one that is not in the outline.
  std::string detail;
  Place place;  // Of the name.
  Span extent;
};

// In the order of the file.
Result<std::vector<Symbol>> outline_of(Project& project, const std::string& file);

// `selector` is a full name, its last parts, any other name that the file uses, or LINE:COLUMN.
// Fails with kAmbiguous if that could mean different symbols.
Result<Symbol> find_symbol(Project& project, const std::string& file, std::string_view selector);

// Asks the server from one use of a symbol, and gives the files that the answer covers.
using Question = std::function<Result<std::set<std::string>>(const Place& use)>;

// Asks from the symbol, and again from each file that uses it and that no answer has covered: a
// server may search only a part of a project. Gives the files in which the name could be a use.
Result<std::vector<std::string>> ask_across_project(Project& project, const Symbol& symbol,
                                                    const Question& question);

}  // namespace agents::lsp
