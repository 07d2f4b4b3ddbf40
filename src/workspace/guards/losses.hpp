#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "agents/changes.hpp"

namespace agents::workspace {

// What some changes have destroyed, by counts and names.
class Losses {
 public:
  // Returns how many rows these changes have deleted, overwritten or robbed of a column. `cascaded`
  // are the tables whose rows went with those that they refer to.
  std::uint64_t add(const ResourceChanges& changes, const std::set<std::string>& cascaded);

  // Each starts with a verb. However much was lost, they fit in a few lines.
  [[nodiscard]] std::vector<std::string> phrases() const;

 private:
  using Counts = std::map<std::string, std::uint64_t>;

  std::uint64_t add(const DatabaseChanges& changes, const std::string& file,
                    const std::set<std::string>& cascaded);
  void add_files(const ResourceChanges& changes);

  std::vector<std::string> resources_;  // Whole phrases.
  Counts deleted_;                      // Rows, by table.
  Counts cascaded_;
  Counts overwritten_;
  std::vector<std::string> dropped_;
  std::vector<std::string> files_;
  std::vector<std::string> branches_;
};

// A name from a user's data, fit for one of those lines.
[[nodiscard]] std::string brief(std::string_view name);

}  // namespace agents::workspace
