#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "engines/sqlite/merge/versions.hpp"

namespace agents::engines::sqlite {

// Some rowids, or more than those once they take too much memory.
class RowidSet {
 public:
  void add(std::optional<std::int64_t> rowid);
  void add_all() { ranges_ = all_rowids(); }
  [[nodiscard]] Ranges ranges() const { return united(ranges_); }

 private:
  Ranges ranges_;
};

// What has been done to one table.
struct TableEdits {
  RowidSet added;    // In the draft.
  RowidSet removed;  // From ours.
  bool is_theirs = false;
  bool has_failed = false;
};

// A copy of one state that can be written to. No trigger fires in it, and no foreign key acts.
class Draft {
 public:
  // The arguments must outlive it.
  static Result<Draft> open(Versions& versions, Role start, Merge& merge);

  const sqlite_api::Database& operator*() const { return *database_; }
  const sqlite_api::Database* operator->() const { return &*database_; }
  [[nodiscard]] Versions& versions() const { return versions_; }
  [[nodiscard]] Merge& merge() const { return merge_; }

  // Does the work in a transaction. What SQLite refuses is taken back and blocks the merge, as
  // does writing an index in an order that only the application knows. Says whether it is done.
  Result<bool> attempt(const std::string& object, const std::function<Result<void>()>& work);

  // Runs a CREATE for the table, or for one of its indexes. Its columns must all be there.
  Result<void> define(const std::string& key, const std::string& definition);
  // One of the draft's tables, which is like that one but perhaps for its columns.
  Result<Table> describe(StoredTable table) const;

  Result<store::Blob> save();

  std::map<std::string, TableEdits> edits;  // By key.

 private:
  Draft(ImageDatabase database, Versions& versions, Merge& merge)
      : database_(std::move(database)), versions_(versions), merge_(merge) {}

  ImageDatabase database_;
  Versions& versions_;
  Merge& merge_;
};

// Sets one of SQLite's SQLITE_DBCONFIG switches.
void configure(const sqlite_api::Database& database, int option, bool on);

}  // namespace agents::engines::sqlite
