#pragma once

#include <string>
#include <vector>

#include "handlers/container/restore/editor.hpp"
#include "tree/capture/omissions.hpp"
#include "tree/compare/difference.hpp"

// Where a container still differs from a restore's goal. `before` is what has been reached.
namespace agents::handlers::container {

using Changes = std::vector<const tree::Difference*>;

// Gives each path the owner and mode that it is to have, and takes a folder's surplus attributes.
// Tries all, and gives the first failure.
Result<void> correct_metadata(const Changes& changes, const Editor& editor);

// Whether the path holds what it is to hold, whatever its metadata.
[[nodiscard]] bool has_its_content(const tree::Difference& change);

// Fails for a wrong content or mode. Notes what a container may be unable to set.
Result<void> judge(const Changes& left, const Abilities& abilities, tree::Omissions& lacking);

[[nodiscard]] Failure not_as_in_checkpoint(const tree::Difference& change);

}  // namespace agents::handlers::container
