#include "web/frame.hpp"

#include <array>

#include "base/unicode.hpp"
#include "web/parts.hpp"

namespace agents::web {
namespace {

constexpr std::size_t kTitleWidth = 80;

struct Section {
  std::string_view path;
  std::string_view name;
  std::string_view icon;  // An SVG path, 16 units square.
};

constexpr std::array kSections = {
    Section{"/", "Timeline", "M3 3.5h.5M3 8h.5M3 12.5h.5M6.5 3.5h7M6.5 8h5M6.5 12.5h7"},
    Section{"/tables", "Tables", "M2 3h12v10H2zM2 6.5h12M6.5 6.5V13"},
    Section{"/compare", "Compare",
            "M2.5 5h10M10 2.5 12.5 5 10 7.5M13.5 11h-10M6 8.5 3.5 11 6 13.5"},
    Section{"/sandboxes", "Sandboxes", "M8 2l5.5 3v6L8 14l-5.5-3V5zM2.5 5 8 8l5.5-3M8 8v6"},
    Section{"/status", "Status", "M1.5 8.5h3L6.5 3l3 10 2-4.5h3"}};

Html render_menu(const Visit& visit, std::string_view current) {
  Html entries;
  for (const Section& section : kSections) {
    entries += markup(
        "<a href=\"{}\"{}><svg viewBox='0 0 16 16' aria-hidden=true><path d='{}'/></svg>{}</a>\n",
        visit.href(Url(std::string(section.path))),
        section.path == current ? " aria-current=page" : "", section.icon, section.name);
  }
  return markup("<nav class=menu aria-label=Views>\n{}</nav>\n", entries);
}

Html render_resource_links(const Visit& visit) {
  Html entries;
  for (const Resource& each : visit.resources().value_or(std::vector<Resource>())) {
    entries += link(visit, Url("/", {{"resource", each.name}}),
                    markup("{} <small>{}</small>", each.name, each.type));
  }
  if (entries.empty()) return {};
  return markup("<nav class=resources aria-label=Resources><p>Resources</p>{}</nav>\n", entries);
}

Html render_notice(const Visit& visit) {
  const auto notice = visit.site.notices.find(visit.url.value("notice"));
  if (!notice) return {};
  const Html way_back =
      notice->step_id.empty()
          ? Html()
          : button(visit, Url("/revert", {{"step", notice->step_id}}), "Take this back");
  return markup("<div class='banner added' role=status><p>{}</p>{}</div>\n{}", notice->message,
                way_back, render_warnings(notice->warnings));
}

}  // namespace

std::string framed(const Visit& visit, const Page& page) {
  const std::string& selector = visit.site.selector;
  const std::string icon = visit.href(Url("/app.svg"));
  const Html head = markup(
      "<meta charset=utf-8>\n<meta name=viewport content='width=device-width, initial-scale=1'>\n"
      "<title>{} · agents</title>\n<link rel=icon href=\"{}\">\n<link rel=stylesheet href=\"{}\">\n"
      "<script type=module src=\"{}\"></script>\n",
      shorten(printable(page.title), kTitleWidth), icon, visit.href(Url("/app.css")),
      visit.href(Url("/app.js")));
  const Html side = markup(
      "<a class=skip href=#main>Skip to the content</a>\n"
      "<p class=brand><img src=\"{}\" alt=''><b>agents</b><span>{}</span></p>\n{}{}"
      "<p id=busy role=status></p>\n",
      icon, selector, render_menu(visit, page.section), render_resource_links(visit));
  return markup(
             "<!doctype html>\n<html lang=en>\n<head>\n{}</head>\n<body>\n"
             "<header class=side>\n{}</header>\n<main id=main>\n{}{}</main>\n</body>\n</html>\n",
             head, side, render_notice(visit), page.body)
      .source();
}

Page failure_page(const Visit& visit, const Error& error) {
  // After a confirmation, that is its preview.
  const Html ways = button(visit, visit.url.with("seen", ""), "Try again") +
                    button(visit, Url("/"), "Go to the timeline");
  const std::string title = "That did not work";
  return {.title = title,
          .body = page_heading(Html(title)) + render_error(error) +
                  markup("<p class=actions>{}</p>\n", ways)};
}

}  // namespace agents::web
