#pragma once

#include <string>
#include <string_view>

#include "agents/resource.hpp"
#include "agents/types.hpp"

// What a field schema means for the values of a resource.
namespace agents::types {

// "secret_key" as it is typed: "secret-key".
[[nodiscard]] std::string flag_name(std::string_view field);
// A field's name from any spelling of it.
[[nodiscard]] std::string field_name(std::string_view typed);

// Checks a value against its field, and puts it in its stored form.
Result<std::string> normalize_literal(std::string_view name, const FieldDefinition& field,
                                      const std::string& text);
// The same for all given values, which may be references.
Result<FieldValues> normalize_values(const FieldValues& given, const FieldMap& fields);

// Adds the defaults of the fields that have no value.
[[nodiscard]] FieldValues with_defaults(FieldValues values, const FieldMap& fields);

Result<void> check_required(const FieldValues& values, const FieldMap& fields);

// The value itself: a reference is read now.
Result<std::string> resolve_value(std::string_view field, const FieldValue& value,
                                  const std::string& env_file = {});

// A secret field's literal value as it may be shown.
[[nodiscard]] std::string mask_value(const FieldDefinition& field, std::string_view value);

// Checks that a user's type could join the registry.
Result<void> check_new_type(const ResourceTypeDefinition& type, TypeRegistryMap registry);

}  // namespace agents::types
