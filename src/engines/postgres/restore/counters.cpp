#include "engines/postgres/restore/counters.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/schema/event_triggers.hpp"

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

}  // namespace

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
  Predecessors predecessors(present);
  for (Sequence& sequence : staged.reached.sequences) {
    const Sequence* before = predecessors.of(sequence);
    const bool is_left =
        std::ranges::any_of(sequence.users, [&](const auto& oid) { return left.contains(oid); });
    const std::string wanted = wanted_value(stage, sequence, before, is_left);
    if (wanted.empty() || wanted == sequence.value) continue;
    if (!sequence.settable) {
      staged.warn("the login may not set " + quote(sequence.name) +
                  ", so it goes on from where it stands");
      continue;
    }
    if (before == nullptr ||
        before->oid != sequence.oid) {  // It is new, and goes with the transaction.
      steps.emplace_back(sequence.name, setval_of(sequence, wanted));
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
