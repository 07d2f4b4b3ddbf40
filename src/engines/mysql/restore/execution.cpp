#include "engines/mysql/restore/execution.hpp"

#include <algorithm>

#include "base/errors.hpp"

namespace agents::engines::mysql {
namespace {

using enum ObjectType;

// Removes from `objects` those that `wanted` accepts, and returns them.
template <class Predicate>
std::vector<const Definition*> take_out(std::vector<const Definition*>& objects, Predicate wanted) {
  const auto rest =
      std::ranges::stable_partition(objects, [&](const Definition* o) { return wanted(*o); });
  std::vector<const Definition*> taken(objects.begin(), rest.begin());
  objects.erase(objects.begin(), rest.begin());
  return taken;
}

}  // namespace

Execution::Execution(Holder& holder, Link& catalog, Stage& stage, Refiller& refiller,
                     const Plan& plan, const State& present, const State& target, const Job& job)
    : holder_(holder),
      catalog_(catalog),
      stage_(stage),
      refiller_(refiller),
      plan_(plan),
      present_(present),
      target_(target),
      job_(job) {}

Result<std::vector<Obstacle>> Execution::run(bool has_rows) {
  has_rows_ = has_rows;
  if (!holder_.crossing().empty() && !plan_.is_empty()) TRY(drop_crossing_triggers());
  TRY(stage_.claim_names_of_checks(
      [&](const Definition& table, std::string_view sql) -> Result<void> {
        TRY(commit_rows());
        return holder_.editor_for(table).change(sql);
      }));
  std::vector<Swap> swaps = TRY(connect_swaps());
  for (const Swap& swap : swaps) {
    take_out(creates_, [&](const Definition& o) { return swap.creates(o); });
  }
  TRY(restore_what_stays());
  TRY(swap_tables(swaps));
  if (moves_tables()) TRY(alterer_.finish());
  TRY(create(creates_));
  TRY(holder_.editor().unlock());
  for (const Definition* table : plan_.creates) TRY(holder_.editor().unfold_checks(*table));
  return std::move(refused_);
}

// Then the tables can be locked for writing.
Result<void> Execution::drop_crossing_triggers() {
  TRY(holder_.editor().unlock());
  for (const Definition* object : plan_.drops) {
    if (object->type == kTrigger && holder_.crossing().contains(object->name))
      TRY(holder_.editor().drop(*object));
  }
  return holder_.lock_again(present_, "before the tables could be locked");
}

// One for each session that holds tables.
Result<std::vector<Swap>> Execution::connect_swaps() {
  Swap::Group plain;
  Swap::Group others;
  for (const Replacement& each : stage_.replacements()) {
    (&holder_.editor_for(*each.target) == &holder_.editor() ? others : plain).push_back(&each);
  }
  std::vector<Swap> swaps;
  if (Editor* editor = holder_.plain_editor())
    swaps.emplace_back(holder_.plain_link(), *editor, catalog_, plain, plan_);
  swaps.emplace_back(holder_.link(), holder_.editor(), catalog_, others, plan_);
  for (Swap& swap : swaps) TRY(swap.connect());
  return swaps;
}

// Any other step would do so silently, even one that fails.
Result<void> Execution::commit_rows() {
  if (!has_rows_ || has_committed_ || plan_.refills.empty()) return {};
  TRY(holder_.editor().commit());
  has_committed_ = true;
  return {};
}

// All under the first lock, so no other connection sees a table without its triggers.
Result<void> Execution::restore_what_stays() {
  const auto goes_with_its_table = [&](const Definition& trigger) {
    const Definition* returning = target_.inventory.find(kTrigger, trigger.name);
    return std::ranges::count(plan_.drops, present_.inventory.find(kTable, trigger.table)) > 0 &&
           std::ranges::count(creates_, returning) == 0;
  };
  const auto is_held = std::bind_front(&Execution::is_held_trigger, this);
  Objects triggers = take_out(drops_, is_held);
  // A trigger that fires could reach one of these.
  if (has_rows_ || plan_.refills.empty()) take_out(triggers, goes_with_its_table);
  TRY(commit_rows());
  TRY(alterer_.widen());
  const bool had_written = holder_.has_written();
  TRY(drop(triggers));
  if (!has_rows_) TRY(refill(triggers, had_written));
  TRY(set_counters());
  TRY(alterer_.reshape());
  if (!moves_tables()) TRY(alterer_.finish());
  for (const Definition* object : creates_) {
    // To alter the database would end the lock, which the swap still needs.
    if (is_held(*object) && !TRY(holder_.editor_for(*object).has_database_collation(
                                object->environment.database_collation))) {
      return {};
    }
  }
  return create(take_out(creates_, is_held));
}

Result<void> Execution::refill(const Objects& dropped_triggers, bool had_written) {
  const bool is_atomic = std::ranges::all_of(plan_.refills, [](const KeptTable& table) {
    return storage_of(*table.now) == Storage::kTransactional;
  });
  if (!is_atomic) holder_.count_as_written();
  const auto written = refiller_.write(plan_.refills, Refiller::Triggers::kDropped);
  if (written) {
    has_rows_ = true;
    return commit_rows();
  }
  const bool is_back = refiller_.take_back() && create(dropped_triggers) && refused_.empty();
  holder_.count_as_written(had_written || !is_back || !is_atomic);
  return Failure(written.error());
}

// Those of altered tables are the alterer's, and those of dropped ones do not matter.
Result<void> Execution::set_counters() {
  Editor& editor = holder_.editor();
  for (const Definition* relation : plan_.recounts) {
    TRY(relation->is_table() ? editor.reset_counter(*relation) : editor.set_counter(*relation));
  }
  for (const Definition* table : refiller_.recounted()) {
    const Definition* wanted = target_.inventory.find(kTable, table->name);
    if (wanted != nullptr && same_definition(*table, *wanted) && table->counter == wanted->counter)
      TRY(editor.reset_counter(*wanted));
  }
  return {};
}

Result<void> Execution::swap_tables(std::vector<Swap>& swaps) {
  take_out(drops_, [&](const Definition& o) { return holder_.editor_for(o).holds(o); });
  TRY(job_.context.check());
  holder_.heed_stop(false);  // To stop halfway would only leave tables missing.
  is_swapping_ = true;
  // All go before any is finished, since a trigger or a check may need a name that an old one has.
  Result<void> swapped;
  for (Swap& swap : swaps) swapped = swapped.and_then([&] { return swap.replace_tables(); });
  for (Swap& swap : swaps) {
    if (auto finished = swap.finish_replaced(); swapped) swapped = std::move(finished);
  }
  TRY(swapped);
  // The names that the other tables need, and those of their triggers.
  TRY(drop(take_out(drops_, [](const Definition& o) {
    return o.type == kTrigger || o.type == kView || !o.engine.empty();
  })));
  TRY(alterer_.rename());
  for (Swap& swap : swaps) TRY(swap.add_tables());
  is_swapping_ = false;
  holder_.heed_stop(true);
  return drop(drops_);
}

Result<void> Execution::drop(const Objects& objects) {
  for (const Definition* object : objects) {
    const bool returns = target_.inventory.find(object->type, object->name) != nullptr;
    if (!returns || !holder_.editor().replaces(*object))
      TRY(holder_.editor_for(*object).drop(*object));
  }
  return {};
}

Result<void> Execution::create(const Objects& objects) {
  for (const Definition* object : objects) {
    auto created = holder_.editor_for(*object).create(*object);
    if (created) continue;
    if (!is_refusal(created.error())) return created;
    refused_.push_back({*object, std::move(created.error())});
  }
  return {};
}

bool Execution::is_held_trigger(const Definition& object) {
  return object.type == kTrigger && holder_.editor_for(object).holds(object);
}

// If none comes, goes or is renamed, the alterations can be finished under the first lock.
bool Execution::moves_tables() const {
  return !plan_.renames.empty() || std::ranges::any_of(plan_.drops, &Definition::is_table) ||
         std::ranges::any_of(plan_.creates, &Definition::is_table);
}

}  // namespace agents::engines::mysql
