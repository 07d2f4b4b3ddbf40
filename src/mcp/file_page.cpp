#include "mcp/file_page.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/binary.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "mcp/pages.hpp"

namespace agents::mcp {
namespace {

// Takes a file piece by piece, and keeps the page.
class FileReader {
 public:
  explicit FileReader(FileRange range) : range_(range), page_(range.offset) {}

  // Says whether it wants more.
  bool append(std::string_view bytes) {
    start_ += bytes.substr(0, kSniffedBytes - start_.size());
    while (!full_ && !bytes.empty()) {
      const std::string_view piece = bytes.substr(0, std::min(bytes.find('\n'), bytes.size()) + 1);
      bytes.remove_prefix(piece.size());
      if (!std::exchange(in_line_, !piece.ends_with('\n'))) ++lines_;
      if (lines_ >= range_.first_line) full_ = !page_.append(piece);
      full_ = full_ || (lines_ == range_.last_line && !in_line_);
    }
    if (start_.size() < kSniffedBytes) return true;
    return !full_ && (std::exchange(sniffed_, true) || !kind());
  }

  [[nodiscard]] std::optional<std::string_view> kind() const { return binary_kind(start_); }

  [[nodiscard]] FilePage page(std::string_view again) const {
    if (range_.first_line > std::max<std::uint64_t>(lines_, 1)) {
      return {.note = fmt::format("The text has only {}.", count_of(lines_, "line"))};
    }
    return {std::string(page_.text()), page_.note(again, range_.first_line)};
  }

 private:
  FileRange range_;
  TextPage page_;
  std::string start_;
  std::uint64_t lines_ = 0;  // That have begun.
  bool in_line_ = false;
  bool full_ = false;
  bool sniffed_ = false;
};

// From its folder's listing, since reading a large file to its end would take long.
std::optional<std::uint64_t> listed_size(const ResourceHandle& resource,
                                         const std::filesystem::path& file,
                                         const Context& context) {
  const auto children = resource.list_details(file.parent_path().native(), context);
  if (!children) return std::nullopt;
  const auto found = std::ranges::find_if(
      *children, [&](const Child& child) { return file.empty() || child.name == file.filename(); });
  return found == children->end() ? std::nullopt : found->size;
}

std::string describe_binary(std::string_view kind, std::optional<std::uint64_t> size) {
  return fmt::format(
      "This is {}{}, and its bytes are not shown.{}", kind,
      size ? " (" + count_of(*size, "byte") + ")" : "",
      contains(kind, "Parquet")
          ? " A DuckDB resource can query it, if it is in a folder: SELECT * FROM 'PATH'."
          : "");
}

}  // namespace

Result<FilePage> read_page(const ResourceHandle& resource, std::string_view path, FileRange range,
                           std::string_view again, const Context& context) {
  FileReader reader(range);
  bool has_enough = false;
  const auto fill = [&](std::string_view bytes) -> Result<void> {
    has_enough = !reader.append(bytes);
    if (has_enough) return fail(ErrorCode::kCancelled, "the page is full");
    return {};
  };
  const Result<void> done = resource.read_to(path, fill, context);
  if (!has_enough) TRY(done);
  if (const auto kind = reader.kind()) {
    return FilePage{describe_binary(*kind, listed_size(resource, path, context))};
  }
  return reader.page(again);
}

}  // namespace agents::mcp
