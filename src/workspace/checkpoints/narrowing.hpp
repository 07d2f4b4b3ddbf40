#pragma once

#include <string>
#include <vector>

#include "agents/merge.hpp"
#include "tree/choice.hpp"
#include "workspace/unit_of_work.hpp"

namespace agents::workspace {

// Which of a resource's changes a selection takes, volatile ones aside. A merge takes the same.
class Narrowing {
 public:
  Narrowing(const UnitOfWork& unit, const catalog::Member& member, const Selection& selection,
            bool without_volatile = true);

  // Whether it takes what belongs to no table and no path.
  [[nodiscard]] bool takes_rest() const { return tables_.selection.empty(); }
  // `database` is the path of a file inside the resource, or empty if the resource is a database.
  [[nodiscard]] bool takes_table(const std::string& database, const std::string& table);
  [[nodiscard]] bool takes_file(const std::string& path, bool is_folder) const {
    return files_.takes_file(path, is_folder);
  }

  void apply(ResourceChanges& changes);

 private:
  void apply(const std::string& database, DatabaseChanges& changes);

  Merge tables_;
  tree::Choice files_;
};

// The table that the object is or belongs to, or else its own name.
[[nodiscard]] const std::string& table_of(const ObjectChange& object);
[[nodiscard]] bool is_folder(const FileChange& file);

}  // namespace agents::workspace
