#include "engines/mysql/restore/restore.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/checkpoint/capture.hpp"
#include "engines/mysql/checkpoint/time_zones.hpp"
#include "engines/mysql/checkpoint/upgrade.hpp"
#include "engines/mysql/restore/crossings.hpp"
#include "engines/mysql/restore/editor.hpp"
#include "engines/mysql/restore/losses.hpp"
#include "engines/mysql/restore/outcome.hpp"
#include "engines/mysql/restore/permission.hpp"
#include "engines/mysql/restore/proof.hpp"
#include "engines/mysql/restore/row_writer.hpp"
#include "engines/mysql/restore/stand_ins.hpp"
#include "engines/mysql/restore/swap.hpp"
#include "engines/mysql/sandbox/repointing.hpp"

namespace agents::engines::mysql {
namespace {

using enum ObjectType;
constexpr unsigned kViolatesGtidConsistency = 1785;  // MySQL's.

using Objects = std::vector<const Definition*>;

// Removes from `objects` those that `wanted` accepts, and returns them.
template <class Predicate>
Objects take_out(Objects& objects, Predicate wanted) {
  const auto rest =
      std::ranges::stable_partition(objects, [&](const Definition* o) { return wanted(*o); });
  Objects taken(objects.begin(), rest.begin());
  objects.erase(objects.begin(), rest.begin());
  return taken;
}

bool is_transactional(const Definition* table) {
  return storage_of(*table) == Storage::kTransactional;
}

// Another one would drop our stand-ins. A cluster may have no named locks, and then goes without.
Result<void> keep_other_restores_out(Link& link) {
  const Address& address = link.address();
  const auto got = link.value(fmt::format("SELECT GET_LOCK('agents_restore_{}', {})",
                                          Digest::of(address.database).hex().substr(0, 32),
                                          address.lock_timeout.count()));
  if (got.value_or("1") != "0") return {};
  return fail(ErrorCode::kBusy, "another rollback of the database is under way", {}, "try again");
}

class MysqlRestore final : public Restore {
 public:
  MysqlRestore(std::unique_ptr<Link> link, std::unique_ptr<Link> catalog, State target,
               bool is_first_format, const Job& job)
      : link_(std::move(link)),
        catalog_(std::move(catalog)),
        target_(std::move(target)),
        is_first_format_(is_first_format),
        job_(job),
        relay_(std::in_place, *link_, job_.context) {}

  MysqlRestore(const MysqlRestore&) = delete;
  MysqlRestore& operator=(const MysqlRestore&) = delete;

  ~MysqlRestore() override {
    if (stage_) std::ignore = clear_stage();
  }

  Result<void> lock() {
    TRY(keep_other_restores_out(*link_));
    // Nobody can lock or write a database that is read-only.
    if (catalog_->has_database()) present_.inventory.options = TRY(read_options(*catalog_));
    present_.inventory =
        TRY(present_.inventory.is_read_only() ? read_inventory(*catalog_) : lock_tables());
    return {};
  }

  Result<Manifest> capture() override {
    // Measured against the target, whatever is about to be replaced gets stored afresh.
    present_ = TRY(capture_held(std::move(present_.inventory), target_));
    found_ = TRY(save(present_));
    return found_;
  }

  Result<void> check() override {
    if (is_first_format_) target_ = TRY(upgraded(std::move(target_), present_, job_));
    plan_ = TRY(Plan::between(present_, target_, job_.scope));
    if (!crossing_.empty() && changes_objects()) {
      plan_ = TRY(Plan::between(present_, target_, job_.scope, crossing_));
    }
    TRY(check_nothing_is_lost(*link_, plain_session(), *catalog_, plan_, present_, target_, job_));
    TRY(check_permission(*catalog_, plan_, present_.inventory, target_.inventory));
    for (const Definition* table : plan_.refills) {
      TRY(check_rows(present_pieces(*table), *target_.table(table->name), job_));
    }
    for (const Definition* object : plan_.creates) {
      const rows::Table* rows = covered_rows(target_, *object, job_.scope);
      if (rows != nullptr) TRY(check_rows({}, *rows, job_));
    }
    return {};
  }

  Result<void> prepare() override { return cleared_on_failure(build()); }
  Result<Manifest> apply() override { return cleared_on_failure(put_in_place()); }

  bool has_written() const override {
    return editor_.has_written() || (plain_editor_ && plain_editor_->has_written());
  }
  std::vector<std::string> warnings() const override { return warnings_; }

