#include "handlers/lsp/protocol.hpp"

#include <algorithm>
#include <array>

#include "base/percent.hpp"
#include "base/text.hpp"

namespace agents::lsp {
namespace {

struct KnownLanguage {
  std::string_view id;
  std::string_view extensions;
  std::string_view family;  // Empty for a family of its own.
};

constexpr auto kLanguages = std::to_array<KnownLanguage>({
    {"c", ".c .h", kCFamily},
    {"cpp", ".cc .cpp .cxx .c++ .C .cppm .hh .hpp .hxx .h++ .inl .ipp .tpp", kCFamily},
    {"cuda-cpp", ".cu .cuh", kCFamily},
    {"objective-c", ".m", kCFamily},
    {"objective-cpp", ".mm", kCFamily},
    {"python", ".py .pyi .pyw", kPythonFamily},
    {"javascript", ".js .cjs .mjs", kJavaScriptFamily},
    {"javascriptreact", ".jsx", kJavaScriptFamily},
    {"typescript", ".ts .cts .mts", kJavaScriptFamily},
    {"typescriptreact", ".tsx", kJavaScriptFamily},
    {"csharp", ".cs", {}},
    {"haskell", ".hs", {}},
    {"kotlin", ".kt .kts", {}},
    {"markdown", ".md", {}},
    {"ocaml", ".ml .mli", {}},
    {"perl", ".pl .pm", {}},
    {"plaintext", ".txt", {}},
    {"ruby", ".rb", {}},
    {"rust", ".rs", {}},
    {"shellscript", ".sh .bash", {}},
    {"yaml", ".yaml .yml", {}},
});

std::optional<Position> position_of(const Json& position) {
  const auto line = position["line"].integer();
  const auto column = position["character"].integer();
  if (!line || !column || *line < 0 || *column < 0) return std::nullopt;
  return Position{static_cast<std::size_t>(*line), static_cast<std::size_t>(*column)};
}

}  // namespace

std::string uri_of(const fs::path& path) {
  return "file://" + strictly_encoded(path.native(), "/-._~");
}

std::optional<fs::path> path_of(std::string_view uri) {
  std::string_view rest = uri;
  if (!rest.starts_with("file:/")) return std::nullopt;
  rest.remove_prefix(std::string_view("file:").size());
  if (rest.starts_with("//")) rest.remove_prefix(2);
  if (!rest.starts_with('/')) return std::nullopt;
  return percent_decoded(rest);
}

std::optional<Span> span_of(const Json& range, const SourceText& source, Unit unit) {
  const std::optional<Position> start = position_of(range["start"]);
  const std::optional<Position> stop = position_of(range["end"]);
  if (!start || !stop || start->line >= source.line_count()) return std::nullopt;
  const auto begin = source.offset_of(*start, unit);
  const auto end = source.offset_of(*stop, unit);
  if (!begin || !end || *begin > *end) return std::nullopt;
  return Span{*begin, *end};
}

Language language_of(const fs::path& file) {
  const std::string extension = file.extension();
  for (const KnownLanguage& known : kLanguages) {
    if (std::ranges::count(split(known.extensions, ' '), extension) == 0) continue;
    return {std::string(known.id), std::string(known.family.empty() ? known.id : known.family)};
  }
  // Most other languages are named as their extension: go, java, lua.
  return {extension.empty() ? "plaintext" : extension.substr(1), extension};
}

}  // namespace agents::lsp
