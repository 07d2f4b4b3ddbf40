#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "workspace/names.hpp"

namespace agents::workspace {

// What a capture of `resource` leaves out when `set` is captured with it: its excludes, the state
// folder, read-only resources, and the members of the set that lie inside it.
[[nodiscard]] Scope scope_within(UnitOfWork& unit, const BoundResource& resource,
                                 std::span<const BoundResource> set = {});

// Leaves out the guarded paths that lie inside `root`.
[[nodiscard]] Scope guarded_below(UnitOfWork& unit, const fs::path& root);

// Why a scope leaves it out. `place` is a member's location, followed by one of its `left_out`.
[[nodiscard]] std::string reason_to_spare(const UnitOfWork& unit, const fs::path& place);

// Names what `scope` makes a diff or rollback of `member` pass over, though a user may expect it:
// other resources inside that are not in `handled`, and what has been excluded since.
[[nodiscard]] std::vector<std::string> describe_spared(const UnitOfWork& unit,
                                                       const catalog::Member& member,
                                                       const Scope& scope,
                                                       const std::vector<catalog::Member>& handled);

// Leaves out whatever either does.
[[nodiscard]] Scope merged(Scope scope, const Scope& other);

[[nodiscard]] catalog::Member member_of(const BoundResource& resource, Scope scope,
                                        Manifest manifest);

// Captures the present state, starting from the resource's last one unless `rehash`.
Result<Manifest> capture_state(UnitOfWork& unit, const BoundResource& resource, const Job& job,
                               bool rehash = false);

// Captures resources that the unit of work has locked. The result is durable but not yet recorded.
// It reuses no chunk from a pack that was changed; an automatic one also reads a sample of the
// others. It goes on without a resource whose failure it `may_skip`.
Result<catalog::Checkpoint> capture_set(UnitOfWork& unit, std::span<const BoundResource> set,
                                        const CheckpointOptions& options, const Context& context,
                                        const std::function<bool(const Error&)>& may_skip = {});

// Whether the state needs a chunk that is known to be lost.
Result<bool> leans_on_damage(store::Store& store, const Manifest& state, const Context& context);

// Reads every pack that holds a part of the members' states, and says whether they are all intact.
// The next capture stores again what is not.
Result<bool> read_back(store::Store& store, std::span<const catalog::Member> members,
                       const Context& context);

}  // namespace agents::workspace
