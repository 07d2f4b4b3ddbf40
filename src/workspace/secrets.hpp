#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "workspace/unit_of_work.hpp"

// The literal secrets of resources and remotes, each in a file of its own.
namespace agents::workspace {

// Gives the file's name, for `secret_files`. Call it in the transaction that saves that.
Result<std::string> store_secret(const catalog::Home& home, std::string_view value);

// Fails with kDamaged if the file is gone, or is not as it was written.
Result<std::string> read_secret(const catalog::Home& home, const std::string& file);

Result<void> remove_unused_secrets(const UnitOfWork& unit);

Result<std::vector<VerifyResult::LostSecret>> lost_secrets(const UnitOfWork& unit);

}  // namespace agents::workspace
