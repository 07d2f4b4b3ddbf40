#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engines/sqlite/merge/draft.hpp"

namespace agents::engines::sqlite {

// Merges views, indexes and triggers. What goes is dropped before any row is written, and what
// comes is created after the last.
class ObjectMerge {
 public:
  explicit ObjectMerge(Draft& draft) : draft_(draft) {}

  // Each decides on the objects of one owner, and drops those that go. With `whose`, that side has
  // its way.
  Result<void> merge_view(const std::string& key);
  Result<void> merge_objects_of(const std::string& key, std::optional<Role> whose);

  // Also those that went with a table that was created anew.
  Result<void> create_missing();

 private:
  struct Wanted {
    std::string key;
    const SchemaEntry* entry = nullptr;
    Role from = Role::kOurs;
  };

  Result<void> decide(const std::string& key, const Three<const SchemaEntry*>& entries,
                      std::optional<Role> whose);
  Result<void> create(const Wanted& object);
  Result<void> list_duplicates(const Wanted& index);

  Draft& draft_;
  std::vector<Wanted> wanted_;
};

}  // namespace agents::engines::sqlite
