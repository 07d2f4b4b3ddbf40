#pragma once

#include <filesystem>
#include <string_view>

#include "engines/postgres/client/address.hpp"

namespace agents::engines::postgres {

// As in Engine. It fails if the login may not create a database.
Result<Settings> place_clone(const HandlerConfig& config, std::string_view id,
                             const std::filesystem::path& folder);

// Has the server copy the original's files. False if it will not: somebody is connected, or the
// login is not the owner.
Result<bool> copy_as_template(const Address& original, const Address& clone,
                              const Context& context);

// It ends the connections to the clone, if the login may.
Result<void> remove_clone(const Address& clone, const Context& context);

}  // namespace agents::engines::postgres
