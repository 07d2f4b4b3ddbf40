#pragma once

#include <optional>
#include <string>

#include "agents/types.hpp"

// Shorthands for declaring a built-in type.
namespace agents::types {

[[nodiscard]] FieldDefinition text_field(std::string description,
                                         std::optional<std::string> default_value = {});
[[nodiscard]] FieldDefinition integer_field(std::string description,
                                            std::optional<std::string> default_value);
// Names with commas between them. On the command line, its flag may also be repeated.
[[nodiscard]] FieldDefinition list_field(const std::string& description);
[[nodiscard]] bool is_list(const FieldDefinition& field);
// True unless it is set.
[[nodiscard]] FieldDefinition boolean_field(std::string description);
[[nodiscard]] FieldDefinition path_field(std::string description);
[[nodiscard]] FieldDefinition secret_field(std::string description,
                                           FieldType type = FieldType::kString);
[[nodiscard]] FieldDefinition required(FieldDefinition field);

// What every database server takes, and `more`.
[[nodiscard]] FieldMap server_fields(std::optional<std::string> default_port, FieldMap more = {});

// Its sandboxes are clones.
[[nodiscard]] ResourceTypeDefinition declare(std::string name, std::string parent,
                                             std::string description, FieldMap fields);
// Its sandboxes are transactions.
[[nodiscard]] ResourceTypeDefinition declare_database(std::string name, std::string description,
                                                      FieldMap fields,
                                                      std::vector<std::string> aliases = {});
// A type that only groups others.
[[nodiscard]] ResourceTypeDefinition declare_family(std::string name, std::string parent,
                                                    SandboxStrategy strategy,
                                                    std::string description);

// Whether the word, in any letter case, is its name or an alias.
[[nodiscard]] bool goes_by(const ResourceTypeDefinition& type, std::string_view word);

}  // namespace agents::types
