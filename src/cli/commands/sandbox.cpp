#include <fmt/core.h>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "cli/commands/commands.hpp"
#include "cli/invocation.hpp"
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
  if (call.arguments.has("as") && call.arguments.value("as").empty()) {
    return fail(ErrorCode::kUsage, "--as needs a name");
  }
  const SandboxInfo sandbox = TRY(call.workspace.create_sandbox(
      call.arguments.operand(0), call.arguments.value("as"), call.context));
  call.console.conclude(fmt::format("Cloned {} to {}. Review it with: agents sandbox diff {}",
                                    sandbox.original, sandbox.address, sandbox.name),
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

std::string titled(const std::string& title, const ResourceChanges& changes, Detail detail,
                   Style style) {
  return style.paint(Colour::kBold, printable(title)) + "\n" +
         output::render_changes({.resources = {changes}}, detail, style);
}

std::string render_preview(const CommitResult& preview, Detail detail, Style style) {
  return titled("Committing would make these changes", preview.changes, detail, style);
}

void write_commit(JsonWriter& json, const CommitResult& result) {
  json.key("original").text(result.original).key("discarded").boolean(result.discarded);
  json.key("replaced_checkpoint_id").text_or_null(result.replaced_checkpoint_id);
  output::write_members(json.key("changes").begin_object(), result.changes);
  json.end_object();
}

// Reports a commit that was refused, with the original's changes if they are the reason.
Result<ExitStatus> refuse(Invocation& call, const Error& error) {
  if (error.code != ErrorCode::kConflict) return Failure(error);
  const auto preview =
      call.workspace.commit_sandbox(call.arguments.operand(0), {.dry_run = true}, call.context);
  if (!preview || preview->conflicts.empty()) return Failure(error);
  return Failure(error);
}

Result<ExitStatus> preview_commit(Invocation& call) {
  const CommitResult preview = TRY(
      call.workspace.commit_sandbox(call.arguments.operand(0), {.dry_run = true}, call.context));
  if (!preview.conflicts.empty()) {
    return refuse(call, {.code = ErrorCode::kConflict,
                         .message = "the commit would be refused",
                         .cause = quote(preview.original) + " changed since the sandbox was made"});
  }
  if (!call.console.json()) {
    call.console.print(render_preview(preview, Detail::kFull, call.console.style()));
  }
  call.console.conclude(
      "This was a dry run; nothing was changed.", preview.warnings,
      [&](JsonWriter& json) { write_commit(json.key("dry_run").boolean(true), preview); });
  return ExitStatus::kDone;
}

// Whether the user has agreed. Where there is nothing to agree to, the commit itself says why.
Result<bool> ask(Invocation& call) {
  const auto preview = call.workspace.commit_sandbox(
      call.arguments.operand(0), {.dry_run = true, .limits = {0, 0}}, call.context);
  if (!preview && preview.error().code != ErrorCode::kConflict) return Failure(preview.error());
  if (!preview || !preview->conflicts.empty()) return false;
  call.console.show(render_preview(*preview, Detail::kNames, call.console.message_style()) + "\n");
  for (const std::string& warning : preview->warnings) call.console.warn(warning);
  if (call.console.confirm("Go ahead? The present state is saved first.")) return true;
  return fail(ErrorCode::kCancelled, "nothing was changed");
}

std::string outcome_of(const CommitResult& result) {
  const char* fate = result.discarded ? "discarded" : "kept";
  if (result.replaced_checkpoint_id.empty()) {
    return fmt::format("There was nothing to commit to {}. The sandbox was {}.", result.original,
                       fate);
  }
  return fmt::format("Committed to {0}: {1}. The sandbox was {2}. To take it back: agents undo {0}",
                     result.original, output::summarize(result.changes), fate);
}

Result<ExitStatus> commit(Invocation& call) {
  if (call.arguments.has("dry-run")) return preview_commit(call);
  const bool allow_remote =
      call.arguments.has("yes") || (call.console.is_interactive() && TRY(ask(call)));
  const CommitOptions options{.keep = call.arguments.has("keep"),
                              .allow_remote = allow_remote,
                              .limits = call.console.json() ? DiffLimits() : DiffLimits{0, 0}};
  const auto result =
      call.workspace.commit_sandbox(call.arguments.operand(0), options, call.context);
  if (!result) return refuse(call, result.error());
  call.console.conclude(outcome_of(*result), result->warnings, [&](JsonWriter& json) {
    write_commit(json.key("dry_run").boolean(false), *result);
  });
  return ExitStatus::kDone;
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
                    "agents sandbox create shop/src --as try"},
       .options = {{"as", "NAME", "Call it sandbox/NAME"}},
       .run = create},
      {.name = "sandbox list",
       .summary = "List the sandboxes",
       .examples = {"agents sandbox list"},
       .run = list_sandboxes},
      {.name = "sandbox commit",
       .operands = "SANDBOX",
       .summary = "Apply a sandbox's changes to its original",
       .details =
           "It checkpoints first, and discards the sandbox afterwards. It refuses if the original\n"
           "has changed meanwhile; in a directory, only if that was at one of the same paths.",
       .examples = {"agents sandbox commit sandbox/db", "agents sandbox commit try --keep"},
       .options = {{"dry-run", "", "Show what would change, and change nothing"},
                   {"keep", "", "Keep the sandbox for more work"},
                   {"yes", "", "Do not ask; needed in a script for a server on another machine",
                    'y'}},
       .run = commit},
      {.name = "sandbox discard",
       .operands = "SANDBOX",
       .summary = "Throw away a sandbox and its changes",
       .examples = {"agents sandbox discard sandbox/db"},
       .run = discard}};
}

}  // namespace agents::cli
