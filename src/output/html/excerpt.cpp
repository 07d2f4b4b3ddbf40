#include "output/html/excerpt.hpp"

#include <algorithm>
#include <functional>
#include <vector>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "output/stretches.hpp"

namespace agents::output::html {
namespace {

constexpr std::size_t kHexWindow = 32;

Html cut(std::size_t bytes, std::string_view remark = {}) {
  if (bytes == 0) return {};
  return markup("<small class=cut>… {}{} …</small>", count_of(bytes, "byte"), remark);
}

// `words` point into the text, in order.
Html marked(std::string_view text, const std::vector<std::string_view>& words, Tabs tabs) {
  Html html;
  std::string_view::const_iterator done = text.begin();
  for (std::size_t next = 0; next < words.size();) {
    std::string_view phrase = words[next++];
    // A lone space between two marked words would only break up the phrase.
    while (next < words.size() && std::string_view(phrase.end(), words[next].begin()) == " ") {
      phrase = {phrase.begin(), words[next++].end()};
    }
    html += Html({done, phrase.begin()}, tabs) + markup("<mark>{}</mark>", Html(phrase, tabs));
    done = phrase.end();
  }
  return html + Html({done, text.end()}, tabs);
}

// If the texts are alike, the words that differ are marked.
Versions with_marks(std::string_view before, std::string_view after, Tabs tabs) {
  std::vector<std::string_view> old_words;
  std::vector<std::string_view> new_words;
  std::size_t common = before.size();
  for (const tree::Edit& edit : tree::find_edits(before, after, word_size)) {
    if (!edit.before.empty()) old_words.push_back(edit.before);
    if (!edit.after.empty()) new_words.push_back(edit.after);
    common -= edit.before.size();
  }
  if (2 * common <= std::min(before.size(), after.size())) {
    return {Html(before, tabs), Html(after, tabs)};
  }
  return {marked(before, old_words, tabs), marked(after, new_words, tabs)};
}

using RenderPair = std::function<Versions(std::string_view before, std::string_view after)>;

Versions render_stretches(std::string_view before, std::string_view after, std::size_t window,
                          const RenderPair& render) {
  if (std::max(before.size(), after.size()) <= window) return render(before, after);
  const Stretches stretches = changed_stretches(before, after, window / 4);
  Versions versions;
  const auto add = [&](const Versions& more) {
    versions.before += more.before;
    versions.after += more.after;
  };
  // Takes a part off the text that is left, and says how much lay before that part.
  const auto skip_to = [](std::string_view part, std::string_view& rest) {
    const auto gap = std::max<std::ptrdiff_t>(part.begin() - rest.begin(), 0);
    rest = {part.end(), rest.end()};
    return cut(static_cast<std::size_t>(gap));
  };
  for (const tree::Edit& stretch : stretches.shown) {
    add({skip_to(stretch.before, before), skip_to(stretch.after, after)});
    const Ends old_ends = ends_of(stretch.before, window);
    const Ends new_ends = ends_of(stretch.after, window);
    add(render(old_ends.head, new_ends.head));
    add({cut(old_ends.skipped, " with changes"), cut(new_ends.skipped, " with changes")});
    add(render(old_ends.tail, new_ends.tail));
  }
  const std::string remark =
      stretches.left_out == 0 ? "" : " with " + count_of(stretches.left_out, "more change");
  add({cut(before.size(), remark), cut(after.size(), remark)});
  return versions;
}

}  // namespace

Html excerpt(std::string_view text, Window window) {
  const std::string_view shown = text.substr(0, character_start(text, window.bytes));
  return Html(shown, window.tabs) + cut(text.size() - shown.size());
}

Versions compare_texts(std::string_view before, std::string_view after, Window window) {
  return render_stretches(before, after, window.bytes, [&](auto old_part, auto new_part) {
    return with_marks(old_part, new_part, window.tabs);
  });
}

Html hex_excerpt(std::string_view bytes) {
  const std::string_view shown = bytes.substr(0, kHexWindow);
  return Html(to_hex(shown)) + cut(bytes.size() - shown.size());
}

Versions compare_bytes(std::string_view before, std::string_view after) {
  return render_stretches(before, after, kHexWindow, [](auto old_part, auto new_part) {
    return Versions{Html(to_hex(old_part)), Html(to_hex(new_part))};
  });
}

}  // namespace agents::output::html
