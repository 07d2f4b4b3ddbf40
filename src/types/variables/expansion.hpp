#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

// References to variables in a text, as dotenv files and Compose write them.
namespace agents::types {

// Nothing if the variable is not set.
using Lookup = std::function<std::optional<std::string>(const std::string& name)>;

enum class Quoting {
  kBare,     // \$ is a dollar sign.
  kDouble,   // Also \n, \r, \t, \" and a doubled backslash.
  kCompose,  // $$ is a dollar sign.
};

[[nodiscard]] bool is_variable_name(std::string_view name);

// Replaces ${A}, ${A:-default}, ${A-default}, ${A:+other}, ${A:?message} and $A. Outside Compose, a
// $A that is not set stays, since many libraries leave it alone and passwords hold such text.
// Nothing if the result would be larger than 1 MiB, or the defaults nest too deeply.
[[nodiscard]] std::optional<std::string> expand(std::string_view text, Quoting quoting,
                                                const Lookup& lookup);

}  // namespace agents::types
