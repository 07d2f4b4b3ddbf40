#include "engines/mysql/restore/swap.hpp"

#include <fmt/core.h>
#include <mysqld_error.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/restore/lock_queue.hpp"

namespace agents::engines::mysql {
namespace {

// Dropping a large table takes longer than any lock is waited for.
constexpr std::string_view kWaitLong = "SET lock_wait_timeout = 3600";

std::string rename_statement(std::span<const Replacement* const> group) {
  std::vector<std::string> pairs;
  for (const Replacement* each : group) {
    pairs.push_back(each->draft.name + " TO " + quote_name(each->target->name));
  }
  return "RENAME TABLE " + join(pairs, ", ");
}

std::vector<Definition> targets_of(std::span<const Replacement* const> group) {
  std::vector<Definition> targets;
  for (const Replacement* each : group) targets.push_back(*each->target);
  return targets;
}

bool is_trigger_on(const Definition& object, std::span<const Replacement* const> group) {
  return object.type == ObjectType::kTrigger &&
         std::ranges::any_of(
             group, [&](const Replacement* each) { return each->target->name == object.table; });
}

// Once MySQL has dropped a locked parent and its child, it fails to open the child again.
Result<void> drop_locked(Link& locked, Editor& holder, const std::vector<std::string>& tables) {
  auto dropped = holder.change("DROP TABLE " + join(tables, ", "));
  if (dropped || locked.error_number() != ER_NO_SUCH_TABLE)
    return retitled(std::move(dropped), "cannot drop the tables");
  holder.count_as_written();
  return {};
}

}  // namespace

Swap::Swap(Link& locked, Editor& holder, Link& renamer, const Group& replacements, const Plan& plan)
    : locked_(locked), holder_(holder), renamer_(renamer), plan_(plan) {
  for (const Definition* object : plan.drops) {
    if (!object->engine.empty() && holder.holds(*object))
      old_tables_.push_back(quote_name(object->name));
  }
  for (const Replacement* each : replacements) {
    (holder.holds(*each->target) ? replacing_ : added_).push_back(each);
  }
}

bool Swap::creates(const Definition& object) const {
  return !object.engine.empty() || is_trigger_on(object, replacing_) ||
         is_trigger_on(object, added_);
}

Result<void> Swap::connect() {
  if (needs_lock(replacing_)) finishing_link_ = TRY(open_pinned(locked_.address()));
  return {};
}

Result<void> Swap::replace_tables() {
  if (old_tables_.empty()) return holder_.unlock();
  if (replacing_.empty()) {
    TRY(drop_locked(locked_, holder_, old_tables_));
    return holder_.unlock();
  }
  const std::string renamer_id = TRY(renamer_.value("SELECT CONNECTION_ID()"));
  TRY(renamer_.run(kWaitLong));
  TRY(renamer_.start(rename_statement(replacing_)));
  const auto queued = wait_until_queued(locked_, renamer_, renamer_id);
  if (renamer_.has_answer())
    return retitled(renamer_.await_answer(), "cannot rename the new tables");
  const auto dropped = queued.and_then([&]() -> Result<void> {
    if (finishing_link_) {
      const std::string id = TRY(finishing_link_->value("SELECT CONNECTION_ID()"));
      TRY(finisher_.emplace(*finishing_link_).ask_for_lock(targets_of(replacing_)));
      TRY(wait_until_queued(locked_, *finishing_link_, id));
    }
    return drop_locked(locked_, holder_, old_tables_);
  });
  const auto unlocked = holder_.unlock();
  auto renamed = renamer_.await_answer();
  is_finisher_in_ = finisher_ && finisher_->await_lock();
  if (!renamed) {
    if (std::exchange(is_finisher_in_, false)) TRY(finisher_->unlock());
    renamed = rename_what_is_left(replacing_);
  }
  TRY(dropped);
  TRY(unlocked);
  is_replaced_ = renamed.has_value();
  return renamed;
}

Result<void> Swap::finish_replaced() {
  if (!is_replaced_ || !finisher_) return {};
  return is_finisher_in_ ? finish_under_lock(*finisher_, replacing_)
                         : lock_and_finish(*finisher_, replacing_);
}

Result<void> Swap::add_tables() {
  if (!added_.empty()) {
    holder_.count_as_written();
    if (!renamer_.run(rename_statement(added_))) TRY(rename_what_is_left(added_));
  }
  if (needs_lock(added_)) TRY(lock_and_finish(holder_, added_));
  for (const Group* group : {&replacing_, &added_}) {
    for (const Replacement* each : *group) {
      if (!completes_under_lock(*each)) TRY(complete(holder_, *each));
    }
  }
  return {};
}

// One at a time, so that one which fails keeps no other away.
Result<void> Swap::rename_what_is_left(const Group& group) {
  Result<void> outcome;
  for (const Replacement* each : group) {
    auto renamed = retitled(
        renamer_.run(rename_statement({&each, 1})),
        fmt::format("cannot rename '{}' to the {}", each->draft.name, each->target->label()));
    if (outcome) outcome = std::move(renamed);
  }
  return outcome;
}

// With GTIDs, no lock may hold tables with and without transactions.
Result<void> Swap::lock_and_finish(Editor& editor, const Group& group) {
  if (editor.lock(targets_of(group))) return finish_under_lock(editor, group);
  for (const Replacement* each : group) {
    const Group one = {each};
    if (!needs_lock(one)) continue;
    TRY(editor.lock(targets_of(one)));
    TRY(finish_under_lock(editor, one));
  }
  return {};
}

Result<void> Swap::finish_under_lock(Editor& editor, const Group& group) {
  for (const Replacement* each : group) {
    if (completes_under_lock(*each)) TRY(complete(editor, *each));
  }
  for (const Definition* object : plan_.creates) {
    if (is_trigger_on(*object, group)) TRY(editor.create(*object));
  }
  return editor.unlock();
}

Result<void> Swap::complete(Editor& editor, const Replacement& replacement) {
  const std::vector<std::string>& clauses = replacement.draft.completion;
  if (clauses.empty()) return {};
  return retitled(editor.change(fmt::format("ALTER {} {}", replacement.target->reference(),
                                            join(clauses, ", "))),
                  "cannot complete the " + replacement.target->label());
}

// The server would want the lock to hold a sequence too, and MySQL the parent of a foreign key.
bool Swap::completes_under_lock(const Replacement& replacement) const {
  const Draft& draft = replacement.draft;
  return !draft.completion.empty() && !draft.uses_sequences &&
         (locked_.product().mariadb || draft.foreign_keys.empty());
}

bool Swap::needs_lock(const Group& group) const {
  return std::ranges::any_of(
             group, [&](const Replacement* each) { return completes_under_lock(*each); }) ||
         std::ranges::any_of(plan_.creates, [&](const Definition* object) {
           return is_trigger_on(*object, group);
         });
}

}  // namespace agents::engines::mysql
