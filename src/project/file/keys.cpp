#include "project/file/keys.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/redaction.hpp"
#include "base/text.hpp"
#include "project/file/project_file.hpp"

namespace agents::project {
namespace {

Result<void> check_untagged(const Yaml& node) {
  if (node.tag.empty()) return {};
  return invalid_at(node, "YAML takes a word that starts with ! for a tag", "put it in quotes");
}

}  // namespace

Failure invalid_at(const Yaml& node, const std::string& problem, std::string hint) {
  return invalid_yaml(kProjectFile, node.line, problem, std::move(hint));
}

Result<void> check_keys(const Yaml& map, const std::vector<std::string>& known) {
  if (!map.is(Yaml::Kind::kMap) && !map.is(Yaml::Kind::kNull)) {
    return invalid_at(map, (map.key.empty() ? "it" : quote(map.key)) + " takes `key: value` lines",
                      map.is(Yaml::Kind::kList) ? "write each as `NAME:`, without a dash"
                                                : "put a space after each colon");
  }
  for (const Yaml& item : map.items) {
    if (item.repeated_at != 0) {
      return invalid_at(item, quote_masked(item.key) + " is given twice", "remove one of them");
    }
    if (known.empty() || std::ranges::count(known, item.key) > 0) continue;
    // As in {password:x}, what follows the colon may be a secret.
    if (const std::size_t colon = item.key.find(':'); colon != std::string::npos) {
      return invalid_at(item, "no space follows the colon of " + quote(item.key.substr(0, colon)),
                        "put one there");
    }
    return invalid_at(
        item, "unknown key " + quote_masked(item.key),
        did_you_mean(item.key, known,
                     "check its indentation; the keys here are " + join(known, ", ")));
  }
  return {};
}

Result<std::string> text_of(const Yaml& node) {
  TRY(check_untagged(node));
  if (node.is(Yaml::Kind::kList) || node.is(Yaml::Kind::kMap)) {
    return invalid_at(node, quote(node.key) + " takes a single value", "write it after the colon");
  }
  if (contains(node.text, '\0')) return invalid_at(node, "it holds a NUL byte", "remove that");
  return node.text;
}

Result<std::vector<Yaml>> items_of(const Yaml& node) {
  if (node.is(Yaml::Kind::kNull))
    return check_untagged(node).map([] { return std::vector<Yaml>(); });
  std::vector<Yaml> items = node.is(Yaml::Kind::kList) ? node.items : std::vector{node};
  for (const Yaml& item : items) {
    if (item.is(Yaml::Kind::kMap) || item.is(Yaml::Kind::kList)) {
      return invalid_at(item, quote(node.key) + " takes a list of words",
                        "write [a, b], with no space after a colon within a word");
    }
    if (trim(TRY(text_of(item))).empty()) {
      return invalid_at(node, quote(node.key) + " has an empty item", "remove it");
    }
  }
  return items;
}

Result<std::vector<std::string>> texts_of(const Yaml& node) {
  std::vector<std::string> texts;
  std::ranges::transform(TRY(items_of(node)), std::back_inserter(texts), &Yaml::text);
  return texts;
}

}  // namespace agents::project
