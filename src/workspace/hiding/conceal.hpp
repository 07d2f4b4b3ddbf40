#pragma once

#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "agents/history.hpp"
#include "agents/sandboxes.hpp"

// Takes hidden content out of an operation's result, as it leaves a restricted view. All the work
// before that sees the real data, so checkpoints, merges and guards are as exact as ever.
namespace agents::workspace {

class UnitOfWork;

void conceal(UnitOfWork& unit, ResourceChanges& changes);
// By what another resource hides, which was the other side of the comparison.
void conceal_as(UnitOfWork& unit, const std::string& resource, ResourceChanges& changes);
// Those of a write or a delete that the view has made or tried just now.
void conceal_written(UnitOfWork& unit, ResourceChanges& changes);
void conceal(UnitOfWork& unit, ChangeSet& changes);
void conceal(UnitOfWork& unit, RollbackResult& result);
void conceal(UnitOfWork& unit, CommitResult& result);
void conceal(UnitOfWork& unit, StepInfo& step);
void conceal(UnitOfWork& unit, std::vector<StepInfo>& steps);
void conceal(UnitOfWork& unit, std::vector<CheckpointInfo>& log);
// Of a restore, whose own statements the engine may have refused.
void conceal(UnitOfWork& unit, Error& error);

template <class T>
void conceal_result(UnitOfWork& unit, Result<T>& result) {
  if constexpr (std::is_same_v<T, RollbackResult> || std::is_same_v<T, CommitResult>) {
    if (!result) conceal(unit, result.error());
  }
  if constexpr (requires { conceal(unit, *result); }) {
    if (result) conceal(unit, *result);
  } else if constexpr (requires { conceal(unit, result->changes); }) {
    if (result) conceal(unit, result->changes);
  } else if constexpr (requires { conceal(unit, *result->changes); }) {
    if (result && result->changes) conceal_written(unit, *result->changes);
  }
}

}  // namespace agents::workspace
