#include "workspace/calls/call.hpp"

#include <algorithm>
#include <array>

#include "base/unicode.hpp"

namespace agents::workspace {
namespace {

constexpr std::array<std::string_view, 3> kCallKinds = {"command", "edit", "tool"};
constexpr std::size_t kExcerptWidth = 100;

}  // namespace

bool Call::covers(std::string_view resource_id) const {
  return std::ranges::count(resource_ids, resource_id) > 0;
}

std::string step_kind_of(ToolCall::Kind kind) {
  return std::string(kCallKinds.at(static_cast<std::size_t>(kind)));
}

bool is_call_kind(std::string_view step_kind) {
  return std::ranges::count(kCallKinds, step_kind) > 0;
}

Result<std::vector<Call>> calls_of(const UnitOfWork& unit) {
  const std::vector<catalog::CallStep> steps = TRY(unit.catalog().call_steps());
  std::vector<Call> calls;
  for (const catalog::CallStep& step : steps) {
    if (step.operation != step.first) continue;
    const std::optional<catalog::Operation> first = TRY(unit.catalog().operation(step.first));
    const std::vector<catalog::Step> rows = TRY(unit.catalog().steps_of(step.first));
    if (!first || rows.empty()) continue;
    Call& call = calls.emplace_back(
        Call{.id = step.id, .kind = rows.front().kind, .first = *first, .running = step.running});
    std::ranges::transform(rows, std::back_inserter(call.resource_ids),
                           &catalog::Step::resource_id);
    for (const catalog::CallStep& each : steps) {
      if (each.first == step.first) call.operations.push_back(each.operation);
    }
  }
  return calls;
}

Result<void> save_call(const UnitOfWork& unit, const Call& call) {
  for (const std::int64_t operation : call.operations) {
    TRY(unit.catalog().save_call_step({operation, call.operations.back(), call.id, call.running}));
  }
  return {};
}

Result<void> forget_call(const UnitOfWork& unit, const Call& call) {
  for (const std::int64_t operation : call.operations) {
    TRY(unit.catalog().remove_call_step(operation));
  }
  return {};
}

Result<bool> is_running(const UnitOfWork& unit, std::int64_t operation) {
  return std::ranges::any_of(TRY(calls_of(unit)), [&](const Call& call) {
    return call.running && !call.is_overdue() && std::ranges::count(call.operations, operation) > 0;
  });
}

std::string excerpt_of(std::string_view command) {
  return shorten(printable(command), kExcerptWidth);
}

Result<void> remark_on(const UnitOfWork& unit, std::int64_t operation, std::string_view remark,
                       bool disown) {
  std::optional<catalog::Operation> found = TRY(unit.catalog().operation(operation));
  if (!found) return {};
  found->command.append("  # ").append(remark);
  if (disown) found->session.clear();
  return unit.catalog().relabel(*found);
}

}  // namespace agents::workspace
