// A database's tables, with what one step did to them.

#include <algorithm>

#include "output/changes.hpp"
#include "web/parts.hpp"
#include "web/views/diagram.hpp"
#include "web/views/step_parts.hpp"
#include "web/views/views.hpp"

namespace agents::web {
namespace {

constexpr std::size_t kStepsToMark = 100;

void mark_changes(std::vector<DiagramTable>& tables, const DatabaseChanges& changes) {
  const auto mark = [&](const std::string& name, ChangeKind kind, std::string words) {
    const auto found = std::ranges::find(
        tables, name, [](const DiagramTable& table) -> auto& { return table.info.name; });
    if (found == tables.end() || (!found->change.empty() && found->kind != ChangeKind::kModified)) {
      return;
    }
    found->kind = kind;
    found->change = std::move(words);
  };
  for (const ObjectChange& object : changes.objects) {
    const bool is_whole = object.type == "table" || object.type == "view";
    if (is_whole && object.kind == ChangeKind::kRemoved) {
      tables.push_back({.info = {.name = object.name, .type = object.type},
                        .change = "dropped",
                        .kind = ChangeKind::kRemoved});
    } else if (is_whole && object.kind == ChangeKind::kAdded) {
      mark(object.name, ChangeKind::kAdded, "created");
    } else if (object.type != "sequence") {
      mark(is_whole ? object.name : object.table, ChangeKind::kModified, "definition changed");
    }
  }
  for (const TableChange& table : changes.tables) {
    mark(table.name, ChangeKind::kModified, output::summarize(table));
  }
}

// After the step that the URL names, or else now, with the marks of the step `newest`.
Result<Html> render_schema(const Visit& visit, const std::string& resource,
                           const std::string& newest) {
  const std::string chosen = visit.url.value("step");
  StepChanges marks;
  if (!chosen.empty() || !newest.empty()) {
    marks = TRY(visit.workspace().show(chosen.empty() ? newest : chosen,
                                       {.resources = {resource}, .limits = {0, 0}}, visit.context));
  }
  const std::string when = chosen.empty() ? "" : marks.step.after;
  ResourceHandle database = TRY(visit.workspace().resource(resource));
  if (!when.empty()) database = TRY(database.at(when));
  std::vector<DiagramTable> tables;
  for (TableInfo& info : TRY(database.describe({}, visit.context))) {
    tables.push_back({.info = std::move(info)});
  }
  for (const ResourceChanges& each : marks.changes.resources) mark_changes(tables, each.database);
  if (tables.empty()) return empty_state("No tables", Html("They appear here once there are any."));
  for (DiagramTable& table : tables) {
    const bool is_gone = table.kind == ChangeKind::kRemoved;
    table.href = visit.href(Url("/table", {{"resource", resource},
                                           {"table", table.info.name},
                                           {"at", is_gone ? marks.step.before : when}}));
  }
  const Html marked = marks.step.id.empty() ? Html()
                                            : markup("<ol class='card steps'>{}</ol>\n",
                                                     render_step(visit, marks.step));
  return marked + markup("<div class='card canvas'>{}</div>\n", render_diagram(tables));
}

}  // namespace

Result<Page> tables_page(const Visit& visit) {
  Html body = page_heading(
      Html("Tables"), Html("Tables and their foreign keys. Choose a table to browse its rows."));
  std::vector<Choice> databases;
  for (const Resource& each : TRY(visit.resources("database"))) {
    databases.push_back({each.name, each.name});
  }
  if (databases.empty()) {
    body += empty_state("No databases", markup("Add one with <code>agents resource add</code>."));
    return Page{"Tables", "/tables", std::move(body)};
  }
  const std::string resource =
      visit.url.value("resource").empty() ? databases.front().value : TRY(visit.selector());
  std::vector<StepInfo> steps =
      TRY(visit.workspace().steps({.selector = resource, .limit = kStepsToMark}, visit.context));
  std::erase_if(steps, [](const StepInfo& step) { return step.after.empty(); });
  std::vector<Choice> marks = {{"", "The last step"}};
  for (const StepInfo& step : steps) marks.push_back({step.id, name_of(step)});
  body +=
      query_form(visit, "/tables",
                 select_field("resource", "Database", databases, resource) +
                     select_field("step", "Mark the changes of", marks, visit.url.value("step")),
                 "Show");
  const Result<Html> schema = render_schema(visit, resource, steps.empty() ? "" : steps[0].id);
  return Page{"Tables", "/tables", body + (schema ? *schema : render_error(schema.error()))};
}

}  // namespace agents::web
