#pragma once

#include <string>
#include <vector>

#include "engines/sqlite/checkpoint/changed_pages.hpp"
#include "engines/sqlite/checkpoint/image_database.hpp"
#include "engines/sqlite/checkpoint/snapshot.hpp"
#include "sql/driver.hpp"

namespace agents::engines::sqlite {

// A row of sqlite_schema.
struct SchemaEntry {
  std::string type;
  std::string name;
  std::string table;
  std::string definition;
  PageNumber root = 0;  // 0 if it has no b-tree.
};

// In their stored order.
Result<std::vector<SchemaEntry>> read_entries(const sqlite_api::Database& database);

// One side of a comparison: a captured database, opened. An absent one is empty.
struct StoredState {
  // The snapshot, which must not be a damaged one, and the job's members must outlive it.
  static Result<StoredState> open(const Snapshot& snapshot, const Job& job);

  const store::Blob& image;
  ImageDatabase database;
  Header header;
  std::vector<SchemaEntry> entries;         // In their stored order.
  std::vector<sql::SchemaObject> settings;  // Those in the header that a restore overwrites.
};

// Nothing if the pages cannot tell.
Result<std::optional<ChangedPages>> pages_between(const StoredState& before,
                                                  const StoredState& after, ChunkStore& store);

// Two states, and where their pages differ.
struct StoredStates {
  static Result<StoredStates> open(const Snapshot& before, const Snapshot& after, const Job& job);

  // Fails if an error from SQLite was really the store's, or a cancellation.
  Result<void> check_trouble(const Context& context) const;

  StoredState before;
  StoredState after;
  std::optional<ChangedPages> pages;
};

}  // namespace agents::engines::sqlite
