#include "sql/hiding/messages.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace agents::sql {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::string_view kBeforeAQuotedName =
    "constraint relation column table view index function type schema sequence trigger role near";
constexpr std::array<std::string_view, 4> kRowPhrases = {")=(", ") = (", "row contains",
                                                         "uplicate "};

bool is_column_where(const HiddenColumns& hidden, bool (*test)(const Relation&, const std::string&),
                     std::string_view word) {
  const std::string name = folded(word);
  return std::ranges::any_of(hidden.relations,
                             [&](const auto& each) { return test(each.second, name); });
}

bool is_name_of_something(std::string_view text, const HiddenColumns& hidden) {
  const auto has = [](const Relation& table, const std::string& name) {
    return table.name == name || table.has_column(name);
  };
  return std::ranges::all_of(text, [](char c) { return is_word_byte(c) || c == '.'; }) &&
         is_column_where(hidden, has, split(text, '.').back());
}

// PostgreSQL: "Key (id, name)=(1, x) …" and "Failing row contains (1, x)", in any language.
std::size_t start_of_row(std::string_view message, const HiddenColumns& hidden) {
  const std::size_t open = message.find('(');
  const std::size_t equals = message.find(")=(");
  if (equals == kNowhere) return open;
  const auto hides = [](const Relation& table, const std::string& name) {
    return table.hidden.contains(name);
  };
  const bool is_safe =
      !hidden.relations.empty() &&
      std::ranges::none_of(tokenize(message.substr(open, equals - open), {}), [&](const Token& t) {
        return is_column_where(hidden, hides, t.spelled());
      });
  return is_safe ? kNowhere : equals + 2;
}

std::size_t start_of_quoted_value(std::string_view message, const HiddenColumns& hidden,
                                  std::string_view statement) {
  for (std::size_t at = message.find_first_of("'\""); at != kNowhere;
       at = message.find_first_of("'\"", at + 1)) {
    if (at > 0 && is_alphanumeric(message[at - 1])) continue;
    const std::size_t end = message.find(message[at], at + 1);
    if (end == kNowhere) return at;
    const std::string_view quoted = message.substr(at + 1, end - at - 1);
    const Token word_before{.text = split(trim(message.substr(0, at)), ' ').back()};
    const bool is_closed = end + 1 == message.size() || contains(" ,.:;!?)\n", message[end + 1]);
    const bool is_known = word_before.is_one_of(kBeforeAQuotedName) ||
                          (!quoted.empty() && contains(statement, quoted)) ||
                          is_name_of_something(quoted, hidden);
    if (!is_closed || !is_known) return at;
    at = end;
  }
  return kNowhere;
}

}  // namespace

std::string without_values(std::string_view message, const HiddenColumns& hidden,
                           std::string_view statement) {
  std::size_t cut = std::min(
      {start_of_quoted_value(message, hidden, statement), message.find("»"), message.find("«")});
  // A row or a key ends its sentence with a full stop, and a call or a type does not.
  if (quotes_a_row(message) || message.ends_with(").")) {
    cut = std::min(cut, start_of_row(message, hidden));
  }
  if (cut == kNowhere) return std::string(message);
  std::string kept = std::string(message.substr(0, cut)) + std::string(kMask);
  // MySQL names the key after the value.
  const std::size_t key = message.rfind("' for key '");
  if (key != kNowhere && key > cut) kept += message.substr(key + 1);
  return kept;
}

bool quotes_a_row(std::string_view message) {
  return std::ranges::any_of(kRowPhrases, [&](auto phrase) { return contains(message, phrase); });
}

}  // namespace agents::sql
