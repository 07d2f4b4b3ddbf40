#include "base/text.hpp"
#include "base/unicode.hpp"
#include "cli/commands/commands.hpp"
#include "cli/invocation.hpp"
#include "output/changes.hpp"
#include "output/steps.hpp"

namespace agents::cli {
namespace {

// The entry as a diff of nothing else.
ResourceChanges as_changes(const BlameEntry& entry, const Arguments& arguments) {
  ResourceChanges changes{.resource = arguments.operand(0)};
  if (entry.file) changes.files = {*entry.file};
  if (!entry.row) return changes;
  const auto count = [&](ChangeKind kind) { return entry.row->kind == kind ? 1U : 0U; };
  changes.database.tables = {{.name = arguments.operand(1),
                              .inserted = count(ChangeKind::kAdded),
                              .deleted = count(ChangeKind::kRemoved),
                              .updated = count(ChangeKind::kModified),
                              .rows = {*entry.row}}};
  return changes;
}

Result<ExitStatus> blame(Invocation& call) {
  const Arguments& arguments = call.arguments;
  const std::vector<std::string>& operands = arguments.operands;
  BlameOptions options;
  options.limit = TRY(arguments.count("limit"));
  const Blame found = TRY(
      operands.size() > 2
          ? call.workspace.blame_row(operands[0], operands[1],
                                     {operands.begin() + 2, operands.end()}, options, call.context)
          : call.workspace.blame_file(operands[0], arguments.operand(1), options, call.context));
  Console& console = call.console;
  for (const std::string& note : found.notes) console.warn(note);
  if (console.json()) {
    const auto write_entry = [&](JsonWriter& json, const BlameEntry& entry) {
      output::write_step(json.begin_object().key("step"), entry.step);
      output::write_members(json.key("changes").begin_object(), as_changes(entry, arguments));
      json.end_object().end_object();
    };
    console.print_json(count_of(found.entries.size(), "step"), [&](JsonWriter& json) {
      json.key("entries").array(found.entries, write_entry).key("warnings").texts(found.notes);
    });
    return ExitStatus::kDone;
  }
  if (found.entries.empty()) console.say("No recorded step has changed it.");
  for (const BlameEntry& entry : found.entries) {
    const Style style = console.style();
    const ResourceChanges changes = as_changes(entry, arguments);
    console.print(
        style.paint(Colour::kBold, printable(output::title_of(entry.step))) + "\n" +
        (entry.row
             ? output::render_database(changes.database, output::Detail::kFull, style)
             : output::render_changes({.resources = {changes}}, output::Detail::kFull, style)) +
        "\n");
  }
  return ExitStatus::kDone;
}

}  // namespace

std::vector<Command> blame_commands() {
  return {
      {.name = "blame",
       .operands = "NAME [TABLE|PATH] [KEY]...",
       .summary = "List the steps that changed a row or a file, with the values",
       .details = "Name a row by its table and the values of its primary key, in the key's order.",
       .examples = {"agents blame shop/db orders 42", "agents blame shop/db order_items 42 3",
                    "agents blame shop/src lib/cart.py"},
       .options = {{"limit", "N", "Only the newest N", 'n'}},
       .run = blame}};
}

}  // namespace agents::cli
