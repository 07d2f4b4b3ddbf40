#pragma once

#include <functional>
#include <string_view>

#include "workspace/unit_of_work.hpp"

// The life of a clone. It is recorded, hidden, before it holds any data and until it holds none,
// so whatever a killed process leaves behind, on a server too, can be found and removed.
namespace agents::workspace {

inline constexpr std::size_t kCloneIdDigits = 16;

struct Clone {
  BoundResource resource;
  Manifest state;  // As captured from the clone itself.
};

// The record of a clone that is yet to be saved and made. `original` is Cloneable.
Result<ResourceRecord> hidden_clone_of(const BoundResource& original, const std::string& id,
                                       const fs::path& folder);

// The id of the one hidden clone that stays between the views of a resource's past.
[[nodiscard]] std::string spare_clone_id(const std::string& original_id,
                                         const std::string& original_location);

// Restores `state` into a new hidden clone of `original`, which the unit of work keeps locked, and
// calls `use`. The clone is removed afterwards, unless `use` has saved its record with a base.
Result<void> with_new_clone(UnitOfWork& unit, const BoundResource& original, const Manifest& state,
                            const Job& job, const std::function<Result<void>(Clone&)>& use);

enum class IfStuck {
  kKeep,       // The sandbox stays as it is, and the call fails.
  kLeaveToGc,  // It is forgotten, and its database is dropped when that becomes possible.
};

// Removes a sandbox that the unit of work has locked, and the checkpoints that hold nothing else.
Result<void> remove_sandbox(UnitOfWork& unit, const ResourceRecord& sandbox, IfStuck if_stuck,
                            const Context& context);

// Removes the hidden clones that no process is using: all, or those of one resource, but for the
// spare one of a resource that is still there. One that cannot be removed now stays for the next
// time.
Result<void> remove_abandoned_clones(UnitOfWork& unit, std::string_view original_id,
                                     const Context& context);

}  // namespace agents::workspace
