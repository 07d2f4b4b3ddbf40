#include "workspace/calls/timeline.hpp"

#include <algorithm>
#include <map>

#include "workspace/checkpoints/capture.hpp"
#include "workspace/steps/recording.hpp"

namespace agents::workspace {
namespace {

using catalog::Member;
using catalog::Step;

constexpr std::string_view kMessagePrefix = "before: ";

class Cut {
 public:
  Cut(const UnitOfWork& unit, Call* ending) : unit_(unit), ending_(ending) {}

  Result<void> at(const std::vector<Member>& present) {
    TRY(find_running());
    const std::vector<Step> unfinished = TRY(unit_.catalog().unfinished_steps());
    for (const Member& now : present) {
      const auto open = std::ranges::find_if(unfinished, [&](const Step& step) {
        return step.resource_id == now.resource_id && is_call_kind(step.kind);
      });
      if (open != unfinished.end() && TRY(end_open_step(*open, now))) continue;
      TRY(note_stretch(now));
    }
    for (auto& [heir, stretch] : stretches_) TRY(record(*heir, stretch));
    return {};
  }

 private:
  // What has changed since the last step.
  struct Stretch {
    catalog::Checkpoint before{.automatic = true};
    std::vector<Manifest> after;
  };

  bool is_ending(const Call& call) const {
    return ending_ != nullptr && call.first.number == ending_->first.number;
  }

  Result<void> find_running() {
    for (Call& call : TRY(calls_of(unit_))) {
      if (is_ending(call)) continue;
      if (!call.is_overdue()) {
        if (call.running) others_.push_back(std::move(call));
        continue;
      }
      for (const std::int64_t operation : call.operations) {
        if (call.running) TRY(remark_on(unit_, operation, kNoEnd, true));
      }
      TRY(forget_call(unit_, call));
    }
    return {};
  }

  Result<std::optional<catalog::Checkpoint>> checkpoint_before(const Step& step) const {
    std::vector<catalog::Checkpoint> found = TRY(unit_.catalog().checkpoints(step.before));
    if (found.empty() || found.front().member(step.resource_id) == nullptr) return std::nullopt;
    return std::move(found.front());
  }

  // False if the step ends where it began, and leaves what has changed to another.
  Result<bool> end_open_step(Step step, const Member& now) const {
    const auto checkpoint = TRY(checkpoint_before(step));
    if (!checkpoint) return false;
    const Member& start = *checkpoint->member(step.resource_id);
    const auto owns_it = [&](const Call& call) { return call.first.number == step.operation; };
    // What a capture has left out would look deleted.
    const bool keeps_it = start.location == now.location &&
                          merged(start.scope, now.scope) == start.scope &&
                          (ending_ == nullptr || std::ranges::none_of(others_, owns_it) ||
                           !is_within_reach(*ending_, now));
    const Manifest& after = keeps_it ? now.manifest : start.manifest;
    if (after.state == start.manifest.state) {
      step.state = Step::State::kClosed;
    } else if (checkpoint->automatic && checkpoint->message.starts_with(kMessagePrefix)) {
      // Calls share a checkpoint until one of them changes something.
      const auto operation = TRY(unit_.catalog().operation(step.operation));
      if (operation) TRY(unit_.catalog().set_message(step.before, message_before(*operation)));
    }
    TRY(end_step(unit_, step, after));
    return keeps_it;
  }

  static bool is_within_reach(const Call& call, const Member& member) {
    return call.first.number == 0 || call.covers(member.resource_id);
  }

  // Null if no call was running on the resource.
  Call* heir_of(const Member& member) {
    if (ending_ != nullptr && is_within_reach(*ending_, member)) return ending_;
    for (Call& call : others_) {
      if (is_within_reach(call, member)) return &call;
    }
    return nullptr;
  }

  // As the last step has left it. A call whose start is unknown began no earlier than the latest
  // checkpoint either.
  Result<std::optional<Member>> start_of_stretch(const Call& heir, const std::string& id) const {
    const std::optional<Step> last = TRY(unit_.catalog().last_ended_step(id));
    const auto before = last ? TRY(checkpoint_before(*last)) : std::nullopt;
    if (heir.first.number == 0) {
      const auto latest = TRY(unit_.catalog().latest_checkpoint(id, false));
      if (latest && (!before || latest->sequence > before->sequence)) return *latest->member(id);
    }
    if (!last || !last->after || !before) return std::nullopt;
    Member start = *before->member(id);
    start.manifest = *last->after;
    return start;
  }

  Result<void> note_stretch(const Member& now) {
    Call* heir = heir_of(now);
    const auto earlier =
        heir == nullptr ? std::nullopt : TRY(start_of_stretch(*heir, now.resource_id));
    if (!earlier || earlier->location != now.location ||
        earlier->manifest.state == now.manifest.state) {
      return {};
    }
    Stretch& stretch = stretches_[heir];
    Member& start = stretch.before.members.emplace_back(now);
    start.manifest = earlier->manifest;
    start.scope = merged(earlier->scope, now.scope);
    stretch.after.push_back(now.manifest);
    return {};
  }

  Result<void> record(Call& heir, Stretch& stretch) const {
    stretch.before.message = message_before(heir.first);
    TRY(unit_.catalog().add_checkpoint(stretch.before));
    BegunOperation begun =
        TRY(add_operation(unit_, stretch.before, {.kind = heir.kind}, heir.first));
    for (std::size_t i = 0; i < begun.steps.size(); ++i) {
      TRY(end_step(unit_, begun.steps[i], stretch.after[i]));
    }
    heir.operations.insert(heir.operations.begin(), begun.operation.number);
    return save_call(unit_, heir);
  }

  const UnitOfWork& unit_;
  Call* ending_;
  std::vector<Call> others_;  // That are running.
  std::map<Call*, Stretch> stretches_;
};

}  // namespace

Result<void> cut_calls(const UnitOfWork& unit, const std::vector<Member>& present, Call* ending) {
  return unit.catalog().transaction([&] { return Cut(unit, ending).at(present); });
}

std::string message_before(const catalog::Operation& call) {
  return std::string(kMessagePrefix) + excerpt_of(call.command);
}

}  // namespace agents::workspace
