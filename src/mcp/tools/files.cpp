#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "mcp/file_page.hpp"
#include "mcp/tools/tools.hpp"

namespace agents::mcp {
namespace {

constexpr std::uint64_t kDefaultChildren = 500;
constexpr std::uint64_t kMatchesPerPage = 100;

Result<std::string> read_file_page(ToolCall& call) {
  FileRange range{.first_line = std::max<std::uint64_t>(call.arguments.count("first_line"), 1),
                  .offset = call.arguments.count("offset")};
  if (const std::uint64_t last = call.arguments.count("last_line"); last > 0)
    range.last_line = last;
  if (range.last_line && *range.last_line < range.first_line) {
    return fail(ErrorCode::kUsage, "'last_line' is before 'first_line'");
  }
  FilePage page = TRY(
      read_page(TRY(call.resource()), call.arguments.text("path"), range, kRepeat, call.context));
  call.notes.add_about_result(std::move(page.note));
  return std::move(page.text);
}

Result<std::string> list(ToolCall& call) {
  const std::vector<Child> children =
      TRY(TRY(call.resource()).list_details(call.arguments.text("path"), call.context));
  return page_of_children(children, call.window(kDefaultChildren), kRepeat);
}

Result<std::string> search(ToolCall& call) {
  const SearchOptions options{.path = std::string(call.arguments.text("path")),
                              .skip = call.arguments.count("offset"),
                              .max_matches = kMatchesPerPage};
  const SearchResult found =
      TRY(TRY(call.resource()).search(call.arguments.text("pattern"), options, call.context));
  call.notes.warn(found.warnings);
  std::string text;
  std::size_t shown = 0;
  for (const SearchMatch& match : found.matches) {
    const std::string line = fmt::format("{}:{}:{}\n", printable(match.path), match.line,
                                         printable(match.text, Layout::kKeepLinesAndTabs));
    if (shown > 0 && text.size() + line.size() > kPageBytes) break;
    text += line;
    ++shown;
  }
  if (found.more || shown < found.matches.size()) {
    call.notes.add_about_result(
        fmt::format("The result was cut after {}. For the rest, {} with offset {}.",
                    count_of(shown, "line"), kRepeat, options.skip + shown));
  }
  if (shown > 0) return text;
  return options.skip > 0 ? "No further line matches." : "No line matches.";
}

}  // namespace

std::vector<Tool> file_tools() {
  return {{.name = "read",
           .description = "Read a file, or a database's DDL. In an lsp resource, FILE gives its "
                          "diagnostics and outline, FILE# its text, and FILE#symbol the symbol's "
                          "definition and references.",
           .parameters = {kResource,
                          {"path"},
                          {"first_line", Parameter::Type::kCount, "From 1"},
                          {"last_line", Parameter::Type::kCount},
                          kAt,
                          kOffset},
           .run = read_file_page,
           .gives_text = true},
          {.name = "list",
           .description = "List a folder's entries, or a database's tables and views.",
           .parameters = {kResource, {"path"}, kAt, kRows, kOffset},
           .run = list},
          {.name = "search",
           .description = "Find lines in files, as PATH:LINE:TEXT.",
           .parameters = {kResource,
                          {.name = "pattern",
                           .description = "A Perl regex; (?i) ignores case",
                           .required = true},
                          {"path"},
                          kOffset},
           .run = search,
           .gives_text = true}};
}

}  // namespace agents::mcp
