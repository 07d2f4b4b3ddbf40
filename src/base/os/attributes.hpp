#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/os/file.hpp"

// Owners, modes, extended attributes and ACLs. A file may be open with O_PATH, which is the one way
// to open a database without dropping this process's locks on it.
namespace agents {

// Extended attributes by name, as the kernel gives them. ACLs are among them.
using Attributes = std::map<std::string, std::string>;

inline constexpr std::string_view kAccessAcl = "system.posix_acl_access";
inline constexpr std::string_view kDefaultAcl = "system.posix_acl_default";

// Without the labels that the system gives each file by itself.
Result<Attributes> read_attributes(const File& file);

// Only the mode must succeed: the rest is set as far as this user and file system can, but never
// so that the group gains a right. Unknown attributes stay as they are.
Result<void> apply_metadata(const File& file, const Permissions& permissions,
                            const std::optional<Attributes>& attributes);

}  // namespace agents
