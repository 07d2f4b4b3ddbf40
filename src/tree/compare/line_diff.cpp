#include "tree/compare/line_diff.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tree/compare/edits.hpp"

namespace agents::tree {
namespace {

constexpr std::size_t kContextLines = 3;

std::size_t count_lines(std::string_view text) {
  const auto breaks = static_cast<std::size_t>(std::ranges::count(text, '\n'));
  return text.empty() || text.ends_with('\n') ? breaks : breaks + 1;
}

// The first lines of a text, as far as it has them.
std::string_view leading_lines(std::string_view text, std::size_t count) {
  std::size_t size = 0;
  for (; count > 0 && size < text.size(); --count) size += line_size(text.substr(size));
  return text.substr(0, size);
}

std::string hunk_range(std::size_t lines_before, std::size_t count) {
  if (count == 1) return std::to_string(lines_before + 1);
  return fmt::format("{},{}", count == 0 ? lines_before : lines_before + 1, count);
}

// Takes the unchanged lines and the edits in turn, starting and ending with unchanged lines.
class HunkWriter {
 public:
  void add_unchanged(std::string_view text, bool is_last) {
    std::size_t lines = count_lines(text);
    if (!body_.empty() && (is_last || lines > 2 * kContextLines)) {
      const std::string_view context = leading_lines(text, kContextLines);
      lines -= add_lines(' ', context);
      text.remove_prefix(context.size());
      end_hunk();
    }
    if (is_last) return;
    if (body_.empty() && lines > kContextLines) {
      text.remove_prefix(leading_lines(text, lines - kContextLines).size());
      old_start_ += lines - kContextLines;
      new_start_ += lines - kContextLines;
    }
    add_lines(' ', text);
  }

  void add_edit(const Edit& edit) {
    diff_.removed += add_lines('-', edit.before);
    diff_.added += add_lines('+', edit.after);
  }

  LineDiff take() { return std::move(diff_); }

 private:
  std::size_t add_lines(char mark, std::string_view text) {
    std::size_t lines = 0;
    for (; !text.empty(); ++lines) {
      const std::string_view line = text.substr(0, line_size(text));
      body_.append(1, mark).append(line);
      if (!line.ends_with('\n')) body_ += "\n\\ No newline at end of file\n";
      text.remove_prefix(line.size());
    }
    if (mark != '+') old_lines_ += lines;
    if (mark != '-') new_lines_ += lines;
    return lines;
  }

  void end_hunk() {
    diff_.hunks += fmt::format("@@ -{} +{} @@\n", hunk_range(old_start_, old_lines_),
                               hunk_range(new_start_, new_lines_));
    diff_.hunks += body_;
    body_.clear();
    old_start_ += std::exchange(old_lines_, 0);
    new_start_ += std::exchange(new_lines_, 0);
  }

  LineDiff diff_;
  std::string body_;           // Of the open hunk.
  std::size_t old_start_ = 0;  // How many lines of each side come before it,
  std::size_t new_start_ = 0;
  std::size_t old_lines_ = 0;  // and how many it has.
  std::size_t new_lines_ = 0;
};

}  // namespace

LineDiff diff_lines(std::string_view before, std::string_view after) {
  HunkWriter writer;
  std::string_view::const_iterator done = before.begin();
  for (const Edit& edit : find_edits(before, after, line_size)) {
    writer.add_unchanged({done, edit.before.begin()}, false);
    writer.add_edit(edit);
    done = edit.before.end();
  }
  writer.add_unchanged({done, before.end()}, true);
  return writer.take();
}

}  // namespace agents::tree
