#pragma once

#include <string_view>

#include "workspace/unit_of_work.hpp"

namespace agents::workspace {

// One resource as a checkpoint or a step has recorded it.
struct PastState {
  Moment moment;
  catalog::Member member;
  bool is_pulled = false;  // Then it must be adopted.
};

// The state that `when` stands for; see agents/past.hpp. For a time it is the newest that was
// recorded by then. A resource that was removed still goes by the name that it had. In a
// pulled checkpoint it is the member that goes with the resource, or else the one of that name.
Result<PastState> find_past(UnitOfWork& unit, std::string_view resource, std::string_view when);

}  // namespace agents::workspace
