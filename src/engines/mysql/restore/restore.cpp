#include "engines/mysql/restore/restore.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "engines/mysql/checkpoint/upgrade.hpp"
#include "engines/mysql/merge/condition.hpp"
#include "engines/mysql/merge/constraints.hpp"
#include "engines/mysql/merge/state_merge.hpp"
#include "engines/mysql/restore/added_columns.hpp"
#include "engines/mysql/restore/concession.hpp"
#include "engines/mysql/restore/execution.hpp"
#include "engines/mysql/restore/losses.hpp"
#include "engines/mysql/restore/outcome.hpp"
#include "engines/mysql/restore/proof.hpp"
#include "engines/mysql/restore/stand_ins.hpp"
#include "engines/mysql/sandbox/repointing.hpp"

namespace agents::engines::mysql {
namespace {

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
               bool is_first_format, Merge* merge, const Job& job)
      : catalog_(std::move(catalog)),
        holder_(std::move(link), *catalog_, job),
        target_(std::move(target)),
        is_first_format_(is_first_format),
        merge_(merge),
        job_(job) {}

  MysqlRestore(const MysqlRestore&) = delete;
  MysqlRestore& operator=(const MysqlRestore&) = delete;

  ~MysqlRestore() override {
    if (stage_) std::ignore = clear_stage();
  }

  Result<void> lock() {
    TRY(keep_other_restores_out(holder_.link()));
    rights_ = TRY(Rights::load(*catalog_));
    // Nobody can lock or write a database that is read-only.
    if (catalog_->has_database()) present_.inventory.options = TRY(read_options(*catalog_));
    present_.inventory =
        TRY(present_.inventory.is_read_only() ? read_inventory(*catalog_) : holder_.lock());
    return {};
  }

  Result<Manifest> capture() override {
    // Measured against the target, whatever is about to be replaced gets stored afresh.
    present_ = TRY(holder_.capture(std::move(present_.inventory), target_));
    found_ = TRY(save(present_));
    if (merge_ != nullptr) TRY(aim_at_merge());
    return found_;
  }

  Result<std::optional<Manifest>> goal() const override {
    if (merge_ == nullptr) return std::nullopt;
    return TRY(save(target_));
  }

  Result<void> check() override {
    if (merge_ != nullptr && merge_->conflicts.blocking) return {};
    if (is_first_format_) target_ = TRY(upgraded(std::move(target_), present_, job_));
    return make_plan();
  }

  // To make the database writable, even for a moment, would let others write.
  Result<void> rehearse() override {
    if (!present_.inventory.is_read_only()) {
      is_rehearsal_ = true;
      TRY(prepare());
      if (stage_) TRY(retitled(clear_stage(), "cannot clear away the rehearsal"));
    }
    name_rebuilds();
    return {};
  }

  Result<void> prepare() override {
    auto built = cleared_on_failure(build());
    return !built && merge_ != nullptr && merge_->conflicts.blocking ? Result<void>() : built;
  }

  Result<Manifest> apply() override { return cleared_on_failure(put_in_place()); }

  bool has_written() const override { return holder_.has_written(); }
  std::vector<std::string> warnings() const override { return warnings_; }

 private:
  Result<void> aim_at_merge() {
    const Address& address = catalog_->address();
    const auto in_place = [&](State state) {
      return as_in_clone(std::move(state), address, catalog_->product());
    };
    const Server server = [&]() -> Result<Link*> { return &holder_.link(); };
    merge_->start_over();
    State merged = TRY(merge_states(found_, *merge_, server, job_));
    theirs_ = in_place(std::exchange(target_, in_place(merged)));
    // Translated there and back, an event that was enabled in a clone would stop.
    const Inventory ours = as_in_original({present_.inventory}, address).inventory;
    for (std::size_t i = 0; i < merged.inventory.objects.size(); ++i) {
      const Definition& object = merged.inventory.objects[i];
      const Definition* same = ours.find(object.type, object.name);
      if (same != nullptr && same->text == object.text)
        target_.inventory.objects[i].text = present_.inventory.find(object.type, object.name)->text;
    }
    return check_merged_rows();
  }

