#include "cli/reference.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/help.hpp"

namespace agents::cli {
namespace {

// Descriptions use backquotes as Markdown does, and mean every other character literally.
std::string prose(std::string_view text) {
  constexpr std::string_view kMarkup = "\\*_<[|";
  std::string escaped;
  bool in_code = false;
  for (const char c : text) {
    if (c == '`') in_code = !in_code;
    if (!in_code && contains(kMarkup, c)) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::string fenced(std::string_view language, std::string_view lines) {
  return fmt::format("\n```{}\n{}\n```\n", language, trim(lines));
}

std::string option_table(const std::vector<Option>& options) {
  if (options.empty()) return "";
  std::string table = "\n| Option | Meaning |\n|---|---|\n";
  for (const Option& option : options) {
    table += fmt::format("| `{}` | {} |\n", spelling_of(option), prose(meaning_of(option)));
  }
  return table;
}

std::string markdown_of(const Command& command) {
  std::string text = fmt::format("\n### {}\n{}", command.name, fenced("text", usage_line(command)));
  for (const Paragraph& paragraph : description_of(command)) {
    text += paragraph.verbatim ? fenced("text", paragraph.text) : "\n" + prose(paragraph.text);
  }
  return text + option_table(command.options) + fenced("sh", join(command.examples, "\n"));
}

}  // namespace

std::string markdown_reference(const std::vector<Command>& commands) {
  std::string text = "\n| Command | What it does |\n|---|---|\n";
  for (const Command& command : commands) {
    text += fmt::format("| [`{}`](#{}) | {} |\n", command.name, replace_all(command.name, " ", "-"),
                        prose(command.summary));
  }
  text += "\nEvery command takes these options:\n" + option_table(common_options());
  for (const Command& command : commands) text += markdown_of(command);
  return text;
}

}  // namespace agents::cli
