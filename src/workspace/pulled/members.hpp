#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "workspace/names.hpp"

// Which member of a checkpoint a person means, and which resource it goes with.
namespace agents::workspace {

// Whether the states of the one handler are states of the other too.
[[nodiscard]] bool are_of_one_kind(std::string_view handler, std::string_view other);

Result<void> check_one_kind(const catalog::Member& member, std::string_view name,
                            std::string_view handler);

// Whether a key of RollbackOptions::into names no member. Several are told apart as "=RESOURCE".
[[nodiscard]] inline bool is_bare(std::string_view key) {
  return key.empty() || key.starts_with('=');
}

// By its name, or by that without the namespace if no other member has it too.
Result<const catalog::Member*> member_named(const catalog::Checkpoint& checkpoint,
                                            std::string_view name);
// The only member of the resource's kind, or else the one of those with its name.
Result<const catalog::Member*> member_like(const catalog::Checkpoint& checkpoint,
                                           std::string_view name, std::string_view handler);
Result<const catalog::Member*> member_for(const UnitOfWork& unit,
                                          const catalog::Checkpoint& checkpoint,
                                          const ResourceRecord& record);

struct Destination {
  catalog::Member member;
  const ResourceRecord* record = nullptr;
};

// For RollbackOptions::into. Each resource is of its member's kind, and is named once.
Result<std::vector<Destination>> destinations_of(const UnitOfWork& unit,
                                                 const catalog::Checkpoint& checkpoint,
                                                 const std::map<std::string, std::string>& into);

// Fails for a pulled checkpoint, with the way to give `command` the resources.
Result<void> check_is_local(const UnitOfWork& unit, const catalog::Checkpoint& checkpoint,
                            std::string_view command);

}  // namespace agents::workspace
