#include "handlers/lsp/symbols.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::lsp {
namespace {

// By the protocol's numbers.
constexpr auto kKinds = std::to_array<std::string_view>(
    {"symbol",   "file",       "module",      "namespace", "package",   "class",         "method",
     "property", "field",      "constructor", "enum",      "interface", "function",      "variable",
     "constant", "string",     "number",      "boolean",   "array",     "object",        "key",
     "null",     "enumerator", "struct",      "event",     "operator",  "type parameter"});

std::string dotted(std::string_view name) {
  return replace_all(name, "::", ".");
}

// Reads either shape of answer: nested DocumentSymbols, or flat SymbolInformation.
class OutlineReader {
 public:
  OutlineReader(std::string file, const SourceText& source, Unit unit)
      : file_(std::move(file)), source_(source), unit_(unit) {
    const std::string family = language_of(file_).family;
    separator_ = family == kCFamily || family == "rust" ? "::" : ".";
  }

  std::vector<Symbol> read(const Json& answer) && {
    std::vector<Json> entries = answer.items();
    // In a flat list, what contains must come before what it contains.
    std::ranges::stable_sort(entries, {}, [](const Json& each) {
      return each["location"]["range"]["start"]["line"].integer();
    });
    for (const Json& entry : entries) add(entry, "");
    std::ranges::stable_sort(symbols_, {}, &Symbol::place);
    return std::move(symbols_);
  }

 private:
  void add(const Json& entry, std::string parent) {
    const bool is_flat = entry["range"].is_absent();
    const auto extent = span_of((is_flat ? entry["location"] : entry)["range"], source_, unit_);
    const std::string_view name = entry["name"].text().value_or("");
    if (!extent || name.empty()) return;
    if (is_flat) parent = container(entry["containerName"].text().value_or(""), extent->begin);

    const std::size_t from =
        span_of(entry["selectionRange"], source_, unit_).value_or(*extent).begin;
    const Span word = locate(name, {from, std::max(from, extent->end)});
    const auto kind = static_cast<std::size_t>(entry["kind"].integer().value_or(0));
    const std::string full_name =
        parent.empty() ? std::string(name) : fmt::format("{}{}{}", parent, separator_, name);
    symbols_.push_back({.name = std::string(source_.slice(word)),
                        .full_name = full_name,
                        .kind = kKinds.at(kind < kKinds.size() ? kind : 0),
                        .detail = std::string(entry["detail"].text().value_or("")),
                        .place = {file_, word.begin},
                        .extent = *extent});
    for (const Json& child : entry["children"].items()) add(child, full_name);
  }

  std::string container(std::string_view name, std::size_t offset) const {
    if (name.empty()) return {};
    for (const Symbol& each : std::views::reverse(symbols_)) {
      if (each.name == name && each.extent.holds(offset)) return each.full_name;
    }
    return std::string(name);
  }

  // A server may qualify or decorate the name, and a flat symbol's range is the whole statement.
  Span locate(std::string_view name, Span within) const {
    const std::string_view last_part = name.substr(name.find_last_of(":.") + 1);
    const std::vector<std::size_t> found = find_word(source_.slice(within), last_part);
    if (found.empty()) return source_.word_at(within.begin);
    // In `from cart import cart`, the first is the module.
    const std::size_t at = source_.slice(within).starts_with("from ") ? found.back() : found[0];
    return {within.begin + at, within.begin + at + last_part.size()};
  }

