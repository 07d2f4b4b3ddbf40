#include "engines/mysql/restore/plan.hpp"

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/checkpoint/projection.hpp"
#include "engines/mysql/checkpoint/time_zones.hpp"
#include "engines/mysql/restore/added_columns.hpp"
#include "engines/mysql/restore/row_writer.hpp"
#include "sql/exclusions.hpp"

namespace agents::engines::mysql {
namespace {

using enum ObjectType;

bool can_create(const Definition& object) {
  return !object.text.empty() && !object.broken;
}

// No row can be deleted from an archive, and no id of a full-text document be used again.
bool only_grows(const Definition& table) {
  return table.engine == "ARCHIVE" || contains(table.text, "`FTS_DOC_ID`");
}

// An ALTER may copy the table, which would compute its generated values anew, or lose its history.
// A stand-in cannot use a sequence while that is locked.
bool can_alter(const Definition& table) {
  return table.is_table() && can_create(table) && storage_of(table) == Storage::kTransactional &&
         !table.versioned && !only_grows(table) && !subtracts_unsigned(table) &&
         !contains(table.text, "nextval(") &&
         ZoneProbe::of(table.name, table.text).selection.empty();
}

// Pieces that then equal the target's share their chunks.
Result<rows::Table> without_columns(const rows::Table& table, const std::set<std::string>& surplus,
                                    const rows::Table& target, const Job& job) {
  std::vector<rows::Column> columns = table.columns;
  std::erase_if(columns, [&](const rows::Column& column) { return surplus.contains(column.name); });
  return projected(table, std::move(columns), target.pieces, job);
}

class Planner {
 public:
  Planner(const State& present, const State& target, const Plan::Terms& terms, const Job& job)
      : present_(present), target_(target), terms_(terms), job_(job) {}

  Result<Plan> run() {
    for (const Definition& object : target_.inventory.objects) {
      if (present_.inventory.find(object.type, object.name) == nullptr) fresh_.insert(&object);
    }
    find_renames();
    for (const Definition& object : present_.inventory.objects) TRY(decide(object));
    renew_triggers();
    for (const Definition& object : target_.inventory.objects) {
      if ((fresh_.contains(&object) || is_lost_histogram(object)) && can_create(object))
        plan_.creates.push_back(&object);
    }
    return std::move(plan_);
  }

 private:
  // Any pairing ends exactly, since rows and definitions are compared. A good one saves work.
  void find_renames() {
    if (target_.inventory.unseen.contains(kTable)) return;
    for (const bool with_same_rows : {true, false}) {
      for (const Definition& now : present_.inventory.objects) {
        if (!now.is_table() || plan_.renames.contains(now.name) ||
            target_.inventory.find(kTable, now.name) != nullptr) {
          continue;
        }
        const auto wanted = std::ranges::find_if(
            fresh_, [&](const Definition* each) { return can_become(now, *each, with_same_rows); });
        if (wanted == fresh_.end()) continue;
        plan_.renames[now.name] = (*wanted)->name;
        fresh_.erase(wanted);
      }
    }
  }

  bool can_become(const Definition& now, const Definition& wanted, bool with_same_rows) const {
    const rows::Table* old_rows = covered_rows(present_, now, job_.scope);
    const rows::Table* new_rows = covered_rows(target_, wanted, job_.scope);
    if (old_rows == nullptr || new_rows == nullptr) return false;
    const auto is_there = [&](const rows::Column& column) {
      return std::ranges::count(old_rows->columns, column.name, &rows::Column::name) > 0;
    };
    const auto is_its_histogram = [&](const Definition& object) {
      return object.type == kHistogram && object.table == now.name;
    };
    if (!std::ranges::all_of(new_rows->columns, is_there) ||
        (with_same_rows && old_rows->sum() != new_rows->sum()) ||
        std::ranges::any_of(present_.inventory.objects, is_its_histogram)) {
      return false;
    }
    const auto alteration = alteration_between(now, wanted, {{now.name, wanted.name}});
    return alteration && alteration->insertions.empty() && !alteration->loosens &&
           !alteration->renames_columns;
  }

  std::optional<Alteration> alteration_between(const Definition& now, const Definition& wanted,
                                               const Renames& renames) const {
    if (terms_.unalterable.contains(now.name) || !can_alter(now) || !can_alter(wanted))
      return std::nullopt;
    return Alteration::between(now, wanted, terms_.product, renames);
  }

  const std::string& final_name(const std::string& table) const {
    const auto renamed = plan_.renames.find(table);
    return renamed == plan_.renames.end() ? table : renamed->second;
  }

  Result<void> decide(const Definition& now) {
    const Definition* wanted =
        target_.inventory.find(now.type, now.is_table() ? final_name(now.name) : now.name);
    if (now.text.empty() || (wanted == nullptr && target_.inventory.unseen.contains(now.type))) {
      if (wanted == nullptr) plan_.spared.push_back(&now);
    } else if (wanted == nullptr) {
      plan_.drops.push_back(&now);
    } else if (can_create(*wanted) && !TRY(keep(now, *wanted))) {
      plan_.drops.push_back(&now);
      fresh_.insert(wanted);
    }
    return {};
  }

