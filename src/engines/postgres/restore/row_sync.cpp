#include "engines/postgres/restore/row_sync.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <map>
#include <set>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/checkpoint/lock.hpp"
#include "engines/postgres/checkpoint/settings.hpp"
#include "engines/postgres/checkpoint/table_reader.hpp"
#include "engines/postgres/restore/keys.hpp"
#include "engines/postgres/restore/obstacles.hpp"
#include "engines/postgres/restore/row_statement.hpp"
#include "engines/postgres/schema/names.hpp"
#include "engines/postgres/sql/dialect.hpp"

namespace agents::engines::postgres {
namespace {

// Of a unique index, or an exclusion constraint.
bool is_clash(std::string_view state) {
  return state == "23505" || state == "23P01";
}

Result<void> in_savepoint(Link& link, const std::function<Result<void>()>& work) {
  TRY(link.run("SAVEPOINT written"));
  auto done = work();
  if (done) return link.run("RELEASE written");
  link.clean_up("ROLLBACK TO written; RELEASE written");
  return done;
}

// Takes each table with those that it refers to. Nothing if they form a circle.
std::optional<std::vector<std::string>> parents_first(
    std::map<std::string, std::set<std::string>> parents) {
  std::vector<std::string> order;
  while (!parents.empty()) {
    const auto ready =
        std::ranges::find_if(parents, [](const auto& each) { return each.second.empty(); });
    if (ready == parents.end()) return std::nullopt;
    const std::string& next = order.emplace_back(parents.extract(ready).key());
    for (auto& [oid, awaited] : parents) awaited.erase(next);
  }
  return order;
}

class RowWriter {
 public:
  RowWriter(const Stage& stage, std::span<const RowSync> tables, Keys keys, std::uint64_t horizon)
      : stage_(stage), link_(stage.link), keys_(std::move(keys)), horizon_(horizon) {
    for (const RowSync& table : tables) tables_.emplace(table.live->oid, table);
    find_groups();
  }

  // Rows can break a constraint that is NOT VALID, or that looks at the time or at other tables.
  Result<void> run(Builder& builder, const std::set<std::string>& restored) {
    for (;;) {
      auto done = in_savepoint(link_, [&] { return write_all(builder, restored); });
      if (done || !is_refusal(done.error())) return done;
      if (failed_ == nullptr) return done;
      if (!concede(link_.state())) return Failure(explained(std::move(done.error())));
    }
  }

 private:
  // Tables that foreign keys tie together, by their ids.
  using Group = std::vector<std::string>;
  using Changes = std::map<std::string, RowChanges>;

  void find_groups() {
    for (const Keys::Reference& key : keys_.references()) {
      for (const std::string& table : {key.child, key.parent}) references_[table].push_back(&key);
    }
    std::set<std::string> placed;
    for (const auto& [first, table] : tables_) {
      if (!placed.insert(first).second) continue;
      Group& group = groups_.emplace_back(Group{first});
      for (std::size_t i = 0; i < group.size(); ++i) {
        for (const Keys::Reference* key : references_[group[i]]) {
          const std::string& other = key->child == group[i] ? key->parent : key->child;
          if (tables_.contains(other) && placed.insert(other).second) group.push_back(other);
        }
      }
    }
  }

  bool has_others_tables() const {
    return std::ranges::any_of(tables_, [](const auto& each) { return !each.second.live->owned; });
  }

  bool concede(const std::string& state) {
    if (is_clash(state) && !holds_back_ && has_others_tables()) return holds_back_ = true;
    if (is_clash(state)) {
      concessions_.cascades = true;
      const std::size_t before = replaced_.size();
      replaced_.insert(failed_->begin(), failed_->end());
      return replaced_.size() > before;
    }
    if (stage_.is_target_unproven()) return false;
    if (state == "23503" || state == "23001")
      return !std::exchange(concessions_.foreign_keys, true);
    return is_violation(state) && !std::exchange(concessions_.checks, true);
  }

