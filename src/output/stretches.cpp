#include "output/stretches.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "base/unicode.hpp"

namespace agents::output {
namespace {

constexpr std::size_t kMostStretches = 8;
// From the first difference to the last. What is longer counts as one stretch.
constexpr std::size_t kMostComparedBytes = std::size_t{4} << 20U;
// Hexadecimal digits and some scripts have no spaces.
constexpr std::size_t kMostWordBytes = 64;

// Without the bytes that both sides start or end with.
tree::Edit narrowed(tree::Edit edit) {
  auto& [before, after] = edit;
  const auto start = std::ranges::mismatch(before, after);
  before = {start.in1, before.end()};
  after = {start.in2, after.end()};
  const auto end =
      std::ranges::mismatch(before.rbegin(), before.rend(), after.rbegin(), after.rend());
  return {{before.begin(), end.in1.base()}, {after.begin(), end.in2.base()}};
}

std::string_view widened(std::string_view part, std::string_view text, std::size_t context) {
  const auto offset = static_cast<std::size_t>(part.begin() - text.begin());
  // Cutting off fewer bytes than an ellipsis takes would gain nothing.
  const std::size_t start = offset <= context + 3 ? 0 : character_start(text, offset - context);
  const std::size_t end = offset + part.size() + context;
  return text.substr(start,
                     end + 3 >= text.size() ? text.size() : character_start(text, end) - start);
}

}  // namespace

std::size_t word_size(std::string_view text) {
  const std::string_view most = text.substr(0, character_start(text, kMostWordBytes));
  const auto size = std::ranges::find_if_not(most, is_word_byte) - most.begin();
  return std::max<std::size_t>(static_cast<std::size_t>(size), 1);
}

Stretches changed_stretches(std::string_view before, std::string_view after, std::size_t context) {
  const tree::Edit all = narrowed({before, after});
  const std::deque<tree::Edit> edits =
      std::max(all.before.size(), all.after.size()) > kMostComparedBytes
          ? std::deque{all}
          : tree::find_edits(all.before, all.after, word_size);
  Stretches stretches;
  for (std::size_t next = 0; next < edits.size();) {
    tree::Edit stretch = narrowed(edits[next++]);
    for (; next < edits.size(); ++next) {
      const tree::Edit edit = narrowed(edits[next]);
      const auto gap = static_cast<std::size_t>(edit.before.begin() - stretch.before.end());
      if (gap > (2 * context) + 3) break;
      stretch = {{stretch.before.begin(), edit.before.end()},
                 {stretch.after.begin(), edit.after.end()}};
    }
    if (stretches.shown.size() == kMostStretches) {
      ++stretches.left_out;
    } else {
      stretches.shown.push_back(
          {widened(stretch.before, before, context), widened(stretch.after, after, context)});
    }
  }
  return stretches;
}

Ends ends_of(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return {.head = text, .tail = text.substr(text.size())};
  const std::size_t head = character_start(text, bytes / 2);
  const std::size_t tail = character_start(text, text.size() - (bytes / 2));
  return {text.substr(0, head), tail - head, text.substr(tail)};
}

}  // namespace agents::output
