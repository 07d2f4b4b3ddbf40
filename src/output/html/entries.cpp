#include "output/html/entries.hpp"

#include "base/text.hpp"
#include "output/html/excerpt.hpp"

namespace agents::output::html {
namespace {

constexpr std::size_t kRoomForAName = 512;
constexpr std::size_t kMostShares = 8;
// A larger body starts folded: it would bury the entries after it, and slow the browser down.
constexpr std::size_t kLargestOpenBody = 150'000;

}  // namespace

std::size_t share_of(std::size_t room, const Html& used, std::size_t later) {
  const std::size_t kept = std::min(later * kRoomForAName, room / 2);
  return room_after(used, room - kept) / std::min(later + 1, kMostShares);
}

Html left_out(std::string_view what) {
  return left_out(what,
                  markup("<span class=of-command>The same command without <code>--html</code> "
                         "prints more.</span>"));
}

Html left_out(std::string_view what, const Html& remedy) {
  return markup("<p class=left-out><b>Not shown: {}.</b> {}</p>\n", what, remedy);
}

Html more_left_out(std::uint64_t count, std::string_view noun) {
  return count == 0 ? Html() : left_out(count_of(count, "more " + std::string(noun)));
}

Html render_entry(const Entry& entry) {
  const Html headline = markup(
      "<span class='sign {0}' role=img aria-label={0}>{1}</span>"
      "<span class=title>{2}<bdi class=name>{3}</bdi></span><span class=remarks>{4}</span>",
      to_string(entry.kind), sign_of(entry.kind),
      entry.type.empty() ? Html() : markup("<span class=type>{}</span> ", entry.type),
      excerpt(entry.name), entry.remarks);
  if (entry.body.empty()) {
    return markup("<div class=entry><div class=headline>{}</div></div>\n", headline);
  }
  return markup("<details class=entry{}><summary class=headline>{}</summary>\n{}</details>\n",
                entry.body.size() <= kLargestOpenBody ? " open" : "", headline, entry.body);
}

Html render_group(std::string_view heading, const Html& entries) {
  if (entries.empty()) return {};
  return markup("<h3>{}</h3>\n<div class=entries>\n{}</div>\n", heading, entries);
}

Html render_notes(const std::vector<std::string>& notes, std::size_t room) {
  const auto [html, rest] = fit(notes, room, [](const std::string& note, std::size_t) {
    return markup("<p class=note><b>Note:</b> {}</p>\n", excerpt(note));
  });
  return html + more_left_out(rest.size(), "note");
}

std::string_view sign_of(ChangeKind kind) {
  if (kind == ChangeKind::kModified) return "~";
  return kind == ChangeKind::kAdded ? "+" : "−";
}

}  // namespace agents::output::html
