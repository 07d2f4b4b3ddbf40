#pragma once

#include <map>
#include <string>
#include <vector>

#include "engines/postgres/schema/archive.hpp"

namespace agents::engines::postgres {

// A dump's entries, by keys that are the same in every dump, and by the tables that they belong to.
class EntryIndex {
 public:
  struct Item {
    Entry entry;
    std::string key;
    // The name of the table or view that it is, or is a part of. Empty if there is none.
    std::string table;
    std::vector<const Item*> needs;
  };

  EntryIndex() = default;
  explicit EntryIndex(Entries entries);
  EntryIndex(EntryIndex&&) = default;
  EntryIndex& operator=(EntryIndex&&) = default;
  EntryIndex(const EntryIndex&) = delete;
  EntryIndex& operator=(const EntryIndex&) = delete;
  ~EntryIndex() = default;

  // In the dump's order.
  [[nodiscard]] const std::vector<Item>& items() const { return items_; }

  // These give null if there is none.
  [[nodiscard]] const Item* find(const std::string& key) const;
  // A table or a view of any kind, or a sequence.
  [[nodiscard]] const Item* relation(const std::string& name) const;
  [[nodiscard]] const Item* table(const std::string& name) const;

  // The name, and then those of the tables that it is a partition of.
  [[nodiscard]] std::vector<std::string> lineage(const std::string& name) const;
  // What is a part of that table, without the table itself.
  [[nodiscard]] std::vector<const Item*> parts_of(const std::string& name) const;

 private:
  void assign_tables();
  [[nodiscard]] std::string table_needed_by(const Item& item) const;

  std::vector<Item> items_;
  std::map<std::string, const Item*> by_key_;
  std::map<std::string, Item*> relations_;
  std::map<std::string, std::string> parents_;  // Of the partitions.
  std::multimap<std::string, const Item*> parts_;
};

// A table or a view of any kind.
[[nodiscard]] bool is_table_or_view(const Entry& entry);

}  // namespace agents::engines::postgres
