#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "engines/sqlite/merge/catalog.hpp"
#include "engines/sqlite/merge/table.hpp"
#include "rows/merge/definitions.hpp"

namespace agents::engines::sqlite {

// The three states of a merge, opened. Tables and views go by their keys in the catalogs.
class Versions {
 public:
  // The snapshots, which must not be damaged ones, and the job's members must outlive it.
  static Result<Versions> open(const Three<const Snapshot*>& snapshots, const Job& job);

  [[nodiscard]] const StoredState& state(Role role) const { return *states_[role]; }
  [[nodiscard]] const Catalog& catalog(Role role) const { return catalogs_[role]; }
  [[nodiscard]] const Job& job() const { return job_; }

  // The tables and views of all three.
  [[nodiscard]] std::set<std::string> keys() const;
  [[nodiscard]] std::string name_of(const std::string& key) const;
  // Those of them that the merge's selection and volatile patterns let take part.
  [[nodiscard]] std::set<std::string> chosen_by(Merge& merge) const;
  // Those of the table; a view has none.
  [[nodiscard]] rows::Texts definitions(const std::string& key) const;

  // Text is compared as it is stored. Only a file that was made anew has another encoding.
  Result<bool> share_an_encoding() const;

  // Outside these, two versions of one stored table have the same rows.
  Result<Ranges> changed_ranges(Role one, Role other, const std::string& key,
                                const std::string& table);
  // Whether the table is defined and filled alike in both, its storage included.
  Result<bool> same_table(Role one, Role other, const std::string& key);
  Result<bool> same_part(Role one, Role other, const std::string& key, const std::string& table);

  // Fails if an error from SQLite was really the store's, or a cancellation.
  Result<void> check_trouble() const;

 private:
  explicit Versions(const Job& job) : job_(job) {}

  Result<Ranges> changes_of(Role side, const std::string& key, const std::string& table);

  Job job_;
  Three<std::shared_ptr<const StoredState>> states_;
  Three<Catalog> catalogs_;
  std::map<Role, std::optional<ChangedPages>> pages_;  // Between the base and that side.
};

}  // namespace agents::engines::sqlite
