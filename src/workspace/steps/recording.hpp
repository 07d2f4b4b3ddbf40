#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "workspace/unit_of_work.hpp"

namespace agents::workspace {

// An operation that has begun, with a row for each member of its checkpoint.
struct BegunOperation {
  catalog::Operation operation;
  std::vector<catalog::Step> steps;
};

// Records that an operation has begun at a checkpoint that is in the catalog. `first` has the kind
// of its steps and, for a restore, how to finish it.
Result<BegunOperation> add_operation(const UnitOfWork& unit, const catalog::Checkpoint& before,
                                     const catalog::Step& first, catalog::Operation operation);

// The same at a new checkpoint of the present, where the steps of running tool calls end.
Result<BegunOperation> begin_operation(const UnitOfWork& unit, catalog::Checkpoint& before,
                                       const catalog::Step& first, std::string_view command,
                                       std::string_view message = {});

// Records the state that the step has left, which must be durable.
Result<void> end_step(const UnitOfWork& unit, catalog::Step& step, const Manifest& after);

// The same with the present state.
Result<void> finish_step(UnitOfWork& unit, const BoundResource& resource, const Scope& scope,
                         catalog::Step& step, const Context& context);

}  // namespace agents::workspace
