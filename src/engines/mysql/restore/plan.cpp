#include "engines/mysql/restore/plan.hpp"

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/checkpoint/time_zones.hpp"
#include "sql/exclusions.hpp"

namespace agents::engines::mysql {
namespace {

using enum ObjectType;

bool can_create(const Definition& object) {
  return !object.text.empty() && !object.broken;
}

class Planner {
 public:
  Planner(const State& present, const State& target, const Scope& scope)
      : present_(present), target_(target), scope_(scope) {}

  Result<Plan> run(const std::set<std::string>& renewed_triggers) {
    for (const Definition& object : present_.inventory.objects) decide(object);
    for (const Definition& object : target_.inventory.objects) {
      if (present_.inventory.find(object.type, object.name) == nullptr) fresh_.insert(&object);
    }
    TRY(renew_triggers(renewed_triggers));
    for (const Definition& object : target_.inventory.objects) {
      // A histogram goes with its table.
      const bool orphaned = object.type == kHistogram &&
                            fresh_.contains(target_.inventory.find(kTable, object.table));
      if ((fresh_.contains(&object) || orphaned) && can_create(object))
        plan_.creates.push_back(&object);
    }
    return std::move(plan_);
  }

 private:
  void decide(const Definition& now) {
    const Definition* wanted = target_.inventory.find(now.type, now.name);
    if (now.text.empty() || (wanted == nullptr && target_.inventory.unseen.contains(now.type))) {
      if (wanted == nullptr) plan_.spared.push_back(&now);
    } else if (wanted == nullptr) {
      plan_.drops.push_back(&now);
    } else if (can_create(*wanted)) {
      reconcile(now, *wanted);
    }
  }

  void reconcile(const Definition& now, const Definition& wanted) {
    const rows::Table* old_rows = covered_rows(present_, now, scope_);
    const rows::Table* new_rows = covered_rows(target_, wanted, scope_);
    const bool covered = old_rows != nullptr && new_rows != nullptr;
    const bool rows_differ = covered && old_rows->sum() != new_rows->sum();
    // No row can be deleted from an archive, and no id of a full-text document be used again.
    const bool only_grows = now.engine == "ARCHIVE" || contains(now.text, "`FTS_DOC_ID`");
    // Without a transaction, a write in place could fail half done. A history would not survive.
    const bool unprotected = covered && storage_of(now) == Storage::kPlain && !now.versioned &&
                             (rows_differ || now.counter != wanted.counter);
    // A deletion under another time zone than the row's would leave its entry in the index.
    const bool zoned = rows_differ && !ZoneProbe::of(now.name, now.text).aliases.empty();
    // Its expressions keep the mode of whoever opened it, and only a stand-in can be opened anew.
    const bool modal = rows_differ && !now.versioned && subtracts_unsigned(now);
    if (!same_definition(now, wanted) || (rows_differ && only_grows) || unprotected || zoned ||
        modal) {
      plan_.drops.push_back(&now);
      fresh_.insert(&wanted);
      return;
    }
    if (rows_differ) plan_.refills.push_back(&wanted);
    if (now.counter != wanted.counter && (covered || now.type == kSequence)) {
      plan_.recounts.push_back(&wanted);
    }
  }

  // Triggers cannot be switched off, so those that would fire are dropped and created again. So are
  // all that fire together with a changed one, which puts them back in their order.
  Result<void> renew_triggers(const std::set<std::string>& in_any_case) {
    std::set<std::pair<std::string, std::string>> disturbed;
    const auto disturb = [&](const Definition* object) {
      if (object->type == kTrigger) disturbed.emplace(object->table, object->event);
      if (!object->is_table()) return;
      for (const char* event : {"INSERT", "UPDATE", "DELETE"})
        disturbed.emplace(object->name, event);
    };
    std::ranges::for_each(plan_.drops, disturb);
    std::ranges::for_each(fresh_, disturb);
    for (const Definition& now : present_.inventory.objects) {
      if (now.type == kTrigger && in_any_case.contains(now.name)) disturb(&now);
    }
    for (const Definition* table : plan_.refills) {
      for (const char* event : {"INSERT", "DELETE"}) disturbed.emplace(table->name, event);
    }
    for (const Definition& now : present_.inventory.objects) {
      if (now.type != kTrigger || !disturbed.contains({now.table, now.event})) continue;
      if (std::ranges::count(plan_.drops, &now) > 0) continue;
      const Definition* wanted = target_.inventory.find(kTrigger, now.name);
      if (wanted == nullptr || !can_create(*wanted)) {
        return fail(ErrorCode::kConflict,
                    "the " + now.label() + " is in the way, and the checkpoint does not cover it",
                    {}, "drop it, roll back, and create it again");
      }
      plan_.drops.push_back(&now);
      fresh_.insert(wanted);
    }
    return {};
  }

  const State& present_;
  const State& target_;
  const Scope& scope_;
  Plan plan_;
  std::set<const Definition*> fresh_;
};

}  // namespace

Result<Plan> Plan::between(const State& present, const State& target, const Scope& scope,
                           const std::set<std::string>& renewed_triggers) {
  return Planner(present, target, scope).run(renewed_triggers);
}

bool same_definition(const Definition& a, const Definition& b) {
  return a.text == b.text && a.environment == b.environment && a.position == b.position;
}

bool subtracts_unsigned(const Definition& table) {
  if (!contains(table.text, " unsigned")) return false;
  const Tokens tokens = tokens_of(table);
  return std::ranges::adjacent_find(tokens, [](const sql::Token& a, const sql::Token& b) {
           return b.is("-") && !a.is("DEFAULT");
         }) != tokens.end();
}

const rows::Table* covered_rows(const State& state, const Definition& table, const Scope& scope) {
  const rows::Table* rows = table.is_table() ? state.table(table.name) : nullptr;
  return rows == nullptr || rows->excluded || sql::is_excluded(table.name, scope) ? nullptr : rows;
}

}  // namespace agents::engines::mysql
