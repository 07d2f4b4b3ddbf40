#include "output/html/page.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/text.hpp"
#include "output/html/database.hpp"
#include "output/html/entries.hpp"
#include "output/html/excerpt.hpp"
#include "output/html/files.hpp"
#include "output/html/style_sheet.hpp"

namespace agents::output::html {
namespace {

constexpr std::size_t kPageRoom = 3'000'000;

// Across all resources, with the databases inside folders.
class Totals {
 public:
  explicit Totals(const ChangeSet& changes) {
    for (const ResourceChanges& resource : changes.resources) {
      add(resource.database);
      for (const FileChange& file : resource.files) {
        ++paths_[file.kind];
        add(file.database);
      }
    }
  }

  Html render() const {
    const Html tiles = schema_.render("Schema", {"added", "dropped", "changed"}) +
                       rows_.render("Rows", {"inserted", "deleted", "updated"}) +
                       paths_.render("Files and folders", {"added", "removed", "modified"});
    return tiles.empty() ? Html() : markup("<div class=totals>\n{}</div>\n", tiles);
  }

 private:
  struct Tally {
    std::uint64_t& operator[](ChangeKind kind) { return counts.at(static_cast<std::size_t>(kind)); }

    Html render(std::string_view heading, const std::array<std::string_view, 3>& verbs) const {
      Html figures;
      for (std::size_t i = 0; i < counts.size(); ++i) {
        if (counts.at(i) == 0) continue;
        figures += markup("<p class={}><b>{}</b> {}</p>", to_string(static_cast<ChangeKind>(i)),
                          with_commas(counts.at(i)), verbs.at(i));
      }
      return figures.empty() ? Html() : markup("<div><span>{}</span>{}</div>\n", heading, figures);
    }

    std::array<std::uint64_t, 3> counts{};  // As ChangeKind.
  };

  void add(const DatabaseChanges& database) {
    for (const ObjectChange& object : database.objects) {
      if (object.type != "sequence") ++schema_[object.kind];
    }
    for (const TableChange& table : database.tables) {
      rows_[ChangeKind::kAdded] += table.inserted;
      rows_[ChangeKind::kRemoved] += table.deleted;
      rows_[ChangeKind::kModified] += table.updated;
    }
  }

  Tally schema_;
  Tally rows_;
  Tally paths_;
};

bool has_section(const ResourceChanges& resource) {
  return !resource.empty() || !resource.notes.empty();
}

// Anchors are numbers, so that no name ends up in an attribute.
std::string anchor_of(const ResourceChanges& resource, const ChangeSet& changes) {
  return fmt::format("resource-{}", &resource - changes.resources.data() + 1);
}

std::string heading_of(const ChangeSet& changes) {
  std::vector<std::string> names;
  for (const ResourceChanges& resource : changes.resources) {
    if (!resource.empty()) names.push_back(resource.resource);
  }
  if (names.empty()) return "No changes";
  return "Changes to " +
         (names.size() <= 2 ? join(names, " and ") : count_of(names.size(), "resource"));
}

Html render_summary(const ChangeSet& changes) {
  Html lines;
  for (const ResourceChanges& resource : changes.resources) {
    const Html name =
        has_section(resource)
            ? markup("<a href=#{}>{}</a>", anchor_of(resource, changes), resource.resource)
            : Html(resource.resource);
    lines += markup("<dt>{}</dt><dd>{}</dd>\n", name, summarize(resource));
  }
  return markup("<nav aria-label=Resources><dl class=summary>\n{}</dl></nav>\n", lines);
}

Html render_resource(const ResourceChanges& resource, Detail detail, std::size_t room) {
  Html html = render_condition(resource) + render_notes(resource.notes, room / 8);
  html += render_database(resource.database, detail, room_after(html, room));
  return html + render_files(resource, detail, room_after(html, room));
}

Html render_sections(const ChangeSet& changes, Detail detail) {
  auto later = static_cast<std::size_t>(std::ranges::count_if(changes.resources, has_section));
  Html html;
  for (const ResourceChanges& resource : changes.resources) {
    if (!has_section(resource)) continue;
    html += markup("<section id={}>\n<h2>{}</h2>\n{}</section>\n", anchor_of(resource, changes),
                   resource.resource,
                   render_resource(resource, detail, share_of(kPageRoom, html, --later)));
  }
  return html;
}

Html render_footer(Detail detail, std::time_t written) {
  return markup(
      "<footer>{}<p>Written by <code>agents</code> on {}. Counts are exact.</p></footer>\n",
      detail == Detail::kNames ? left_out("definitions, rows and lines",
                                          markup("Leave out <code>--stat</code> for them."))
                               : Html(),
      fmt::format("{:%Y-%m-%d at %H:%M:%S} UTC", fmt::gmtime(written)));
}

}  // namespace

Html render_totals(const ChangeSet& changes) {
  return Totals(changes).render();
}

Html render_condition(const ResourceChanges& resource) {
  if (resource.before == resource.after) {
    if (resource.after == Condition::kPresent) return {};
    return markup("<p class=condition>It is <b>{}</b> on both sides.</p>\n",
                  to_string(resource.after));
  }
  return markup("<p class=condition>It was <b>{}</b> before, and is <b>{}</b> after.</p>\n",
                to_string(resource.before), to_string(resource.after));
}

std::string render_page(const ChangeSet& changes, std::string_view subtitle, Detail detail,
                        std::time_t written) {
  const std::string heading = heading_of(changes);
  const Html head = markup(
      "<meta charset=utf-8>\n"
      "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src '{}'; "
      "base-uri 'none'; form-action 'none'\">\n"
      "<meta name=viewport content='width=device-width, initial-scale=1'>\n"
      "<title>{}</title>\n<style>{}</style>\n",
      style_sheet_hash(), heading, style_sheet());
  const Html header = markup("<header>\n<h1>{}</h1>\n<p class=subtitle>{}</p>\n{}{}{}</header>\n",
                             heading, excerpt(subtitle), render_totals(changes),
                             render_summary(changes), render_notes(changes.notes, kPageRoom / 32));
  return std::string(kPageStart) +
         markup(
             "<html lang=en>\n<head>\n{}</head>\n<body>\n{}<main>\n{}</main>\n{}</body>\n</html>\n",
             head, header, render_sections(changes, detail), render_footer(detail, written))
             .source();
}

}  // namespace agents::output::html