 private:
  Result<void> build() {
    if (stage_) return {};
    const StopRelay relay(*catalog_, job_.context);
    stage_.emplace(*catalog_, plan_, present_, target_, job_);
    TRY(open_database());
    std::ignore = drop_stand_ins(*catalog_);  // Those that cannot be dropped are in nobody's way.
    if (plan_.creates.empty()) return {};
    TRY(stage_->create());
    // A new clone that cannot be completed is removed, and nothing is lost with it.
    if (present_.inventory.exists || link_->address().clone_of.empty()) {
      TRY(stage_->try_foreign_keys());
      TRY(try_programs(*catalog_, *stage_, plan_, target_.inventory));
    }
    return stage_->fill();
  }

  Result<Manifest> put_in_place() {
    TRY(build());
    if (!target_.inventory.exists) {
      if (plain_editor_) TRY(plain_editor_->unlock());
      if (present_.inventory.exists) TRY(editor_.drop_database());
      stage_.reset();
      return save_state(State(), job_.store);
    }
    if (!crossing_.empty() && changes_objects()) TRY(drop_crossing_triggers());
    TRY(stage_->claim_names_of_checks(std::bind_front(&MysqlRestore::editor_for, this)));
    std::vector<Swap> swaps = TRY(connect_swaps());
    drops_ = plan_.drops;
    creates_ = plan_.creates;
    for (const Swap& swap : swaps) {
      take_out(creates_, [&](const Definition& o) { return swap.creates(o); });
    }
    TRY(restore_what_stays());
    TRY(swap_tables(swaps));
    TRY(create(creates_));
    TRY(editor_.unlock());
    if (!plan_.creates.empty()) TRY(drop_stand_ins(*catalog_));
    for (const Definition* table : plan_.creates) TRY(unfold_checks(*table));
    for (const Definition* table : plan_.recounts) TRY(unfold_checks(*table));
    TRY(restore_options());
    stage_.reset();
    Outcome outcome = TRY(read_outcome(*link_, plan_, present_, target_, job_));
    std::ranges::move(outcome.shortfalls, std::back_inserter(warnings_));
    return has_written() ? save(std::move(outcome.state)) : found_;
  }

  // What cannot be cleared away, as when the server has died, leaves the restore unfinished.
  template <class T>
  Result<T> cleared_on_failure(Result<T> outcome) {
    if (outcome || !stage_) return outcome;
    if (!clear_stage() && (opened_ || !plan_.creates.empty())) editor_.count_as_written();
    stage_.reset();
    return outcome;
  }

  Result<Manifest> save(State state) {
    return save_state(as_in_original(std::move(state), link_->address()), job_.store);
  }

  std::span<const rows::Piece> present_pieces(const Definition& table) const {
    return present_.table(table.name)->pieces;
  }

  Link& plain_session() { return plain_session_ ? *plain_session_ : *link_; }

  Editor& editor_for(const Definition& object) {
    return plain_editor_ && plain_editor_->holds(object) ? *plain_editor_ : editor_;
  }

  Result<State> capture_held(Inventory inventory, const State& previous) {
    std::optional<StopRelay> relay;
    if (plain_session_) relay.emplace(*plain_session_, job_.context);
    return capture_locked(*link_, plain_session(), std::move(inventory), previous, job_);
  }

  // With GTIDs, no lock may hold tables with and without transactions, so a second session takes
  // the latter. Both ask at once, or a reader of both kinds could hold one and wait for the other.
  Result<void> hold(const std::vector<Definition>& relations) {
    if (!plain_session_) {
      auto locked = editor_.lock(relations);
      if (locked || link_->error_number() != kViolatesGtidConsistency) return locked;
      crossing_ = crossing_triggers(TRY(read_definitions(*catalog_)));
      if (!crossing_.empty()) return editor_.lock_for_reading(relations);
      plain_session_ = TRY(open_pinned(link_->address()));
      plain_editor_.emplace(*plain_session_);
    }
    const StopRelay relay(*plain_session_, job_.context);
    std::vector<Definition> transactional;
    std::vector<Definition> plain;
    for (const Definition& relation : relations) {
      (is_transactional(&relation) ? transactional : plain).push_back(relation);
    }
    TRY(editor_.ask_for_lock(transactional));
    auto plain_locked = plain_editor_->lock(plain);
    TRY(editor_.await_lock());
    return plain_locked;
  }

  bool changes_objects() const {
    return !plan_.drops.empty() || !plan_.creates.empty() || !plan_.refills.empty() ||
           !plan_.recounts.empty();
  }

