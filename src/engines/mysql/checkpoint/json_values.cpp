#include "engines/mysql/checkpoint/json_values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <span>
#include <vector>

#include "base/text.hpp"
#include "engines/mysql/sql/literals.hpp"
#include "sql/lexer.hpp"

namespace agents::engines::mysql {
namespace {

constexpr std::int64_t kLargestParsedAsSigned = 4294967295;
constexpr std::size_t kLongestExactDouble = 16;

// A document's values, each before those within it.
class JsonTree {
 public:
  struct Node {
    std::string_view key;  // With its quotes.
    std::string_view text;
    std::string_view type;  // Empty if the text says it.
    std::size_t end = 0;    // The place of the first node that is not within it.
  };

  explicit JsonTree(std::string_view json) : rest_(json) { parse({}); }

  // `visit` gets each node, with the word and the number that the list of types has for it.
  template <class Visit>
  void number_nodes(Visit visit) {
    visit(nodes[0], "root", 1);
    std::size_t members = 0;
    std::size_t elements = 0;
    for (std::size_t parent = 0; parent < nodes.size(); ++parent) {
      const bool is_object = nodes[parent].text.starts_with('{');
      for (std::size_t at = parent + 1; at < nodes[parent].end; at = nodes[at].end) {
        visit(nodes[at], is_object ? "member" : "element", ++(is_object ? members : elements));
      }
    }
  }

  std::vector<Node> nodes;

 private:
  // The server allows no more than 100 levels.
  void parse(std::string_view key) {
    const std::size_t place = nodes.size();
    nodes.push_back({.key = key});
    const std::string_view first = take_token();
    std::string_view last = first;
    if (first == "{" || first == "[") {
      while (!rest_.empty() && rest_.front() != '}' && rest_.front() != ']') {
        parse(first == "{" ? take_token() : "");
      }
      last = take_token();
    }
    nodes[place].text = {first.begin(), last.end()};
    nodes[place].end = nodes.size();
  }

  std::string_view take_token() {
    std::size_t length = 1;
    if (rest_.starts_with('"')) {
      while (length < rest_.size() && rest_[length] != '"')
        length += rest_[length] == '\\' ? 2U : 1U;
      ++length;
    } else if (rest_.substr(0, 1).find_first_of("{}[]") != 0) {
      length = rest_.find_first_of("}], ", 1);
    }
    const std::string_view token = rest_.substr(0, length);
    rest_.remove_prefix(std::min(rest_.find_first_not_of(":, ", token.size()), rest_.size()));
    return token;
  }