  // A result that is in conflict already may well be one that the server cannot judge.
  Result<void> check_merged_rows() {
    if (merge_ == nullptr || !present_.inventory.exists) return {};
    const bool was_blocked = merge_->conflicts.blocking;
    auto checked =
        check_constraints(holder_.link(), *catalog_, present_, theirs_, target_, *merge_, job_);
    return checked || (was_blocked && is_refusal(checked.error())) ? Result<void>() : checked;
  }

  Result<void> make_plan() {
    Plan::Terms terms{.product = catalog_->product(), .unalterable = unalterable_};
    terms.may_renew = [&](const Definition& trigger) { return !rights_.lack_to_create(trigger); };
    if (merge_ != nullptr && will_take_all_rows(present_, target_, terms.may_renew)) {
      // The merge that finishes an interrupted one must know which cells are yet to be filled.
      terms.may_add = [](const TableParts::Column& column, bool has_key) {
        return has_key && has_fixed_default(column);
      };
    }
    plan_ = TRY(Plan::between(present_, target_, terms, job_));
    if (!holder_.crossing().empty() && !plan_.is_empty()) {
      terms.renewed_triggers = holder_.crossing();
      plan_ = TRY(Plan::between(present_, target_, terms, job_));
    }
    TRY(check_nothing_is_lost(holder_.link(), holder_.plain_link(), *catalog_, plan_, present_,
                              target_, job_));
    std::vector<Obstacle> obstacles = plan_.obstacles;
    std::ranges::move(TRY(rights_.check(plan_, present_.inventory, target_.inventory)),
                      std::back_inserter(obstacles));
    if (!obstacles.empty()) return plan_around(obstacles);
    for (const Definition* object : plan_.creates) {
      const rows::Table* rows = covered_rows(target_, *object, job_.scope);
      if (rows != nullptr) TRY(check_rows(*rows, job_));
    }
    return {};
  }

  Result<void> plan_around(const std::vector<Obstacle>& obstacles) {
    if (!job_.scope.skip_unrestorable) return refuse(obstacles.front());
    const std::vector<std::string> left = give_way_to(obstacles, present_, plan_.renames, target_);
    if (left.empty()) return Failure(obstacles.front().error);
    warnings_.insert(warnings_.end(), left.begin(), left.end());
    TRY(check_merged_rows());
    return make_plan();
  }

  // A clone is of no use unless it is whole, and only a rollback can be asked to leave things.
  Failure refuse(const Obstacle& obstacle) const {
    Error error = obstacle.error;
    const bool is_rollback = merge_ == nullptr || !merge_->patches.back().base;
    if (is_rollback && !is_new_clone()) advise_also(error, restore_the_rest());
    return Failure(std::move(error));
  }

  bool is_new_clone() const {
    return !present_.inventory.exists && !catalog_->address().clone_of.empty();
  }

  Result<void> build() {
    if (stage_) return {};
    const StopRelay relay(*catalog_, job_.context);
    stage_.emplace(*catalog_, plan_, present_, target_, job_);
    TRY(open_database());
    while (!TRY(passes_trials())) {
    }
    return stage_->fill();
  }

  // If not, there is a new plan.
  Result<bool> passes_trials() {
    std::ignore = drop_stand_ins(*catalog_);  // Those that cannot be dropped are in nobody's way.
    if (TRY(rebuild(TRY(try_alterations(*catalog_, plan_, present_.inventory))))) return false;
    std::vector<Obstacle> obstacles = TRY(try_definitions());
    if (obstacles.empty()) {
      auto tried = try_rows();
      if (!tried && is_refusal(tried.error()) && TRY(rebuild(altered_refills()))) return false;
      obstacles = TRY(std::move(tried));
    }
    if (!obstacles.empty()) TRY(plan_around(obstacles));
    return obstacles.empty();
  }

