#include "output/html/patch.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <vector>

#include "base/text.hpp"
#include "output/html/entries.hpp"
#include "output/html/excerpt.hpp"

namespace agents::output::html {
namespace {

struct Line {
  char mark = ' ';  // '+', '-', ' ', '@' for lines that were skipped, or '\\' for a remark.
  std::string_view text;
  std::uint64_t old_number = 0;
  std::uint64_t new_number = 0;
  std::optional<std::string_view> counterpart;  // The line that replaces it, or that it replaces.
};

// The number after `sign` in "@@ -12,3 +14,5 @@".
std::uint64_t first_number(std::string_view header, char sign) {
  header.remove_prefix(header.find(sign) + 1);
  std::uint64_t number = 0;
  std::from_chars(header.data(), header.data() + header.size(), number);
  return number;
}

std::vector<Line> parse(std::string_view hunks) {
  std::vector<Line> lines;
  std::uint64_t old_number = 0;
  std::uint64_t new_number = 0;
  for (const std::string_view text : split(hunks, '\n')) {
    if (text.empty()) continue;
    const char mark = text.front();
    if (mark == '@') {
      old_number = first_number(text, '-');
      new_number = first_number(text, '+');
      if (old_number <= 1 && new_number <= 1) continue;  // Nothing precedes this hunk.
    }
    lines.push_back({mark, text.substr(1), old_number, new_number});
    if (mark == ' ' || mark == '-') ++old_number;
    if (mark == ' ' || mark == '+') ++new_number;
  }
  return lines;
}

// In each run of changed lines, the first removed one goes with the first added one, and so on.
void pair_counterparts(std::vector<Line>& lines) {
  std::vector<Line*> removed;
  std::size_t paired = 0;
  for (Line& line : lines) {
    if (line.mark == ' ' || line.mark == '@') {
      removed.clear();
      paired = 0;
    } else if (line.mark == '-') {
      removed.push_back(&line);
    } else if (line.mark == '+' && paired < removed.size()) {
      line.counterpart = removed[paired]->text;
      removed[paired++]->counterpart = line.text;
    }
  }
}

Html text_of(const Line& line, Window window) {
  if (!line.counterpart) return excerpt(line.text, window);
  return line.mark == '-' ? compare_texts(line.text, *line.counterpart, window).before
                          : compare_texts(*line.counterpart, line.text, window).after;
}

// An empty cell of the margin is no heading to a screen reader.
Html render_line(const Line& line, Window window) {
  const std::string old_number = std::to_string(line.old_number);
  const std::string new_number = std::to_string(line.new_number);
  switch (line.mark) {
    case '@': return markup("<tr class=gap><th role=cell><th role=cell><th role=cell><td>⋯</td>\n");
    case '\\':
      return markup("<tr class=remark><th role=cell><th role=cell><th role=cell><td>{}</td>\n",
                    trim(line.text));
    case '-':
      return markup("<tr class=removed><th>{}<th role=cell><th>−<td>{}</td>\n", old_number,
                    text_of(line, window));
    case '+':
      return markup("<tr class=added><th role=cell><th>{}<th>+<td>{}</td>\n", new_number,
                    text_of(line, window));
    default:
      return markup("<tr><th>{}<th>{}<th role=cell><td>{}</td>\n", old_number, new_number,
                    text_of(line, window));
  }
}

}  // namespace

Html render_patch(std::string_view hunks, std::size_t line_bytes, std::size_t room) {
  std::vector<Line> lines = parse(hunks);
  pair_counterparts(lines);
  const auto [rows, rest] = fit(lines, room, [&](const Line& line, std::size_t) {
    return render_line(line, {line_bytes, Tabs::kKeep});
  });
  Html html = rows.empty() ? Html() : markup("<table class=lines>\n{}</table>\n", rows);
  const auto added = static_cast<std::uint64_t>(std::ranges::count(rest, '+', &Line::mark));
  const auto removed = static_cast<std::uint64_t>(std::ranges::count(rest, '-', &Line::mark));
  if (added + removed == 0) return html;
  return html + left_out(fmt::format("{} added, {} removed", count_of(added, "line"),
                                     with_commas(removed)));
}

}  // namespace agents::output::html
