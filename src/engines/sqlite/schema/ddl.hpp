#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agents/schema.hpp"

// What SQLite tells only through the text of a definition, as `sqlite_schema` holds it.
namespace agents::engines::sqlite {

struct IndexDefinition {
  std::vector<std::string> parts;  // The key's columns and expressions, without ASC or DESC.
  std::string filter;
};

[[nodiscard]] IndexDefinition parse_index(std::string_view definition);
[[nodiscard]] TriggerInfo parse_trigger(std::string name, std::string definition);

}  // namespace agents::engines::sqlite
