#pragma once

#include <functional>
#include <string_view>

#include "workspace/unit_of_work.hpp"

namespace agents::workspace {

// The state that `when` stands for. Fails with kUnsupported if the resource cannot show any.
Result<Moment> find_moment(UnitOfWork& unit, std::string_view name, std::string_view when);

// Calls `use` with the resource as it was, under the rules that it has now.
Result<void> with_view(UnitOfWork& unit, std::string_view name, const Moment& moment,
                       const Context& context,
                       const std::function<Result<void>(const BoundResource&)>& use);

}  // namespace agents::workspace
