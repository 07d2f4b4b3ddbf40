#include "workspace/past/when.hpp"

#include <fmt/chrono.h>

#include <algorithm>

#include "base/advice.hpp"
#include "base/text.hpp"
#include "base/time_text.hpp"
#include "workspace/pulled/members.hpp"
#include "workspace/steps/listing.hpp"

namespace agents::workspace {
namespace {

using catalog::Checkpoint;
using catalog::Member;
using std::chrono::milliseconds;
using std::chrono::system_clock;

struct Subject {
  std::string id;
  std::string name;
};

PastState past_state(const std::string& checkpoint_id, std::int64_t created_ms, Member member) {
  return {{checkpoint_id, system_clock::time_point(milliseconds(created_ms))}, std::move(member)};
}

Result<Subject> subject_named(const UnitOfWork& unit, std::string_view name) {
  const auto record = find_resource(unit, name);
  if (record) return Subject{(*record)->id, (*record)->name};
  for (const Checkpoint& checkpoint : TRY(unit.checkpoints())) {
    if (!checkpoint.origin.empty()) continue;
    const auto member = std::ranges::find(checkpoint.members, full_name(name), &Member::name);
    if (member != checkpoint.members.end()) return Subject{member->resource_id, member->name};
  }
  return Failure(record.error());
}

Result<PastState> state_in(const Checkpoint& checkpoint, const Subject& subject) {
  const Member* member = checkpoint.member(subject.id);
  // It may have been removed and added again since.
  const auto namesake = std::ranges::find(checkpoint.members, subject.name, &Member::name);
  if (member == nullptr && namesake != checkpoint.members.end()) member = &*namesake;
  if (member != nullptr) return past_state(checkpoint.id, checkpoint.created_ms, *member);
  return fail(ErrorCode::kNotFound,
              fmt::format("checkpoint {} does not hold {}", checkpoint.id, quote(subject.name)), {},
              see(Action::kLog, shell_word(subject.name)));
}

Result<PastState> pulled_state_in(const UnitOfWork& unit, const Checkpoint& checkpoint,
                                  std::string_view resource, std::string_view member_name) {
  const ResourceRecord* record = resource_named(unit, resource);
  auto member = member_named(checkpoint, member_name.empty() ? resource : member_name);
  if (member_name.empty() && record != nullptr) {
    auto fitting = member_for(unit, checkpoint, *record);
    if (fitting || !member) member = std::move(fitting);
  }
  PastState past = past_state(checkpoint.id, checkpoint.created_ms, *TRY(std::move(member)));
  past.moment.member = past.member.name;
  past.is_pulled = true;
  return past;
}

// What the last step to end by then has left, unless that was before `since_ms`.
Result<std::optional<PastState>> outcome_by(const UnitOfWork& unit, const Subject& subject,
                                            std::int64_t time_ms, std::int64_t since_ms) {
  std::optional<PastState> found;
  TRY(for_each_step(unit, {.resource_id = subject.id}, [&](RecordedStep& step) -> Result<bool> {
    const auto part = std::ranges::find(step.parts, subject.id,
                                        [](const StepPart& each) { return each.row.resource_id; });
    if (step.is_outside() || step.after_id.empty() || part == step.parts.end()) return true;
    const std::int64_t ended_ms = std::max(part->row.ended, step.operation.created_ms);
    if (ended_ms > time_ms) return true;
    if (ended_ms < since_ms) return false;
    part->before.manifest = part->after.value_or(part->before.manifest);
    found = past_state(step.after_id, ended_ms, std::move(part->before));
    return false;
  }));
  return found;
}

Result<PastState> state_by(const UnitOfWork& unit, const Subject& subject, std::int64_t time_ms) {
  std::vector<Checkpoint> log = TRY(unit.checkpoints());
  std::erase_if(log, [&](const Checkpoint& each) { return each.member(subject.id) == nullptr; });
  if (log.empty()) {
    return fail(ErrorCode::kNotFound, quote(subject.name) + " has no checkpoint", {},
                next_step(Action::kCheckpoint, "take one with", shell_word(subject.name)));
  }
  const auto newest =
      std::ranges::find_if(log, [&](const Checkpoint& each) { return each.created_ms <= time_ms; });
  if (newest == log.end()) {
    const std::time_t first = log.back().created_ms / 1000;
    return fail(
        ErrorCode::kNotFound, quote(subject.name) + " has no checkpoint that old",
        fmt::format("its first, {}, is from {:%F %T}", log.back().id, fmt::localtime(first)),
        "give that id, or a later time");
  }
  if (auto outcome = TRY(outcome_by(unit, subject, time_ms, newest->created_ms))) return *outcome;
  TRY(unit.catalog().check(*newest));
  return state_in(*newest, subject);
}

std::optional<std::int64_t> time_named(std::string_view when) {
  constexpr std::string_view kAgo = " ago";
  if (when.ends_with(kAgo)) when.remove_suffix(kAgo.size());
  if (const auto age = parse_duration(when)) return catalog::now_ms() - age->count();
  const auto time = parse_time(when);
  if (!time) return std::nullopt;
  // To the end of that second, since lists of checkpoints show no less.
  return milliseconds((*time + std::chrono::seconds(1)).time_since_epoch()).count() - 1;
}

}  // namespace

Result<PastState> find_past(UnitOfWork& unit, std::string_view resource, std::string_view when) {
  when = trim(when);
  const std::string_view id = when.substr(0, when.find(':'));
  auto checkpoint = find_checkpoint(unit, id);
  if (checkpoint && !checkpoint->origin.empty()) {
    return pulled_state_in(unit, *checkpoint, resource,
                           when.substr(std::min(id.size() + 1, when.size())));
  }
  const Subject subject = TRY(subject_named(unit, resource));
  if (checkpoint && id != when) {
    return fail(ErrorCode::kUsage, "only a member of a pulled checkpoint is named after a colon",
                {}, "give the id alone");
  }
  if (!checkpoint) {
    const auto step = find_step(unit, when, {subject.name}, {});
    if (step) checkpoint = find_checkpoint(unit, step->id);
    if (!step && equals_ignoring_case(when, "last")) return Failure(step.error());
  }
  if (checkpoint) return state_in(*checkpoint, subject);
  if (const auto time_ms = time_named(when)) return state_by(unit, subject, *time_ms);
  if (could_be_id(to_lower(when))) return Failure(checkpoint.error());
  return fail(ErrorCode::kUsage, quote_masked(when) + " is no checkpoint, step, time or age", {},
              "give an id, a time such as '2026-01-31 15:05', or an age such as 90m, 2h or 7d");
}

}  // namespace agents::workspace
