#include "web/parts.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "output/times.hpp"

namespace agents::web {
namespace {

constexpr std::size_t kMostProseBytes = 8000;
constexpr std::size_t kChoiceWidth = 90;

}  // namespace

Html prose(std::string_view text) {
  const std::string_view kept = text.substr(0, character_start(text, kMostProseBytes));
  Html html;
  bool is_first = true;
  for (const std::string_view line : split(kept, '\n')) {
    if (!std::exchange(is_first, false)) html += markup("\n");
    html += Html(line, output::html::Tabs::kKeep);
  }
  return kept.size() == text.size() ? html : html + Html(" …");
}

Html render_time(std::chrono::system_clock::time_point moment) {
  return markup("<time datetime={}>{}</time>", output::utc_time(moment),
                output::local_time(moment));
}

Html badge(std::string_view tone, std::string_view words) {
  return markup("<span class='badge {}'>{}</span>", tone, words);
}

Html link(const Visit& visit, const Url& target, const Html& label) {
  return markup("<a href=\"{}\">{}</a>", visit.href(target), label);
}

Html button(const Visit& visit, const Url& target, std::string_view label, std::string_view style) {
  return markup("<a class='button {}' href=\"{}\">{}</a>", style, visit.href(target), label);
}

Html page_heading(const Html& title, const Html& subtitle, const Html& actions) {
  return markup("<div class=heading><div><h1>{}</h1><p>{}</p></div><p class=actions>{}</p></div>\n",
                title, subtitle, actions);
}

Html empty_state(std::string_view title, const Html& advice) {
  return markup("<div class=empty><p><b>{}</b></p><p>{}</p></div>\n", title, advice);
}

Html render_error(const Error& error) {
  Html lines = markup("<p><b>{}</b></p>", prose(error.message));
  if (!error.cause.empty()) lines += markup("<p>{}</p>", prose(error.cause));
  if (!error.hint.empty()) lines += markup("<p><b>Next:</b> {}</p>", prose(error.hint));
  return markup("<div class='failure removed' role=alert>{}</div>\n", lines);
}

Html render_warnings(const std::vector<std::string>& warnings) {
  Html html;
  for (const std::string& warning : warnings) {
    html += markup("<p class=note><b>Warning:</b> {}</p>\n", prose(warning));
  }
  return html;
}

Html grid(const Html& headings, const Html& rows) {
  return markup(
      "<div class=scroll tabindex=0><table class='rows plain'>\n<thead><tr>{}<tbody>\n{}</table>"
      "</div>\n",
      headings, rows);
}

Html query_form(const Visit& visit, std::string_view path, const Html& fields,
                std::string_view submit) {
  return markup("<form class=fields action={}>\n{}{}<button>{}</button></form>\n", path, fields,
                hidden_field("token", visit.site.token), submit);
}

Html hidden_field(std::string_view name, std::string_view value) {
  if (value.empty()) return {};
  return markup("<input type=hidden name={} value=\"{}\">\n", name, printable(value));
}

Html text_field(const Visit& visit, std::string_view name, std::string_view label,
                std::string_view example) {
  return markup(
      "<label>{} <input name={} value=\"{}\" placeholder=\"{}\" autocomplete=off "
      "spellcheck=false></label>\n",
      label, name, printable(visit.url.value(name)), example);
}

Html select_field(std::string_view name, std::string_view label, std::vector<Choice> choices,
                  const std::string& chosen) {
  if (std::ranges::count(choices, chosen, &Choice::value) == 0) choices.push_back({chosen, chosen});
  const Choice* selected = &*std::ranges::find(choices, chosen, &Choice::value);
  Html options;
  for (const Choice& choice : choices) {
    options += markup("<option value=\"{}\"{}>{}</option>", printable(choice.value),
                      &choice == selected ? " selected" : "",
                      shorten(printable(choice.label), kChoiceWidth));
  }
  return markup("<label>{} <select name={}>{}</select></label>\n", label, name, options);
}

Html pager(const Visit& visit, std::string_view noun, const Slice& slice) {
  const std::size_t page = visit.url.page();
  if (page == 1 && !slice.has_more) return {};
  const auto to_page = [&](std::size_t number, std::string_view label) {
    return button(visit, visit.url.with("notice", "").with("page", std::to_string(number)), label);
  };
  Html links;
  if (page > 2) links += to_page(1, "First");
  if (page > 1) links += to_page(page - 1, "Previous");
  if (slice.has_more) links += to_page(page + 1, "Next");
  const std::string range = slice.count == 0
                                ? "This page lies past the end"
                                : fmt::format("{} {} to {}{}", noun, with_commas(slice.first + 1),
                                              with_commas(slice.first + slice.count),
                                              slice.total.empty() ? "" : " of " + slice.total);
  return markup("<p class=pager><span>{}</span>{}</p>\n", range, links);
}

}  // namespace agents::web
