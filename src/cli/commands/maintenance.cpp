#include <fmt/core.h>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "cli/commands/commands.hpp"
#include "cli/invocation.hpp"

namespace agents::cli {
namespace {

Result<GcResult> thin_project_here(const Invocation& call, const GcOptions& options) {
  if (options.keep_last || options.keep_within || options.dry_run) {
    return fail(ErrorCode::kUsage, "--project goes with no other option of gc");
  }
  if (const auto project = TRY(call.workspace.project_at("."))) {
    return call.workspace.thin(*project, call.context);
  }
  return fail(ErrorCode::kNotFound, "this folder is in no project", {},
              "run it in the project's folder, which `agents status` shows");
}

Result<ExitStatus> gc(Invocation& call) {
  GcOptions options{.keep_last = TRY(call.arguments.count("keep-last")),
                    .dry_run = call.arguments.has("dry-run")};
  if (const auto age = TRY(call.arguments.duration("keep-within", false))) {
    options.keep_within = std::chrono::ceil<std::chrono::seconds>(*age);
  }
  const GcResult result =
      TRY(call.arguments.has("project") ? thin_project_here(call, options)
                                        : call.workspace.gc(options, call.context));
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
  });
  return ExitStatus::kDone;
}

Result<ExitStatus> forget(Invocation& call) {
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
  json.key("problem").text(damage.problem).end_object();
}

Result<ExitStatus> verify(Invocation& call) {
  const VerifyResult result = TRY(call.workspace.verify(call.context));
  const bool sound = result.damage.empty();
  const std::string message =
      sound ? fmt::format("Verified {}: {} in {}, all intact.",
                          count_of(result.checkpoints, "checkpoint"), human_size(result.bytes),
                          count_of(result.chunks, "chunk"))
            : "the store is damaged";
  if (call.console.json()) {
    const auto add_members = [&](JsonWriter& json) {
      json.key("checkpoints").number(result.checkpoints).key("chunks").number(result.chunks);
      json.key("bytes").number(result.bytes).key("damage").array(result.damage, write_damage);
    };
    call.console.print_json(message, add_members, sound);
    return sound ? ExitStatus::kDone : ExitStatus::kFailed;
  }
  for (const auto& [id, resource, problem, parts] : result.damage) {
    call.console.print(printable(fmt::format("{}  {}  {}", id, resource, problem)) + "\n");
  }
  if (!sound) {
    return fail(
        ErrorCode::kDamaged, message, "the checkpoints listed cannot be read in full",
        "take a new checkpoint, which stores lost data again; forget those that stay damaged");
  }
  call.console.print(message + "\n");
  return ExitStatus::kDone;
}

}  // namespace

std::vector<Command> upkeep_commands() {
  return {{.name = "gc",
           .summary = "Free the space that no checkpoint needs",
           .details =
               "Without an option it removes no checkpoint, and it never removes a manual one. The "
               "--keep\n"
               "options count for each resource, and a checkpoint stays if either keeps it. Each\n"
               "resource's newest checkpoint, the target of undo and both ends of an unfinished\n"
               "rollback always stay.",
           .examples = {"agents gc", "agents gc --keep-last 20 --keep-within 7d --dry-run"},
           .options = {{"keep-last", "N", "Keep each resource's newest N checkpoints"},
                       {"keep-within", "DURATION", "Keep those younger than, say, 12h, 7d or 2w"},
                       {"project", "", "Thin this project to its `keep` now, as is done by itself"},
                       {"dry-run", "", "Show what would go, and remove nothing"}},
           .run = gc},
          {.name = "forget",
           .operands = "CHECKPOINT",
           .summary = "Remove one checkpoint",
           .examples = {"agents forget 7f3a9c && agents gc"},
           .run = forget},
          {.name = "verify",
           .summary = "Read every checkpoint and check it against its checksums",
           .examples = {"agents verify"},
           .run = verify}};
}

}  // namespace agents::cli
