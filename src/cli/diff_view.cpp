#include "cli/diff_view.hpp"

#include <fmt/core.h>

#include <ctime>

#include "base/unicode.hpp"
#include "cli/shared_options.hpp"
#include "output/html/page.hpp"

namespace agents::cli {
namespace {

Result<void> check_goes_alone(const Arguments& arguments, std::string_view option,
                              const std::vector<std::string_view>& others) {
  for (const std::string_view other : others) {
    if (arguments.has(option) && arguments.has(other)) {
      return fail(ErrorCode::kUsage, fmt::format("give either --{} or --{}", option, other));
    }
  }
  return {};
}

Result<void> deliver_page(Console& console, const DiffView& view, const std::string& page) {
  if (!view.page_file) {
    console.print(page);
    return {};
  }
  TRY(view.page_file->write(page));
  for (const std::string& warning : view.page_file->warnings()) console.warn(warning);
  if (!console.json()) console.say("Wrote " + view.page_file->path().native());
  return {};
}

}  // namespace

std::vector<Option> with_view_options(std::vector<Option> options) {
  options.insert(
      options.end(),
      {{"stat", "", "Only what changed, with counts"},
       {"full", "", "Cut no cell, however long"},
       {"max-rows", "N", "Rows to show for each table (default 100); counts are always exact"},
       {"html", "FILE", "Write a page for a browser in place of the text; - is standard output"},
       {"exit-code", "", "Exit with 3 if there are changes"}});
  return options;
}

std::vector<Option> history_diff_options() {
  return with_view_options(
      {resource_option(),
       table_option(),
       path_option(),
       {"sql", "", "Print one database's changes as a script for its own client"}});
}

Result<DiffView> view_of(const Invocation& call) {
  TRY(check_goes_alone(call.arguments, "sql", {"stat", "max-rows", "html", "exit-code"}));
  TRY(check_goes_alone(call.arguments, "full", {"stat", "html"}));
  DiffView view{.sql = call.arguments.has("sql"), .html = call.arguments.has("html")};
  view.limits.max_rows = TRY(call.arguments.count("max-rows")).value_or(view.limits.max_rows);
  if (call.arguments.has("stat") || view.sql) {
    view.limits = {0, 0};
    view.detail = output::Detail::kNames;
  }
  if (!view.html) return view;
  const std::string file = call.arguments.value("html");
  if (file.empty() || file.starts_with("--")) {
    return fail(ErrorCode::kUsage, "--html needs a file's name, or - for standard output");
  }
  if (file != "-") {
    view.page_file = TRY(PageFile::choose(file, call.workspace));
  } else if (call.console.json()) {
    return fail(ErrorCode::kUsage, "--html - and --json would both write to standard output", {},
                "give --html a file's name");
  }
  return view;
}

Result<CompareOptions> compare_options(const Invocation& call, const DiffView& view) {
  CompareOptions options{.resources = call.arguments.values("resource"), .limits = view.limits};
  options.selection = TRY(selection_of(call.arguments));
  return options;
}

Result<ExitStatus> show_changes(Invocation& call, const DiffView& view, const std::string& title,
                                const ChangeSet& changes,
                                const std::function<void(JsonWriter&)>& add_members) {
  if (view.html) {
    TRY(deliver_page(call.console, view,
                     output::html::render_page(changes, title, view.detail, std::time(nullptr))));
  }
  if (call.console.json()) {
    call.console.print_json(title, [&](JsonWriter& json) {
      add_members(json);
      if (view.page_file) json.exact_text("html", view.page_file->path().native());
    });
  } else if (!view.html) {
    Style style = call.console.style();
    style.whole_cells = call.arguments.has("full");
    call.console.print(style.paint(Colour::kBold, printable(title)) + "\n");
    call.console.print(output::render_changes(changes, view.detail, style));
  }
  return call.arguments.has("exit-code") && !changes.empty() ? ExitStatus::kChanges
                                                             : ExitStatus::kDone;
}

Result<ExitStatus> show_script(Invocation& call, std::string_view from, std::string_view to,
                               const CompareOptions& options) {
  Console& console = call.console;
  std::string script;
  const auto take = [&](std::string_view bytes) {
    if (console.json()) {
      script += bytes;
    } else {
      console.print_content(bytes);
    }
    return console.status();
  };
  TRY(call.workspace.diff_sql(from, to, take, options, call.context));
  if (console.json()) {
    console.print_json("The changes as SQL",
                       [&](JsonWriter& json) { json.exact_text("sql", script); });
  }
  return ExitStatus::kDone;
}

}  // namespace agents::cli
