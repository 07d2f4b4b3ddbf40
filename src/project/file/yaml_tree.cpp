#include "project/file/yaml_tree.hpp"

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>

#include "base/errors.hpp"
#include "base/pasted_text.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "types/yaml_limits.hpp"

namespace agents::project {
namespace {

std::size_t line_of(const YAML::Mark& mark) {
  return mark.is_null() ? 0 : static_cast<std::size_t>(mark.line) + 1;
}

Yaml tree_of(const YAML::Node& node);

void add_entries(const YAML::Node& node, Yaml& map) {
  std::map<std::string, std::size_t> places;
  std::vector<Yaml> bases;
  for (const auto& entry : node) {
    Yaml value = tree_of(entry.second);
    value.key = entry.first.Scalar();
    value.line = line_of(entry.first.Mark());
    if (value.key == "<<" && value.is(Yaml::Kind::kList)) {
      std::ranges::move(value.items, std::back_inserter(bases));
    } else if (value.key == "<<") {
      bases.push_back(std::move(value));
    } else if (const auto [place, is_new] = places.emplace(value.key, map.items.size()); is_new) {
      map.items.push_back(std::move(value));
    } else {
      value.repeated_at = value.line;
      map.items[place->second] = std::move(value);
    }
  }
  for (Yaml& base : bases) {
    for (Yaml& value : base.items) {
      if (places.emplace(value.key, 0).second) map.items.push_back(std::move(value));
    }
  }
}

Yaml tree_of(const YAML::Node& node) {
  Yaml tree{.line = line_of(node.Mark())};
  if (node.Tag().starts_with('!') && node.Tag() != "!") tree.tag = node.Tag();
  if (node.IsScalar()) {
    tree.kind = Yaml::Kind::kScalar;
    tree.text = node.Scalar();
  } else if (node.IsSequence()) {
    tree.kind = Yaml::Kind::kList;
    for (const auto& item : node) tree.items.push_back(tree_of(item));
  } else if (node.IsMap()) {
    tree.kind = Yaml::Kind::kMap;
    add_entries(node, tree);
  }
  return tree;
}

std::string likely_fix(const std::string& text, const std::string& problem) {
  if (auto advice = advice_on_pasting(text)) return std::move(*advice);
  if (contains(text, "\n<<<<<<< ") || text.starts_with("<<<<<<< ")) {
    return "settle the merge conflict in it";
  }
  if (contains(text, "\n\t") || contains(problem, "tab")) return "indent with spaces, not tabs";
  if (contains(problem, "anchor") || contains(problem, "alias") || contains(problem, "tag")) {
    return "put a pattern that starts with * or ! in quotes";
  }
  if (contains(problem, "flow")) return "close the [ or { on this line or one before it";
  return "check the indentation and the quotes, on this line and the one before it";
}

}  // namespace

const Yaml& Yaml::operator[](std::string_view name) const {
  static const Yaml kAbsent;
  const auto found = std::ranges::find(items, name, &Yaml::key);
  return found == items.end() ? kAbsent : *found;
}

Failure invalid_yaml(std::string_view file, std::size_t line, const std::string& problem,
                     std::string hint) {
  return fail(ErrorCode::kInvalidArgument, fmt::format("{} is not valid", file),
              line == 0 ? problem : fmt::format("line {}: {}", line, problem), std::move(hint));
}

Result<std::string> plain_text(std::string_view file, std::string_view bytes) {
  const std::string text = TRY(retitled(decode_text(bytes), fmt::format("cannot read {}", file)));
  return replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n");
}

Result<Yaml> parse_yaml(std::string_view file, const std::string& text) {
  try {
    const std::vector<YAML::Node> documents = types::load_yaml_within_limits(text);
    if (documents.size() > 1) {
      return invalid_yaml(file, line_of(documents[1].Mark()), "a second document starts",
                          "remove the line with ---");
    }
    return documents.empty() ? Yaml() : tree_of(documents.front());
  } catch (const YAML::Exception& exception) {
    return invalid_yaml(file, line_of(exception.mark), exception.msg,
                        likely_fix(text, exception.msg));
  }
}

}  // namespace agents::project
