#include <fmt/core.h>

#include <algorithm>

#include "agents/types.hpp"
#include "base/errors.hpp"
#include "base/redaction.hpp"
#include "base/text.hpp"
#include "types/declaration.hpp"

namespace agents {
namespace {

Failure unknown_type(std::string_view word, const TypeRegistryMap& registry) {
  std::vector<std::string> names;
  for (const auto& [name, type] : registry) names.push_back(name);
  return fail(ErrorCode::kNotFound, "unknown resource type " + quote_masked(word), {},
              respell(word, names, on_command_line("see: agents type list")));
}

TypeRegistryMap::const_iterator look_up(std::string_view word, const TypeRegistryMap& registry) {
  const auto exact = registry.find(word);
  if (exact != registry.end()) return exact;
  return std::ranges::find_if(registry,
                              [&](const auto& each) { return types::goes_by(each.second, word); });
}

}  // namespace

Result<std::vector<std::string>> resolve_inheritance_chain(std::string_view type,
                                                           const TypeRegistryMap& registry) {
  auto current = look_up(type, registry);
  if (current == registry.end()) return unknown_type(type, registry);
  std::vector<std::string> chain = {current->first};
  while (!current->second.inherits.empty()) {
    const std::string& parent = current->second.inherits;
    current = look_up(parent, registry);
    if (current == registry.end()) {
      return fail(ErrorCode::ResourceTypeParentNotFoundError,
                  fmt::format("type '{}' inherits from '{}', which is not registered", chain.back(),
                              parent),
                  {}, advice_of(unknown_type(parent, registry).value()));
    }
    const bool closes_a_cycle = std::ranges::find(chain, current->first) != chain.end();
    chain.push_back(current->first);
    if (closes_a_cycle) break;
  }
  TRY(validate_chain(chain));
  return chain;
}

Result<void> validate_chain(const std::vector<std::string>& chain) {
  for (auto name = chain.begin(); name != chain.end(); ++name) {
    if (std::find(chain.begin(), name, *name) == name) continue;
    return fail(ErrorCode::ResourceTypeCircularInheritanceError,
                "types inherit from each other: " + join({chain.begin(), name + 1}, " -> "), {},
                "give one of them another parent");
  }
  if (chain.size() > MAX_CHAIN_DEPTH) {
    return fail(ErrorCode::ResourceTypeInheritanceDepthError,
                fmt::format("the inheritance chain of '{}' has {} names, and the limit is {}",
                            chain.front(), chain.size(), MAX_CHAIN_DEPTH),
                join(chain, " -> "), "inherit from a type nearer the root");
  }
  return {};
}

Result<FieldMap> resolve_fields(std::string_view type, const TypeRegistryMap& registry) {
  FieldMap fields;
  for (const std::string& name : TRY(resolve_inheritance_chain(type, registry))) {
    const FieldMap& own = registry.at(name).fields;
    fields.insert(own.begin(), own.end());  // Keeps what a nearer type has defined.
  }
  return fields;
}

bool is_subtype_of(std::string_view child, std::string_view parent,
                   const TypeRegistryMap& registry) {
  const auto chain = resolve_inheritance_chain(child, registry);
  const auto ancestor = look_up(parent, registry);
  return chain && ancestor != registry.end() && std::ranges::count(*chain, ancestor->first) > 0;
}

std::vector<std::string> find_subtypes(std::string_view parent, const TypeRegistryMap& registry) {
  std::vector<std::string> subtypes;
  const auto ancestor = look_up(parent, registry);
  if (ancestor == registry.end()) return subtypes;
  for (const auto& [name, type] : registry) {
    if (name != ancestor->first && is_subtype_of(name, parent, registry)) subtypes.push_back(name);
  }
  return subtypes;
}

Result<ResourceTypeDefinition> find_type(std::string_view word, const TypeRegistryMap& registry) {
  const auto found = look_up(word, registry);
  if (found == registry.end()) return unknown_type(word, registry);
  return found->second;
}

}  // namespace agents
