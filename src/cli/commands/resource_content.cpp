#include <fmt/core.h>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "cli/at.hpp"
#include "cli/commands/commands.hpp"
#include "cli/input.hpp"
#include "cli/invocation.hpp"
#include "output/changes.hpp"
#include "output/verdicts.hpp"

namespace agents::cli {
namespace {

struct Target {
  ResourceHandle resource;
  std::string path;
};

// The operands are `NAME PATH` or `NAME:PATH`. No resource has a colon in its name.
Result<std::pair<std::string, std::string>> name_and_path(const Invocation& call) {
  const std::string first = call.arguments.operand(0);
  const std::size_t colon = first.find(':');
  // A URL may hold a password, which the error for an unknown name masks.
  if (colon == std::string::npos || first.compare(colon, 3, "://") == 0) {
    return std::pair(first, call.arguments.operand(1));
  }
  if (call.arguments.operands.size() > 1) {
    return fail(ErrorCode::kUsage, "there are two paths", {}, "give NAME PATH or NAME:PATH");
  }
  return std::pair(first.substr(0, colon), first.substr(colon + 1));
}

Result<Target> target_of(const Invocation& call) {
  const auto [name, path] = TRY(name_and_path(call));
  return Target{TRY(call.workspace.resource(name)), path};
}

Result<Target> target_to_read(Invocation& call) {
  const auto [name, path] = TRY(name_and_path(call));
  return Target{TRY(as_asked(call, name)), path};
}

Result<ExitStatus> read_path(Invocation& call) {
  const Target target = TRY(target_to_read(call));
  const auto& [resource, path] = target;
  Console& console = call.console;
  if (console.json()) {
    const Content content = TRY(resource.read(path, call.context));
    console.print_json(count_of(content.data.size(), "byte"), [&](JsonWriter& json) {
      json.exact_text("content", content.data);
      write_at(json, target.resource.moment());
    });
    return ExitStatus::kDone;
  }
  const auto print = [&](std::string_view bytes) {
    console.print_content(bytes);
    return console.status();
  };
  TRY(resource.read_to(path, print, call.context));
  return ExitStatus::kDone;
}

// Such a database ends with this process, which leaves nothing to undo.
bool is_in_memory(const Invocation& call, const ResourceHandle& resource) {
  const auto found = call.workspace.find_resource(resource.name());
  return found && found->address.starts_with(":memory:");
}

Result<WriteOptions> write_options(const Invocation& call, const ResourceHandle& resource) {
  const Arguments& arguments = call.arguments;
  WriteOptions options{
      .checkpoint = !arguments.has("no-checkpoint") && !is_in_memory(call, resource),
      .dry_run = arguments.has("dry-run"),
      .message = arguments.value("message"),
      .break_guard = arguments.has("break-guard")};
  if (arguments.has("max-rows") && !options.dry_run) {
    return fail(ErrorCode::kUsage, "--max-rows goes with --dry-run");
  }
  options.limits.max_rows = TRY(arguments.count("max-rows")).value_or(options.limits.max_rows);
  return options;
}

template <class Outcome>
ExitStatus conclude_change(Invocation& call, const ResourceHandle& resource, const Outcome& outcome,
                           bool changed, const std::function<void(JsonWriter&)>& add_members) {
  Console& console = call.console;
  std::string message = fmt::format("{}: {}.", resource.name(), outcome.message);
  const Verdict& verdict = outcome.verdict;
  if (changed && !outcome.step_id.empty() && verdict.breaches.empty()) {
    message += " To take it back: agents revert " + outcome.step_id;
  }
  if (is_in_memory(call, resource)) message += " The database was in memory, so nothing is kept.";
  if (outcome.changes) message = "This was a dry run; nothing was changed.";
  if (!verdict.breaches.empty()) message += " " + output::verdict_in_a_line(verdict);
  if (outcome.changes && !console.json()) {
    console.print(console.style().paint(Colour::kBold, "It would make these changes") + "\n" +
                  output::render_changes({.resources = {*outcome.changes}}, output::Detail::kFull,
                                         console.style()));
  }
  console.conclude(message, outcome.warnings, [&](JsonWriter& json) {
    json.key("dry_run").boolean(outcome.changes.has_value());
    json.key("step_id").text_or_null(outcome.step_id);
    output::write_verdict(json.key("verdict"), verdict);
    add_members(json.key("checkpoint_id").text_or_null(outcome.checkpoint_id));
    if (!outcome.changes) return;
    output::write_members(json.key("changes").begin_object(), *outcome.changes);
    json.end_object();
  });
  return verdict.reverted_by.empty() ? ExitStatus::kDone : ExitStatus::kFailed;
}

Result<ExitStatus> write_path(Invocation& call) {
  if (call.arguments.has("data") && call.arguments.has("file")) {
    return fail(ErrorCode::kUsage, "give either --data or --file");
  }
  const auto [resource, path] = TRY(target_of(call));
  const WriteOptions options = TRY(write_options(call, resource));
  const ByteSource source = TRY(open_input(call));
  const WriteResult result = TRY(resource.write_from(path, source, options, call.context));
  return conclude_change(call, resource, result, true, [&](JsonWriter& json) {
    json.key("bytes_written")
        .number(result.bytes_written)
        .key("statements")
        .number(result.statements);
    json.key("rows_affected").number(result.rows_affected);
  });
}

Result<ExitStatus> delete_path(Invocation& call) {
  if (call.arguments.operands.size() < 2 && !contains(call.arguments.operand(0), ':')) {
    return fail(ErrorCode::kUsage, "PATH is missing", {},
                "name what to delete after the resource; if that is a file, give its name");
  }
  const auto [resource, path] = TRY(target_of(call));
  const WriteOptions options = TRY(write_options(call, resource));
  const DeleteResult result = TRY(resource.remove(path, options, call.context));
  return conclude_change(call, resource, result, result.existed,
                         [&](JsonWriter& json) { json.key("existed").boolean(result.existed); });
}

Result<ExitStatus> list_children(Invocation& call) {
  const Target target = TRY(target_to_read(call));
  const auto names = TRY(target.resource.list_children(target.path, call.context));
  std::string lines;
  for (const std::string& name : names) {
    const bool escape = call.console.style().terminal || contains(name, '\n');
    lines += (escape ? printable(name) : name) + "\n";
  }
  call.console.present(count_of(names.size(), "item"), lines, [&](JsonWriter& json) {
    json.key("children").texts(names);
    write_at(json, target.resource.moment());
  });
  return ExitStatus::kDone;
}

}  // namespace

std::vector<Command> resource_content_commands() {
  const Option no_checkpoint = {"no-checkpoint", "",
                                "Skip the checkpoint; the change cannot be undone"};
  const Option dry_run = {"dry-run", "", "Show what would change, and leave nothing behind"};
  const Option max_rows = {"max-rows", "N", "With --dry-run: rows to show for each table"};
  const Option message = {"message", "TEXT", "Why, for the list of steps", 'm'};
  const Option break_guard = {"break-guard", "", "Go ahead even if it breaks a guard"};
  return {
      {.name = "resource ls",
       .operands = "NAME [PATH]",
       .summary = "List a folder, or a database's tables and views",
       .examples = {"agents resource ls shop/db", "agents resource ls shop/src lib",
                    "agents resource ls shop/web:/etc"},
       .options = {at_option()},
       .run = list_children},
      {.name = "resource read",
       .operands = "NAME [PATH]",
       .summary = "Print a file, or a database's DDL",
       .examples = {"agents resource read shop/src lib/cart.py", "agents resource read shop/db",
                    "agents resource read shop/src lib/cart.py --at 2h"},
       .options = {at_option()},
       .run = read_path},
      {.name = "resource write",
       .operands = "NAME [PATH]",
       .summary = "Write a file, or run an SQL script all or nothing",
       .details =
           "It checkpoints first. Without --data or --file, it reads standard input. On SQLite,\n"
           "foreign keys are enforced unless the script turns them off.",
       .examples = {"agents resource write shop/db --file migration.sql",
                    "agents resource write shop/src notes.txt --data 'hello'"},
       .options = {{"data", "TEXT", "The content"},
                   {"file", "FILE", "Read the content from a file"},
                   dry_run,
                   max_rows,
                   message,
                   break_guard,
                   no_checkpoint},
       .run = write_path},
      {.name = "resource delete",
       .operands = "NAME [PATH]",
       .summary = "Delete a file or folder, or drop a table",
       .details = "It checkpoints first. The path is needed, as NAME PATH or as NAME:PATH.",
       .examples = {"agents resource delete shop/db old_orders",
                    "agents resource delete shop/src build"},
       .options = {dry_run, max_rows, message, break_guard, no_checkpoint},
       .run = delete_path}};
}

}  // namespace agents::cli
