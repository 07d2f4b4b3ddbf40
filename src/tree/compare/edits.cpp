#include "tree/compare/edits.hpp"

#include <git2.h>

#include <algorithm>
#include <string>
#include <vector>

#include "base/os/shared_library.hpp"

namespace agents::tree {
namespace {

// libgit2 takes more than linear time, and 80 bytes a token. So it gets a window at a time.
constexpr std::size_t kWindowTokens = 50'000;
constexpr std::size_t kMostWindows = 20;

struct Libgit2 : SharedLibrary {
  Libgit2() : SharedLibrary("libgit2.so." LIBGIT2_SOVERSION) {
    if (diff_buffers != nullptr) init();
  }

  decltype(&git_libgit2_init) init = find("git_libgit2_init");
  decltype(&git_diff_buffers) diff_buffers = find("git_diff_buffers");
};

const Libgit2& libgit2() {
  static const Libgit2 kLibrary;
  return kLibrary;
}

// The first tokens of a text, spelled a line each.
class Window {
 public:
  Window(std::string_view text, Tokenizer token_size) : text_(text) {
    while (starts_.back() < text.size() && starts_.size() <= kWindowTokens) {
      const std::string_view rest = text.substr(starts_.back());
      const std::string_view token = rest.substr(0, token_size(rest));
      lines_.append(token.ends_with('\n') ? "+" : "-").append(token);
      if (!token.ends_with('\n')) lines_ += '\n';
      starts_.push_back(starts_.back() + token.size());
    }
  }

  const std::string& lines() const { return lines_; }
  std::string_view whole() const { return text_.substr(0, starts_.back()); }
  bool is_last() const { return starts_.back() == text_.size(); }

  // As a hunk counts them: from 1, and an empty part by the token before it.
  std::string_view part(int start, int count) const {
    const auto first = static_cast<std::size_t>(count == 0 ? start : start - 1);
    const std::size_t end = starts_[first + static_cast<std::size_t>(count)];
    return text_.substr(starts_[first], end - starts_[first]);
  }

 private:
  std::string_view text_;
  std::string lines_;
  std::vector<std::size_t> starts_ = {0};  // Of each token, and the end of the last.
};

struct WindowDiff {
  Window before;
  Window after;
  std::vector<Edit> edits;

  void run() {
    const git_diff_options options{.version = GIT_DIFF_OPTIONS_VERSION,
                                   .flags = GIT_DIFF_FORCE_TEXT};
    const auto add = [](const git_diff_delta*, const git_diff_hunk* hunk, void* payload) {
      auto& self = *static_cast<WindowDiff*>(payload);
      self.edits.push_back({self.before.part(hunk->old_start, hunk->old_lines),
                            self.after.part(hunk->new_start, hunk->new_lines)});
      return 0;
    };
    if (!can_find_edits() ||
        libgit2().diff_buffers(before.lines().data(), before.lines().size(), nullptr,
                               after.lines().data(), after.lines().size(), nullptr, &options,
                               nullptr, nullptr, add, nullptr, this) != 0) {
      edits = {{before.whole(), after.whole()}};
    }
  }

  // How much of the texts is settled. An edit at the end may be only the windows' doing, so the
  // next windows start there, unless that would gain too little.
  Edit settle() {
    const Edit whole{before.whole(), after.whole()};
    if (edits.empty() || (before.is_last() && after.is_last())) return whole;
    const Edit head{{whole.before.begin(), edits.back().before.begin()},
                    {whole.after.begin(), edits.back().after.begin()}};
    if (edits.back().before.end() != whole.before.end() ||
        4 * (head.before.size() + head.after.size()) < whole.before.size() + whole.after.size()) {
      return whole;
    }
    edits.pop_back();
    return head;
  }
};

void skip_common_start(Edit& rest, Tokenizer token_size) {
  while (!rest.before.empty() && !rest.after.empty()) {
    const std::size_t size = token_size(rest.before);
    if (rest.before.substr(0, size) != rest.after.substr(0, token_size(rest.after))) return;
    rest = {rest.before.substr(size), rest.after.substr(size)};
  }
}

// So that one insertion may be longer than a window. It cuts only behind a line break.
void drop_common_end(Edit& rest) {
  const auto end = std::ranges::mismatch(rest.before.rbegin(), rest.before.rend(),
                                         rest.after.rbegin(), rest.after.rend());
  std::string_view common(end.in1.base(), rest.before.end());
  const auto starts_a_line = [&](std::string_view text) {
    text.remove_suffix(common.size());
    return text.empty() || text.ends_with('\n');
  };
  if (!starts_a_line(rest.before) || !starts_a_line(rest.after)) {
    const std::size_t line_break = common.find('\n');
    if (line_break == std::string_view::npos) return;
    common.remove_prefix(line_break + 1);
  }
  rest.before.remove_suffix(common.size());
  rest.after.remove_suffix(common.size());
}

}  // namespace

std::size_t line_size(std::string_view text) {
  return std::min(text.find('\n'), text.size() - 1) + 1;
}

Result<void> can_find_edits() {
  return libgit2().check("libgit2", "libgit2-" LIBGIT2_SOVERSION);
}

std::deque<Edit> find_edits(std::string_view before, std::string_view after, Tokenizer token_size) {
  std::deque<Edit> edits;
  Edit rest{before, after};
  skip_common_start(rest, token_size);
  drop_common_end(rest);
  for (std::size_t windows = 0; windows < kMostWindows; ++windows) {
    if (rest.before.empty() || rest.after.empty()) break;
    WindowDiff diff{{rest.before, token_size}, {rest.after, token_size}};
    diff.run();
    const Edit settled = diff.settle();
    edits.insert(edits.end(), diff.edits.begin(), diff.edits.end());
    rest = {rest.before.substr(settled.before.size()), rest.after.substr(settled.after.size())};
    skip_common_start(rest, token_size);
  }
  if (!rest.before.empty() || !rest.after.empty()) edits.push_back(rest);
  return edits;
}

}  // namespace agents::tree
