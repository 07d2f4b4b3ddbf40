#include "engines/postgres/merge/entry_merge.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/sandbox/stale_views.hpp"
#include "engines/postgres/schema/definitions.hpp"
#include "engines/postgres/sql/dialect.hpp"
#include "rows/merge/definitions.hpp"

namespace agents::engines::postgres {
namespace {

// As in "the … was changed since".
std::string noun_for(const Entry& entry) {
  if (entry.type.ends_with("ACL")) return "list of privileges";
  return entry.type == "COMMENT" ? "comment" : shown_type(entry);
}

bool are_alike(const Item* one, const Item* other) {
  const auto text = [](const Entry& entry) {
    return std::tie(entry.create, entry.owner, entry.tablespace, entry.access_method,
                    entry.version);
  };
  return one == nullptr || other == nullptr ? one == other : text(one->entry) == text(other->entry);
}

class EntryMerger {
 public:
  EntryMerger(const Versions& versions, Merge& merge, Draft& draft)
      : versions_(versions), merge_(merge), draft_(draft) {}

  Result<void> run() {
    std::set<std::string> seen;
    for (const Role role : {Role::kOurs, Role::kTheirs, Role::kBase}) {
      for (const Item& item : versions_[role].entries.items()) {
        if (item.entry.type == "TABLE" || !seen.insert(item.key).second) continue;
        const Three<const Item*> items = versions_.items(item.key);
        const Role side = TRY(choose(items));
        if (items[side] == nullptr) continue;
        draft_.entries[item.key] = {side, items[side]};
        if (item.entry.type == "MATERIALIZED VIEW") choose_rows_of_view(item, side);
      }
    }
    return {};
  }

 private:
  bool takes_part(const Item& item) {
    if (!item.table.empty()) return merge_.takes_table(versions_.names_of(item.table));
    if (item.entry.type != "SEQUENCE") return merge_.selection.empty();
    return merge_.takes_table(versions_.names_of(name_of(item.entry)));
  }

  bool is_on_a_spared_column(const Item& item) const {
    const auto spared = draft_.spared_columns.find(item.table);
    return spared != draft_.spared_columns.end() &&
           std::ranges::any_of(sql::tokenize(item.entry.create, kDialect), [&](const auto& token) {
             return spared->second.contains(token.spelled());
           });
  }

  Result<Role> choose(const Three<const Item*>& items) {
    const Item& item = any_of_them(items);
    if (!takes_part(item) || !versions_.all_know(item.entry)) return Role::kOurs;
    if (merge_.selection.cuts_tables()) {
      if (!is_table_or_view(item.entry)) return Role::kOurs;
      return fail(ErrorCode::kInvalidArgument, quote(item.table) + " has no rows of its own", {},
                  "choose a table");
    }
    if (const auto won = draft_.disputed.find(item.table); won != draft_.disputed.end()) {
      const bool is_later_work = items.base == nullptr && items.theirs == nullptr &&
                                 versions_.theirs.entries.table(item.table) == nullptr;
      return is_later_work ? Role::kOurs : won->second;
    }
    if (are_alike(items.base, items.theirs) && items.ours != nullptr) return Role::kOurs;
    if (items.theirs == nullptr && is_on_a_spared_column(item)) return Role::kOurs;
    const Role side = rows::merge_definition(noun_for(item.entry), name_of(item.entry),
                                             shown_texts(items), merge_);
    if (side == Role::kOurs || items.theirs == nullptr || has_its_table(*items.theirs)) return side;
    merge_.settle({.kind = Conflict::Kind::kSchema,
                   .object = item.table,
                   .theirs = shown_texts(items).theirs,
                   .reason = "the table was dropped or renamed since, so it cannot get the " +
                             described(item.entry)});
    return Role::kOurs;
  }

  bool has_its_table(const Item& theirs) const {
    const Item* table = versions_.theirs.entries.table(theirs.table);
    return table == nullptr || draft_.entries.contains(table->key);
  }

  // Only a refresh can fill it, so its rows never conflict: a later refresh stays.
  void choose_rows_of_view(const Item& view, Role defined_by) {
    const auto [base, ours, theirs] = versions_.rows_of(view.table);
    const auto are_same = [&](Role one, Role other) {
      const rows::Snapshot& left = versions_[one].snapshot;
      const rows::Snapshot& right = versions_[other].snapshot;
      return is_populated(left, view.table) == is_populated(right, view.table) &&
             rows_agree(left.table(view.table), right.table(view.table));
    };
    const bool was_refreshed = base != nullptr && theirs != nullptr && !theirs->excluded &&
                               (is_marked_stale(*base) || !are_same(Role::kBase, Role::kTheirs));
    const bool takes_rows = was_refreshed && are_same(Role::kBase, Role::kOurs) &&
                            versions_.all_know(view.entry) && takes_part(view);
    const rows::Snapshot& source = versions_[takes_rows ? Role::kTheirs : defined_by].snapshot;
    if (const rows::Table* rows = source.table(view.table)) draft_.tables[view.table] = *rows;
    if (!is_populated(source, view.table)) draft_.unpopulated_views.insert(view.table);
  }

  const Versions& versions_;
  Merge& merge_;
  Draft& draft_;
};

}  // namespace

Result<void> merge_entries(const Versions& versions, Merge& merge, Draft& draft) {
  return EntryMerger(versions, merge, draft).run();
}

}  // namespace agents::engines::postgres
