#include "cli/restoring.hpp"

#include <algorithm>

#include "base/unicode.hpp"
#include "cli/shared_options.hpp"
#include "output/changes.hpp"
#include "output/steps.hpp"

namespace agents::cli {
namespace {

class Restorer {
 public:
  Restorer(Invocation& call, const Restoration& restoration, OnConflict choice)
      : call_(call), console_(call.console), restoration_(restoration), choice_(choice) {}

  Result<void> run() {
    const bool brief = call_.arguments.has("stat");
    if (call_.arguments.has("dry-run")) {
      return show_preview(brief ? output::Detail::kNames : output::Detail::kFull);
    }
    if (brief) return fail(ErrorCode::kUsage, "--stat goes with --dry-run");
    const bool asks = !call_.arguments.has("yes") && console_.is_interactive();
    if (asks) TRY(ask());
    conclude(TRY(restoration_.run(false, asks || call_.arguments.has("yes"), {})));
    return {};
  }

 private:
  Result<RollbackResult> rehearse(output::Detail detail) const {
    RollbackResult result = TRY(restoration_.run(
        true, false, detail == output::Detail::kFull ? DiffLimits() : DiffLimits{0, 0}));
    std::string note = output::isolation_note(TRY(steps_with_ids(result.reverted)));
    if (!note.empty()) result.preview.notes.push_back(std::move(note));
    return result;
  }

  // They are mostly recent, so it reads no further back than it must.
  Result<std::vector<StepInfo>> steps_with_ids(const std::vector<std::string>& ids) const {
    if (ids.empty()) return std::vector<StepInfo>();
    for (std::size_t limit = 32;; limit *= 8) {
      auto steps = TRY(call_.workspace.steps({.all = true, .limit = limit}, call_.context));
      const bool is_all = steps.size() < limit;
      std::erase_if(steps, [&](const auto& step) { return std::ranges::count(ids, step.id) == 0; });
      if (is_all || steps.size() == ids.size()) return steps;
    }
  }

  std::string render_conflicts(const RollbackResult& result, Style style) const {
    return output::render_conflicts(result.conflicts, restoration_.use, choice_, style);
  }

  std::string render_preview(const RollbackResult& result, output::Detail detail,
                             Style style) const {
    const std::string title = restoration_.subject(result) + " would make these changes";
    return style.paint(Colour::kBold, printable(title)) + "\n" +
           output::render_changes(result.preview, detail, style) +
           (result.conflicts.empty() ? "" : "\n" + render_conflicts(result, style));
  }

  static void write_common(JsonWriter& json, const RollbackResult& result) {
    json.key("checkpoint_id").text_or_null(result.checkpoint_id);
    output::write_members(json.key("reverted").texts(result.reverted), result.conflicts);
  }

  Result<void> show_preview(output::Detail detail) {
    const RollbackResult result = TRY(rehearse(detail));
    if (!console_.json()) console_.print(render_preview(result, detail, console_.style()));
    console_.conclude("This was a dry run; nothing was changed.", result.warnings,
                      [&](JsonWriter& json) {
                        write_common(json.key("dry_run").boolean(true), result);
                        output::write_members(json, result.preview);
                      });
    return {};
  }

  Result<void> ask() {
    const RollbackResult result = TRY(rehearse(output::Detail::kNames));
    console_.show(render_preview(result, output::Detail::kNames, console_.message_style()) + "\n");
    for (const std::string& warning : result.warnings) console_.warn(warning);
    if (console_.confirm("Go ahead? The present state is saved first.")) return {};
    return fail(ErrorCode::kCancelled, "nothing was changed");
  }

  void conclude(const RollbackResult& result) {
    if (!console_.json()) console_.show(render_conflicts(result, console_.message_style()));
    console_.conclude(restoration_.outcome(result), result.warnings, [&](JsonWriter& json) {
      write_common(json.key("dry_run").boolean(false), result);
      json.key("replaced_checkpoint_id").text(result.replaced_checkpoint_id);
      json.key("restored").texts(result.restored).key("unchanged").texts(result.unchanged);
      json.key("undone").text_or_null(result.undone).key("step_id").text_or_null(result.step_id);
    });
    if (!console_.json()) console_.print(result.replaced_checkpoint_id + "\n");
  }

  Invocation& call_;
  Console& console_;
  const Restoration& restoration_;
  OnConflict choice_;
};

}  // namespace

Result<ExitStatus> restore(Invocation& call, const Restoration& restoration) {
  const Result<void> done = Restorer(call, restoration, TRY(on_conflict_of(call.arguments))).run();
  if (done) return ExitStatus::kDone;
  return report_conflicts(call.console, done.error(), restoration.use,
                          restoration.status_of_conflict);
}

std::string how_to_revert(const RollbackResult& result) {
  if (result.restored.empty() || result.step_id.empty()) return "";
  return " To reverse this: agents revert " + result.step_id;
}

Option dry_run_option() {
  return {"dry-run", "", "Show what would change, or why it would fail; change nothing"};
}

Option stat_option() {
  return {"stat", "", "With --dry-run: only what would change, with counts"};
}

Result<ExitStatus> report_conflicts(Console& console, const Error& error, output::MergeUse use,
                                    ExitStatus status) {
  if (!error.conflicts) return Failure(error);
  if (!console.json()) {
    console.show(output::render_conflicts(*error.conflicts, use, OnConflict::kStop,
                                          console.message_style()) +
                 "\n");
  }
  console.report(error, [&](JsonWriter& json) { output::write_members(json, *error.conflicts); });
  return status;
}

}  // namespace agents::cli
