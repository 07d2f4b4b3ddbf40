// A revert of the last operation, and of one more each time.

#include <algorithm>

#include "base/text.hpp"
#include "workspace/calls/call.hpp"
#include "workspace/calls/present.hpp"
#include "workspace/restore/reversal.hpp"
#include "workspace/steps/listing.hpp"
#include "workspace/steps/summary.hpp"

namespace agents {
namespace workspace {
namespace {

// The selected resources' part in the newest operation that has not been taken back.
Result<std::vector<catalog::Step>> last_operation(const UnitOfWork& unit, const Records& records) {
  std::vector<catalog::Step> steps;
  for (const ResourceRecord* record : records) {
    std::optional<catalog::Step> open = TRY(unit.catalog().last_open_step(record->id));
    if (!open || (!steps.empty() && open->operation < steps[0].operation)) continue;
    if (!steps.empty() && open->operation > steps[0].operation) steps.clear();
    steps.push_back(std::move(*open));
  }
  if (!steps.empty()) return steps;
  return fail(ErrorCode::kNotFound, "there is nothing to undo",
              "no write, delete, run, commit, rollback or revert is left to take back",
              next_step(Action::kLog, "to return to a checkpoint, see"));
}

// Of a coding agent's many calls, one that has changed nothing is not worth an undo.
Result<std::vector<catalog::Step>> last_real_operation(UnitOfWork& unit, const Records& records,
                                                       const Context& context) {
  for (;;) {
    std::vector<catalog::Step> rows = TRY(last_operation(unit, records));
    const auto step = TRY(step_numbered(unit, rows[0].operation));
    if (!step || !is_call_kind(step->kind)) return rows;
    for (const StepPart& part : step->parts) {
      if (TRY(touches_of(unit, *step, part, {}, context)).empty()) continue;
      return check_not_running(unit, *step).map([&] { return rows; });
    }
    for (catalog::Step& row : rows) {
      row.state = catalog::Step::State::kClosed;
      TRY(unit.catalog().save_step(row));
    }
  }
}

Result<RollbackResult> undo_last(UnitOfWork& unit, std::string_view selector,
                                 const RevertOptions& options, const Context& context) {
  const Records records = TRY(select(unit, {std::string(selector)}));
  TRY(unit.lock(records, context));
  TRY(unit.store(context));
  std::vector<catalog::Step> rows = TRY(last_real_operation(unit, records, context));
  if (rows[0].kind == kUndo) {  // An open undo is an interrupted one.
    RollbackResult result =
        TRY(resume_merge(unit, rows, restore_options(options), options.on_conflict, {}, context));
    result.undone = "operation";
    return result;
  }
  std::optional<RecordedStep> step = TRY(step_numbered(unit, rows[0].operation));
  if (!step) return fail(ErrorCode::kNotFound, "the record of the last step is gone");
  std::erase_if(step->parts, [&](const StepPart& part) {
    return std::ranges::count(rows, part.row.resource_id, &catalog::Step::resource_id) == 0;
  });
  const std::string kind = step->kind;
  if (std::ranges::all_of(rows, [](const catalog::Step& row) { return row.after.has_value(); })) {
    step->after_id = step->operation.after_id;  // Others of its resources do not matter.
  }
  std::erase_if(
      rows, [&](const auto& row) { return resource_with_id(unit, row.resource_id)->read_only; });
  RestoreReason reason{
      .kind = kUndo, .command = "agents undo " + shell_word(selector), .undoes = std::move(rows)};
  RollbackResult result =
      TRY(take_back(unit, {{std::move(*step)}, std::move(reason)}, options, context));
  result.undone = kind;
  return result;
}

}  // namespace
}  // namespace workspace

Result<RollbackResult> Workspace::undo(std::string_view selector, const UndoOptions& options,
                                       const Context& context) const {
  catch_up(*environment_, {"last"}, {std::string(selector)}, context);
  return with_unit_of_work(*environment_, [&](workspace::UnitOfWork& unit) {
    return workspace::undo_last(unit, selector,
                                {.on_conflict = options.on_conflict,
                                 .dry_run = options.dry_run,
                                 .allow_remote = options.allow_remote,
                                 .report_changes = options.report_changes,
                                 .limits = options.limits},
                                context);
  });
}

}  // namespace agents
