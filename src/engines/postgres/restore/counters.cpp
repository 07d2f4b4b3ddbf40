#include "engines/postgres/restore/counters.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/schema/event_triggers.hpp"
#include "engines/postgres/schema/names.hpp"

namespace agents::engines::postgres {
namespace {

// The sequences before the restore.
class Predecessors {
 public:
  explicit Predecessors(const Capture& present) {
    for (const Sequence& sequence : present.sequences)
      by_oid_[sequence.oid] = by_name_[sequence.name] = &sequence;
  }

  // Itself, under whatever name it had, or else the one that it replaces. Null if there is none.
  const Sequence* of(const Sequence& sequence) {
    const Sequence* itself = by_oid_[sequence.oid];
    return itself != nullptr ? itself : by_name_[sequence.name];
  }

 private:
  std::map<std::string, const Sequence*> by_oid_;
  std::map<std::string, const Sequence*> by_name_;
};

// Empty if it is to stay. One that an excluded table uses goes on from where it stood, even if it
// was made anew. So does one that others have moved since the locks were given up.
std::string wanted_value(const Stage& stage, const Sequence& sequence, const Sequence* before,
                         bool is_left) {
  const bool is_same = before != nullptr && before->oid == sequence.oid;
  if (is_same && stage.budget.may_commit() && before->value != sequence.value) return {};
  const rows::Counter* stored = stage.target.counter(sequence.name);
  if (stored != nullptr && !stored->value.empty() && !sequence.excluded && !is_left)
    return stored->value;
  return before == nullptr || is_same ? "" : before->value;
}

// Whether a merge has to set a sequence that it has found at another value than the wanted one.
bool is_due(const Sequence& now, const Sequence& found, const std::string& wanted) {
  if (wanted == found.value) return false;
  return now.value == found.value || further(now.value, wanted, now.descends()) == wanted;
}

// The statement that takes a sequence from where the merge found it to the merged value, unless it
// has got beyond that. It is only set back if it has not moved at all.
std::string guarded_setval(const Sequence& sequence, const Sequence& found,
                           const std::string& wanted) {
  if (further(found.value, wanted, sequence.descends()) == wanted) {
    const Position next = Position::of(wanted);
    return setval_of(sequence, wanted,
                     fmt::format("last_value {0} {1} OR last_value = {1} AND NOT is_called",
                                 sequence.descends() ? ">" : "<", next.number));
  }
  const Position old = Position::of(found.value);
  return setval_of(sequence, wanted,
                   fmt::format("last_value = {} AND is_called = {}", old.number, old.is_called));
}

// The statements for a sequence that was there when the merge began. Unlike RESTART, this ALTER
// keeps the value.
std::string merging_steps(const Stage& stage, const Sequence& sequence, const Sequence& found,
                          const std::string& wanted, bool may_alter, Staged& staged) {
  const std::string setval = guarded_setval(sequence, found, wanted);
  if (!sequence.owned || !may_alter) {
    staged.last_statements += setval;
    staged.reversal += guarded_setval(sequence, {.value = wanted}, sequence.value);
    return {};
  }
  stage.locks.expect({sequence.oid});
  return fmt::format("ALTER SEQUENCE {} INCREMENT {};{}", sequence.sql_name, sequence.increment,
                     setval);
}

}  // namespace

Result<void> hold_sequences(const Stage& stage, const SchemaPlan& plan, const Capture& present,
                            Staged& staged) {
  std::set<std::string> oids;
  for (const Entry* entry : plan.undo) {
    if (entry->type == "SEQUENCE") oids.insert(std::to_string(entry->oid));
  }
  if (oids.empty()) return {};
  TRY(stage.link.run(TRY(stage.link.record(R"sql(
    SELECT string_agg(format('ALTER TABLE %s OWNER TO %s', oid::regclass, relowner::regrole), ';')
    FROM pg_class WHERE oid = ANY ($1::oid[]) AND pg_has_role(relowner, 'USAGE'))sql",
                                           {oid_array(oids)}))[0]));
  Predecessors predecessors(*stage.merging->ours);
  for (const Sequence& sequence : TRY(read_sequences(stage.link, present.live))) {
    const Sequence* found = predecessors.of(sequence);
    const bool has_moved =
        found != nullptr && found->oid == sequence.oid && found->value != sequence.value;
    if (has_moved && oids.contains(sequence.oid)) staged.last_drawn[sequence.name] = sequence.value;
  }
  return {};
}

// An ALTER SEQUENCE makes setval() part of the transaction, and waits for those who have drawn a
// value. Where it is not allowed, or would fire an event trigger, setval() is left until the
// commit.
Result<void> restore_counters(const Stage& stage, const Capture& present,
                              const std::set<std::string>& left, Staged& staged) {
  Link& link = stage.link;
  const bool may_alter =
      stage.budget.may_commit() || !TRY(fires_event_trigger(link, "ALTER SEQUENCE"));
  staged.reached.sequences = TRY(read_sequences(link, staged.reached.live));
  staged.last_statements.clear();
  staged.reversal.clear();
  std::vector<std::pair<std::string, std::string>> steps;  // A name, and statements.
  Predecessors predecessors(stage.merging != nullptr ? *stage.merging->ours : present);
  for (Sequence& sequence : staged.reached.sequences) {
    const Sequence* before = predecessors.of(sequence);
    const bool is_left =
        std::ranges::any_of(sequence.users, [&](const auto& oid) { return left.contains(oid); });
    std::string wanted = wanted_value(stage, sequence, before, is_left);
    const bool is_new = before == nullptr || before->oid != sequence.oid;
    if (const auto drawn = staged.last_drawn.find(sequence.name); drawn != staged.last_drawn.end())
      wanted = further(wanted, drawn->second, sequence.descends());
    if (wanted.empty() || wanted == sequence.value) continue;
    if (stage.merging != nullptr && !is_new && !is_due(sequence, *before, wanted)) continue;
    if (!sequence.settable) {
      staged.warn("the login may not set " + quote(sequence.name) +
                  ", so it goes on from where it stands");
      continue;
    }
    if (is_new) {  // It goes with the transaction.
      steps.emplace_back(sequence.name, setval_of(sequence, wanted));
    } else if (stage.merging != nullptr) {
      steps.emplace_back(sequence.name,
                         merging_steps(stage, sequence, *before, wanted, may_alter, staged));
    } else if (sequence.owned && may_alter) {
      stage.locks.expect({sequence.oid});
      steps.emplace_back(sequence.name, "ALTER SEQUENCE " + sequence.sql_name + " RESTART;" +
                                            setval_of(sequence, wanted));
    } else {
      staged.last_statements += setval_of(sequence, wanted);
      staged.reversal += setval_of(sequence, sequence.value);
    }
    sequence.value = wanted;
  }
  for (const auto& [name, statements] : steps) {
    TRY(retitled(link.run(statements), "cannot set " + quote(name)));
    TRY(stage.budget.step());
  }
  return {};
}

}  // namespace agents::engines::postgres
