#include "handlers/lsp/rename.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/json_writer.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"

namespace agents::lsp {
namespace {

constexpr std::size_t kMaxNameBytes = 1024;
constexpr std::size_t kMaxPlacesNamed = 5;

// pylsp and TypeScript take any text for a name.
constexpr std::string_view kPythonKeywords =
    "False None True and as assert async await break class continue def del elif else except "
    "finally for from global if import in is lambda nonlocal not or pass raise return try while "
    "with yield";
constexpr std::string_view kJavaScriptKeywords =
    "arguments await break case catch class const continue debugger default delete do else enum "
    "eval "
    "export extends false finally for function if implements import in instanceof interface let "
    "new null package private protected public return static super switch this throw true try "
    "typeof var void while with yield";

bool is_javascript_name(std::string_view name, const Symbol& symbol) {
  if (symbol.name.starts_with('#') != name.starts_with('#')) return false;
  if (name.starts_with('#')) name.remove_prefix(1);
  const bool is_member = symbol.kind == "method" || symbol.kind == "property";
  return !name.empty() && !is_digit(name[0]) &&
         std::ranges::all_of(name, [](char c) { return is_word_byte(c) || c == '$'; }) &&
         (is_member || std::ranges::count(split(kJavaScriptKeywords, ' '), name) == 0);
}

Failure no_name(std::string_view name) {
  return fail(ErrorCode::kInvalidArgument,
              quote(shorten(printable(name), 40)) + " cannot be a symbol's name", {},
              "writing to FILE#symbol renames it, so give the new name alone");
}

bool is_name(std::string_view name, std::string_view family) {
  if (name.empty() || name.size() > kMaxNameBytes || printable(name) != name ||
      std::ranges::any_of(name, is_space)) {
    return false;
  }
  if (family != kCFamily && family != kPythonFamily) return true;
  return std::ranges::all_of(name, is_word_byte) && !is_digit(name[0]) &&
         (family == kCFamily || std::ranges::count(split(kPythonKeywords, ' '), name) == 0);
}

// Also if its definition cannot be found.
Result<bool> may_be_a_method(Project& project, const Symbol& symbol) {
  const std::set<Place> definitions = TRY(project.definitions(symbol.place)).inside;
  if (definitions.empty()) return true;
  const std::vector<Symbol> outline = TRY(outline_of(project, definitions.begin()->file));
  const auto found = std::ranges::find(outline, *definitions.begin(), &Symbol::place);
  return found == outline.end() || found->kind == "method" || found->kind == "constructor";
}

Result<EditedFiles> edits_from(Project& project, const Symbol& symbol, const Place& use,
                               const Renaming& renaming) {
  auto edit = project.ask("textDocument/rename", use,
                          R"(,"newName":)" + JsonWriter().text(renaming.to).take());
  if (edit) return evaluate_edit(project, *edit, renaming);
  // clangd has accepted the name, but edits at most 50 files. Its references come from the same
  // index; only those of a method take in other symbols, the ones that it overrides.
  if (contains(edit.error().cause, "affected files exceeds the max limit") &&
      !TRY(may_be_a_method(project, symbol))) {
    const Places uses = TRY(project.references(use));
    if (uses.outside.empty()) return evaluate_uses(project, uses.inside, renaming);
  }
  if (edit.error().hint.empty()) advise(edit.error(), "nothing was changed");
  return Failure(edit.error());
}

// Asked at an import, a server may only give the symbol another name in that file. Then it is asked
// at the definition.
Result<EditedFiles> edits_with_definition(Project& project, const Symbol& symbol, const Place& use,
                                          const Renaming& renaming) {
  EditedFiles files = TRY(edits_from(project, symbol, use, renaming));
  for (const Place& place : TRY(project.definitions(use)).inside) {
    if (files.empty() || files.contains(place.file) ||
        !has_word_at(TRY(project.source(place.file))->text(), place.offset, symbol.name)) {
      continue;
    }
    files = TRY(edits_from(project, symbol, place, renaming));
    if (files.contains(use.file)) break;
    return fail(ErrorCode::kConflict, "the server would not rename the definition with this use",
                fmt::format("it is at {}, and the use at {}", TRY(project.describe(place)),
                            TRY(project.describe(use))),
                "nothing was changed; try the rename from the definition");
  }
  return files;
}

// Renaming the uses without the definition would break the project.
Result<void> check_definition_follows(Project& project, const Symbol& symbol,
                                      const EditedFiles& files) {
  const Places definitions = TRY(project.definitions(symbol.place));
  if (definitions.inside.empty() && !definitions.outside.empty()) {
    return fail(ErrorCode::kPermissionDenied,
                quote(symbol.name) + " is defined beyond the resource",
                "at " + *definitions.outside.begin(), "rename only what the project defines");
  }
  for (const Place& place : definitions.inside) {
    if (files.contains(place.file)) continue;
    const fs::path file = place.file;
    if (has_word_at(TRY(project.source(place.file))->text(), place.offset, symbol.name)) {
      return fail(ErrorCode::kConflict, "the server would not rename the definition",
                  "it is at " + TRY(project.describe(place)), "try the rename from there");
    }
    const bool is_package =
        file.stem() == "__init__" && file.parent_path().filename() == symbol.name;
    if (place.offset == 0 && (is_package || file.stem() == symbol.name)) {
      return fail(ErrorCode::kUnsupported, quote(symbol.name) + " is the name of a module",
                  "a rename only edits files", "move the file yourself, and edit its imports");
    }
  }
  return {};
}

// Adds FILE:LINE for each line that holds the word.
void add_lines_with(std::string_view word, const std::string& file, const std::string& bytes,
                    std::vector<std::string>& places) {
  const SourceText source(bytes);
  for (const std::size_t offset : find_word(source.text(), word)) {
    std::string place = fmt::format("{}:{}", file, source.position_of(offset).line + 1);
    if (places.empty() || places.back() != place) places.push_back(std::move(place));
  }
}

std::string some_of(std::vector<std::string> places) {
  const std::size_t more = places.size() - std::min(places.size(), kMaxPlacesNamed);
  places.resize(places.size() - more);
  return join(places, ", ") + (more == 0 ? "" : " and " + count_of(more, "more line"));
}

Result<void> add_warnings(Project& project, const std::vector<std::string>& searched,
                          RenamePlan& plan) {
  const auto& [from, to] = plan.renaming;
  std::vector<std::string> left;
  for (const std::string& file : searched) {
    const auto edited = plan.files.find(file);
    const SourceText& source = *TRY(project.source(file));
    add_lines_with(from, file, edited == plan.files.end() ? source.bytes() : edited->second.after,
                   left);
  }
  if (!left.empty()) {
    plan.warnings.push_back(fmt::format("{} is left where the server saw no use of this symbol: {}",
                                        quote(from), some_of(left)));
  }
  std::vector<std::string> taken;
  for (const auto& [file, edited] : plan.files) add_lines_with(to, file, edited.before, taken);
  if (!taken.empty()) {
    plan.warnings.push_back(
        fmt::format("{} was there before, and may clash: {}", quote(to), some_of(taken)));
  }
  return {};
}

// Up to and with `failed`, whose write may have failed after it took effect.
Failure put_back(const EditedFiles& files, const std::string& failed, Error error,
                 Writable& folder) {
  std::vector<std::string> stuck;
  for (const auto& [file, edited] : files) {
    if (!folder.write(file, edited.before, {}) && file != failed) stuck.push_back(quote(file));
    if (file == failed) break;
  }
  return Failure(retitled(std::move(error),
                          stuck.empty() ? "the rename was taken back"
                                        : "the rename has reached only " + join(stuck, ", ")));
}

}  // namespace

Result<std::string> new_name_in(std::string_view data, const std::string& file) {
  const std::string_view name = trim(data);
  if (is_name(name, language_of(file).family)) return std::string(name);
  return no_name(name);
}

Result<RenamePlan> plan_rename(Project& project, const Symbol& symbol,
                               const std::string& new_name) {
  RenamePlan plan{.renaming = {symbol.name, new_name}};
  if (new_name == symbol.name) return plan;
  if (language_of(symbol.place.file).family == kJavaScriptFamily &&
      !is_javascript_name(new_name, symbol)) {
    return no_name(new_name);
  }
  const auto rename_from = [&](const Place& use) -> Result<std::set<std::string>> {
    const EditedFiles found = TRY(edits_with_definition(project, symbol, use, plan.renaming));
    std::set<std::string> names;
    for (const auto& [file, edited] : found) {
      names.insert(file);
      plan.files.try_emplace(file, edited);
    }
    return names;
  };
  const std::vector<std::string> searched = TRY(ask_across_project(project, symbol, rename_from));
  if (!plan.files.contains(symbol.place.file)) {
    return fail(ErrorCode::kEngine, "the server cannot rename " + quote(symbol.name),
                "it gave no edit for " + TRY(project.describe(symbol.place)),
                "nothing was changed; read the file to see its diagnostics");
  }
  TRY(check_definition_follows(project, symbol, plan.files));
  TRY(add_warnings(project, searched, plan));
  return plan;
}

Result<WriteResult> carry_out(const RenamePlan& plan, Writable& folder) {
  const auto& [from, to] = plan.renaming;
  if (plan.files.empty()) return WriteResult{.message = quote(from) + " has that name already"};
  WriteResult result{.warnings = plan.warnings};
  std::size_t edits = 0;
  for (const auto& [file, edited] : plan.files) {
    const Result<WriteResult> written = folder.write(file, edited.after, {});
    if (!written) return put_back(plan.files, file, written.error(), folder);
    result.bytes_written += written->bytes_written;
    edits += edited.edits;
  }
  result.message = fmt::format("renamed {} to {} at {} in {}", quote(from), quote(to),
                               count_of(edits, "place"), count_of(plan.files.size(), "file"));
  return result;
}

}  // namespace agents::lsp
