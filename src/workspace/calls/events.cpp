// What the hooks of a coding agent report.

#include <algorithm>
#include <set>

#include "base/advice.hpp"
#include "base/text.hpp"
#include "workspace/calls/present.hpp"
#include "workspace/calls/timeline.hpp"
#include "workspace/checkpoints/checkpoint.hpp"
#include "workspace/guards/enforcement.hpp"
#include "workspace/steps/masking.hpp"
#include "workspace/steps/recording.hpp"
#include "workspace/steps/undoable.hpp"

namespace agents {
namespace workspace {
namespace {

// One event of the unit's session, on some resources.
class Event {
 public:
  Event(UnitOfWork& unit, Records records, const Context& context)
      : unit_(unit), records_(std::move(records)), context_(context) {}

  Result<void> begin_turn(std::string_view prompt) {
    for (const ResourceRecord* record : records_)
      std::ignore = unit_.bind(*record);  // For secrets.
    TRY(unit_.catalog().set_prompt(unit_.session(), masked_for_log(prompt, unit_.secrets_seen())));
    return give_up_calls(false);
  }

  Result<void> begin_call(const ToolCall& begun) {
    const auto is_down = [](const Error& error) { return advises(error, Action::kStartServer); };
    Present present = TRY(capture(is_down));
    catalog::Checkpoint& checkpoint = present.checkpoint;
    if (checkpoint.members.empty()) return {};
    for (const BoundResource& resource : present.set) {
      TRY(retitled(check_changeable(unit_, resource.record),
                   "cannot guard " + quote(resource.record.name)));
    }
    Call call = TRY(new_call(begun));
    checkpoint.message = message_before(call.first);
    return unit_.catalog().transaction([&]() -> Result<void> {
      TRY(cut_calls(unit_, checkpoint.members));
      TRY(record_unless_equal(unit_, checkpoint, context_));
      call.operations = {
          TRY(add_operation(unit_, checkpoint, {.kind = call.kind}, call.first)).operation.number};
      return save_call(unit_, call);
    });
  }

  Result<void> end_call(const ToolCall& ended) {
    const Present present = TRY(capture(tolerate_all));
    std::vector<Call> calls = TRY(calls_here());
    const auto known = std::ranges::find_if(calls, [&](const Call& each) {
      return is_ours(each) && each.running && each.id == stored_id(ended);
    });
    Call call = known == calls.end() ? TRY(new_call(ended)) : *known;
    call.running = false;
    bool is_judged = false;
    TRY(unit_.catalog().transaction([&]() -> Result<void> {
      TRY(cut_calls(unit_, present.checkpoint.members, &call));
      TRY(save_call(unit_, call));
      if (call.first.number == 0) {
        if (call.operations.empty()) return {};
        return remark_on(unit_, call.operations.front(), "its start was not reported");
      }
      TRY(sign_overlapped_steps(call));
      is_judged = TRY(has_changed_nothing(call));
      return is_judged ? forget_call(unit_, call) : Result<void>();
    }));
    if (!is_judged && !call.operations.empty()) TRY(judge(call, why_not_to_revert(call), false));
    return judge_late_steps(call);
  }

  // The calls of the session whose end has not been reported end here. Unless the turn
  // `is_going_on` the person has had the word, and may have made changes of their own.
  Result<void> give_up_calls(bool is_going_on) {
    const auto is_left = [&](const Call& call) { return is_ours(call) && call.running; };
    if (std::ranges::none_of(TRY(calls_here()), is_left)) return {};
    TRY(cut_calls(unit_, TRY(capture(tolerate_all)).checkpoint.members));
    for (Call& call : TRY(calls_here())) {
      if (!is_left(call)) continue;
      call.running = false;
      TRY(unit_.catalog().transaction([&]() -> Result<void> {
        for (const std::int64_t operation : call.operations) {
          TRY(remark_on(unit_, operation, kNoEnd, operation != call.first.number));
        }
        return save_call(unit_, call);
      }));
      TRY(judge(call, is_going_on && call.operations.size() == 1 ? "" : kMayHoldOthers, true));
    }
    return {};
  }

  [[nodiscard]] const CallReport& report() const { return report_; }

 private:
  static constexpr const char* kMayHoldOthers = "it may hold the work of others";

  // A client without ids may give the command, credentials and all.
  static std::string stored_id(const ToolCall& call) { return Digest::of(call.id).hex(); }

  static bool tolerate_all(const Error& /*error*/) { return true; }

  static const char* why_not_to_revert(const Call& call) {
    return call.first.number == 0 || call.is_overdue() ? kMayHoldOthers : "";
  }

  bool is_ours(const Call& call) const { return call.first.session == unit_.session(); }

  Result<Present> capture(const std::function<bool(const Error&)>& is_tolerable) {
    Present present = TRY(capture_present(unit_, records_, is_tolerable, context_));
    for (const Error& failure : present.failures) {
      report_.unguarded.push_back(unit_.describe(failure));
    }
    return present;
  }