  std::string file_;
  const SourceText& source_;
  Unit unit_;
  std::string_view separator_;
  std::vector<Symbol> symbols_;
};

std::optional<Position> typed_position(std::string_view selector) {
  const std::vector<std::string_view> parts = split(selector, ':');
  if (parts.size() != 2) return std::nullopt;
  const std::int64_t line = parse_integer(parts[0]).value_or(0);
  const std::int64_t column = parse_integer(parts[1]).value_or(0);
  if (line < 1 || column < 1) return std::nullopt;
  return Position{static_cast<std::size_t>(line - 1), static_cast<std::size_t>(column - 1)};
}

Symbol word_as_symbol(const std::string& file, const SourceText& source, Span word) {
  const std::string name(source.slice(word));
  return {.name = name, .full_name = name, .place = {file, word.begin}, .extent = word};
}

std::vector<Symbol> named(const std::vector<Symbol>& outline, std::string_view selector) {
  const std::string wanted = dotted(selector);
  const std::string ending = "." + wanted;
  std::vector<Symbol> exact;
  std::vector<Symbol> nested;
  for (const Symbol& symbol : outline) {
    const std::string name = dotted(symbol.full_name);
    if (name == wanted) exact.push_back(symbol);
    if (name.ends_with(ending)) nested.push_back(symbol);
  }
  return exact.empty() ? nested : exact;
}

// One of each symbol: a declaration and its definition are the same, and a comment's word is none.
Result<std::vector<Symbol>> distinct(Project& project, const std::vector<Symbol>& candidates) {
  if (candidates.size() == 1 && !candidates[0].kind.empty()) return candidates;
  std::vector<Symbol> symbols;
  std::set<Place> accounted_for;
  for (const Symbol& candidate : candidates) {
    if (accounted_for.contains(candidate.place)) continue;
    std::set<Place> uses = TRY(project.references(candidate.place)).inside;
    if (candidate.kind.empty() && !uses.contains(candidate.place)) continue;
    symbols.push_back(candidate);
    accounted_for.merge(uses);
  }
  return symbols;
}

Failure ambiguous(std::string_view selector, const std::vector<Symbol>& symbols,
                  const SourceText& source) {
  std::vector<std::string> choices;
  for (const Symbol& symbol : symbols) {
    const Position at = source.position_of(symbol.place.offset);
    choices.push_back(fmt::format("{}#{}:{} ({})", symbol.place.file, at.line + 1, at.column + 1,
                                  trim(join({symbol.full_name, symbol.detail}, " "))));
  }
  return fail(ErrorCode::kAmbiguous,
              fmt::format("{} names {}", quote(selector), count_of(symbols.size(), "symbol")), {},
              "choose one: " + join(choices, ", "));
}

// Whether it is defined inside a function, where no other file can name it.
Result<bool> is_local(Project& project, const Symbol& symbol, const Place& definition) {
  const std::string family = language_of(definition.file).family;
  // In other languages, what a function returns may show its members to any caller.
  if (definition.file != symbol.place.file || (family != kCFamily && family != kPythonFamily))
    return false;
  bool in_function = false;
  bool is_listed = false;
  for (const Symbol& each : TRY(outline_of(project, definition.file))) {
    is_listed = is_listed || each.place == definition;
    in_function = in_function || ((each.kind == "function" || each.kind == "method") &&
                                  each.place < definition && each.extent.holds(definition.offset));
  }
  if (!in_function || family == kCFamily) return in_function;
  // In Python a caller may name a parameter, and `self.total = 0` defines a field.
  return is_listed && TRY(project.source(definition.file))->text()[definition.offset - 1] != '.';
}

Result<std::optional<Place>> first_use(Project& project, const std::string& file,
                                       const Symbol& symbol, const Place& definition) {
  for (const std::size_t offset : find_word(TRY(project.source(file))->text(), symbol.name)) {
    Place place{file, offset};
    if (TRY(project.definitions(place)).inside.contains(definition)) return place;
  }
  return std::nullopt;
}

}  // namespace

Result<std::vector<Symbol>> outline_of(Project& project, const std::string& file) {
  const Json answer = TRY(project.symbols(file));
  return OutlineReader(file, *TRY(project.source(file)), project.unit()).read(answer);
}

Result<Symbol> find_symbol(Project& project, const std::string& file, std::string_view selector) {
  if (!TRY(project.serves(file))) {
    return fail(ErrorCode::kUnsupported, quote(file) + " has no symbols",
                "it is not source text in the server's language");
  }
  const SourceText& source = *TRY(project.source(file));
  const std::vector<Symbol> outline = TRY(outline_of(project, file));
  std::vector<Symbol> found;
  if (const std::optional<Position> position = typed_position(selector)) {
    const Span word = source.word_at(*source.offset_of(*position, Unit::kCodePoint));
    const auto listed = std::ranges::find(outline, Place{file, word.begin}, &Symbol::place);
    if (listed != outline.end()) return *listed;
    if (word.begin < word.end) return word_as_symbol(file, source, word);
  } else if (found = named(outline, selector); found.empty()) {
    for (const std::size_t at : find_word(source.text(), selector)) {
      found.push_back(word_as_symbol(file, source, {at, at + selector.size()}));
    }
  }
  found = TRY(distinct(project, found));
  if (found.size() == 1) return found[0];
  if (!found.empty()) return ambiguous(selector, found, source);
  std::vector<std::string> names;
  for (const Symbol& symbol : outline) names.insert(names.end(), {symbol.name, symbol.full_name});
  return fail(ErrorCode::kNotFound, quote(file) + " has no symbol " + quote(selector), {},
              respell(selector, names, see(Action::kList, "NAME " + shell_word(file))));
}

Result<std::vector<std::string>> ask_across_project(Project& project, const Symbol& symbol,
                                                    const Question& question) {
  const std::set<Place> definitions = TRY(project.definitions(symbol.place)).inside;
  if (!definitions.empty() && TRY(is_local(project, symbol, *definitions.begin()))) {
    TRY(question(symbol.place));
    return std::vector<std::string>();
  }
  std::vector<std::string> files = TRY(project.introduce(symbol.name, symbol.place.file));
  std::set<std::string> covered = TRY(question(symbol.place));
  if (definitions.empty() || project.server().habits().finds_every_use) return files;
  for (const std::string& file : files) {
    if (covered.contains(file)) continue;
    if (const auto use = TRY(first_use(project, file, symbol, *definitions.begin()))) {
      covered.merge(TRY(question(*use)));
    }
  }
  return files;
}

}  // namespace agents::lsp
