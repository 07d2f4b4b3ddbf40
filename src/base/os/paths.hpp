#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "agents/result.hpp"
#include "base/os/file.hpp"

namespace agents {

[[nodiscard]] std::optional<std::string> environment_variable(const std::string& name);

// The path as a user typed it, made absolute: a leading `~` is their home folder.
Result<fs::path> absolute_path(std::string_view typed);

// An absolute path with every symbolic link resolved, a dangling one too. It need not exist.
Result<fs::path> resolve_links(const fs::path& path);

// True for `folder` itself and for what lies below it. Both have their links resolved.
[[nodiscard]] bool is_within(const fs::path& path, const fs::path& folder);

// What is at `path`, without following a link there; nothing if it is absent.
Result<std::optional<Stat>> examine(const fs::path& path);
Result<std::optional<Stat>> examine(const File& folder, const std::string& child);

// Creates the folder and its missing parents, durably.
Result<void> make_folders(const fs::path& path, mode_t mode = 0777);

// Removes an entry and all below it, read-only folders too. Never follows a link.
Result<void> remove_recursively(const File& folder, const std::string& child);

}  // namespace agents
