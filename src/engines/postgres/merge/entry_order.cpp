#include "engines/postgres/merge/entry_order.hpp"

#include <list>

namespace agents::engines::postgres {
namespace {

// The order of ours. What only theirs has follows what it follows there.
std::list<std::string> keys_in_order(const Versions& versions) {
  std::list<std::string> keys;
  std::map<std::string, std::list<std::string>::iterator> places;
  for (const Item& item : versions.ours.entries.items()) {
    places[item.key] = keys.insert(keys.end(), item.key);
  }
  auto next = keys.begin();
  for (const Item& item : versions.theirs.entries.items()) {
    const auto known = places.find(item.key);
    next = std::next(known != places.end() ? known->second : keys.insert(next, item.key));
  }
  return keys;
}

class EntryNumberer {
 public:
  EntryNumberer(const Versions& versions, const Draft& draft) : versions_(versions), draft_(draft) {
    for (const auto& [key, choice] : draft.entries) {
      const Entry& entry = choice.item->entry;
      if (choice.side == Role::kOurs) oids_of_ours_.emplace(entry.type, entry.oid);
    }
  }

  Entries run() {
    for (const std::string& key : keys_in_order(versions_)) place(key);
    return std::move(entries_);
  }

 private:
  // After all that it needs. Gives its id, or 0 if the result lacks it.
  std::uint64_t place(const std::string& key) {
    const auto chosen = draft_.entries.find(key);
    if (chosen == draft_.entries.end()) return 0;
    const auto [numbered, is_new] = ids_.try_emplace(key, ids_.size() + 1);
    if (!is_new) return numbered->second;
    const Choice& choice = chosen->second;
    Entry entry = choice.composed.value_or(choice.item->entry);
    entry.id = numbered->second;
    entry.needs.clear();
    const Item* other = choice.composed ? versions_.theirs.entries.find(key)
                                        : versions_.twin_of(*choice.item, choice.side);
    for (const Item* source : {choice.item, other}) {
      for (const Item* needed : source != nullptr ? source->needs : std::vector<const Item*>()) {
        const std::uint64_t id = place(needed->key);
        if (id != 0 && std::ranges::count(entry.needs, id) == 0) entry.needs.push_back(id);
      }
    }
    // An object that stays under another name must not be taken for this one.
    if (choice.side == Role::kTheirs && oids_of_ours_.contains({entry.type, entry.oid})) {
      entry.oid = 0;
    }
    return entries_.emplace_back(std::move(entry)).id;
  }

  const Versions& versions_;
  const Draft& draft_;
  std::set<std::pair<std::string, std::uint64_t>> oids_of_ours_;  // With their types.
  std::map<std::string, std::uint64_t> ids_;
  Entries entries_;
};

}  // namespace

Entries ordered_entries(const Versions& versions, const Draft& draft) {
  return EntryNumberer(versions, draft).run();
}

}  // namespace agents::engines::postgres
