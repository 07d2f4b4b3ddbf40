#pragma once

#include <string>
#include <vector>

#include "project/file/yaml_tree.hpp"

// The values of agents.yaml, each of the kind that its key takes.
namespace agents::project {

[[nodiscard]] Failure invalid_at(const Yaml& node, const std::string& problem, std::string hint);

// A map, or null, in which no key comes twice. With no `known` keys, any is allowed.
Result<void> check_keys(const Yaml& map, const std::vector<std::string>& known);

// Empty for null.
Result<std::string> text_of(const Yaml& node);
// The scalars of a list, or the one that stands in its place. None is empty.
Result<std::vector<Yaml>> items_of(const Yaml& node);
Result<std::vector<std::string>> texts_of(const Yaml& node);

}  // namespace agents::project
