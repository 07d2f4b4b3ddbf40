#include "workspace/steps/recording.hpp"

#include "workspace/calls/timeline.hpp"
#include "workspace/checkpoints/capture.hpp"
#include "workspace/steps/masking.hpp"

namespace agents::workspace {

Result<BegunOperation> add_operation(const UnitOfWork& unit, const catalog::Checkpoint& before,
                                     const catalog::Step& first, catalog::Operation operation) {
  BegunOperation begun{std::move(operation)};
  begun.operation.before = before.id;
  TRY(unit.catalog().transaction([&]() -> Result<void> {
    TRY(unit.catalog().add_operation(begun.operation));
    for (const catalog::Member& member : before.members) {
      catalog::Step& step = begun.steps.emplace_back(first);
      step.operation = begun.operation.number;
      step.resource_id = member.resource_id;
      step.before = before.id;
      TRY(unit.catalog().begin_step(step));
    }
    return {};
  }));
  return begun;
}

Result<BegunOperation> begin_operation(const UnitOfWork& unit, catalog::Checkpoint& before,
                                       const catalog::Step& first, std::string_view command,
                                       std::string_view message) {
  const auto masked = [&](std::string_view text) {
    return masked_for_log(text, unit.secrets_seen());
  };
  const catalog::Operation operation{.command = masked(command),
                                     .session = unit.session(),
                                     .prompt = masked(message.empty() ? unit.prompt() : message)};
  BegunOperation begun;
  TRY(unit.catalog().transaction([&]() -> Result<void> {
    TRY(cut_calls(unit, before.members));
    TRY(unit.catalog().add_checkpoint(before));
    begun = TRY(add_operation(unit, before, first, operation));
    return {};
  }));
  return begun;
}

Result<void> end_step(const UnitOfWork& unit, catalog::Step& step, const Manifest& after) {
  step.after = after;
  if (step.state == catalog::Step::State::kStarted) step.state = catalog::Step::State::kDone;
  return unit.catalog().transaction([&]() -> Result<void> {
    TRY(unit.catalog().end_step(step));
    return unit.catalog().set_baseline(step.resource_id, after);
  });
}

Result<void> finish_step(UnitOfWork& unit, const BoundResource& resource, const Scope& scope,
                         catalog::Step& step, const Context& context) {
  store::Store& store = *TRY(unit.store(context));
  const Manifest after = TRY(capture_state(unit, resource, {store, scope, context}));
  TRY(store.commit());
  return end_step(unit, step, after);
}

}  // namespace agents::workspace
