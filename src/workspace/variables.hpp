#pragma once

#include <string>
#include <vector>

#include "types/variables/dotenv.hpp"
#include "workspace/unit_of_work.hpp"

// The fields of a resource that refer to variables, of its env file or else of the environment.
namespace agents::workspace {

// A field that is neither secret nor needed to name the data has its default while its variable is
// unset or empty. Otherwise it fails with kNotFound if the variable is not set.
Result<std::string> field_from_variable(const ResourceRecord& record, const std::string& name,
                                        const FieldDefinition& field, const types::Dotenv& file);

// A variable's value as the field takes it. A path may be a URL, and starts at the env file.
Result<std::string> as_field_value(const ResourceRecord& record, const std::string& name,
                                   const FieldDefinition& field, const std::string& value);

// What looks secret in the env file and in those named after it, such as .env.local.
[[nodiscard]] std::vector<std::string> secrets_beside(const fs::path& env_file);

}  // namespace agents::workspace