  // Plans anew, without altering these. False if there are none.
  Result<bool> rebuild(std::set<std::string> tables) {
    if (tables.empty()) return false;
    unalterable_.merge(tables);
    TRY(make_plan());
    return true;
  }

  // They may refuse rows only for what they are now.
  std::set<std::string> altered_refills() const {
    std::set<std::string> names;
    for (const KeptTable& table : plan_.alters) {
      if (!table.events.empty()) names.insert(table.now->name);
    }
    return names;
  }

  Result<std::vector<Obstacle>> try_definitions() {
    stage_.emplace(*catalog_, plan_, present_, target_, job_);
    if (plan_.creates.empty()) return {};
    TRY(stage_->create());
    // One that cannot be completed is removed, and nothing is lost with it.
    if (is_new_clone()) return {};
    TRY(stage_->try_foreign_keys());
    return try_programs(*catalog_, *stage_, plan_, target_.inventory);
  }

  // If no trigger has to go first, this is the real thing, and only waits for its commit.
  Result<std::vector<Obstacle>> try_rows() {
    std::vector<KeptTable> ready;
    for (const KeptTable& table : plan_.refills) {
      if (is_ready_for_rows(table)) {
        ready.push_back(table);
      } else if (is_rehearsal_) {
        TRY(stage_->try_rows(table));
      }
    }
    const bool is_all = ready.size() == plan_.refills.size();
    // Rows that will be written a second time are only worth it for what a trigger may do.
    if (!is_all && !is_rehearsal_)
      std::erase_if(ready, [&](const KeptTable& table) { return !has_triggers(*table.now); });
    const auto written = refiller_.write(ready, Refiller::Triggers::kStillThere);
    has_rows_ = is_all && written.value_or(false);
    if (!written && !is_refusal(written.error())) return Failure(written.error());
    if (!has_rows_) TRY(refiller_.take_back());
    if (written) return {};
    if (refiller_.culprit() == nullptr) return Failure(written.error());
    return std::vector<Obstacle>{{*refiller_.culprit(), written.error()}};
  }

  bool has_triggers(const Definition& table) const {
    return std::ranges::any_of(present_.inventory.objects, [&](const Definition& object) {
      return object.type == ObjectType::kTrigger && object.table == table.name;
    });
  }

  bool is_ready_for_rows(const KeptTable& table) const {
    const auto would_fire = [&](const Definition* object) {
      return object->table == table.now->name && table.events.contains(object->event);
    };
    return holder_.crossing().empty() && table.alteration.insertions.empty() &&
           storage_of(*table.now) == Storage::kTransactional &&
           std::ranges::none_of(plan_.drops, would_fire);
  }

  Result<Manifest> put_in_place() {
    TRY(build());
    if (!target_.inventory.exists) return drop_database();
    execution_.emplace(holder_, *catalog_, *stage_, refiller_, plan_, present_, target_, job_);
    const std::vector<Obstacle> refused = TRY(execution_->run(has_rows_));
    if (!refused.empty() && !job_.scope.skip_unrestorable) return refuse(refused.front());
    if (!plan_.creates.empty()) TRY(drop_stand_ins(*catalog_));
    TRY(restore_options());
    stage_.reset();
    name_rebuilds();
    for (const Obstacle& each : refused)
      warnings_.push_back(each.error.message + ": " + each.error.cause);
    Outcome outcome = TRY(read_outcome(holder_.link(), plan_, refused, present_, target_, job_));
    std::ranges::move(outcome.shortfalls, std::back_inserter(warnings_));
    return has_written() ? save(std::move(outcome.state)) : found_;
  }

  Result<Manifest> drop_database() {
    if (Editor* editor = holder_.plain_editor()) TRY(editor->unlock());
    if (present_.inventory.exists) TRY(holder_.editor().drop_database());
    stage_.reset();
    return save_state(State(), job_.store);
  }

  void name_rebuilds() {
    for (const Definition* object : plan_.creates) {
      if (object->is_table() && present_.inventory.find(object->type, object->name) != nullptr)
        warnings_.push_back("the " + object->label() + " is rebuilt, with all of its rows");
    }
  }

