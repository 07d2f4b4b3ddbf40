#pragma once

#include "agents/context.hpp"
#include "base/os/file.hpp"

// Copies that share their blocks with the original until either is written. They only save time
// and space, so one that cannot be made is left out, and is no error.
namespace agents {

// Whether the file system has reflinks, and holds both `source` and `folder`.
[[nodiscard]] bool can_reflink(const fs::path& source, const fs::path& folder);

// Creates `name` in `to`, from the file of that name in `from`.
void reflink(const File& from, const File& to, const std::string& name);

// The same for a file that this process may have locked. Another process opens it, since closing
// a descriptor here would drop those locks.
void reflink_locked(const fs::path& from, const fs::path& to, const Context& context);

}  // namespace agents
