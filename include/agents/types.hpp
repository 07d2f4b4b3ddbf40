#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agents/result.hpp"

namespace agents {

// The most names that an inheritance chain may hold, the root included.
inline constexpr std::size_t MAX_CHAIN_DEPTH = 16;  // NOLINT(readability-identifier-naming)

enum class FieldType {
  kString,
  kInteger,
  kBoolean,
  kPath,              // Stored as an absolute path.
  kConnectionString,  // When secret, shown with only its credentials masked.
};

// One setting of a resource. The field `secret_key` is the flag `--secret-key`.
struct FieldDefinition {
  FieldType type = FieldType::kString;
  bool required = false;
  std::optional<std::string> default_value;
  bool secret = false;
  std::string description;

  bool operator==(const FieldDefinition&) const = default;
};

using FieldMap = std::map<std::string, FieldDefinition, std::less<>>;

enum class SandboxStrategy {
  kNone,
  kTransactionRollback,  // One connection with an open transaction that never commits.
  kClone,                // A separate copy that outlives the process.
};

struct ResourceTypeDefinition {
  std::string name;
  std::string inherits;  // Empty for the root.
  std::string description;
  std::string kind = "physical";
  SandboxStrategy sandbox_strategy = SandboxStrategy::kNone;
  bool user_addable = true;
  FieldMap fields;  // Its own; resolve_fields() adds the inherited ones.
  bool built_in = false;
  std::vector<std::string> aliases;  // Other names for it. Only built-in types have any.

  bool operator==(const ResourceTypeDefinition&) const = default;
};

using TypeRegistryMap = std::map<std::string, ResourceTypeDefinition, std::less<>>;

[[nodiscard]] const TypeRegistryMap& built_in_types();

// The names from `type` up to the root. Fails with kNotFound for an unknown type, and with the
// matching ResourceType…Error for a missing parent, a cycle or a chain that is too long.
[[nodiscard]] Result<std::vector<std::string>> resolve_inheritance_chain(
    std::string_view type, const TypeRegistryMap& registry);

// The fields of the whole chain, a child's replacing its parent's.
[[nodiscard]] Result<FieldMap> resolve_fields(std::string_view type,
                                              const TypeRegistryMap& registry);

// True for a descendant of `parent` and for `parent` itself; false if the chain is broken.
[[nodiscard]] bool is_subtype_of(std::string_view child, std::string_view parent,
                                 const TypeRegistryMap& registry);

// Every descendant of `parent`, sorted.
[[nodiscard]] std::vector<std::string> find_subtypes(std::string_view parent,
                                                     const TypeRegistryMap& registry);

// Checks a ready chain for cycles and depth.
[[nodiscard]] Result<void> validate_chain(const std::vector<std::string>& chain);

// The registered type that `word` means: aliases and any letter case are understood.
[[nodiscard]] Result<ResourceTypeDefinition> find_type(std::string_view word,
                                                       const TypeRegistryMap& registry);

// Reads a user's type from YAML. What it leaves unsaid comes from its parent in `registry`.
[[nodiscard]] Result<ResourceTypeDefinition> parse_type_yaml(std::string_view yaml,
                                                             const TypeRegistryMap& registry);

[[nodiscard]] std::string_view to_string(FieldType type);
[[nodiscard]] std::string_view to_string(SandboxStrategy strategy);

}  // namespace agents
