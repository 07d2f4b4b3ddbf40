#pragma once

#include "project/file/project_file.hpp"
#include "project/file/yaml_tree.hpp"

namespace agents::project {

// One item of `resources`, without its guard.
Result<ResourceEntry> read_resource_entry(const Yaml& node, const TypeRegistryMap& types);

}  // namespace agents::project
