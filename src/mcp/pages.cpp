#include "mcp/pages.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/unicode.hpp"

namespace agents::mcp {
namespace {

constexpr std::uint64_t kMaxRows = 10'000;
constexpr std::size_t kBytesPerRow = 500;
// Escaping it as a result's text at most doubles it, and clients accept 10 MiB.
constexpr std::size_t kMaxListBytes = 4'000'000;

std::size_t spelled_size(std::string_view text, Spelling spelling) {
  if (spelling == Spelling::kInJson) return JsonWriter().text(text).take().size() - 2;
  return is_utf8(text) ? text.size() : escape_invalid_utf8(text).size();
}

std::string_view start_within(std::string_view text, std::size_t max_bytes, Spelling spelling) {
  std::string_view start = text.substr(0, character_start(text, max_bytes));
  for (std::size_t size = 0; (size = spelled_size(start, spelling)) > max_bytes;) {
    start = start.substr(0, character_start(start, start.size() * max_bytes / size));
  }
  return start;
}

std::uint64_t line_ends_in(std::string_view text) {
  return static_cast<std::uint64_t>(std::ranges::count(text, '\n'));
}

}  // namespace

std::string abridged(std::string_view text, std::size_t max_bytes, Spelling spelling) {
  const std::string_view start = start_within(text, max_bytes, spelling);
  return std::string(start) + (start.size() < text.size() ? "…" : "");
}

bool TextPage::append(std::string_view bytes) {
  const std::uint64_t skipped =
      std::min<std::uint64_t>(offset_ - std::min(offset_, seen_), bytes.size());
  seen_ += bytes.size();
  lines_skipped_ += line_ends_in(bytes.substr(0, skipped));
  kept_ += bytes.substr(skipped, max_bytes_ + 1 - kept_.size());
  return kept_.size() <= max_bytes_;
}

std::string_view TextPage::text() const {
  const std::string_view page = start_within(kept_, max_bytes_, spelling_);
  const std::size_t lines = page.rfind('\n') + 1;
  return page.size() < kept_.size() && lines > page.size() / 2 ? page.substr(0, lines) : page;
}

std::string TextPage::note(std::string_view again, std::uint64_t first_line) const {
  const std::string_view shown = text();
  std::vector<std::string> parts;
  if (offset_ > seen_) {
    parts.push_back(fmt::format("The offset is beyond the end, which is at {}.", seen_));
  }
  if (shown.size() < kept_.size()) {
    const std::uint64_t first = first_line + lines_skipped_;
    const std::uint64_t last = first + line_ends_in(shown.substr(0, shown.size() - 1));
    parts.push_back(
        fmt::format("The text was cut after {}{}. For the rest, {} with offset {}.",
                    count_of(shown.size(), "byte"),
                    first_line > 0 ? fmt::format(" of lines {} to {}", first, last) : "", again,
                    offset_ + shown.size()));
  }
  if (!is_utf8(shown)) {
    parts.emplace_back(
        "Bytes that are not UTF-8 are spelled \\xNN, so this is not the exact content.");
  }
  return join(parts, " ");
}

Window Window::of_rows(std::uint64_t offset, std::uint64_t max_rows, std::size_t max_bytes) {
  const std::uint64_t rows = std::min(max_rows, kMaxRows);
  return {offset, rows,
          std::max(kPageBytes, std::min({rows * kBytesPerRow, max_bytes, kMaxListBytes}))};
}

ItemPage::ItemPage(JsonWriter head, Window window)
    : window_(window), text_(head.begin_array().take()) {}

std::size_t ItemPage::room() const {
  return window_.max_bytes - std::min(window_.max_bytes, text_.size());
}

bool ItemPage::add(std::string_view item) {
  if (!empty() && item.size() >= room()) return false;
  if (count_++ > 0) text_ += ',';
  text_ += item;
  return true;
}

std::string ItemPage::finish(bool more, std::string_view again, std::string_view remark,
                             std::string_view last_members) {
  std::vector<std::string> notes;
  if (more) {
    notes.push_back(fmt::format(
        "The result was cut after {}{}. For the rest, {} with offset {}.", count_of(count_, "row"),
        count_ < window_.max_rows ? " because of its size" : "", again, window_.offset + count_));
  }
  if (!remark.empty()) notes.emplace_back(remark);
  JsonWriter json;
  json.begin_object();
  if (!notes.empty()) json.key("note").text(join(notes, " "));
  json.key("truncated").boolean(!notes.empty());
  if (more) json.key("next_offset").number(window_.offset + count_);
  return fmt::format("{},{}]{}{}}}", json.take(), std::string_view(text_).substr(1),
                     last_members.empty() ? "" : ",", last_members);
}

std::string page_of_children(const std::vector<Child>& children, Window window,
                             std::string_view again) {
  JsonWriter head;
  head.begin_object().key("total").number(children.size()).key("children");
  ItemPage page(std::move(head), window);
  std::vector<std::string> sizes;
  std::uint64_t next = window.offset;
  for (; next < children.size() && next - window.offset < window.max_rows; ++next) {
    const Child& child = children[next];
    const bool needs_slash = child.is_folder && !child.name.ends_with('/');
    const std::string name = JsonWriter().text(child.name + (needs_slash ? "/" : "")).take();
    const std::string size = child.size ? fmt::format("{}:{}", name, *child.size) : "";
    page.reserve(size.size() + 1);
    if (!page.add(name)) break;
    if (child.size) sizes.push_back(size);
  }
  return page.finish(next < children.size(), again, {},
                     sizes.empty() ? "" : R"("sizes":{)" + join(sizes, ",") + "}");
}

}  // namespace agents::mcp
