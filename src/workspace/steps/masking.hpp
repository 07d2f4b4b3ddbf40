#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agents/changes.hpp"

namespace agents::workspace {

// The start of a shell's command line, an SQL script or a prompt, as a step stores it. Masked are
// the `known` secrets, the values of this process's variables that are named like secrets, and what
// the text itself marks as one.
[[nodiscard]] std::string masked_for_log(std::string_view text, std::vector<std::string> known);

// The parts of a variable's value that are secret, by its name or by their looks.
[[nodiscard]] std::vector<std::string> secrets_in_variable(std::string_view name,
                                                           std::string_view value);

// Masks what looks secret in the patches of .env files, and says whether there was any.
bool mask_env_files(ResourceChanges& changes);

// No more of a text than this is looked at.
inline constexpr std::size_t kMaskedBytes = std::size_t{16} << 10U;

}  // namespace agents::workspace
