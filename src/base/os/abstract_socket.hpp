#pragma once

#include <string>
#include <string_view>

#include "base/os/file.hpp"

// A local socket without a file, which a crash would leave behind. Anybody can connect to it.
namespace agents {

// Its address is `name` and then `ending`.
Result<File> listen_abstractly(std::string name, std::string_view ending);

[[nodiscard]] bool is_of_this_user(const File& client);

}  // namespace agents
