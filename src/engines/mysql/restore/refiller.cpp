#include "engines/mysql/restore/refiller.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/checkpoint/capture.hpp"
#include "engines/mysql/restore/editor.hpp"

namespace agents::engines::mysql {
namespace {

// Triggers that write to each other's tables can make a few necessary.
constexpr int kMaxWritesToATable = 4;

const KeptTable* find_kept(const Plan& plan, const Definition& table) {
  for (const std::vector<KeptTable>* tables : {&plan.refills, &plan.alters}) {
    const auto found = std::ranges::find(*tables, &table, &KeptTable::now);
    if (found != tables->end()) return &*found;
  }
  return nullptr;
}

}  // namespace

Result<bool> Refiller::write(std::span<const KeptTable> tables, Triggers triggers) {
  absent_.clear();
  reaches_.clear();
  triggers_.clear();
  if (triggers == Triggers::kDropped) absent_.insert(plan_.drops.begin(), plan_.drops.end());
  for (const Definition& object : present_.inventory.objects) {
    if (object.type == ObjectType::kTrigger && !absent_.contains(&object))
      triggers_[object.table].push_back(&object);
  }
  has_stopped_short_ = has_fired_on_update_ = false;
  const auto updated = settle_all(tables, Renewal::kUpdate);
  if (updated || has_stopped_short_) return !has_stopped_short_;
  Error error = blame(updated.error());
  const Definition* first_culprit = culprit_;
  // A trigger that stamps every UPDATE, or forbids it, may have nothing against the other way.
  if (culprit_ != nullptr && has_fired_on_update_) {
    TRY(link_.run("ROLLBACK"));
    TRY(pin_settings(link_));
    const auto replaced = settle_all(tables, Renewal::kDeleteAndInsert);
    if (replaced || has_stopped_short_) return !has_stopped_short_;
    if (!is_refusal(replaced.error())) return Failure(replaced.error());
  }
  culprit_ = first_culprit;
  return Failure(std::move(error));
}

Result<void> Refiller::take_back() {
  link_.interrupt(false);
  TRY(link_.run("ROLLBACK"));
  TRY(pin_settings(link_));
  for (const Definition* table : recounted_) TRY(Editor(link_).reset_counter(*table));
  recounted_.clear();
  return {};
}

// A table comes before those that its triggers write, which expect these as the present has them.
Result<void> Refiller::settle_all(std::span<const KeptTable> tables, Renewal renewal) {
  due_.clear();
  writes_.clear();
  fired_.clear();
  for (const KeptTable& table : tables) due_[table.now] = {&table.rows, table.now};
  while (!due_.empty()) {
    const auto next = due_.extract(std::ranges::max_element(
        due_, {}, [&](const auto& each) { return count_reached(*each.first); }));
    culprit_ = next.mapped().origin;
    TRY(about_rows_of(*next.key(), link_, settle(*next.key(), next.mapped(), renewal)));
  }
  culprit_ = nullptr;
  return {};
}

// A table that is not refilled is to keep its rows, even if it is about to be dropped.
Result<void> Refiller::settle(const Definition& table, const Due& due, Renewal renewal) {
  const KeptTable* kept = find_kept(plan_, table);
  const rows::Table& goal = kept != nullptr ? *kept->wanted_rows : *present_.table(table.name);
  const RowFormat format = TRY(RowFormat::read(
      link_, table.name,
      kept != nullptr ? kept->alteration.surplus_columns : std::set<std::string>()));
  rows::Table found = format.table();
  if (due.rows == nullptr) {
    const auto scan = [&](const rows::LineSink& sink) { return format.scan(link_, sink); };
    found.pieces = TRY(store_rows(scan, goal.pieces, job_));
    if (found.sum() == goal.sum()) return {};
  }
  if (++writes_[&table] > kMaxWritesToATable)
    return fail(ErrorCode::kConflict, "its rows are changed again each time");
  if (!table.counter.empty()) recounted_.insert(&table);
  const auto watch = [&](std::string_view event) { return admit(table, event, due.origin); };
  TRY(write_rows(TRY(RowChannel::open(link_, format, watch)),
                 due.rows != nullptr ? *due.rows : found, goal,
                 triggers_on(table, "UPDATE").empty() ? Renewal::kUpdate : renewal, job_));
  // A trigger can change the session's settings too.
  return due_.contains(&table) ? pin_settings(link_) : verify_rows(link_, format, goal);
}

// Before each statement. The table's own rows are in doubt too, since a trigger can set NEW.
Result<void> Refiller::admit(const Definition& table, std::string_view event,
                             const Definition* origin) {
  for (const Definition* trigger : triggers_on(table, event)) {
    const TriggerReach& reach = reach_of(*trigger);
    has_stopped_short_ = std::ranges::any_of(
        plan_.drops, [&](const Definition* object) { return reach.triggers.contains(object); });
    if (has_stopped_short_) return fail(ErrorCode::kConflict, "a trigger is yet to be dropped");
    fired_.emplace(origin, trigger);
    has_fired_on_update_ |= event == "UPDATE";
    if (const std::string objection = objection_to(reach); !objection.empty()) {
      fired_[origin] = trigger;
      return fail(ErrorCode::kConflict, "it " + objection);
    }
    due_[&table] = {.origin = origin};
    for (const Definition* reached : reach.tables) {
      Due& due = due_[reached];
      due = {.origin = due.origin != nullptr ? due.origin : origin};
      if (!reached->counter.empty()) recounted_.insert(reached);
    }
  }
  return {};
}

std::string Refiller::objection_to(const TriggerReach& reach) const {
  if (!reach.hazard.empty()) return reach.hazard + ", which could not be taken back";
  for (const Definition* table : reach.tables) {
    if (covered_rows(present_, *table, job_.scope) == nullptr)
      return "writes the " + table->label() + ", whose rows are left out";
    if (!table->counter.empty() && !rights_.grant_of({"ALTER"}).empty())
      return "moves the counter of the " + table->label() + ", which takes ALTER to set back";
  }
  return {};
}

const TriggerReach& Refiller::reach_of(const Definition& trigger) {
  const auto [known, is_new] = reaches_.try_emplace(&trigger);
  if (is_new) {
    known->second =
        TriggerReach::of(trigger, present_.inventory, link_.address().database, absent_);
  }
  return known->second;
}

// Itself included, if it has triggers.
std::size_t Refiller::count_reached(const Definition& table) {
  std::set<const Definition*> reached;
  for (const Definition* trigger : triggers_on(table)) {
    reached.insert(&table);
    reached.insert(reach_of(*trigger).tables.begin(), reach_of(*trigger).tables.end());
  }
  return reached.size();
}

std::vector<const Definition*> Refiller::triggers_on(const Definition& table,
                                                     std::string_view event) const {
  const auto found = triggers_.find(table.name);
  if (found == triggers_.end()) return {};
  std::vector<const Definition*> triggers = found->second;
  std::erase_if(triggers,
                [&](const Definition* each) { return !event.empty() && each->event != event; });
  return triggers;
}

// Names the trigger behind a refusal, if there is one, and what would let the login suspend it.
Error Refiller::blame(Error error) {
  auto fired = fired_.find(culprit_);
  if (fired == fired_.end()) {
    fired = std::ranges::find_if(
        fired_, [&](const auto& each) { return reach_of(*each.second).tables.contains(culprit_); });
  }
  if (fired == fired_.end() || !is_refusal(error)) {
    culprit_ = nullptr;
    return error;
  }
  const Definition& trigger = *fired->second;
  const std::optional<Lack> lack = rights_.lack_to_create(trigger);
  const std::string why_not = lack ? ", since " + lack->reason : "";
  return fail(lack ? ErrorCode::kPermissionDenied : ErrorCode::kConflict, error.message,
              fmt::format("the {} fires and cannot be suspended{}: {}", trigger.label(), why_not,
                          error.cause),
              lack ? administrator_runs(lack->fix)
                   : "drop the trigger, roll back, and create it again")
      .value();
}

}  // namespace agents::engines::mysql
