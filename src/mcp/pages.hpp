#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "agents/operations.hpp"
#include "base/json_writer.hpp"

// The bounds on a result. Whatever is cut says so, and where to go on.
namespace agents::mcp {

// Clients cut a result from about 20 kB on.
inline constexpr std::size_t kPageBytes = 16'000;
// The usual `again` below, which starts the way to the rest: "… with offset 100".
inline constexpr std::string_view kRepeat = "repeat the call";

// How a text will stand in a result. Its bytes are counted as they are spelled there.
enum class Spelling { kPlain, kInJson };

// At most `max_bytes` of the text, cut between characters and then followed by an ellipsis.
[[nodiscard]] std::string abridged(std::string_view text, std::size_t max_bytes,
                                   Spelling spelling = Spelling::kInJson);

// One page of a stream of bytes. It ends at a line end where there is one in its second half.
class TextPage {
 public:
  explicit TextPage(std::uint64_t offset, Spelling spelling = Spelling::kPlain,
                    std::size_t max_bytes = kPageBytes)
      : offset_(offset), spelling_(spelling), max_bytes_(max_bytes) {}

  // Takes the next piece of the stream, and says whether it wants more.
  bool append(std::string_view bytes);

  [[nodiscard]] std::string_view text() const;
  // What the reader must know about the text: how it was cut, or that it lies beyond the end.
  // With the number of the stream's first line, it also says which lines the page has.
  [[nodiscard]] std::string note(std::string_view again, std::uint64_t first_line = 0) const;

 private:
  std::uint64_t offset_;
  Spelling spelling_;
  std::size_t max_bytes_;
  std::uint64_t seen_ = 0;
  std::uint64_t lines_skipped_ = 0;
  std::string kept_;  // One byte more than a page, if there is more.
};

// The items of a list that a call asks for.
struct Window {
  std::uint64_t offset = 0;
  std::uint64_t max_rows = 0;
  std::size_t max_bytes = kPageBytes;

  // For a call that names its number of rows: the room grows with it, up to `max_bytes`.
  [[nodiscard]] static Window of_rows(std::uint64_t offset, std::uint64_t max_rows,
                                      std::size_t max_bytes);
};

// One page of a list, as a JSON object that starts with what was cut.
class ItemPage {
 public:
  // `head` has begun the object, and has named the list last.
  ItemPage(JsonWriter head, Window window);

  [[nodiscard]] bool empty() const { return count_ == 0; }
  [[nodiscard]] std::size_t room() const;
  // Takes an item as JSON, or says that it does not fit. The first one always does.
  bool add(std::string_view item);

  // Sets room aside for a member that finish() is to put after the list.
  void reserve(std::size_t bytes) { window_.max_bytes -= std::min(bytes, window_.max_bytes); }

  // `more` says whether items follow the last one added. `remark` says what else was cut.
  [[nodiscard]] std::string finish(bool more, std::string_view again, std::string_view remark = {},
                                   std::string_view last_members = {});

 private:
  Window window_;
  std::string text_;
  std::uint64_t count_ = 0;
};

// The window's part of a whole list, under the key `name`.
template <class Items, class Write>
[[nodiscard]] std::string page_of(std::string_view name, const Items& items, Window window,
                                  Write write, std::string_view again = kRepeat) {
  JsonWriter head;
  head.begin_object().key("total").number(items.size()).key(name);
  ItemPage page(std::move(head), window);
  std::uint64_t next = window.offset;
  for (; next < items.size() && next - window.offset < window.max_rows; ++next) {
    JsonWriter item;
    write(item, items[next]);
    if (!page.add(item.take())) break;
  }
  return page.finish(next < items.size(), again);
}

// The same for `children`, where a folder's name ends in a slash. `sizes` has those of the files.
[[nodiscard]] std::string page_of_children(const std::vector<Child>& children, Window window,
                                           std::string_view again);

}  // namespace agents::mcp
