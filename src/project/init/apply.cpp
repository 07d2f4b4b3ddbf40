// Carries out a plan.

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "project/init/first_look.hpp"
#include "project/init/plan.hpp"

namespace agents {
namespace project {
namespace {

Result<void> write_first_file(const InitPlan& plan) {
  const File root = TRY(open_folder(plan.root));
  StagedFile staged = TRY(StagedFile::create(root, 0666));
  TRY(staged.file().write(plan.file));
  TRY(staged.file().sync());
  return staged.publish_new(kProjectFile);
}

// The record is saved before its resources, so that they are never taken for somebody's own.
Result<void> change_registry(const Workspace& workspace, const Work& work) {
  for (const PlannedResource& each : work.plan.resources) {
    if (each.action == PlannedResource::Action::kRemove) TRY(workspace.remove_resource(each.name));
  }
  if (work.identity.abandoned) TRY(workspace.remove_project(work.identity.abandoned->root));
  TRY(work.record ? workspace.save_project(*work.record)
                  : workspace.remove_project(work.plan.root));
  for (const auto& [planned, wanted, preview] : work.registrations) {
    if (planned.action != PlannedResource::Action::kAdd &&
        planned.action != PlannedResource::Action::kUpdate)
      continue;
    TRY(retitled(workspace.add_resource(wanted.request), "cannot register " + quote(planned.name)));
  }
  return {};
}

Result<void> change_clients(const Workspace& workspace, const Work& work, InitResult& result) {
  for (const std::string& client : work.plan.clients) {
    const ClientPlan plan = TRY(client_plan(workspace, work, client));
    TRY(apply_edits(plan.edits));
    for (const std::string& step : plan.steps_for_person) {
      if (std::ranges::count(result.steps_for_person, step) == 0)
        result.steps_for_person.push_back(step);
    }
  }
  return {};
}

Result<InitResult> carry_out(const Workspace& workspace, const InitPlan& agreed,
                             const Context& context) {
  const Work work = TRY(work_for(workspace, agreed.options));
  const InitPlan& plan = work.plan;
  if (plan.root != agreed.root || plan.name != agreed.name || plan.file != agreed.file ||
      plan.resources != agreed.resources || plan.edits != agreed.edits) {
    return fail(ErrorCode::kConflict, "the project has changed since the plan was made",
                "nothing was changed", "make the plan again");
  }
  TRY(context.check());
  if (work.writes_file) TRY(write_first_file(plan));
  InitResult result;
  if (plan.options.remove) {
    TRY(change_clients(workspace, work, result));
    if (plan.changes) TRY(change_registry(workspace, work));
    return result;
  }
  const auto is_guarded = [](const Registration& each) {
    return each.planned.action != PlannedResource::Action::kLeaveOut;
  };
  // Hooks would have nothing to checkpoint, and so block.
  if (std::ranges::none_of(work.registrations, is_guarded)) {
    const PlannedResource& first = plan.resources.front();
    return fail(
        first.consents.empty() ? ErrorCode::kInvalidArgument : ErrorCode::kConfirmationRequired,
        "no resource of the project can be guarded", first.name + ": " + first.problem, first.fix);
  }
  if (plan.changes) TRY(change_registry(workspace, work));
  TRY(change_clients(workspace, work, result));
  TRY(take_first_look(workspace, work, result, context));
  return result;
}

}  // namespace
}  // namespace project

Result<InitResult> apply_init(const Workspace& workspace, const InitPlan& plan,
                              const Context& context) {
  return without_exceptions([&] { return project::carry_out(workspace, plan, context); });
}

}  // namespace agents
