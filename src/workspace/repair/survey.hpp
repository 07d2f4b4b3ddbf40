#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agents/repairable.hpp"
#include "store/reachability.hpp"
#include "workspace/unit_of_work.hpp"

namespace agents::workspace {

// One resource's state in a checkpoint, or as a step has left it.
struct RecordedState {
  const catalog::Checkpoint* checkpoint = nullptr;  // For a step, the one before it.
  catalog::Member member;
  std::optional<catalog::Step> step;
  std::optional<Error> damage;  // The first that was found.
};

// Reads all that the history needs, and knows what of it is damaged.
class Survey {
 public:
  Survey(UnitOfWork& unit, store::Store& store, const Context& context)
      : unit_(unit), store_(store), reader_(store, store::Reachability::Depth::kBytes, context) {}

  Result<void> read_all();
  // Looks again at what was damaged.
  Result<void> refresh();

  [[nodiscard]] UnitOfWork& unit() const { return unit_; }
  [[nodiscard]] store::Store& store() const { return store_; }
  [[nodiscard]] const store::Reachability& reader() const { return reader_; }
  [[nodiscard]] std::size_t checkpoints() const { return checkpoints_.size(); }
  // Oldest first.
  [[nodiscard]] std::vector<RecordedState>& states() { return states_; }

 private:
  Result<void> list_states();

  UnitOfWork& unit_;
  store::Store& store_;
  store::Reachability reader_;
  std::vector<catalog::Checkpoint> checkpoints_;
  std::vector<RecordedState> states_;
};

// The handlers' repairs, one for each type. They go by the survey as it is until its next refresh.
class Repairs {
 public:
  Repairs(const Survey& survey, ChunkStore& store, const Context& context)
      : survey_(survey), job_{store, scope_, context} {}

  // Null if the member has no handler here, or one without the ability.
  [[nodiscard]] Repair* of(const catalog::Member& member);

 private:
  struct Started {
    std::unique_ptr<ResourceHandler> handler;
    std::unique_ptr<Repair> repair;
  };

  const Survey& survey_;
  Scope scope_;
  Job job_;
  std::map<std::string, Started> started_;
};

}  // namespace agents::workspace
