#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engines/sqlite/checkpoint/stored_state.hpp"
#include "engines/sqlite/checkpoint/stored_table.hpp"

namespace agents::engines::sqlite {

// What CREATE VIRTUAL TABLE says.
struct Module {
  std::string name;                            // In lower case, as are the options' names.
  std::map<std::string, std::string> options;  // Such as `content = 'posts'`.

  [[nodiscard]] static Module of(const StoredTable& table);
  // The table or view that a full-text index describes, if it has no copy of its own.
  [[nodiscard]] std::optional<std::string> external_content() const;
};

// The objects of one version, grouped by what they belong to. All keys are names in lower case.
struct Catalog {
  // A table or a view, with all that follows it through a merge.
  struct Owner {
    std::string name;
    const SchemaEntry* view = nullptr;
    std::vector<StoredTable> tables;  // The table, and then those that store it if it is virtual.
    std::vector<const SchemaEntry*> objects;  // Its indexes and triggers, in their stored order.

    [[nodiscard]] bool is_virtual() const { return !tables.empty() && tables.front().root == 0; }
    [[nodiscard]] const StoredTable* find_table(const std::string& table) const;
  };

  // It refers to the state.
  static Result<Catalog> read(const StoredState& state);

  // A blank one if there is none.
  [[nodiscard]] const Owner& operator[](const std::string& key) const;
  [[nodiscard]] std::string owner_of(const SchemaEntry& entry) const;

  std::map<std::string, Owner> owners;
  std::map<std::string, StoredTable> internal;        // sqlite_sequence and the statistics.
  std::map<std::string, std::string> storage_owners;  // By the table that is storage.
};

}  // namespace agents::engines::sqlite
