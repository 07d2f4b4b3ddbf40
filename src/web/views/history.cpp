#include "base/text.hpp"
#include "output/html/files.hpp"
#include "output/html/rows.hpp"
#include "web/parts.hpp"
#include "web/views/step_parts.hpp"
#include "web/views/views.hpp"

namespace agents::web {
namespace {

constexpr std::size_t kHistoryOnAPage = 30;
constexpr std::size_t kRoomOfAVersion = 100'000;

Html render_version(const BlameEntry& entry) {
  if (entry.file) {
    return output::html::render_entry(
        output::html::entry_of(*entry.file, output::Detail::kFull, kRoomOfAVersion));
  }
  if (!entry.row) return {};
  TableChange table{.rows = {*entry.row}};
  switch (entry.row->kind) {
    case ChangeKind::kAdded: table.inserted = 1; break;
    case ChangeKind::kRemoved: table.deleted = 1; break;
    case ChangeKind::kModified: table.updated = 1; break;
  }
  return markup("<div class=entry>{}</div>", output::html::render_rows(table, kRoomOfAVersion));
}

}  // namespace

Result<Page> history_page(const Visit& visit) {
  const std::string resource = TRY(visit.selector());
  const std::string table = visit.url.value("table");
  const std::string path = visit.url.value("path");
  const std::vector<std::string> key = visit.url.values("key");
  const std::size_t first = (visit.url.page() - 1) * kHistoryOnAPage;
  const BlameOptions options{.limit = first + kHistoryOnAPage + 1};
  const Workspace& workspace = visit.workspace();
  const Blame blame =
      TRY(table.empty() ? workspace.blame_file(resource, path, options, visit.context)
                        : workspace.blame_row(resource, table, key, options, visit.context));

  Html items;
  Slice slice{.first = first, .has_more = blame.entries.size() == options.limit};
  for (std::size_t i = first; i < blame.entries.size() && slice.count < kHistoryOnAPage; ++i) {
    StepInfo step = blame.entries[i].step;
    step.summary.clear();
    const Html prompt =
        step.prompt.empty() ? Html() : markup("<p class=asked>{}</p>", prose(step.prompt));
    items += render_step(visit, step, prompt + render_version(blame.entries[i]));
    ++slice.count;
  }
  const std::string subject = table.empty() ? path : fmt::format("{} ({})", table, join(key, ", "));
  const Url browse("/table", {{"resource", resource}, {"table", table}});
  Html body = page_heading(markup("History of <code>{}</code>", subject),
                           markup("The steps that changed it in {}, newest first.", resource),
                           table.empty() ? Html() : button(visit, browse, "Table now"));
  body += output::html::render_notes(blame.notes, kRoomOfAVersion);
  body += items.empty()
              ? empty_state("No step has changed it", link(visit, Url("/"), Html("Show all steps")))
              : markup("<ol class='card steps'>\n{}</ol>\n", items);
  return Page{"History of " + subject, "/", body + pager(visit, "Steps", slice)};
}

}  // namespace agents::web
