#include "cli/help.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "output/table.hpp"

namespace agents::cli {
namespace {

using output::Colour;
using output::Style;

std::string section(std::string_view title, const std::string& body, Style style) {
  return body.empty() ? "" : fmt::format("\n{}\n{}", style.paint(Colour::kBold, title), body);
}

std::string indented(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += "  " + line + "\n";
  return text;
}

std::string option_table(const std::vector<Option>& options, Style style) {
  output::Table table;
  for (const Option& option : options) table.add({spelling_of(option), meaning_of(option)});
  return table.render(style, 2);
}

}  // namespace

std::vector<std::string> first_examples() {
  return {"agents init",
          "agents resource add sqlite shop/db --path shop.db",
          "agents resource add directory shop/src --path ./src",
          "agents run shop -- ./migrate.sh",
          "agents steps shop",
          "agents revert last",
          "id=$(agents checkpoint shop -m \"before the import\")",
          "agents diff $id",
          "agents rollback $id"};
}

std::string overview(const std::vector<Command>& commands, std::string_view group, Style style) {
  output::Table table;
  for (const Command& command : commands) {
    if (command.name.starts_with(group)) table.add({command.name, command.summary});
  }
  std::string text;
  if (group.empty()) {
    text = fmt::format("{}.\n{}", kPurpose, section("Examples", indented(first_examples()), style));
  }
  text += section("Commands", table.render(style, 2), style);
  text += section("Options", option_table(common_options(), style), style);
  return text +
         "\nA SELECTOR is a resource (shop/db) or a namespace (shop). In a project, leave it out.\n"
         "State lives in $AGENTS_HOME.\n"
         "Exit status: 0 done, 1 failed, 2 wrong usage, 4 conflict. More: agents COMMAND --help\n";
}

std::string command_help(const Command& command, const std::vector<Option>& field_options,
                         Style style) {
  std::string text = command.summary + ".\n";
  text += section("Usage", indented({usage_line(command)}), style);
  text += section("Examples", indented(command.examples), style);
  if (!command.details.empty()) text += "\n" + command.details + "\n";
  text += section("Fields", option_table(field_options, style), style);
  std::vector<Option> options = command.options;
  for (Option& option : common_options()) options.push_back(std::move(option));
  return text + section("Options", option_table(options, style), style);
}

std::string usage_line(const Command& command) {
  const std::string_view operands = command.operands;
  const std::string_view before_dashes = operands.substr(0, operands.find(" -- "));
  return fmt::format("agents {} {}{}{}[OPTION]...{}", command.name, before_dashes,
                     operands.empty() ? "" : " ",
                     command.field_options == nullptr ? "" : "[--FIELD VALUE]... ",
                     operands.substr(before_dashes.size()));
}

std::string spelling_of(const Option& option) {
  const std::string letter = option.letter == '\0' ? "" : fmt::format("-{}, ", option.letter);
  return fmt::format("{}--{}{}{}", letter, option.name, option.value.empty() ? "" : " ",
                     option.value);
}

std::string meaning_of(const Option& option) {
  return option.help + (option.repeats ? " (can be repeated)" : "");
}

std::vector<Paragraph> description_of(const Command& command) {
  constexpr std::string_view kIndent = "  ";
  std::vector<Paragraph> paragraphs = {{command.summary + ".\n"}};
  for (const std::string_view line : split(command.details, '\n')) {
    if (line.empty()) continue;
    const bool verbatim = line.starts_with(kIndent);
    if (verbatim != paragraphs.back().verbatim) paragraphs.push_back({.verbatim = verbatim});
    paragraphs.back().text.append(line.substr(verbatim ? kIndent.size() : 0)).append("\n");
  }
  return paragraphs;
}

}  // namespace agents::cli
