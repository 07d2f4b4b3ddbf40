#include "workspace/steps/recording.hpp"

#include "workspace/checkpoints/capture.hpp"
#include "workspace/steps/masking.hpp"

namespace agents::workspace {

Result<BegunOperation> begin_operation(const UnitOfWork& unit, catalog::Checkpoint& before,
                                       const catalog::Step& first, std::string_view command) {
  const catalog::Catalog& catalog = unit.catalog();
  BegunOperation begun{{.command = masked_for_log(command, unit.secrets_seen()),
                        .session = unit.session(),
                        .prompt = masked_for_log(unit.prompt(), unit.secrets_seen())}};
  TRY(catalog.transaction([&]() -> Result<void> {
    TRY(catalog.add_checkpoint(before));
    begun.operation.before = before.id;
    TRY(catalog.add_operation(begun.operation));
    for (const catalog::Member& member : before.members) {
      catalog::Step& step = begun.steps.emplace_back(first);
      step.operation = begun.operation.number;
      step.resource_id = member.resource_id;
      step.before = before.id;
      TRY(catalog.begin_step(step));
    }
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
