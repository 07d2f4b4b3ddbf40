#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/os/file.hpp"
#include "handlers/lsp/source_text.hpp"
#include "rpc/json.hpp"

// The protocol's small values: URIs, ranges and languages.
namespace agents::lsp {

using rpc::Json;

[[nodiscard]] std::string uri_of(const fs::path& path);
// Nothing unless it names a local file.
[[nodiscard]] std::optional<fs::path> path_of(std::string_view uri);

// Nothing if it is malformed, runs backwards, starts after the last line or splits a character.
[[nodiscard]] std::optional<Span> span_of(const Json& range, const SourceText& source, Unit unit);

struct Language {
  std::string id;      // The protocol's name for it.
  std::string family;  // Files of one family can use each other's symbols.
};

inline constexpr std::string_view kCFamily = "c";
inline constexpr std::string_view kPythonFamily = "python";
inline constexpr std::string_view kJavaScriptFamily = "javascript";

// By its extension. One that is unknown is a family of its own.
[[nodiscard]] Language language_of(const fs::path& file);

}  // namespace agents::lsp
