#pragma once

#include <string>
#include <vector>

#include "agents/remotes.hpp"
#include "agents/resource.hpp"
#include "agents/types.hpp"
#include "base/json_writer.hpp"
#include "output/style.hpp"

namespace agents::output {

[[nodiscard]] std::string render_resource(const Resource& resource, Style style);
[[nodiscard]] std::string render_resources(const std::vector<Resource>& resources, Style style);
void write_resource(JsonWriter& json, const Resource& resource);

[[nodiscard]] std::string render_remotes(const std::vector<Remote>& remotes, Style style);
void write_remote(JsonWriter& json, const Remote& remote);

// One type is shown with its chain and its inherited fields.
[[nodiscard]] std::string render_type(const ResourceTypeDefinition& type,
                                      const TypeRegistryMap& registry, Style style);
[[nodiscard]] std::string render_types(const TypeRegistryMap& registry, Style style);
void write_type(JsonWriter& json, const ResourceTypeDefinition& type,
                const TypeRegistryMap& registry);

}  // namespace agents::output
