#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "engines/postgres/client/link.hpp"

namespace agents::engines::postgres {

// As in Engine. It fails if the login may not create a database.
Result<Settings> place_clone(const HandlerConfig& config, std::string_view id,
                             const std::filesystem::path& folder);

// Has the server copy the original's files. False if it will not: somebody is connected, or the
// login is not the owner.
Result<bool> copy_as_template(const Address& original, const Address& clone,
                              const Context& context);

// The name of a second database that may belong to a clone.
[[nodiscard]] std::string twin_of(const std::string& clone);

// These end the connections to the clone, if the login may. The second drops its twin too.
Result<void> drop_clone(Link& neighbour, const std::string& clone);
Result<void> remove_clone(const Address& clone, const Context& context);

}  // namespace agents::engines::postgres
