#include "output/html/database.hpp"

#include "output/html/entries.hpp"
#include "output/html/excerpt.hpp"
#include "output/html/patch.hpp"
#include "output/html/rows.hpp"
#include "tree/compare/line_diff.hpp"

namespace agents::output::html {
namespace {

// Some engines keep a whole definition on one line.
constexpr std::size_t kDefinitionLineBytes = 10'000;

Html render_values(const ObjectChange& object) {
  if (object.kind == ChangeKind::kAdded) return markup("<ins>{}</ins>", excerpt(object.after));
  if (object.kind == ChangeKind::kRemoved) return markup("<del>{}</del>", excerpt(object.before));
  const Versions values = compare_texts(object.before, object.after, {});
  return markup("<del>{}</del> → <ins>{}</ins>", values.before, values.after);
}

Html render_details(const std::vector<std::string>& details, std::size_t room) {
  const auto [items, rest] = fit(details, room, [](const std::string& line, std::size_t) {
    return markup("<li>{}</li>", excerpt(line));
  });
  return (items.empty() ? Html() : markup("<ul class=details>{}</ul>\n", items)) +
         more_left_out(rest.size(), "remark");
}

Html render_definitions(const ObjectChange& object, std::size_t room) {
  const auto as_lines = [](const std::string& text) { return text.empty() ? text : text + "\n"; };
  return render_patch(tree::diff_lines(as_lines(object.before), as_lines(object.after)).hunks,
                      kDefinitionLineBytes, room);
}

Html render_table(const TableChange& table, Detail detail, std::size_t room) {
  return render_entry({.name = table.name,
                       .remarks = Html(summarize(table)),
                       .body = detail == Detail::kFull ? render_rows(table, room) : Html()});
}

}  // namespace

Entry entry_of(const ObjectChange& object, Detail detail, std::size_t room) {
  Entry entry{.kind = object.kind,
              .type = object.type,
              .name = object.name,
              .body = render_details(object.details, room / 2)};
  if (holds_a_value(object)) {
    entry.remarks = render_values(object);
  } else if (detail == Detail::kFull) {
    entry.body += render_definitions(object, room_after(entry.body, room));
  }
  return entry;
}

Html render_database(const DatabaseChanges& changes, Detail detail, std::size_t room) {
  const auto objects = fit(changes.objects, changes.tables.empty() ? room : room / 2,
                           [&](const ObjectChange& each, std::size_t share) {
                             return render_entry(entry_of(each, detail, share));
                           });
  const auto tables = fit(changes.tables, room_after(objects.html, room),
                          [&](const TableChange& each, std::size_t share) {
                            return render_table(each, detail, share);
                          });
  return render_group("Schema", objects.html + more_left_out(objects.rest.size(), "object")) +
         render_group("Rows", tables.html + more_left_out(tables.rest.size(), "table"));
}

}  // namespace agents::output::html
