#include "mcp/notes.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "mcp/pages.hpp"

namespace agents::mcp {
namespace {

constexpr std::size_t kMaxNoteBytes = 1000;
constexpr std::size_t kMaxNotesBytes = 2500;  // With a page, within what every client passes on.
constexpr std::size_t kMaxWarnings = 20;

}  // namespace

void Notes::add_about_result(std::string note) {
  if (!note.empty()) about_result_.push_back(std::move(note));
}

void Notes::warn(const std::vector<std::string>& warnings) {
  for (std::size_t i = 0; i < std::min(warnings.size(), kMaxWarnings); ++i) {
    // The client has no command line to follow such advice on.
    add("warning: " + warnings[i].substr(0, warnings[i].rfind("; see: agents ")));
  }
  if (warnings.size() > kMaxWarnings) {
    add("… and " + count_of(warnings.size() - kMaxWarnings, "more warning"));
  }
}

std::string Notes::take() {
  std::vector<std::string> lines = std::exchange(about_result_, {});
  std::ranges::move(std::exchange(pending_, {}), std::back_inserter(lines));
  for (std::string& line : lines) line = abridged(line, kMaxNoteBytes);
  return abridged(join(lines, "\n"), kMaxNotesBytes);
}

std::string with_notes(std::string_view object, std::string_view notes) {
  constexpr std::string_view kWithNote = R"({"note":")";
  std::string text = JsonWriter().begin_object().key("note").text(notes).take();
  if (!object.starts_with(kWithNote)) return text.append(",").append(object.substr(1));
  text.pop_back();
  return text.append(R"(\n)").append(object.substr(kWithNote.size()));
}

}  // namespace agents::mcp