  Error explained(Error error) const {
    std::set<std::string> names;
    std::vector<const LiveTable*> tables;
    for (const std::string& oid : *failed_) {
      names.insert(tables.emplace_back(tables_.at(oid).live)->stored.name);
    }
    stage_.lessons.culprit = *names.begin();
    return blame_rows(stage_, tables,
                      retitled(std::move(error), "cannot restore the rows of " + some_of(names)));
  }

  Result<RowChanges> find_changes(const RowSync& table) const {
    const bool replaces = replaced_.contains(table.live->oid);
    RowChanges changes = TRY(
        RowChanges::find(link_, table, replaces ? std::nullopt : keys_.pairing(table), stage_.job));
    if (holds_back_ && table.live->owned) changes.keep_only_deletes();
    return changes;
  }

  Result<void> write_all(Builder& builder, const std::set<std::string>& restored) {
    failed_ = nullptr;
    Changes changes;
    for (const auto& [oid, table] : tables_) changes.emplace(oid, TRY(find_changes(table)));
    const auto write_groups = [&]() -> Result<void> {
      for (const Group& group : groups_) {
        failed_ = &group;
        TRY(write_or_make_room(group, changes));
      }
      failed_ = nullptr;
      return {};
    };
    return with_obstacles_suspended(stage_, builder, suspension_for(changes, restored),
                                    [&] { return as_the_user(link_, write_groups); });
  }

  // A cascade that finds no row still fires its table's statement triggers.
  Suspension suspension_for(const Changes& changes, const std::set<std::string>& restored) const {
    Suspension suspension{.concessions = concessions_,
                          .keys_will_hold = true,
                          .must_revalidate = stage_.is_target_unproven()};
    for (const auto& [oid, each] : changes) {
      suspension.tables[oid] = {(each.has_inserts() ? Writes::kInsert : 0) |
                                    (each.deletes() > 0 ? Writes::kDelete : 0) |
                                    (each.updated_columns().empty() ? 0 : Writes::kUpdate),
                                each.deletes()};
      if (stage_.is_target_unproven() && keys_.has_deferrable(oid))
        suspension.keys_will_hold = false;
    }
    for (const Keys::Reference& key : keys_.references()) {
      const auto parent = changes.find(key.parent);
      const auto child = changes.find(key.child);
      const bool takes_keys =
          parent != changes.end() &&
          (parent->second.deletes() > 0 || parent->second.updates(key.parent_column));
      const bool needs_keys = child != changes.end() && (child->second.has_inserts() ||
                                                         child->second.updates(key.child_column));
      if (takes_keys && key.acts)
        suspension.tables[key.child].events |= Writes::kDelete | Writes::kUpdate;
      if ((takes_keys && !restored.contains(key.child)) ||
          (needs_keys && !restored.contains(key.parent)) ||
          ((takes_keys || needs_keys) && stage_.is_target_unproven())) {
        suspension.keys_will_hold = false;
      }
    }
    return suspension;
  }

  // A unique index is checked row by row, so values that change places need a spare one first.
  Result<void> write_or_make_room(const Group& group, Changes& changes) {
    const auto has_updates = [&](const std::string& oid) {
      return !changes.at(oid).updated_columns().empty();
    };
    if (std::ranges::none_of(group, has_updates)) return write(group, changes);
    auto done = in_savepoint(link_, [&] { return write(group, changes); });
    if (done || !is_clash(link_.state())) return done;
    for (const Keys::Spare spare : {Keys::Spare::kNullOrHigh, Keys::Spare::kLow}) {
      done = in_savepoint(link_, [&] { return write_by_way_of(spare, group, changes); });
      if (done || !is_refusal(done.error())) return done;
    }
    return write(group, changes);  // To fail with the clash.
  }

