#include "mcp/row_page.hpp"

#include <fmt/core.h>

#include <optional>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"

namespace agents::mcp {
namespace {

constexpr std::size_t kMaxNameBytes = 200;  // An expression is its own name, however long.
constexpr std::size_t kShortestCell = 16;
constexpr std::size_t kNarrowestCell = 5;  // "null,"
constexpr std::size_t kMaxRemarkBytes = 1000;

// Empty for a value of fixed size.
std::string_view bytes_of(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* bytes = std::get_if<Bytes>(&value)) return bytes->data;
  return {};
}

// Long cells end in an ellipsis after `cell_bytes`.
std::string render_row(const Row& row, std::size_t cell_bytes) {
  const auto write_cell = [&](JsonWriter& json, const Value& value) {
    const std::string_view bytes = bytes_of(value);
    if (bytes.size() <= cell_bytes) {
      json.cell(value);
    } else if (std::holds_alternative<std::string>(value) && is_utf8(bytes)) {
      json.text(abridged(bytes, cell_bytes));
    } else {
      json.text(to_text(Bytes{std::string(bytes.substr(0, cell_bytes))}) + "…");
    }
  };
  return JsonWriter().array(row, write_cell).take();
}

std::vector<std::string> abridged_names(std::vector<std::string> names) {
  for (std::string& name : names) name = abridged(name, kMaxNameBytes);
  return names;
}

class RowPage final : public RowSink {
 public:
  explicit RowPage(Window window) : window_(window) {}

  Result<void> begin(const ResultColumns& columns) override {
    names_ = abridged_names(columns.names);
    JsonWriter head;
    head.begin_object().key("columns").texts(names_);
    head.key("column_types").texts(abridged_names(columns.types)).key("rows");
    page_.emplace(std::move(head), window_);
    if (page_->room() >= names_.size() * kNarrowestCell) return {};
    return fail(ErrorCode::kInvalidArgument,
                fmt::format("{} do not fit on a page", count_of(names_.size(), "column")), {},
                "select fewer of them");
  }

  Result<void> row(const Row& row) override {
    if (seen_++ < window_.offset) return {};
    if (page_->empty()) {
      page_->add(render_first(row));
      return {};
    }
    // A cell that had to be abridged here is longer than the room, so its row is refused.
    if (page_->add(render_row(row, page_->room() + kShortestCell))) return {};
    full_ = true;
    return fail(ErrorCode::kCancelled, "the page is full");
  }

  Result<void> end(bool truncated) override {
    truncated_ = truncated;
    return {};
  }

  bool full() const { return full_; }
  std::string finish() { return page_->finish(full_ || truncated_, kRepeat, remark_); }

 private:
  // No later page would have more room for it, so its long cells give way.
  std::string render_first(const Row& row) {
    std::size_t cell_bytes = page_->room() + kShortestCell;
    std::string text = render_row(row, cell_bytes);
    while (text.size() > page_->room() && cell_bytes > kShortestCell) {
      cell_bytes = cell_bytes * 3 / 4;
      text = render_row(row, cell_bytes);
    }
    std::vector<std::string> cut;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::size_t size = bytes_of(row[i]).size();
      if (size > cell_bytes) cut.push_back(fmt::format("'{}' ({} bytes)", names_[i], size));
    }
    if (!cut.empty()) {
      remark_ = fmt::format(
          "These cells of the first row were cut: {}. Select them in pieces with substr().",
          abridged(join(cut, ", "), kMaxRemarkBytes));
    }
    return text;
  }

  Window window_;
  std::vector<std::string> names_;
  std::optional<ItemPage> page_;
  std::string remark_;
  std::uint64_t seen_ = 0;
  bool full_ = false;
  bool truncated_ = false;
};

}  // namespace

Result<std::string> query_page(const ResourceHandle& resource, std::string_view sql, Window window,
                               const Context& context) {
  RowPage page(window);
  const auto done =
      resource.query_to(sql, page, {.max_rows = window.offset + window.max_rows}, context);
  if (!page.full()) TRY(done);
  return page.finish();
}

}  // namespace agents::mcp
