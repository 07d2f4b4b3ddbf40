#include "engines/postgres/merge/dependencies.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/schema/definitions.hpp"
#include "rows/merge/definitions.hpp"

namespace agents::engines::postgres {
namespace {

class DependencyChecker {
 public:
  DependencyChecker(const Versions& versions, const Draft& draft, Merge& merge)
      : versions_(versions), draft_(draft), merge_(merge) {}

  // What a composed table needs is left to the server.
  void run() {
    for (const auto& [key, choice] : draft_.entries) {
      if (!choice.composed) check_needs(choice);
      if (choice.item->entry.type == "TABLE ATTACH") check_indexes_of_parent(choice);
    }
  }

 private:
  // Privileges only follow each other, and a foreign key only follows its partitions' indexes.
  const Item* first_missing(const Item& item, Role side) const {
    std::vector<const Item*> needs = item.needs;
    if (const Item* table = versions_[side].entries.relation(item.table)) needs.push_back(table);
    const auto missing = std::ranges::find_if(needs, [&](const Item* needed) {
      const std::string& type = needed->entry.type;
      return type != "ACL" && type != "INDEX ATTACH" && !draft_.entries.contains(needed->key) &&
             versions_.all_know(needed->entry);
    });
    return missing == needs.end() ? nullptr : *missing;
  }

  void check_needs(const Choice& choice) {
    const Item* needed = first_missing(*choice.item, choice.side);
    if (needed == nullptr) return;
    const Item* twin = versions_.twin_of(*choice.item, choice.side);
    const Role other = choice.side == Role::kOurs ? Role::kTheirs : Role::kOurs;
    if (twin != nullptr && first_missing(*twin, other) == nullptr) return;
    const bool is_there = versions_.ours.entries.find(needed->key) != nullptr;
    block(*needed, fmt::format("the {} needs the {}, which {}", described(choice.item->entry),
                               described(needed->entry), is_there ? "is to go" : "is gone"));
  }

  // Without its part in each partition, an index would be invalid, and a key not enforced.
  void check_indexes_of_parent(const Choice& attachment) {
    const std::string& partition = attachment.item->table;
    const std::vector<std::string> lineage = versions_[attachment.side].entries.lineage(partition);
    if (lineage.size() < 2) return;
    for (const Role side : {Role::kOurs, Role::kTheirs}) {
      const EntryIndex& entries = versions_[side].entries;
      if (entries.find(attachment.item->key) != nullptr) continue;
      for (const Item* index : entries.parts_of(lineage[1])) {
        const bool is_index = index->entry.type == "INDEX" || index->entry.type == "CONSTRAINT";
        if (!is_index || !draft_.entries.contains(index->key) ||
            versions_[attachment.side].entries.find(index->key) != nullptr) {
          continue;
        }
        block(*index, fmt::format("the partition {} would lack its part of the {}",
                                  quote(partition), described(index->entry)));
      }
    }
  }

  void block(const Item& item, std::string reason) {
    const rows::Texts texts = shown_texts(versions_.items(item.key));
    merge_.block(rows::conflict_over(item.table.empty() ? name_of(item.entry) : item.table, texts,
                                     std::move(reason)));
  }

  const Versions& versions_;
  const Draft& draft_;
  Merge& merge_;
};

}  // namespace

void check_dependencies(const Versions& versions, const Draft& draft, Merge& merge) {
  DependencyChecker(versions, draft, merge).run();
}

}  // namespace agents::engines::postgres
