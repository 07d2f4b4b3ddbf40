#pragma once

#include <nlohmann/json.hpp>

#include <initializer_list>
#include <string>
#include <string_view>

// Clients have several names for one field. An event may be nested without end, so nothing copies
// or prints a part of it.
namespace agents::hooks {

using Json = nlohmann::json;
using FieldNames = std::initializer_list<std::string_view>;

// The first of them that the object has, or null.
[[nodiscard]] inline const Json& field(const Json& object, FieldNames names) {
  static const Json kNothing;
  for (const std::string_view name : names) {
    if (const auto found = object.find(name); found != object.end()) return *found;
  }
  return kNothing;
}

// Empty unless it is a string.
[[nodiscard]] inline std::string text_of(const Json& object, FieldNames names) {
  const Json& value = field(object, names);
  return value.is_string() ? value.get<std::string>() : std::string();
}

}  // namespace agents::hooks
