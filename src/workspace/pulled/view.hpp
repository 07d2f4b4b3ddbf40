#pragma once

#include <functional>
#include <string_view>

#include "workspace/past/when.hpp"

namespace agents::workspace {

// As with_view(), for a member of a pulled checkpoint. Only the SQL of a server's database needs a
// resource: the one called `name`, on whose server it is run.
Result<void> with_pulled_view(UnitOfWork& unit, std::string_view name, PastState past,
                              const Context& context,
                              const std::function<Result<void>(const BoundResource&)>& use);

}  // namespace agents::workspace