  // Then the tables can be locked for writing.
  Result<void> drop_crossing_triggers() {
    TRY(editor_.unlock());
    for (const Definition* object : plan_.drops) {
      if (object->type == kTrigger && crossing_.contains(object->name)) TRY(editor_.drop(*object));
    }
    crossing_.clear();
    return lock_again("before the tables could be locked");
  }

  // Fails if anything but the triggers and the database's options has changed since capture().
  Result<void> lock_again(std::string_view moment) {
    const auto comparable = [](State state) {
      std::erase_if(state.inventory.objects,
                    [](const Definition& o) { return o.type == kTrigger; });
      state.inventory.options.clear();
      return snapshot_of(state);
    };
    const State again = TRY(capture_held(TRY(lock_tables()), present_));
    if (rows::equivalent_snapshots(comparable(present_), comparable(again), job_.scope)) return {};
    return fail(ErrorCode::kBusy, fmt::format("another connection wrote {}", moment), {},
                "try again");
  }

  // Some tables are read under further names, which only their definitions give.
  Result<Inventory> lock_tables() {
    Inventory held =
        TRY(read_held_inventory(*catalog_, std::bind_front(&MysqlRestore::hold, this)));
    const auto has_aliases = [](const Definition& object) {
      return object.is_table() && !ZoneProbe::of(object.name, object.text).aliases.empty();
    };
    if (std::ranges::none_of(held.objects, has_aliases)) return held;
    return read_held_inventory(*catalog_, [&](std::vector<Definition> relations) {
      for (Definition& relation : relations) {
        if (const Definition* known = held.find(relation.type, relation.name))
          relation.text = known->text;
      }
      return hold(relations);
    });
  }

  // Makes sure that there is a database to build in. clear_stage() can take that back.
  Result<void> open_database() {
    Editor builder(*catalog_);
    if (!present_.inventory.exists && target_.inventory.exists) {
      TRY(builder.create_database());
      opened_ = true;
      return link_->select_database();
    }
    const bool has_steps =
        changes_objects() || present_.inventory.options != target_.inventory.options;
    if (!present_.inventory.is_read_only() || !has_steps) return {};
    TRY(builder.set_read_only(false));
    opened_ = true;
    return lock_again("as soon as it was no longer read-only");
  }

  // After a failure. A replacement stays if its table may be gone.
  Result<void> clear_stage() {
    relay_.reset();
    link_.reset();  // With its locks.
    plain_session_.reset();
    const auto link = TRY(open_pinned(catalog_->address()));
    if (!swapping_) TRY(drop_stand_ins(*link));
    if (!opened_ || has_written()) return {};
    if (present_.inventory.exists) return Editor(*link).set_read_only(true);
    return TRY(read_definitions(*link)).empty() ? Editor(*link).drop_database() : Result<void>();
  }

  // All under the first lock, so no other connection sees a table without its triggers.
  Result<void> restore_what_stays() {
    const auto goes_with_its_table = [&](const Definition& trigger) {
      const Definition* returning = target_.inventory.find(kTrigger, trigger.name);
      return std::ranges::count(plan_.drops, present_.inventory.find(kTable, trigger.table)) > 0 &&
             std::ranges::count(creates_, returning) == 0;
    };
    const auto is_held_trigger = [&](const Definition& o) {
      return o.type == kTrigger && editor_for(o).holds(o);
    };
    Objects triggers = take_out(drops_, is_held_trigger);
    take_out(triggers, goes_with_its_table);
    const bool had_written = has_written();
    TRY(drop(triggers));
    if (auto refilled = refill(); !refilled) {
      link_->interrupt(false);
      const bool is_back = pin_settings(*link_) && link_->run("ROLLBACK") && create(triggers);
      if (is_back && std::ranges::all_of(plan_.refills, is_transactional)) {
        editor_.count_as_written(had_written);
        if (plain_editor_) plain_editor_->count_as_written(had_written);
      }
      return refilled;
    }
    if (!plan_.refills.empty()) TRY(editor_.commit());
    for (const Definition* relation : plan_.recounts) TRY(editor_.set_counter(*relation));
    for (const Definition* object : creates_) {
      // To alter the database would end the lock, which the swap still needs.
      if (is_held_trigger(*object) && !TRY(editor_for(*object).has_database_collation(
                                          object->environment.database_collation))) {
        return {};
      }
    }
    return create(take_out(creates_, is_held_trigger));
  }

