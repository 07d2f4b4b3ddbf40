#pragma once

#include <yaml-cpp/yaml.h>

#include <string>
#include <vector>

namespace agents::types {

// The documents, less empty ones at the end. Throws a YAML::Exception, as the parser does, unless
// the text is YAML that is neither nested too deeply nor too large once its aliases are spelled
// out.
std::vector<YAML::Node> load_yaml_within_limits(const std::string& text);

}  // namespace agents::types