  std::string_view rest_;
};

bool is_number(std::string_view text) {
  return !text.empty() && (is_digit(text.front()) || text.front() == '-');
}

bool is_real(std::string_view text) {
  return is_number(text) && text.find_first_of(".e") != std::string_view::npos;
}

// The server's JSON parser misreads the last bit of some long doubles. Its SQL parser does not.
bool needs_building(const JsonTree::Node& node) {
  return !node.type.empty() || (is_real(node.text) && (node.text.size() > kLongestExactDouble ||
                                                       contains(node.text, 'e')));
}

// Whether it is a number that the server prints for no double and no integer.
bool is_evident_decimal(std::string_view number) {
  if (!is_number(number) || contains(number, 'e')) return false;
  if (!is_real(number)) {
    std::uint64_t large = 0;
    return !parse_integer(number) &&
           std::from_chars(number.begin(), number.end(), large).ec != std::errc();
  }
  double value = 0;
  std::from_chars(number.begin(), number.end(), value);
  if (value != 0 && (std::abs(value) < 1e-15 || std::abs(value) >= 1e15)) return true;
  std::string shortest;
  std::array<char, 64> buffer{};
  shortest.assign(buffer.data(),
                  std::to_chars(buffer.begin(), buffer.end(), value, std::chars_format::fixed).ptr);
  if (!contains(shortest, '.')) shortest += ".0";
  return shortest != number;
}

void append_call(std::string& sql, std::string_view opening, std::string_view text,
                 std::string_view closing) {
  sql += opening;
  append_string(sql, "utf8mb4", text);
  sql += closing;
}

void append_text(std::string& sql, std::string_view quoted) {
  if (!contains(quoted, '\\')) {
    append_string(sql, "utf8mb4", quoted.substr(1, quoted.size() - 2));
  } else {
    append_call(sql, "JSON_UNQUOTE(", quoted, ")");
  }
}

// Some types are only to be had from a column.
std::string through_column(std::string_view value, std::string_view type) {
  return fmt::format(
      "(SELECT CAST(v AS JSON) FROM JSON_TABLE(JSON_ARRAY({}), '$[0]' COLUMNS (v {} PATH '$')) AS "
      "t)",
      value, type);
}

// Bytes print as "base64:typeN:…", where N is the protocol's number for their column's type.
std::string bytes_value(std::string_view quoted) {
  const std::vector<std::string_view> parts = split(quoted.substr(1, quoted.size() - 2), ':');
  const std::string digits = replace_all(parts.back(), "\\n", "");
  const std::size_t size = std::min(digits.find('='), digits.size()) * 3 / 4;
  std::string bytes = "FROM_BASE64(";
  append_call(bytes, "", digits, ")");
  const std::string_view type = parts.size() == 3 ? parts[1] : "";
  if (type == "type249") return through_column(bytes, "TINYBLOB");
  if (type == "type250") return through_column(bytes, "MEDIUMBLOB");
  if (type == "type251") return through_column(bytes, "LONGBLOB");
  if (type == "type252") return through_column(bytes, "BLOB");
  if (type == "type254") return through_column(bytes, fmt::format("BINARY({})", size));
  if (type == "type16") {
    return through_column("CAST(CONV(HEX(" + bytes + "), 16, 10) AS UNSIGNED)",
                          fmt::format("BIT({})", 8 * size));
  }
  return bytes;
}

void append_scalar(std::string& sql, const JsonTree::Node& node) {
  const sql::Token type{.text = node.type};
  if (type.is_one_of("BLOB BIT OPAQUE")) {
    sql += bytes_value(node.text);
  } else if (type.is_one_of("DATE TIME DATETIME TIMESTAMP")) {
    std::string text;
    append_text(text, node.text);
    sql += type.is("TIMESTAMP")
               ? through_column(text, "TIMESTAMP(6)")
               : fmt::format("CAST({} AS {}{})", text, node.type, type.is("DATE") ? "" : "(6)");
  } else if (node.text.starts_with('"')) {
    append_text(sql, node.text);
  } else if (is_real(node.text)) {
    sql += node.text;
    if (node.type.empty() && !contains(node.text, 'e')) sql += "e0";
  } else if (type.is("DECIMAL")) {
    sql += fmt::format("CAST({} AS DECIMAL(65))", node.text);
  } else if (node.type == "UNSIGNED INTEGER" ||
             (node.type.empty() && is_digit(node.text.front()) &&
              parse_integer(node.text).value_or(INT64_MAX) > kLargestParsedAsSigned)) {
    sql += fmt::format("CAST({} AS UNSIGNED)", node.text);
  } else {
    sql += node.text;
  }
}

void append_node(std::string& sql, const JsonTree& tree, std::size_t place) {
  const JsonTree::Node& node = tree.nodes[place];
  const bool is_object = node.text.starts_with('{');
  const bool is_container = is_object || node.text.starts_with('[');
  const auto within = std::span(tree.nodes).subspan(place, node.end - place);
  if ((is_container || place == 0) && std::ranges::none_of(within, needs_building)) {
    append_call(sql, "CAST(", node.text, " AS JSON)");
  } else if (!is_container) {
    append_scalar(sql, node);
  } else {
    sql += is_object ? "JSON_OBJECT(" : "JSON_ARRAY(";
    for (std::size_t at = place + 1; at < node.end; at = tree.nodes[at].end) {
      if (at > place + 1) sql += ',';
      if (is_object) {
        append_text(sql, tree.nodes[at].key);
        sql += ',';
      }
      append_node(sql, tree, at);
    }
    sql += ')';
  }
}

std::string is_untold(std::string_view value) {
  return fmt::format(
      "CASE JSON_TYPE({0}) WHEN 'INTEGER' THEN {0} > {1} WHEN 'UNSIGNED INTEGER' THEN {0} <= {1}"
      " ELSE JSON_TYPE({0}) NOT IN ('OBJECT', 'ARRAY', 'STRING', 'DOUBLE', 'BOOLEAN', 'NULL') END",
      value, kLargestParsedAsSigned);
}

}  // namespace

std::string json_types_of(const std::string& column) {
  const auto list = [&](std::string_view word, std::string_view path) {
    return fmt::format(
        "(SELECT GROUP_CONCAT('{} ', n, ' ', JSON_TYPE(v) ORDER BY n SEPARATOR ', ') FROM"
        " JSON_TABLE({}, '{}' COLUMNS (n FOR ORDINALITY, v JSON PATH '$')) AS `json nodes` WHERE "
        "{})",
        word, column, path, is_untold("v"));
  };
  return fmt::format("CONCAT_WS(', ', IF({}, CONCAT('root 1 ', JSON_TYPE({})), NULL), {}, {})",
                     is_untold(column), column, list("member", "$**.*"), list("element", "$**[*]"));
}

void append_json(std::string& sql, std::string_view stored) {
  const std::size_t mark = stored.find(kJsonTypesMark);
  JsonTree tree(stored.empty() ? "null" : stored.substr(0, mark));
  if (mark != std::string_view::npos) {
    std::map<std::pair<std::string_view, std::size_t>, std::string_view> types;
    for (std::string_view entry : split(stored.substr(mark + kJsonTypesMark.size()), ',')) {
      entry = trim(entry);
      const std::vector<std::string_view> words = split(entry, ' ');
      if (words.size() < 3) continue;
      const auto number = static_cast<std::size_t>(parse_integer(words[1]).value_or(0));
      types[{words[0], number}] = {words[2].begin(), entry.end()};
    }
    tree.number_nodes([&](JsonTree::Node& node, std::string_view word, std::size_t number) {
      if (const auto found = types.find({word, number}); found != types.end()) {
        node.type = found->second;
      }
    });
  }
  sql += "CAST(";
  append_node(sql, tree, 0);
  sql += " AS JSON)";
}

std::string with_evident_types(std::string_view json) {
  std::vector<std::string> members;  // After the root, if that is one.
  std::vector<std::string> elements;
  JsonTree(json).number_nodes([&](const JsonTree::Node& node, std::string_view word,
                                  std::size_t number) {
    if (!is_evident_decimal(node.text)) return;
    (word == "element" ? elements : members).push_back(fmt::format("{} {} DECIMAL", word, number));
  });
  std::ranges::move(elements, std::back_inserter(members));
  return members.empty() ? std::string(json)
                         : fmt::format("{}{}{}", json, kJsonTypesMark, join(members, ", "));
}

}  // namespace agents::engines::mysql
