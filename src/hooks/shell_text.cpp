#include "hooks/shell_text.hpp"

#include <algorithm>
#include <vector>

#include "base/text.hpp"

namespace agents::hooks {
namespace {

// The word that ends the here-document which the line opens, if it opens one.
std::string_view delimiter_in(std::string_view line) {
  const std::size_t opening = line.find("<<");
  if (opening == std::string_view::npos) return {};
  line.remove_prefix(std::min(line.find_first_not_of("- \t'\"\\", opening + 2), line.size()));
  return line.substr(0, line.find_first_of(" \t\r'\";&|<>)"));
}

bool writes_document_to_file(std::string_view line) {
  std::string spaced(line);
  std::ranges::replace_if(spaced, [](char c) { return contains("\t;&|(<>", c); }, ' ');
  const std::vector<std::string_view> words = split(spaced, ' ');
  const auto has = [&](std::string_view word) { return std::ranges::count(words, word) > 0; };
  return has("tee") || has("apply_patch") || has("patch") || (has("git") && has("apply")) ||
         (has("cat") && contains(replace_all(line, "2>", ""), '>'));
}

}  // namespace

bool is_plain_agents_call(std::string_view command) {
  command = trim(command);
  if (command != "agents" && !command.starts_with("agents ")) return false;
  char quote_mark = '\0';
  for (const char c : command) {
    if (c == quote_mark && c != '\0') {
      quote_mark = '\0';
    } else if (quote_mark == '\0' && contains("'\"", c)) {
      quote_mark = c;
    } else if ((quote_mark != '\'' && contains("$`\\", c)) ||
               (quote_mark == '\0' && contains(";&|<>()#\n", c))) {
      return false;
    }
  }
  return quote_mark == '\0';
}

std::string without_file_content(std::string_view command) {
  std::vector<std::string> kept;
  std::string_view delimiter;
  for (const std::string_view line : split(command, '\n')) {
    if (!delimiter.empty() && trim(line) != delimiter) continue;
    kept.emplace_back(line);
    delimiter = delimiter.empty() ? delimiter_in(line) : std::string_view();
    if (!delimiter.empty() && !writes_document_to_file(line)) delimiter = {};
    if (!delimiter.empty()) kept.emplace_back("…");
  }
  return join(kept, "\n");
}

}  // namespace agents::hooks
