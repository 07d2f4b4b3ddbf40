#include "tree/merge/text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "tree/compare/edits.hpp"
#include "tree/content.hpp"

namespace agents::tree {
namespace {

using Texts = Three<std::string_view>;

// Walks one side's edits of the base.
class EditCursor {
 public:
  EditCursor(std::string_view base, std::string_view text)
      : base_(base), edits_(find_edits(base, text, line_size)) {}

  // Where the next edit starts in the base; npos if none is left.
  std::size_t next() const {
    if (edits_.empty()) return std::string_view::npos;
    return static_cast<std::size_t>(edits_.front().before.data() - base_.data());
  }

  // Passes the next edit if it starts by `end`, and moves that past it.
  bool pass(std::size_t& end) {
    if (next() > end) return false;
    const Edit& edit = edits_.front();
    end = std::max(end, next() + edit.before.size());
    removed_ += edit.before.size();
    added_ += edit.after.size();
    edits_.pop_front();
    return true;
  }

  // Where a place of the base, between the edits passed and the next, is in this side's text.
  std::size_t place_of(std::size_t offset) const { return offset + added_ - removed_; }

 private:
  std::string_view base_;
  std::deque<Edit> edits_;
  std::size_t removed_ = 0;
  std::size_t added_ = 0;
};

struct MergedText {
  std::string text;  // Theirs has won every clash.
  std::uint64_t clashes = 0;
  Texts first_clash;
};

MergedText merge_texts(const Texts& texts) {
  EditCursor ours(texts.base, texts.ours);
  EditCursor theirs(texts.base, texts.theirs);
  MergedText merged;
  std::size_t done = 0;
  for (std::size_t start = std::min(ours.next(), theirs.next()); start != std::string_view::npos;
       start = std::min(ours.next(), theirs.next())) {
    merged.text += texts.base.substr(done, start - done);
    const std::size_t our_start = ours.place_of(start);
    const std::size_t their_start = theirs.place_of(start);
    done = start;
    while (ours.pass(done) || theirs.pass(done)) {
    }
    const Texts hunk{texts.base.substr(start, done - start),
                     texts.ours.substr(our_start, ours.place_of(done) - our_start),
                     texts.theirs.substr(their_start, theirs.place_of(done) - their_start)};
    merged.text += hunk.theirs == hunk.base ? hunk.ours : hunk.theirs;
    if (hunk.ours == hunk.base || hunk.theirs == hunk.base || hunk.ours == hunk.theirs) continue;
    if (merged.clashes++ == 0) merged.first_clash = hunk;
  }
  merged.text += texts.base.substr(done);
  return merged;
}

Value abridged(std::string_view text) {
  constexpr std::size_t kMaxShown = 200;
  if (text.size() <= kMaxShown) return escape_invalid_utf8(text);
  return escape_invalid_utf8(text.substr(0, character_start(text, kMaxShown))) + "…";
}

// Lines are counted in ours, which the user can open.
Conflict with_first_clash(Conflict conflict, const MergedText& merged, std::string_view ours) {
  const Texts& hunk = merged.first_clash;
  const auto first = std::count(ours.begin(), hunk.ours.begin(), '\n') + 1;
  const auto last = first + std::ranges::count(hunk.ours.substr(0, hunk.ours.size() - 1), '\n');
  conflict.reason = first == last ? fmt::format("both have changed line {}", first)
                                  : fmt::format("both have changed lines {} to {}", first, last);
  if (merged.clashes > 1) conflict.reason += ", and " + count_of(merged.clashes - 1, "more place");
  conflict.base = abridged(hunk.base);
  conflict.ours = abridged(hunk.ours);
  conflict.theirs = abridged(hunk.theirs);
  return conflict;
}

}  // namespace

Result<std::optional<Entry>> merge_content(const Three<const Entry*>& files, bool by_line,
                                           Conflict whole, Merge& merge, const Job& job) {
  Three<std::string> texts;
  for (const Role role : kRoles) {
    auto text = by_line ? TRY(load_text(*files[role], job)) : std::nullopt;
    if (!text) return merge.settle(std::move(whole)) ? std::optional(*files.theirs) : std::nullopt;
    texts[role] = std::move(*text);
  }
  TRY(can_find_edits());
  const MergedText merged = merge_texts({texts.base, texts.ours, texts.theirs});
  if (merged.clashes > 0 && !merge.settle(with_first_clash(std::move(whole), merged, texts.ours))) {
    return std::nullopt;
  }
  Entry file = TRY(new_file(merged.text, files.ours->permissions, job));
  file.name = files.ours->name;
  return file;
}

}  // namespace agents::tree