  // After the resources are bound, which tells their secrets.
  Result<Call> new_call(const ToolCall& reported) const {
    Call call{.id = stored_id(reported), .kind = step_kind_of(reported.kind)};
    call.first.command = masked_for_log(reported.command, unit_.secrets_seen());
    call.first.session = unit_.session();
    call.first.prompt = unit_.prompt().empty()
                            ? TRY(unit_.catalog().prompt(unit_.session()))
                            : masked_for_log(unit_.prompt(), unit_.secrets_seen());
    return call;
  }

  // Those of any session that began on one of the resources.
  Result<std::vector<Call>> calls_here() const {
    std::vector<Call> calls = TRY(calls_of(unit_));
    std::erase_if(calls, [&](const Call& call) {
      return std::ranges::none_of(records_,
                                  [&](const auto* each) { return call.covers(each->id); });
    });
    return calls;
  }

  // Only its end proves that a call was running while others ended. Their steps may hold its work.
  Result<void> sign_overlapped_steps(const Call& call) const {
    std::set<std::int64_t> overlapped;
    for (const catalog::Step& own : TRY(unit_.catalog().steps_of(call.first.number))) {
      for (const auto& row : TRY(unit_.catalog().steps_since(own.resource_id, own.operation))) {
        if (is_call_kind(row.kind) && row.state == catalog::Step::State::kDone &&
            std::ranges::count(call.operations, row.operation) == 0) {
          overlapped.insert(row.operation);
        }
      }
    }
    for (const std::int64_t operation : overlapped) {
      TRY(remark_on(unit_, operation, "at the same time: " + excerpt_of(call.first.command)));
    }
    return {};
  }

  // Those whose outcome could not be captured when their call ended.
  Result<void> judge_late_steps(const Call& just_judged) {
    for (const Call& call : TRY(calls_here())) {
      if (call.running || !is_ours(call) || call.operations == just_judged.operations) continue;
      if (!TRY(is_unfinished(call))) TRY(judge(call, kMayHoldOthers, true));
    }
    return {};
  }

  Result<bool> is_unfinished(const Call& call) const {
    return std::ranges::count(TRY(unit_.catalog().unfinished_steps()), call.operations.back(),
                              &catalog::Step::operation) > 0;
  }

  // Then there is nothing to judge, and its end takes one commit.
  Result<bool> has_changed_nothing(const Call& call) const {
    const auto is_unchanged = [](const StepPart& part) {
      return part.after && part.after->state == part.before.manifest.state;
    };
    for (const std::int64_t number : call.operations) {
      const std::optional<RecordedStep> step = TRY(step_numbered(unit_, number));
      if (!step || !std::ranges::all_of(step->parts, is_unchanged)) return false;
    }
    return !TRY(is_unfinished(call));
  }

  Result<void> judge(const Call& call, std::string why_not_to_revert, bool is_late) {
    std::vector<RecordedStep> steps;
    for (const std::int64_t number : call.operations) {
      if (auto step = TRY(step_numbered(unit_, number))) steps.push_back(std::move(*step));
    }
    Verdict verdict = TRY(enforce_guards(unit_, steps, std::move(why_not_to_revert), context_));
    if (!TRY(is_unfinished(call))) {
      TRY(unit_.catalog().transaction([&] { return forget_call(unit_, call); }));
    }
    if (verdict.harmless()) return {};
    for (const Call& other : TRY(calls_here())) {
      if (other.running) verdict.suspects.push_back(quote(excerpt_of(other.first.command)));
    }
    if (is_late || !verdict.suspects.empty()) {
      verdict.suspects.insert(verdict.suspects.begin(), quote(excerpt_of(call.first.command)));
    }
    report_.verdicts.push_back(std::move(verdict));
    return {};
  }

  UnitOfWork& unit_;
  Records records_;
  const Context& context_;
  CallReport report_;
};

Result<CallReport> handle(const Environment& environment, std::string_view selector,
                          const Context& context,
                          const std::function<Result<void>(Event&)>& what_happened) {
  return with_unit_of_work(environment, [&](UnitOfWork& unit) -> Result<CallReport> {
    Event event(unit, TRY(select(unit, {std::string(selector)})), context);
    TRY(what_happened(event));
    return event.report();
  });
}

}  // namespace
}  // namespace workspace

using workspace::Event;

Result<CallReport> Workspace::begin_turn(std::string_view selector, std::string_view prompt,
                                         const Context& context) const {
  return workspace::handle(*environment_, selector, context,
                           [&](Event& event) { return event.begin_turn(prompt); });
}

Result<CallReport> Workspace::begin_call(std::string_view selector, const ToolCall& call,
                                         const Context& context) const {
  return workspace::handle(*environment_, selector, context,
                           [&](Event& event) { return event.begin_call(call); });
}

Result<CallReport> Workspace::end_call(std::string_view selector, const ToolCall& call,
                                       const Context& context) const {
  return workspace::handle(*environment_, selector, context,
                           [&](Event& event) { return event.end_call(call); });
}

Result<CallReport> Workspace::end_turn(std::string_view selector, const Context& context) const {
  return workspace::handle(*environment_, selector, context,
                           [](Event& event) { return event.give_up_calls(true); });
}

}  // namespace agents
