#pragma once

#include <string>
#include <vector>

#include "engines/mysql/restore/alterer.hpp"
#include "engines/mysql/restore/holder.hpp"
#include "engines/mysql/restore/refiller.hpp"
#include "engines/mysql/restore/stage.hpp"
#include "engines/mysql/restore/swap.hpp"

namespace agents::engines::mysql {

// Takes a plan's steps, in an order that can be taken up again after any of them.
class Execution {
 public:
  // All must outlive it. `catalog` is the stage's session.
  Execution(Holder& holder, Link& catalog, Stage& stage, Refiller& refiller, const Plan& plan,
            const State& present, const State& target, const Job& job);

  // `has_rows` if the refiller's open transaction already has all of the plan's. Gives what the
  // server has refused to create, which keeps nothing else away.
  Result<std::vector<Obstacle>> run(bool has_rows);

  // While it is, a replacement may be all that is left of its table.
  [[nodiscard]] bool is_swapping() const { return is_swapping_; }

 private:
  using Objects = std::vector<const Definition*>;

  Result<void> drop_crossing_triggers();
  Result<std::vector<Swap>> connect_swaps();
  Result<void> commit_rows();
  Result<void> restore_what_stays();
  Result<void> refill(const Objects& dropped_triggers, bool had_written);
  Result<void> set_counters();
  Result<void> swap_tables(std::vector<Swap>& swaps);
  Result<void> drop(const Objects& objects);
  Result<void> create(const Objects& objects);
  bool is_held_trigger(const Definition& object);
  bool moves_tables() const;

  Holder& holder_;
  Link& catalog_;
  Stage& stage_;
  Refiller& refiller_;
  const Plan& plan_;
  const State& present_;
  const State& target_;
  Job job_;
  Alterer alterer_{holder_.editor(), plan_.alters};
  Objects drops_ = plan_.drops;  // What is left of the plan's.
  Objects creates_ = plan_.creates;
  std::vector<Obstacle> refused_;
  bool has_rows_ = false;
  bool has_committed_ = false;
  bool is_swapping_ = false;
};

}  // namespace agents::engines::mysql
