#include <fmt/core.h>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "cli/commands/commands.hpp"
#include "cli/invocation.hpp"

namespace agents::cli {
namespace {

Result<GcResult> thin_project_here(const Invocation& call, const GcOptions& options) {
  if (options.keep_last || options.keep_within || options.dry_run || call.arguments.has("remote")) {
    return fail(ErrorCode::kUsage, "--project goes with no other option of gc");
  }
  if (const auto project = TRY(call.workspace.project_at("."))) {
    return call.workspace.thin(*project, call.context);
  }
  return fail(ErrorCode::kNotFound, "this folder is in no project", {},
              "run it in the project's folder, which `agents status` shows");
}

Result<GcResult> gc_as_asked(const Invocation& call, const GcOptions& options) {
  const bool has_rule = options.keep_last || options.keep_within;
  if (options.include_manual && !(has_rule && call.arguments.has("remote"))) {
    return fail(ErrorCode::kUsage, "--include-manual needs --remote and a --keep option");
  }
  if (call.arguments.has("project")) return thin_project_here(call, options);
  if (!call.arguments.has("remote")) return call.workspace.gc(options, call.context);
  return call.workspace.gc_remote(call.arguments.value("remote"), options, call.context);
}

Result<ExitStatus> gc(Invocation& call) {
  GcOptions options{.keep_last = TRY(call.arguments.count("keep-last")),
                    .dry_run = call.arguments.has("dry-run"),
                    .include_manual = call.arguments.has("include-manual")};
  if (const auto age = TRY(call.arguments.duration("keep-within", false))) {
    options.keep_within = std::chrono::ceil<std::chrono::seconds>(*age);
  }
  const GcResult result = TRY(gc_as_asked(call, options));
  for (const std::string& warning : result.warnings) call.console.warn(warning);
  const std::string message = fmt::format(
      "{} {} and {} {}; {} stay.", options.dry_run ? "Would remove" : "Removed",
      count_of(result.removed_checkpoints.size(), "checkpoint"), options.dry_run ? "free" : "freed",
      human_size(result.freed_bytes), human_size(result.kept_bytes));
  std::string lines;
  for (const std::string& id : result.removed_checkpoints) lines += id + "\n";
  call.console.present(message, lines + message + "\n", [&](JsonWriter& json) {
    json.key("dry_run")
        .boolean(options.dry_run)
        .key("removed_checkpoints")
        .texts(result.removed_checkpoints);
    json.key("freed_bytes").number(result.freed_bytes).key("kept_bytes").number(result.kept_bytes);
    if (call.arguments.has("remote")) json.key("warnings").texts(result.warnings);
  });
  return ExitStatus::kDone;
}

Result<ExitStatus> forget_on_remote(Invocation& call) {
  const std::string remote = call.arguments.value("remote");
  const GcResult result =
      TRY(call.workspace.gc_remote(remote, {.forget = {call.arguments.operand(0)}}, call.context));
  const std::string& id = result.removed_checkpoints.at(0);
  call.console.conclude(fmt::format("Removed checkpoint {} from {}, and freed {}.", id, remote,
                                    human_size(result.freed_bytes)),
                        result.warnings,
                        [&](JsonWriter& json) { json.key("checkpoint_id").text(id); });
  return ExitStatus::kDone;
}

Result<ExitStatus> forget(Invocation& call) {
  if (call.arguments.has("remote")) return forget_on_remote(call);
  const std::string id = TRY(call.workspace.forget(call.arguments.operand(0), call.context));
  call.console.conclude("Forgot checkpoint " + id + ". To free its data: agents gc", {},
                        [&](JsonWriter& json) { json.key("checkpoint_id").text(id); });
  return ExitStatus::kDone;
}

void write_damage(JsonWriter& json, const VerifyResult::Damage& damage) {
  json.begin_object()
      .key("checkpoint_id")
      .text(damage.checkpoint_id)
      .key("resource")
      .text(damage.resource);
  json.key("problem").text(damage.problem).key("parts").texts(damage.parts).end_object();
}

void write_lost_secret(JsonWriter& json, const VerifyResult::LostSecret& secret) {
  json.begin_object().key("owner").text(secret.owner).key("field").text(secret.field);
  json.key("command").text(secret.command).end_object();
}

std::string findings_of(const VerifyResult& result) {
  std::vector<std::string> lines;
  lines.reserve(result.repairs.size());
  for (const std::string& repair : result.repairs) lines.push_back("Repaired: " + repair + ".");
  for (const auto& [id, resource, problem, parts] : result.damage) {
    lines.push_back(id.empty() ? problem : fmt::format("{}  {}  {}", id, resource, problem));
    for (const std::string& part : parts) lines.push_back("    " + part);
  }
  for (const auto& [owner, field, command] : result.lost_secrets) {
    lines.push_back(fmt::format("The {} of {} must be given again: {}", field, owner, command));
  }
  std::string text;
  for (const std::string& line : lines) text += printable(line) + "\n";
  return text;
}

Failure failure_of(const VerifyResult& result, const Arguments& arguments) {
  if (result.damage.empty()) {
    return fail(ErrorCode::kDamaged, "a stored secret is lost", "the checkpoints are intact",
                "give it again with the command above");
  }
  const char* cause = "the checkpoints listed cannot be read in full";
  if (arguments.has("repair")) {
    return fail(ErrorCode::kDamaged, "the store is damaged", cause,
                "`rollback --skip-damaged` restores the rest of them, and `forget` removes one");
  }
  if (arguments.has("remote")) {
    return fail(ErrorCode::kDamaged, "the remote is damaged",
                "what is listed cannot be read in full",
                "run this, and then push, on a machine that has those checkpoints");
  }
  return fail(ErrorCode::kDamaged, "the store is damaged", cause, "run: agents verify --repair");
}

Result<VerifyResult> verify_as_asked(const Invocation& call) {
  const std::string remote = call.arguments.value("remote");
  if (call.arguments.has("repair")) return call.workspace.repair(remote, call.context);
  if (call.arguments.has("remote")) return call.workspace.verify_remote(remote, call.context);
  return call.workspace.verify(call.context);
}

Result<ExitStatus> verify(Invocation& call) {
  const VerifyResult result = TRY(verify_as_asked(call));
  const bool sound = result.damage.empty() && result.lost_secrets.empty();
  const std::string message =
      sound ? fmt::format("Verified {}: {} in {}, all intact.",
                          count_of(result.checkpoints, "checkpoint"), human_size(result.bytes),
                          count_of(result.chunks, "chunk"))
            : failure_of(result, call.arguments).value().message;
  for (const std::string& warning : result.warnings) call.console.warn(warning);
  if (call.console.json()) {
    const auto add_members = [&](JsonWriter& json) {
      json.key("checkpoints").number(result.checkpoints).key("chunks").number(result.chunks);
      json.key("bytes").number(result.bytes).key("damage").array(result.damage, write_damage);
      json.key("lost_secrets").array(result.lost_secrets, write_lost_secret);
      json.key("repairs").texts(result.repairs);
    };
    call.console.print_json(message, add_members, sound);
    return sound ? ExitStatus::kDone : ExitStatus::kFailed;
  }
  call.console.print(findings_of(result));
  if (!sound) return failure_of(result, call.arguments);
  call.console.print(message + "\n");
  return ExitStatus::kDone;
}

}  // namespace

std::vector<Command> upkeep_commands() {
  return {
      {.name = "gc",
       .summary = "Free the space that no checkpoint needs",
       .details =
           "Without an option it removes no checkpoint, and it never removes a manual one. The "
           "--keep\n"
           "options count for each resource, and a checkpoint stays if either keeps it. Each\n"
           "resource's newest checkpoint, the target of undo and both ends of an unfinished\n"
           "rollback always stay.\n"
           "On a remote they count for each resource's name. Others may push and pull meanwhile.",
       .examples = {"agents gc", "agents gc --keep-last 20 --keep-within 7d --dry-run",
                    "agents gc --remote origin --keep-within 30d --include-manual"},
       .options = {{"keep-last", "N", "Keep each resource's newest N checkpoints"},
                   {"keep-within", "DURATION", "Keep those younger than, say, 12h, 7d or 2w"},
                   {"project", "", "Thin this project to its `keep` now, as is done by itself"},
                   {"remote", "NAME", "Work on this remote instead"},
                   {"include-manual", "",
                    "With --remote: the --keep options remove manual ones too"},
                   {"dry-run", "", "Show what would go, and remove nothing"}},
       .run = gc},
      {.name = "forget",
       .operands = "CHECKPOINT",
       .summary = "Remove one checkpoint",
       .examples = {"agents forget 7f3a9c && agents gc", "agents forget 7f3a9c --remote origin"},
       .options = {{"remote", "NAME", "Remove it from this remote instead, and free its data"}},
       .run = forget},
      {.name = "verify",
       .summary = "Read every checkpoint and check it against its checksums",
       .details =
           "A repair rebuilds the history and the index if they are damaged or gone, and takes\n"
           "good copies of damaged data from the resources and the remotes. It names the files "
           "and\n"
           "tables that stay affected, and the secrets that must be given again.",
       .examples = {"agents verify", "agents verify --repair", "agents verify --remote ci"},
       .options = {{"repair", "", "Mend what can be mended"},
                   {"remote", "NAME", "Read this remote instead; with --repair, ask no other"}},
       .run = verify}};
}

}  // namespace agents::cli