  Result<Manifest> save(State state) const {
    return save_state(as_in_original(std::move(state), catalog_->address()), job_.store);
  }

  // Makes sure that there is a database to build in. clear_stage() can take that back.
  Result<void> open_database() {
    Editor builder(*catalog_);
    if (!present_.inventory.exists && target_.inventory.exists) {
      TRY(builder.create_database());
      opened_ = true;
      return holder_.link().select_database();
    }
    const bool has_steps =
        !plan_.is_empty() || present_.inventory.options != target_.inventory.options;
    if (!present_.inventory.is_read_only() || !has_steps) return {};
    TRY(builder.set_read_only(false));
    opened_ = true;
    TRY(holder_.lock_again(present_, "as soon as it was no longer read-only"));
    return holder_.crossing().empty() ? Result<void>() : make_plan();
  }

  Result<void> restore_options() {
    Editor& editor = holder_.editor();
    if (opened_) editor.count_as_written();
    const std::string& options = target_.inventory.options;
    if (TRY(read_options(holder_.link())) == options) return {};
    TRY(editor.set_database_options(options));
    return target_.inventory.is_read_only() ? editor.set_read_only(true) : Result<void>();
  }

  // What cannot be cleared away, as when the server has died, leaves the restore unfinished.
  template <class T>
  Result<T> cleared_on_failure(Result<T> outcome) {
    if (outcome || !stage_) return outcome;
    const std::shared_ptr<const Conflicts> broken = std::move(outcome.error().conflicts);
    const bool has_built = opened_ || !plan_.creates.empty() || !plan_.alters.empty();
    if (!clear_stage() && has_built) holder_.count_as_written();
    if (broken && merge_ != nullptr && !has_written()) merge_->block(broken->listed.at(0));
    return outcome;
  }

  // After a failure or a rehearsal. A replacement stays if its table may be gone.
  Result<void> clear_stage() {
    stage_.reset();
    holder_.heed_stop(false);
    auto taken_back = has_written() ? Result<void>() : refiller_.take_back();
    if (!taken_back && !refiller_.recounted().empty()) holder_.count_as_written();
    holder_.disconnect();
    const auto link = TRY(open_pinned(catalog_->address()));
    if (!execution_ || !execution_->is_swapping()) TRY(drop_stand_ins(*link));
    if (!opened_ || has_written()) return taken_back;
    if (present_.inventory.exists) return Editor(*link).set_read_only(true);
    return TRY(read_definitions(*link)).empty() ? Editor(*link).drop_database() : Result<void>();
  }

  std::unique_ptr<Link> catalog_;  // A session that has locked tables can use no others.
  Holder holder_;
  State target_;  // In a merge, theirs stands in for it until the present is captured.
  bool is_first_format_;
  Merge* merge_;  // Null in a plain restore.
  State theirs_;
  Job job_;
  Rights rights_;
  State present_;
  Manifest found_;
  std::set<std::string> unalterable_;  // As trials have shown.
  Plan plan_;
  std::optional<Stage> stage_;  // While there may be something to clear away.
  Refiller refiller_{holder_.link(), plan_, present_, rights_, job_};
  std::optional<Execution> execution_;
  bool is_rehearsal_ = false;
  bool opened_ = false;    // The database was created, or made writable.
  bool has_rows_ = false;  // The refiller's open transaction has all of the plan's.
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
                                     target.format == kFirstFormat, nullptr, job);
  TRY(restore->lock());
  return restore;
}

Result<std::unique_ptr<Restore>> begin_merge(const Address& address, Merge& merge, const Job& job) {
  if (!merge.selection.where.empty()) TRY(check_condition(address, merge.selection.where));
  State theirs = TRY(load_state(merge.patches.back().theirs, job.store));
  auto link = TRY(open_pinned(address));
  auto restore = std::make_unique<MysqlRestore>(std::move(link), TRY(open_pinned(address)),
                                                std::move(theirs), false, &merge, job);
  TRY(restore->lock());
  return restore;
}

}  // namespace agents::engines::mysql
