#include "project/clients/json_layout.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::project {
namespace {

constexpr std::string_view kJsonSpace = " \t\r\n";

std::size_t end_of_string(std::string_view text, std::size_t start) {
  std::size_t at = start + 1;
  while (at < text.size() && text[at] != '"' && text[at] != '\n') at += text[at] == '\\' ? 2U : 1U;
  return std::min(at + 1, text.size());
}

// `start` itself if none starts there.
std::size_t end_of_comment(std::string_view text, std::size_t start) {
  const std::string_view opening = text.substr(start, 2);
  if (opening == "//") return std::min(text.find_first_of("\r\n", start), text.size());
  const std::size_t closing = opening == "/*" ? text.find("*/", start + 2) : std::string::npos;
  return closing == std::string::npos ? start : closing + 2;
}

std::size_t end_of_value(std::string_view json, std::size_t start) {
  if (json[start] == '"') return end_of_string(json, start);
  if (!contains("{[", json[start])) {
    return std::min(json.find_first_of(",]} \t\r\n", start), json.size());
  }
  std::size_t at = start + 1;
  for (int depth = 1; depth > 0;) {
    if (contains("{[", json[at])) ++depth;
    if (contains("}]", json[at])) --depth;
    at = json[at] == '"' ? end_of_string(json, at) : at + 1;
  }
  return at;
}

// Looks at what stands before the bracket at `closing`.
Result<void> blank_trailing_comma(std::string& plain, std::size_t closing, JsonSyntax syntax,
                                  const SettingsFile& file) {
  const std::size_t last = std::string_view(plain).substr(0, closing).find_last_not_of(kJsonSpace);
  if (last == std::string::npos || plain[last] != ',') return {};
  if (!syntax.trailing_commas) {
    return file.refusal(line_at(plain, last), "its client allows no comma after the last item");
  }
  plain[last] = ' ';
  return {};
}

}  // namespace

Result<std::string> plain_json(std::string_view text, JsonSyntax syntax, const SettingsFile& file) {
  constexpr int kDeepest = 100;
  std::string plain(text);
  if (contains(text, '\0')) return file.refusal(1, "it is not UTF-8 text");
  if (text.starts_with("\xEF\xBB\xBF")) {
    if (!syntax.byte_order_mark) {
      return file.refusal(1, "it starts with a byte-order mark (BOM), which its client rejects");
    }
    plain.replace(0, 3, 3, ' ');
  }
  int depth = 0;
  for (std::size_t at = 0; at < text.size();) {
    if (const std::size_t end = end_of_comment(text, at); end > at) {
      if (!syntax.comments) return file.refusal(line_at(text, at), "its client allows no comments");
      for (; at < end; ++at) plain[at] = text[at] == '\n' ? '\n' : ' ';
      continue;
    }
    if (contains("{[", text[at]) && ++depth > kDeepest) {
      return file.refusal(line_at(text, at), "it is nested more than 100 levels deep");
    }
    if (contains("}]", text[at])) {
      --depth;
      TRY(blank_trailing_comma(plain, at, syntax, file));
    }
    at = text[at] == '"' ? end_of_string(text, at) : at + 1;
  }
  return plain;
}

JsonItem json_root(std::string_view json) {
  const std::size_t start = json.find_first_not_of(kJsonSpace);
  return {.begin = start, .value = start, .end = end_of_value(json, start)};
}

std::vector<JsonItem> json_items(std::string_view json, const JsonItem& container) {
  std::vector<JsonItem> items;
  const auto next_token = [&](std::size_t from) {
    return json.find_first_not_of(",: \t\r\n", from);
  };
  for (std::size_t at = next_token(container.value + 1); at + 1 < container.end;) {
    JsonItem item{.begin = at, .value = at};
    if (json[container.value] == '{') {
      item.key = json.substr(at, end_of_string(json, at) - at);
      item.value = next_token(at + item.key.size());
    }
    item.end = end_of_value(json, item.value);
    items.push_back(item);
    at = next_token(item.end);
  }
  return items;
}

std::size_t line_at(std::string_view text, std::size_t offset) {
  return 1 + static_cast<std::size_t>(std::ranges::count(text.substr(0, offset), '\n'));
}

}  // namespace agents::project
