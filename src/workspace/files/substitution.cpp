#include "workspace/files/substitution.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"

namespace agents::workspace {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::size_t kMaxPlacesNamed = 10;
constexpr std::size_t kShortestClue = 8;
constexpr std::size_t kQuotedBytes = 200;

// In linear time, which find() does not promise.
std::size_t place_of(std::string_view text, std::string_view part, std::size_t from = 0) {
  const void* found = ::memmem(text.data() + from, text.size() - from, part.data(), part.size());
  return found == nullptr ? kNowhere
                          : static_cast<std::size_t>(static_cast<const char*>(found) - text.data());
}

std::string line_number_at(std::string_view text, std::size_t place) {
  return std::to_string(std::ranges::count(text.substr(0, place), '\n') + 1);
}

std::string quote_line_at(std::string_view text, std::size_t place) {
  const std::size_t line = text.substr(0, place).rfind('\n') + 1;
  const std::size_t start =
      character_start(text, std::max(line, place - std::min(place, kQuotedBytes / 2)));
  const std::size_t end =
      std::min(text.find('\n', place), character_start(text, start + kQuotedBytes));
  return fmt::format("line {} has \"{}\"", line_number_at(text, place),
                     printable(text.substr(start, end - start)));
}

// How much of the start of `part` the text has.
std::size_t longest_start(std::string_view text, std::string_view part) {
  std::size_t present = 0;
  for (std::size_t absent = part.size(); absent - present > 1;) {
    const std::size_t middle = (present + absent) / 2;
    (place_of(text, part.substr(0, middle)) == kNowhere ? absent : present) = middle;
  }
  return present;
}

std::string clue_to(std::string_view text, std::string_view old_text) {
  const std::string_view start = old_text.substr(0, longest_start(text, old_text));
  if (trim(start).size() >= kShortestClue) {
    const std::size_t place = place_of(text, start);
    return fmt::format("it starts on line {}, but then differs: {}", line_number_at(text, place),
                       quote_line_at(text, place + start.size()));
  }
  const std::string_view first_line = trim(split(trim(old_text), '\n').front());
  const std::size_t place = first_line.empty() ? kNowhere : place_of(text, first_line);
  if (place == kNowhere) return {};
  return "its first line is there, amid other white space or lines: " + quote_line_at(text, place);
}

Result<std::size_t> only_place_of(std::string_view text, std::string_view old_text) {
  const std::size_t first = place_of(text, old_text);
  if (first == kNowhere) {
    return fail(ErrorCode::kNotFound, "the file does not have the old text",
                clue_to(text, old_text),
                "read the file again, and give its text exactly, with all white space");
  }
  std::vector<std::string> lines;
  std::size_t place = first;
  for (; place != kNowhere && lines.size() < kMaxPlacesNamed;
       place = place_of(text, old_text, place + 1)) {
    lines.push_back(line_number_at(text, place));
  }
  if (lines.size() == 1) return first;
  return fail(ErrorCode::kAmbiguous, "the file has the old text more than once",
              fmt::format("on lines {}{}", join(lines, ", "), place == kNowhere ? "" : " and more"),
              "add the lines around the place that you mean, to both texts");
}

// From `place` in the text, passes as many bytes, where a CRLF counts as one.
std::size_t advanced(std::string_view text, std::size_t place, std::size_t bytes) {
  for (; bytes > 0; --bytes)
    place += text[place] == '\r' && text.substr(place, 2) == "\r\n" ? 2U : 1U;
  return place;
}

// That of the line at `place`, or of the one before a last line that has none.
bool ends_in_crlf(std::string_view text, std::size_t place) {
  std::size_t end = text.find('\n', place);
  if (end == kNowhere) end = text.rfind('\n');
  return end != kNowhere && end > 0 && text[end - 1] == '\r';
}

}  // namespace

Result<std::string> substitute(std::string_view text, std::string_view old_text,
                               std::string_view new_text) {
  if (old_text.empty()) {
    return fail(ErrorCode::kInvalidArgument, "the old text is empty", {},
                next_step(Action::kWrite, "to create a file or replace all of it, use"));
  }
  if (old_text == new_text) {
    return fail(ErrorCode::kInvalidArgument, "the old and the new text are the same");
  }
  if (contains(old_text, '\r') || !contains(text, "\r\n")) {
    return std::string(text).replace(TRY(only_place_of(text, old_text)), old_text.size(), new_text);
  }
  const std::size_t start =
      advanced(text, 0, TRY(only_place_of(replace_all(text, "\r\n", "\n"), old_text)));
  const std::size_t end = advanced(text, start, old_text.size());
  return std::string(text).replace(
      start, end - start,
      ends_in_crlf(text, start) ? replace_all(replace_all(new_text, "\r\n", "\n"), "\n", "\r\n")
                                : std::string(new_text));
}

}  // namespace agents::workspace
