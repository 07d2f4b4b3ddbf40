#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "engines/mysql/restore/permission.hpp"
#include "engines/mysql/restore/row_writer.hpp"
#include "engines/mysql/restore/trigger_reach.hpp"

namespace agents::engines::mysql {

// Writes the rows of the tables that stay, in one transaction of the session that has locked them.
// Triggers that the plan could not suspend fire. Whatever they wrote is then written back, until
// every table that they can reach reads as it should. One that could write what no transaction
// takes back is never fired.
class Refiller {
 public:
  enum class Triggers { kStillThere, kDropped };  // Those that the plan drops.

  // All must outlive it.
  Refiller(Link& link, const Plan& plan, const State& present, const Rights& rights, const Job& job)
      : link_(link), plan_(plan), present_(present), rights_(rights), job_(job) {}

  // Leaves the transaction open. False if it has stopped short of a trigger that the plan drops.
  Result<bool> write(std::span<const KeptTable> tables, Triggers triggers);
  // After write() has failed: the table whose triggers are the reason; null if none are.
  [[nodiscard]] const Definition* culprit() const { return culprit_; }

  // Rolls back, and takes back the counters, which no transaction does.
  Result<void> take_back();
  // The tables whose counters may have moved.
  [[nodiscard]] const std::set<const Definition*>& recounted() const { return recounted_; }

 private:
  // A table that is yet to be found right.
  struct Due {
    const rows::Table* rows = nullptr;   // What it holds, if that is known.
    const Definition* origin = nullptr;  // The refill that has led to it.
  };

  Result<void> settle_all(std::span<const KeptTable> tables, Renewal renewal);
  Result<void> settle(const Definition& table, const Due& due, Renewal renewal);
  Result<void> admit(const Definition& table, std::string_view event, const Definition* origin);
  std::string objection_to(const TriggerReach& reach) const;
  const TriggerReach& reach_of(const Definition& trigger);
  std::size_t count_reached(const Definition& table);
  std::vector<const Definition*> triggers_on(const Definition& table,
                                             std::string_view event = {}) const;
  Error blame(Error error);

  Link& link_;
  const Plan& plan_;
  const State& present_;
  const Rights& rights_;
  Job job_;
  std::set<const Definition*> absent_;
  std::map<std::string, std::vector<const Definition*>> triggers_;  // The others, by table.
  std::map<const Definition*, TriggerReach> reaches_;
  std::map<const Definition*, Due> due_;
  std::map<const Definition*, int> writes_;
  std::map<const Definition*, const Definition*> fired_;  // The first, for each origin.
  std::set<const Definition*> recounted_;
  const Definition* culprit_ = nullptr;
  bool has_fired_on_update_ = false;
  bool has_stopped_short_ = false;
};

}  // namespace agents::engines::mysql