  // False if the object has to be made anew.
  Result<bool> keep(const Definition& now, const Definition& wanted) {
    const bool is_same =
        now.name == wanted.name && same_definition(after_renames(now, plan_.renames), wanted);
    const rows::Table* old_rows = covered_rows(present_, now, job_.scope);
    KeptTable table{&now, &wanted, covered_rows(target_, wanted, job_.scope)};
    if (old_rows == nullptr || table.wanted_rows == nullptr) {
      if (is_same && now.type == kSequence && now.counter != wanted.counter)
        plan_.recounts.push_back(&wanted);
      return is_same;
    }
    if (!is_same) {
      std::optional<Alteration> alteration = alteration_between(now, wanted, plan_.renames);
      if (!alteration) return false;
      table.alteration = std::move(*alteration);
    }
    table.rows =
        TRY(without_columns(*old_rows, table.alteration.surplus_columns, *table.wanted_rows, job_));
    if (!may_add(table.alteration.added_columns, wanted, table.rows)) return false;
    table.rows = TRY(with_added_columns(std::move(table.rows), table.alteration.added_columns,
                                        wanted, *table.wanted_rows, job_));
    const bool rows_differ = table.rows.sum() != table.wanted_rows->sum();
    // Without a transaction, a write in place could fail half done. A history would not survive.
    const bool is_unprotected =
        storage_of(now) == Storage::kPlain && !now.versioned && !terms_.refills_plain_tables;
    if (is_unprotected && (rows_differ || now.counter != wanted.counter)) return false;
    if (rows_differ && (table.alteration.loosens || !can_refill(now))) return false;
    if (rows_differ) {
      table.events = TRY(events_between(now, table.rows, *table.wanted_rows, job_));
      plan_.refills.push_back(table);
    }
    if (!is_same) {
      plan_.alters.push_back(std::move(table));
    } else if (now.counter != wanted.counter) {
      plan_.recounts.push_back(&wanted);
    }
    return true;
  }

  bool may_add(const std::set<std::string>& columns, const Definition& wanted,
               const rows::Table& old_rows) const {
    if (columns.empty()) return true;
    const TableParts parts = TableParts::of(wanted.text);
    return terms_.may_add && std::ranges::all_of(columns, [&](const std::string& name) {
             const TableParts::Column* column = parts.column(name);
             return column != nullptr && terms_.may_add(*column, !old_rows.key.empty());
           });
  }

  static bool can_refill(const Definition& table) {
    // A deletion under another time zone than the row's would leave its entry in the index.
    const bool is_zoned = !ZoneProbe::of(table.name, table.text).aliases.empty();
    // Its expressions keep the mode of whoever opened it, and only a stand-in can be opened anew.
    const bool is_modal = !table.versioned && subtracts_unsigned(table);
    return !only_grows(table) && !is_zoned && !is_modal;
  }

  // A histogram goes with its table, and with many a change of it.
  bool is_lost_histogram(const Definition& object) const {
    if (object.type != kHistogram) return false;
    const Definition* table = target_.inventory.find(kTable, object.table);
    return fresh_.contains(table) ||
           std::ranges::count(plan_.alters, table, &KeptTable::wanted) > 0;
  }

  // Null if the checkpoint cannot create it.
  const Definition* renewal_of(const Definition& trigger) const {
    const Definition* wanted = target_.inventory.find(kTrigger, trigger.name);
    return wanted != nullptr && can_create(*wanted) ? wanted : nullptr;
  }

  // Triggers cannot be switched off, so those that would fire are dropped and created again, if the
  // login may. All that fire together with a changed one must be, to get back into their order.
  void renew_triggers() {
    using Occasion = std::pair<std::string, std::string>;
    const auto occasion_of = [&](const Definition& trigger) {
      return Occasion(final_name(trigger.table), trigger.event);
    };
    std::vector<const Definition*> staying;
    for (const Definition& now : present_.inventory.objects) {
      if (now.type == kTrigger && std::ranges::count(plan_.drops, &now) == 0)
        staying.push_back(&now);
    }
    std::set<Occasion> disturbed;
    for (const KeptTable& table : plan_.refills) {
      for (const std::string& event : table.events) disturbed.emplace(table.wanted->name, event);
    }
    for (const Definition* now : staying) {
      if (renewal_of(*now) == nullptr || !terms_.may_renew(*now))
        disturbed.erase(occasion_of(*now));
    }
    const auto disturb = [&](const Definition* object) {
      if (object->type == kTrigger) disturbed.insert(occasion_of(*object));
      if (!object->is_table()) return;
      for (const char* event : {"INSERT", "UPDATE", "DELETE"})
        disturbed.emplace(object->name, event);
    };
    std::ranges::for_each(plan_.drops, disturb);
    std::ranges::for_each(fresh_, disturb);
    for (const Definition* now : staying) {
      if (terms_.renewed_triggers.contains(now->name)) disturb(now);
    }
    for (const Definition* now : staying) {
      if (disturbed.contains(occasion_of(*now))) renew(*now);
    }
  }

  void renew(const Definition& trigger) {
    if (const Definition* wanted = renewal_of(trigger)) {
      plan_.drops.push_back(&trigger);
      fresh_.insert(wanted);
      return;
    }
    const Failure refusal =
        fail(ErrorCode::kConflict,
             "the " + trigger.label() + " is in the way, and the checkpoint does not cover it", {},
             "drop it, roll back, and create it again");
    plan_.obstacles.push_back({trigger, refusal.value()});
  }

  const State& present_;
  const State& target_;
  const Plan::Terms& terms_;
  Job job_;
  Plan plan_;
  std::set<const Definition*> fresh_;
};

}  // namespace

Result<Plan> Plan::between(const State& present, const State& target, const Terms& terms,
                           const Job& job) {
  return Planner(present, target, terms, job).run();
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
