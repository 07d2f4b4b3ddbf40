#include "engines/postgres/checkpoint/comparable.hpp"

#include <algorithm>
#include <map>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/sandbox/stale_views.hpp"
#include "engines/postgres/schema/canonical_ddl.hpp"
#include "engines/postgres/schema/definitions.hpp"
#include "engines/postgres/schema/entry_index.hpp"
#include "engines/postgres/schema/index_constants.hpp"
#include "engines/postgres/schema/names.hpp"
#include "engines/postgres/schema/undumped.hpp"

namespace agents::engines::postgres {
namespace {

bool have_one_name(const Entry& one, const Entry& other) {
  return one.schema == other.schema && one.tag == other.tag;
}

bool sets_strings(const Entries& entries, std::string_view value) {
  const std::string setting = "SET standard_conforming_strings TO '" + std::string(value);
  return std::ranges::any_of(entries, [&](const Entry& entry) {
    return entry.type == "DATABASE PROPERTIES" && contains(entry.create, setting);
  });
}

// The first format has the text as pg_dump wrote it under the session's settings, and does not say
// what those were. Unless the database set them, they are taken to be as later.
void upgrade_entries(Entries& old, const Entries& later, const CapturePoint& point) {
  if (sets_strings(old, "off") ||
      (point.backslash_escapes && !sets_strings(old, "on") && !sets_strings(later, "off"))) {
    undouble_backslashes(old);
  }
  respell(old, point.version);
  postpone_defaults_that_name_indexes(old);
}

void replace_entries(rows::Snapshot& snapshot, const Entries& entries) {
  std::erase_if(snapshot.objects, [](const rows::Object& each) { return !each.note.empty(); });
  std::ranges::move(to_objects(entries), std::back_inserter(snapshot.objects));
}

}  // namespace

bool has_first_format(const rows::Snapshot& snapshot) {
  return snapshot.condition == Condition::kPresent &&
         snapshot.table(LargeObjects::kList) == nullptr;
}

// An invalid index cannot be copied, so it counts only within one database.
Result<WantedEntries> WantedEntries::of(const rows::Snapshot& target, const Entries& present,
                                        const CapturePoint& point) {
  WantedEntries wanted{.entries = TRY(to_entries(target.objects))};
  const CapturePoint then = CapturePoint::decode(target.note);
  const bool is_old = has_first_format(target);
  if (is_old && point.version != 0) {
    if (point.has_definitions_of(then)) return WantedEntries{.entries = present};
    upgrade_entries(wanted.entries, present, point);
  }
  const bool is_elsewhere = then.database() != point.database();
  const auto is_unknown = [&](const Entry& entry) {
    if (entry.type == kInvalidIndex) return is_old || is_elsewhere;
    return is_old && (entry.type == kLostIdentity || entry.type == kNullableColumn);
  };
  std::erase_if(wanted.entries, [&](const Entry& entry) {
    return is_unknown(entry) || !point.reach.covers(entry);
  });
  for (const Entry& entry : present) {
    const auto takes_its_name = [&](const Entry& other) { return have_one_name(entry, other); };
    if (!then.reach.covers(entry) ||
        (is_unknown(entry) &&
         (entry.type != kInvalidIndex || std::ranges::none_of(wanted.entries, takes_its_name)))) {
      wanted.spared.insert(entry.identity());
    }
  }
  return wanted;
}

Entries WantedEntries::without_spared(Entries present) const {
  std::erase_if(present, [&](const Entry& entry) { return spared.contains(entry.identity()); });
  return present;
}

Result<std::array<rows::Snapshot, 2>> load_comparable(const Manifest& one, const Manifest& other,
                                                      ChunkStore& store) {
  std::array<rows::Snapshot, 2> states;
  states[0] = TRY(rows::load_snapshot(one, kFormat, store));
  states[1] = TRY(rows::load_snapshot(other, kFormat, store));
  const bool second_is_older = has_first_format(states[1]);
  rows::Snapshot& older = second_is_older ? states[1] : states[0];
  rows::Snapshot& newer = second_is_older ? states[0] : states[1];
  const CapturePoint point = CapturePoint::decode(newer.note);
  const Entries entries = TRY(to_entries(newer.objects));
  const WantedEntries wanted = TRY(WantedEntries::of(older, entries, point));
  replace_entries(older, wanted.entries);
  replace_entries(newer, wanted.without_spared(entries));
  if (has_first_format(older)) std::erase_if(newer.tables, LargeObjects::is_part);
  keep_within(point.reach, older);
  keep_within(CapturePoint::decode(older.note).reach, newer);
  reveal_stale_views(older, point);
  reveal_stale_views(newer, CapturePoint::decode(older.note));
  return states;
}

std::set<std::string> keep_within(const Reach& reach, rows::Snapshot& snapshot) {
  std::set<std::string> removed;
  const auto is_beyond = [&](const auto& named) {
    std::string schema = schema_in(named.name);
    if (schema == "pg_catalog" || reach.covers(schema)) return false;
    removed.insert(std::move(schema));
    return true;
  };
  std::erase_if(snapshot.tables, is_beyond);
  std::erase_if(snapshot.counters, is_beyond);
  return removed;
}

Result<void> name_tables(const rows::Snapshot& before, const rows::Snapshot& after,
                         std::vector<ObjectChange>& changes) {
  if (changes.empty()) return {};
  std::map<std::pair<std::string, std::string>, std::string> tables;  // By type and name.
  for (const rows::Snapshot* state : {&before, &after}) {
    const EntryIndex entries(TRY(to_entries(state->objects)));
    for (const auto& [entry, key, table, needs] : entries.items()) {
      if (table.empty()) continue;
      if (!is_table_or_view(entry)) tables[{shown_type(entry), name_of(entry)}] = table;
      if (entry.type == "SEQUENCE") tables[{"sequence", name_of(entry)}] = table;
      const rows::Object mark = unpopulated(table);
      if (entry.type == "MATERIALIZED VIEW") tables[{mark.type, mark.name}] = table;
    }
  }
  for (ObjectChange& change : changes) change.table = tables[{change.type, change.name}];
  return {};
}

void mark_changed_secrets(const rows::Snapshot& before, rows::Snapshot& after) {
  for (rows::Object& object : after.objects) {
    const auto has_other_secret = [&](const rows::Object& old) {
      return old.definition == object.definition && old.unmasked != object.unmasked;
    };
    if (!object.unmasked.empty() && std::ranges::any_of(before.objects, has_other_secret)) {
      object.definition += "\n-- With another password";
    }
  }
}

}  // namespace agents::engines::postgres
