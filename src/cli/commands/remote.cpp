#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/field_flags.hpp"
#include "cli/invocation.hpp"
#include "cli/shared_options.hpp"
#include "output/registry.hpp"
#include "workspace/remotes/settings.hpp"

namespace agents::cli {
namespace {

// A key in the arguments would show in the list of processes.
std::vector<FieldFlag> remote_flags() {
  std::vector<FieldFlag> flags = {
      {{"key-env", "VAR", "The variable that holds the key (default AGENTS_REMOTE_KEY)"},
       workspace::kKeyField,
       FieldValue::Source::kEnvironment},
      {{"key-file", "FILE", "The file that holds the key"},
       workspace::kKeyField,
       FieldValue::Source::kFile}};
  for (FieldFlag& flag : flags_of(workspace::bucket_fields())) {
    if (flag.in_help) flags.push_back(std::move(flag));
  }
  return flags;
}

std::vector<Option> remote_options() {
  std::vector<Option> options;
  for (FieldFlag& flag : remote_flags()) options.push_back(std::move(flag.option));
  return options;
}

Result<ExitStatus> add_remote(Invocation& call) {
  Remote request{.name = call.arguments.operand(0), .url = call.arguments.operand(1)};
  for (const FieldFlag& flag : remote_flags()) {
    if (!call.arguments.has(flag.option.name)) continue;
    TRY(add_value(flag, call.arguments.values(flag.option.name), request.fields));
  }
  if (auto key = request.fields.extract(workspace::kKeyField)) request.key = key.mapped();
  const Remote remote = TRY(call.workspace.add_remote(request, call.context));
  const bool is_variable = remote.key.source == FieldValue::Source::kEnvironment;
  call.console.conclude(
      fmt::format("Added the remote {}. Its key is read from {}{}; without that key, nothing there "
                  "can be read.",
                  remote.name, is_variable ? "$" : "", remote.key.text),
      {}, [&](JsonWriter& json) { output::write_remote(json.key("remote"), remote); });
  return ExitStatus::kDone;
}

Result<ExitStatus> list_remotes(Invocation& call) {
  const std::vector<Remote> remotes = TRY(call.workspace.list_remotes());
  if (remotes.empty() && !call.console.json()) {
    call.console.say("There are no remotes. Add one with: agents remote add NAME URL");
    return ExitStatus::kDone;
  }
  call.console.present(
      count_of(remotes.size(), "remote"), output::render_remotes(remotes, call.console.style()),
      [&](JsonWriter& json) { json.key("remotes").array(remotes, output::write_remote); });
  return ExitStatus::kDone;
}

Result<ExitStatus> remove_remote(Invocation& call) {
  TRY(call.workspace.remove_remote(call.arguments.operand(0)));
  call.console.conclude("Removed the remote " + call.arguments.operand(0) +
                        ". What it holds, and what was pulled from it, is untouched.");
  return ExitStatus::kDone;
}

Result<std::string> transfer_selector(const Invocation& call) {
  if (call.arguments.operands.size() < 2) {
    return project_here(call.workspace).value_or(ProjectRecord()).name;
  }
  if (!call.arguments.operand(1).empty()) return call.arguments.operand(1);
  return fail(ErrorCode::kUsage, "SELECTOR is empty", {}, "name a resource or a namespace");
}

ExitStatus report_transfer(Invocation& call, const TransferResult& result, bool is_push) {
  std::string message =
      fmt::format("{} {} {} {} ({})", is_push ? "Pushed" : "Pulled",
                  count_of(result.checkpoints.size(), "checkpoint"), is_push ? "to" : "from",
                  result.remote, human_size(result.bytes));
  if (result.already_there > 0) {
    message += fmt::format("; {} {} {} already", with_commas(result.already_there),
                           result.already_there == 1 ? "was" : "were", is_push ? "there" : "here");
  }
  call.console.conclude(message + ".", result.warnings, [&](JsonWriter& json) {
    json.key("remote").text(result.remote).key("checkpoints").texts(result.checkpoints);
    json.key("already_there").number(result.already_there).key("bytes").number(result.bytes);
  });
  return ExitStatus::kDone;
}

Result<ExitStatus> push(Invocation& call) {
  const std::string selector = TRY(transfer_selector(call));
  return report_transfer(
      call, TRY(call.workspace.push(call.arguments.operand(0), selector, call.context)), true);
}

Result<ExitStatus> pull(Invocation& call) {
  const std::string selector = TRY(transfer_selector(call));
  return report_transfer(
      call, TRY(call.workspace.pull(call.arguments.operand(0), selector, call.context)), false);
}

}  // namespace

std::vector<Command> remote_commands() {
  return {
      {.name = "push",
       .operands = "REMOTE [SELECTOR]",
       .summary = "Copy checkpoints to a remote, encrypted",
       .details =
           "It sends only what the remote lacks, so after an interruption just run it again. A\n"
           "checkpoint goes whole if SELECTOR selects any of its resources. What a step has left\n"
           "goes as a checkpoint too. Settings and their secrets stay here.",
       .examples = {"agents push origin", "agents push origin shop"},
       .run = push},
      {.name = "pull",
       .operands = "REMOTE [SELECTOR]",
       .summary = "Copy a remote's checkpoints to this machine",
       .details = "It changes no resource. SELECTOR goes by the names that the resources had on "
                  "the\nmachine that pushed them. `agents log` lists what was pulled.",
       .examples = {"agents pull origin", "agents pull origin shop/db"},
       .run = pull},
      {.name = "remote add",
       .operands = "NAME URL",
       .summary = "Register a bucket or folder that keeps checkpoints for other machines",
       .details =
           "URL is s3://BUCKET/PREFIX, or a folder. The key is a long random text, such as the\n"
           "output of `openssl rand -base64 32`. The first push sets it, and every machine needs\n"
           "the same one. The other options are for S3, and are those of the type cloud.s3.",
       .examples = {"agents remote add origin s3://ci-artifacts/shop",
                    "agents remote add backup /mnt/backup/agents --key-file ~/.agents-key"},
       .options = remote_options(),
       .run = add_remote},
      {.name = "remote list",
       .summary = "List the remotes",
       .examples = {"agents remote list"},
       .run = list_remotes},
      {.name = "remote remove",
       .operands = "NAME",
       .summary = "Forget a remote, leaving what it holds",
       .examples = {"agents remote remove origin"},
       .run = remove_remote}};
}

}  // namespace agents::cli
