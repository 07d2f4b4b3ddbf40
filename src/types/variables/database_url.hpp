#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace agents::types {

// Where a URL leads, as web frameworks write it. The login is left to the engine's own parser.
struct DatabaseUrl {
  std::string type;                // The built-in type; empty for a scheme that has none.
  std::vector<std::string> hosts;  // Without ports. None for a file.
  std::string port;                // The first host's; empty if it names none.
  std::string name;                // The database, or the file's path.
};

// The built-in type that a framework's scheme, adapter or driver stands for: "postgres" for
// "postgresql+psycopg" and for "django.db.backends.postgresql". Empty if there is none.
[[nodiscard]] std::string type_of_driver(std::string_view driver);

// Nothing unless the text starts with a scheme. `file:` counts as SQLite's.
[[nodiscard]] std::optional<DatabaseUrl> parse_database_url(std::string_view text);

}  // namespace agents::types
