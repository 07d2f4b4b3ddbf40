#pragma once

#include <filesystem>
#include <string_view>

#include "engines/mysql/checkpoint/state.hpp"

namespace agents::engines::mysql {

// As in Engine. It fails if the login would not have every privilege on the clone.
Result<Settings> place_clone(const HandlerConfig& config, std::string_view id,
                             const std::filesystem::path& folder);

// Refuses a database with an object that a clone would lack, or by which it would act on others.
Result<void> check_cloneable(const Address& clone, const Inventory& original);

// It waits for open transactions on the clone, as long as for any lock.
Result<void> remove_clone(const Address& clone, const Context& context);

}  // namespace agents::engines::mysql
