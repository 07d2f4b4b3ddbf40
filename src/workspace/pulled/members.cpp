#include "workspace/pulled/members.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/advice.hpp"
#include "base/text.hpp"

namespace agents::workspace {
namespace {

using catalog::Checkpoint;
using catalog::Member;

std::string_view last_part_of(std::string_view name) {
  return name.substr(name.rfind('/') + 1);
}

std::string listed_members(const Checkpoint& checkpoint) {
  std::vector<std::string> names;
  names.reserve(checkpoint.members.size());
  for (const Member& member : checkpoint.members) {
    names.push_back(fmt::format("{} ({})", member.name, member.handler));
  }
  return "it holds " + join(names, ", ");
}

// Null unless there is exactly one.
template <class Predicate>
const Member* only_member(const Checkpoint& checkpoint, Predicate is_meant) {
  const auto& members = checkpoint.members;
  if (std::ranges::count_if(members, is_meant) != 1) return nullptr;
  return &*std::ranges::find_if(members, is_meant);
}

Result<std::string> handler_of(const UnitOfWork& unit, const ResourceRecord& record) {
  return TRY(unit.bind_detached({.name = record.name, .handler = record.type})).handler_type;
}

}  // namespace

bool are_of_one_kind(std::string_view handler, std::string_view other) {
  return handler == other || (handler.starts_with("container.") && other.starts_with("container."));
}

Result<void> check_one_kind(const Member& member, std::string_view name, std::string_view handler) {
  if (are_of_one_kind(member.handler, handler)) return {};
  return fail(ErrorCode::kInvalidArgument,
              fmt::format("{} is a {}, and {} is a {}", quote(member.name), member.handler,
                          quote(name), handler),
              {}, "name a resource of the member's type");
}

Result<const Member*> member_named(const Checkpoint& checkpoint, std::string_view name) {
  const Member* member =
      only_member(checkpoint, [&](const Member& each) { return each.name == full_name(name); });
  if (member == nullptr) {
    member = only_member(checkpoint, [&](auto& each) { return last_part_of(each.name) == name; });
  }
  if (member != nullptr) return member;
  return fail(ErrorCode::kNotFound,
              fmt::format("checkpoint {} does not hold {}", checkpoint.id, quote_masked(name)),
              listed_members(checkpoint), "give one of those names");
}

Result<const Member*> member_like(const Checkpoint& checkpoint, std::string_view name,
                                  std::string_view handler) {
  const auto fits = [&](const Member& each) { return are_of_one_kind(each.handler, handler); };
  const auto is_namesake = [&](auto& each) { return fits(each) && each.name == name; };
  if (const Member* member = only_member(checkpoint, fits)) return member;
  if (const Member* member = only_member(checkpoint, is_namesake)) return member;
  if (std::ranges::none_of(checkpoint.members, fits)) {
    return fail(
        ErrorCode::kNotFound,
        fmt::format("checkpoint {} holds no {}, which {} is", checkpoint.id, handler, quote(name)),
        listed_members(checkpoint), "name a resource of one of those types");
  }
  return fail(
      ErrorCode::kAmbiguous,
      fmt::format("several members of checkpoint {} could go with {}", checkpoint.id, quote(name)),
      listed_members(checkpoint),
      on_command_line(
          fmt::format("name one, as in --into MEMBER={} or --at {}:MEMBER", name, checkpoint.id)));
}

Result<const Member*> member_for(const UnitOfWork& unit, const Checkpoint& checkpoint,
                                 const ResourceRecord& record) {
  return member_like(checkpoint, record.name, TRY(handler_of(unit, record)));
}

Result<std::vector<Destination>> destinations_of(const UnitOfWork& unit,
                                                 const Checkpoint& checkpoint,
                                                 const std::map<std::string, std::string>& into) {
  // What one resource hides, another might show.
  TRY(unit.require_full_access());
  std::vector<Destination> destinations;
  for (const auto& [name, resource] : into) {
    const ResourceRecord* record = TRY(find_resource(unit, resource));
    const Member& member = *TRY(is_bare(name) ? member_for(unit, checkpoint, *record)
                                              : member_named(checkpoint, name));
    TRY(check_one_kind(member, record->name, TRY(handler_of(unit, *record))));
    for (const Destination& other : destinations) {
      if (other.record != record && other.member.name != member.name) continue;
      return fail(ErrorCode::kUsage,
                  quote(other.record == record ? record->name : member.name) + " is named twice");
    }
    destinations.push_back({member, record});
  }
  return destinations;
}

Result<void> check_is_local(const UnitOfWork& unit, const Checkpoint& checkpoint,
                            std::string_view command) {
  if (checkpoint.origin.empty()) return {};
  std::string flags;
  for (const Member& member : checkpoint.members) {
    const ResourceRecord* namesake = resource_named(unit, member.name);
    flags += " --into " + shell_word(member.name) + "=" +
             (namesake == nullptr ? "RESOURCE" : namesake->name);
  }
  return fail(
      ErrorCode::kInvalidArgument,
      fmt::format("checkpoint {} was pulled from {}", checkpoint.id, quote(checkpoint.origin)),
      "none of its members is a resource of this machine",
      on_command_line(fmt::format("name a resource for each member that you want: agents {} {}{}",
                                  command, checkpoint.id, flags)));
}

}  // namespace agents::workspace
