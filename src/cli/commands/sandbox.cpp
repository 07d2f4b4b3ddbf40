#include <fmt/core.h>

#include "base/refusal.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "cli/commands/commands.hpp"
#include "cli/restoring.hpp"
#include "cli/shared_options.hpp"
#include "output/changes.hpp"
#include "output/table.hpp"
#include "output/times.hpp"

namespace agents::cli {
namespace {

using output::Detail;

void write_fields(JsonWriter& json, const SandboxInfo& sandbox) {
  json.key("name").text(sandbox.name).key("original").text(sandbox.original);
  json.exact_text("address", sandbox.address).key("checkpoint_id").text(sandbox.checkpoint_id);
  json.key("created").text(output::utc_time(sandbox.created));
}

Result<ExitStatus> create(Invocation& call) {
  for (const char* option : {"as", "at"}) {
    if (!call.arguments.has(option) || !call.arguments.value(option).empty()) continue;
    return fail(ErrorCode::kUsage, fmt::format("--{} needs a value", option));
  }
  const std::string name = call.arguments.operand(0);
  std::string when = call.arguments.value("at");
  if (!when.empty()) {
    const ResourceHandle past = TRY(TRY(call.resource()).at(when));
    const Moment moment = past.moment().value_or(Moment());
    when = moment.checkpoint_id + (moment.member.empty() ? "" : ":" + moment.member);
  }
  const SandboxInfo sandbox =
      TRY(call.workspace.create_sandbox_at(name, when, call.arguments.value("as"), call.context));
  call.console.conclude(
      fmt::format("Cloned {}{} to {}. Review it with: agents sandbox diff {}", sandbox.original,
                  when.empty() ? "" : " as of checkpoint " + when, sandbox.address, sandbox.name),
      sandbox.warnings, [&](JsonWriter& json) { write_fields(json, sandbox); });
  if (!call.console.json()) call.console.print(sandbox.name + "\n");
  return ExitStatus::kDone;
}

Result<ExitStatus> list_sandboxes(Invocation& call) {
  const std::vector<SandboxInfo> sandboxes = TRY(call.workspace.list_sandboxes());
  if (sandboxes.empty() && !call.console.json()) {
    call.console.say("There are no sandboxes. Make one with: agents sandbox create NAME");
    return ExitStatus::kDone;
  }
  output::Table table({"NAME", "ORIGINAL", "SINCE", "ADDRESS"});
  for (const SandboxInfo& sandbox : sandboxes) {
    table.add(
        {sandbox.name, sandbox.original, output::local_time(sandbox.created), sandbox.address});
  }
  const auto write_one = [](JsonWriter& json, const SandboxInfo& sandbox) {
    write_fields(json.begin_object(), sandbox);
    json.end_object();
  };
  call.console.present(
      sandboxes.size() == 1 ? "1 sandbox" : with_commas(sandboxes.size()) + " sandboxes",
      table.render(call.console.style()),
      [&](JsonWriter& json) { json.key("sandboxes").array(sandboxes, write_one); });
  return ExitStatus::kDone;
}

std::string render_settled(const CommitResult& result, const CommitOptions& options, Style style) {
  return output::render_conflicts(result.conflicts, output::MergeUse::kCommit, options.on_conflict,
                                  style);
}

std::string render_preview(const CommitResult& preview, const CommitOptions& options, Detail detail,
                           Style style) {
  return style.paint(Colour::kBold, "Committing would make these changes") + "\n" +
         output::render_changes({.resources = {preview.changes}}, detail, style) +
         (preview.conflicts.empty() ? "" : "\n" + render_settled(preview, options, style));
}

void write_commit(JsonWriter& json, const CommitResult& result) {
  json.key("original").text(result.original).key("discarded").boolean(result.discarded);
  json.key("replaced_checkpoint_id").text_or_null(result.replaced_checkpoint_id);
  json.key("step_id").text_or_null(result.step_id);
  output::write_members(json.key("changes").begin_object(), result.changes);
  output::write_members(json.end_object(), result.conflicts);
}

// A dry run that fails where the commit would.
Result<CommitResult> rehearse(Invocation& call, CommitOptions options, const DiffLimits& limits) {
  options.dry_run = true;
  options.limits = limits;
  CommitResult preview =
      TRY(call.workspace.commit_sandbox(call.arguments.operand(0), options, call.context));
  if (!preview.conflicts.blocking) return preview;
  return refusal_for(std::move(preview.conflicts), "commit");
}

Result<void> preview_commit(Invocation& call, const CommitOptions& options) {
  const CommitResult preview = TRY(rehearse(call, options, {}));
  if (!call.console.json()) {
    call.console.print(render_preview(preview, options, Detail::kFull, call.console.style()));
  }
  call.console.conclude(
      "This was a dry run; nothing was changed.", preview.warnings,
      [&](JsonWriter& json) { write_commit(json.key("dry_run").boolean(true), preview); });
  return {};
}

// Whether the user has agreed. Where there is nothing to agree to, the commit itself says why.
Result<bool> ask(Invocation& call, const CommitOptions& options) {
  Console& console = call.console;
  const auto preview = rehearse(call, options, {0, 0});
  if (!preview) {
    const Error& error = preview.error();
    if (error.conflicts || error.code != ErrorCode::kConflict) return Failure(error);
    return false;
  }
  console.show(render_preview(*preview, options, Detail::kNames, console.message_style()) + "\n");
  for (const std::string& warning : preview->warnings) console.warn(warning);
  if (console.confirm("Go ahead? The present state is saved first.")) return true;
  return fail(ErrorCode::kCancelled, "nothing was changed");
}

std::string outcome_of(const CommitResult& result) {
  const char* fate = result.discarded ? "discarded" : "kept";
  if (result.step_id.empty()) {
    return fmt::format("There was nothing to commit to {}. The sandbox was {}.", result.original,
                       fate);
  }
  return fmt::format("Committed to {}: {}. The sandbox was {}. To take it back: agents revert {}",
                     result.original, output::summarize(result.changes), fate, result.step_id);
}

Result<void> try_commit(Invocation& call) {
  Console& console = call.console;
  CommitOptions options{.keep = call.arguments.has("keep"),
                        .limits = console.json() ? DiffLimits() : DiffLimits{0, 0}};
  options.on_conflict = TRY(on_conflict_of(call.arguments));
  if (call.arguments.has("dry-run")) return preview_commit(call, options);
  options.allow_remote =
      call.arguments.has("yes") || (console.is_interactive() && TRY(ask(call, options)));
  const CommitResult result =
      TRY(call.workspace.commit_sandbox(call.arguments.operand(0), options, call.context));
  if (!console.json()) console.show(render_settled(result, options, console.message_style()));
  console.conclude(outcome_of(result), result.warnings, [&](JsonWriter& json) {
    write_commit(json.key("dry_run").boolean(false), result);
  });
  if (!console.json() && !result.replaced_checkpoint_id.empty()) {
    console.print(result.replaced_checkpoint_id + "\n");
  }
  return {};
}

Result<ExitStatus> commit(Invocation& call) {
  const Result<void> done = try_commit(call);
  if (done) return ExitStatus::kDone;
  return report_conflicts(call.console, done.error(), output::MergeUse::kCommit,
                          ExitStatus::kFailed);
}

Result<ExitStatus> discard(Invocation& call) {
  TRY(call.workspace.discard_sandbox(call.arguments.operand(0), call.context));
  call.console.conclude("Discarded " + call.arguments.operand(0) + ". Its original is untouched.");
  return ExitStatus::kDone;
}

}  // namespace

std::vector<Command> sandbox_commands() {
  return {
      {.name = "sandbox create",
       .operands = "NAME",
       .summary = "Clone a resource, to try changes on the clone",
       .details = "Prints the sandbox's name. It is a resource, so every command works on it, and\n"
                  "`resource show` gives its address for other programs.",
       .examples = {"box=$(agents sandbox create shop/db)",
                    "agents sandbox create shop/src --as try",
                    "agents sandbox create shop/db --at 2h"},
       .options = {{"as", "NAME", "Call it sandbox/NAME"},
                   {"at", "WHEN",
                    "As it was at a checkpoint, before a step, at a time or an age ago"}},
       .run = create},
      {.name = "sandbox list",
       .summary = "List the sandboxes",
       .examples = {"agents sandbox list"},
       .run = list_sandboxes},
      {.name = "sandbox commit",
       .operands = "SANDBOX",
       .summary = "Merge a sandbox's changes into its original",
       .details = "It checkpoints first, prints that id, and discards the sandbox afterwards. What "
                  "has changed\n"
                  "in the original meanwhile stays. If that is in the way, it lists the conflicts "
                  "and changes\n"
                  "nothing.",
       .examples = {"agents sandbox commit sandbox/db", "agents sandbox commit try --keep"},
       .options = {{"dry-run", "", "Show what would change, and change nothing"},
                   {"keep", "", "Keep the sandbox for more work"},
                   on_conflict_option(),
                   yes_option()},
       .run = commit},
      {.name = "sandbox discard",
       .operands = "SANDBOX",
       .summary = "Throw away a sandbox and its changes",
       .examples = {"agents sandbox discard sandbox/db"},
       .run = discard}};
}

}  // namespace agents::cli