  Result<void> refill() {
    for (const Definition* table : plan_.refills) {
      if (!is_transactional(table)) editor_.count_as_written();
      TRY(retitled(rewrite_rows(*link_, table->name, present_pieces(*table),
                                *target_.table(table->name), job_),
                   "cannot restore the " + table->label()));
    }
    return {};
  }

  // One for each session that holds tables.
  Result<std::vector<Swap>> connect_swaps() {
    Swap::Group plain;
    Swap::Group others;
    for (const Replacement& each : stage_->replacements()) {
      (&editor_for(*each.target) == &editor_ ? others : plain).push_back(&each);
    }
    std::vector<Swap> swaps;
    if (plain_editor_) swaps.emplace_back(*plain_session_, *plain_editor_, *catalog_, plain, plan_);
    swaps.emplace_back(*link_, editor_, *catalog_, others, plan_);
    for (Swap& swap : swaps) TRY(swap.connect());
    return swaps;
  }

  Result<void> swap_tables(std::vector<Swap>& swaps) {
    take_out(drops_, [&](const Definition& o) { return editor_for(o).holds(o); });
    TRY(job_.context.check());
    // To stop halfway would only leave tables missing.
    relay_.reset();
    link_->interrupt(false);
    if (plain_session_) plain_session_->interrupt(false);
    swapping_ = true;
    // All go before any is finished, since a trigger or a check may need a name that an old one
    // has.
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
    for (Swap& swap : swaps) TRY(swap.add_tables());
    swapping_ = false;
    relay_.emplace(*link_, job_.context);
    return drop(drops_);
  }

  // Any ALTER has MySQL fold constants in a table's checks, as in `bigint_column < 10 * 1024`. To
  // renew them copies the table, which would compute its generated values anew.
  Result<void> unfold_checks(const Definition& wanted) {
    if (link_->product().mariadb || names_of_checks(wanted).empty() ||
        contains(wanted.text, " GENERATED ALWAYS AS ")) {
      return {};
    }
    Definition reached{.name = wanted.name};
    TRY(show(*link_, reached));
    // If it fails, the outcome says that the table is printed in other words.
    if (reached.text != wanted.text) std::ignore = editor_.change(renewal_of_checks(wanted));
    return {};
  }

  Result<void> restore_options() {
    if (opened_) editor_.count_as_written();
    const std::string& options = target_.inventory.options;
    if (TRY(read_options(*link_)) == options) return {};
    TRY(editor_.set_database_options(options));
    return target_.inventory.is_read_only() ? editor_.set_read_only(true) : Result<void>();
  }

  Result<void> drop(const Objects& objects) {
    for (const Definition* object : objects) {
      const bool returns = target_.inventory.find(object->type, object->name) != nullptr;
      if (!returns || !editor_.replaces(*object)) TRY(editor_for(*object).drop(*object));
    }
    return {};
  }

  Result<void> create(const Objects& objects) {
    Result<void> outcome;  // One that the server rejects must not keep the others away.
    for (const Definition* object : objects) {
      auto created = editor_for(*object).create(*object);
      if (!created && created.error().code != ErrorCode::kEngine) return created;
      if (outcome) outcome = std::move(created);
    }
    return outcome;
  }

  std::unique_ptr<Link> link_;
  std::unique_ptr<Link> catalog_;  // A session that has locked tables can use no others.
  State target_;
  bool is_first_format_;
  Job job_;
  std::optional<StopRelay> relay_;
  Editor editor_{*link_};
  std::unique_ptr<Link> plain_session_;  // Null if the first holds all tables.
  std::optional<Editor> plain_editor_;
  std::set<std::string> crossing_;  // With these triggers, tables can only be locked for reading.
  State present_;
  Manifest found_;
  Plan plan_;
  std::optional<Stage> stage_;  // While there may be something to clear away.
  bool opened_ = false;         // The database was created, or made writable.
  bool swapping_ = false;
  Objects drops_;  // What is left of the plan's.
  Objects creates_;
  std::vector<std::string> warnings_;
};

}  // namespace

Result<std::unique_ptr<Restore>> begin_restore(const Address& address, const Manifest& target,
                                               const Job& job) {
  State state = TRY(load_state(target, job.store));
  auto link = TRY(open_pinned(address));
  state = as_in_clone(std::move(state), address, link->product());
  auto restore =
      std::make_unique<MysqlRestore>(std::move(link), TRY(open_pinned(address)), std::move(state),
                                     target.format == kFirstFormat, job);
  TRY(restore->lock());
  return restore;
}

}  // namespace agents::engines::mysql
