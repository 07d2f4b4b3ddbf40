#include "mcp/notes.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "mcp/pages.hpp"

namespace agents::mcp {
namespace {

constexpr std::size_t kMaxNoteBytes = 1000;
constexpr std::size_t kMaxWarnings = 20;

}  // namespace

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
  std::vector<std::string> lines = std::exchange(pending_, {});
  if (!about_result_.empty()) lines.insert(lines.begin(), std::exchange(about_result_, {}));
  for (std::string& line : lines) line = abridged(line, kMaxNoteBytes);
  return abridged(join(lines, "\n"), kPageBytes);
}

}  // namespace agents::mcp