  Result<void> write_by_way_of(Keys::Spare spare, const Group& group, const Changes& changes) {
    const auto reading = [&](const std::function<Result<void>()>& read) {
      return aside(link_, [&] { return pin_settings(link_).and_then(read); });
    };
    std::list<RowChanges> movers;
    RowStatement statement;
    TRY(reading([&]() -> Result<void> {
      for (const std::string& oid : group) {
        const std::string values = keys_.spare_values(changes.at(oid), spare);
        if (values.empty()) continue;
        const RowSync& table = tables_.at(oid);
        movers.push_back(
            TRY(RowChanges::find(link_, table, keys_.strict_pairing(table), stage_.job)));
        statement.add_assignments(movers.back(), values);
      }
      return {};
    }));
    TRY(statement.run(link_));

    std::list<rows::Table> moved;
    Changes rest;
    TRY(reading([&]() -> Result<void> {
      for (const std::string& oid : group) {
        RowSync table = tables_.at(oid);
        table.present = &moved.emplace_back(
            TRY(read_table(link_, *table.live, table.present, horizon_, stage_.job)));
        rest.emplace(oid, TRY(find_changes(table)));
      }
      return {};
    }));
    return write(group, rest);
  }

  // A table's deletes come first and its inserts last, so that each frees values for the next.
  Result<void> write(const Group& group, Changes& changes) {
    const std::optional<Group> later = order_of_inserts(group, changes);
    RowStatement statement;
    for (const std::string& oid : group) {
      statement.add_deletes(changes.at(oid));
      statement.add_updates(changes.at(oid));
      if (!later) statement.add_inserts(changes.at(oid));
    }
    TRY(statement.run(link_));
    for (const std::string& oid : later.value_or(Group()))
      TRY(copy_inserts(link_, changes.at(oid), *tables_.at(oid).live));
    return {};
  }

  // Parents first. Nothing if the other changes need the new rows, or those need each other.
  std::optional<Group> order_of_inserts(const Group& group, const Changes& changes) {
    std::map<std::string, std::set<std::string>> parents;
    for (const std::string& oid : group) {
      if (changes.at(oid).has_inserts()) parents[oid];
    }
    for (const std::string& oid : group) {
      const RowChanges& each = changes.at(oid);
      for (const Keys::Reference* key : references_[oid]) {
        if (!parents.contains(key->parent)) continue;
        if (key->parent == oid && (each.deletes() > 0 || each.updates(key->parent_column)))
          return std::nullopt;
        if (key->child == oid && each.updates(key->child_column)) return std::nullopt;
        if (key->parent != oid && each.has_inserts()) parents[oid].insert(key->parent);
      }
    }
    return parents_first(std::move(parents));
  }

  const Stage& stage_;
  Link& link_;
  Keys keys_;
  std::uint64_t horizon_;
  std::map<std::string, RowSync> tables_;
  std::map<std::string, std::vector<const Keys::Reference*>> references_;  // From or to each table.
  std::vector<Group> groups_;
  const Group* failed_ = nullptr;
  Concessions concessions_;
  // A trigger on another's table may add the very rows that ours are to get, so those wait.
  bool holds_back_ = false;
  std::set<std::string> replaced_;  // Their changed rows are deleted and inserted.
};

}  // namespace

Result<void> sync_rows(const Stage& stage, Builder& builder, std::span<const RowSync> tables,
                       const std::set<std::string>& restored, std::uint64_t horizon) {
  if (tables.empty()) return {};
  return RowWriter(stage, tables, TRY(Keys::read(stage.link, tables)), horizon)
      .run(builder, restored);
}

Error blame_rows(const Stage& stage, const std::vector<const LiveTable*>& tables, Error error) {
  std::vector<std::string> others;
  for (const LiveTable* table : tables) {
    if (table->owned) continue;
    others.push_back(table->sql_name);
    if (stage.job.scope.skip_unrestorable) stage.lessons.unrestorable.insert(table->stored.name);
  }
  if (others.empty()) return error;
  stage.lessons.is_hopeless = true;
  const std::string grant = error.code == ErrorCode::kPermissionDenied
                                ? fmt::format("GRANT INSERT, UPDATE, DELETE ON {} TO {}",
                                              join(others, ", "), kDialect.quote(stage.link.user()))
                                : grant_to_act_as_replica(stage.link);
  return advised(std::move(error),
                 Advice("have an administrator run: " + grant) + restore_the_rest());
}

}  // namespace agents::engines::postgres
