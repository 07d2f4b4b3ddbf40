#include "types/names.hpp"

#include "base/text.hpp"

namespace agents::types {

std::string canonical_name(std::string_view word) {
  std::string name = to_lower(word);
  if (name == "postgresql") return "postgres";
  if (name == "mariadb") return "mysql";
  return name;
}

}  // namespace agents::types
