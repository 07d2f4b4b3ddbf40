#pragma once

#include <string>
#include <string_view>

// MySQL's JSON can hold dates, decimals and bytes, which print as strings and plain numbers. So a
// value is stored as its text, followed by kJsonTypesMark and a list of the types that parsing the
// text would not give, if there are any: "member 2 DATE, element 7 BLOB". Members of objects and
// elements of arrays count from 1 each, container by container, in the order in which those open.
namespace agents::engines::mysql {

inline constexpr std::string_view kJsonTypesMark = "\n-- types: ";

// The expression that lists them for a column, or gives '' if there are none.
[[nodiscard]] std::string json_types_of(const std::string& column);

// An expression for the stored value.
void append_json(std::string& sql, std::string_view stored);

// For a value that was stored without its types: adds those that its text gives away.
[[nodiscard]] std::string with_evident_types(std::string_view json);

}  // namespace agents::engines::mysql
