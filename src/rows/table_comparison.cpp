#include "rows/table_comparison.hpp"

namespace agents::rows {

std::vector<std::string>& details_of(DatabaseChanges& changes, std::string_view type,
                                     std::string_view name) {
  for (ObjectChange& object : changes.objects) {
    if (object.type == type && object.name == name) return object.details;
  }
  return changes.objects
      .emplace_back(ObjectChange{.type = std::string(type), .name = std::string(name)})
      .details;
}

}  // namespace agents::rows
