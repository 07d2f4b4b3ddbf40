#pragma once

#include <memory>
#include <string_view>

#include "remote/repository.hpp"
#include "workspace/unit_of_work.hpp"

namespace agents::workspace {

// Fails in a restricted view.
Result<catalog::RemoteRecord> find_remote(const UnitOfWork& unit, std::string_view name);

// Only the first push may find a remote's folder absent.
enum class IfAbsent { kFail, kCreate };

// Resolves the remote's secrets. The caller refreshes it.
Result<std::unique_ptr<remote::Repository>> open_remote(UnitOfWork& unit, std::string_view name,
                                                        IfAbsent if_absent = IfAbsent::kFail);

}  // namespace agents::workspace
