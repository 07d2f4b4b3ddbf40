#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/invocation.hpp"
#include "cli/shared_options.hpp"
#include "output/table.hpp"
#include "output/times.hpp"

namespace agents::cli {
namespace {

Result<ExitStatus> checkpoint(Invocation& call) {
  const CheckpointOptions options{.message = call.arguments.value("message"),
                                  .automatic = call.arguments.has("auto"),
                                  .rehash = call.arguments.has("rehash")};
  const std::vector<std::string> selectors = TRY(required_selectors(call));
  const CheckpointResult result = TRY(call.workspace.checkpoint(selectors, options, call.context));
  const std::string names = join(result.resources, ", ");
  call.console.conclude(
      result.reused ? fmt::format("Nothing has changed in {} since checkpoint {}.", names,
                                  result.checkpoint_id)
                    : fmt::format("Checkpointed {} ({}, {} newly stored).", names,
                                  human_size(result.size), human_size(result.stored_bytes)),
      result.warnings, [&](JsonWriter& json) {
        json.key("checkpoint_id").text(result.checkpoint_id).key("reused").boolean(result.reused);
        json.key("resources").texts(result.resources);
        json.key("size").number(result.size).key("stored_bytes").number(result.stored_bytes);
      });
  if (!call.console.json()) call.console.print(result.checkpoint_id + "\n");
  return ExitStatus::kDone;
}

void write_member(JsonWriter& json, const CheckpointMember& member) {
  json.begin_object().key("name").text(member.resource).key("type").text(member.type);
  json.exact_text("location", member.location).key("condition").text(to_string(member.condition));
  json.key("size").number(member.size).key("not_covered").texts(member.not_covered).end_object();
}

void write_checkpoint(JsonWriter& json, const CheckpointInfo& info) {
  json.begin_object().key("id").text(info.id);
  json.key("created").text(output::utc_time(info.created));
  json.key("automatic").boolean(info.automatic).key("message").text(info.message);
  json.key("stored_bytes").number(info.stored_bytes).key("origin").text_or_null(info.origin);
  json.key("resources").array(info.members, write_member).end_object();
}

Result<ExitStatus> log(Invocation& call) {
  const std::optional<std::uint64_t> limit = TRY(call.arguments.count("limit"));
  std::vector<CheckpointInfo> checkpoints = TRY(call.workspace.log(selector_of(call)));
  checkpoints.resize(std::min(checkpoints.size(), limit.value_or(checkpoints.size())));
  if (call.console.json()) {
    call.console.print_json(count_of(checkpoints.size(), "checkpoint"), [&](JsonWriter& json) {
      json.key("checkpoints").array(checkpoints, write_checkpoint);
    });
    return ExitStatus::kDone;
  }
  const bool has_pulled =
      std::ranges::any_of(checkpoints, [](const auto& info) { return !info.origin.empty(); });
  const auto with_origin = [&](std::vector<std::string> cells, const std::string& origin) {
    if (has_pulled) cells.insert(cells.begin() + 4, origin);
    return cells;
  };
  output::Table table(
      with_origin({"ID", "TAKEN", "KIND", "STORED", "RESOURCES", "MESSAGE"}, "ORIGIN"));
  table.align_right(3);
  for (const CheckpointInfo& info : checkpoints) {
    std::vector<std::string> names;
    for (const CheckpointMember& member : info.members) {
      const bool present = member.condition == Condition::kPresent;
      names.push_back(present
                          ? member.resource
                          : fmt::format("{} ({})", member.resource, to_string(member.condition)));
    }
    table.add(
        with_origin({info.id, output::local_time(info.created), info.automatic ? "auto" : "manual",
                     human_size(info.stored_bytes), join(names, ", "), info.message},
                    info.origin),
        info.automatic ? Colour::kDim : Colour::kPlain);
  }
  if (checkpoints.empty()) {
    call.console.say("There are no checkpoints. Take one with: agents checkpoint SELECTOR");
  } else {
    call.console.print(table.render(call.console.style()));
  }
  return ExitStatus::kDone;
}

}  // namespace

std::vector<Command> checkpoint_commands() {
  return {{.name = "checkpoint",
           .operands = "[SELECTOR]...",
           .summary = "Save the present state of resources",
           .details = "Prints the checkpoint's id. Only what changed is stored. Whatever cannot be "
                      "captured is\n"
                      "named in a warning, the first time that it is met.",
           .examples = {"id=$(agents checkpoint shop -m \"before the migration\")",
                        "agents checkpoint shop/db --auto"},
           .options = {{"message", "MESSAGE", "A note for the log", 'm'},
                       {"auto", "",
                        "For hooks: never the base of `diff SELECTOR`; reuses an unchanged id"},
                       {"rehash", "", "Read every byte, trusting no timestamp or stored copy"}},
           .run = checkpoint},
          {.name = "log",
           .operands = "[SELECTOR]",
           .summary = "List checkpoints, newest first",
           .examples = {"agents log shop"},
           .options = {{"limit", "N", "Only the newest N", 'n'}},
           .run = log}};
}

}  // namespace agents::cli
