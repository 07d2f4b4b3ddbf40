#include "engines/sqlite/checkpoint/records.hpp"

#include <algorithm>
#include <utility>

#include "base/big_endian.hpp"
#include "base/errors.hpp"

namespace agents::engines::sqlite {
namespace {

constexpr std::size_t kMaxTreeDepth = 20;  // As in SQLite.

// A payload is the size of its header, the types of its fields, and their values.
std::pair<std::string_view, std::string_view> types_and_values(std::string_view payload) {
  std::size_t at = 0;
  const std::size_t end = std::min<std::uint64_t>(read_varint(payload, at), payload.size());
  return {payload.substr(0, end).substr(std::min(at, end)), payload.substr(end)};
}

// How much of a payload lies in its cell. The rest is in a chain of overflow pages.
std::size_t local_size(std::uint64_t size, std::size_t usable, bool in_table) {
  const std::size_t most = in_table ? usable - 35 : ((usable - 12) * 64 / 255) - 23;
  if (size <= most) return size;
  const std::size_t least = ((usable - 12) * 32 / 255) - 23;
  const std::size_t fitting = least + ((size - least) % (usable - sizeof(PageNumber)));
  return fitting <= most ? fitting : least;
}

}  // namespace

bool StoredRecord::extends(const StoredRecord& other) const {
  const auto [types, values] = types_and_values(payload);
  const auto [other_types, other_values] = types_and_values(other.payload);
  return types.size() > other_types.size() && types.starts_with(other_types) &&
         values.starts_with(other_values);
}

std::vector<PageNumber> overflow_chains(const BtreePage& page) {
  std::vector<PageNumber> chains;
  if (!page.is_leaf() && (!page.is_interior() || page.is_table())) return chains;
  const std::string_view bytes = page.bytes();
  for (std::size_t cell = 0; cell < page.cell_count(); ++cell) {
    std::size_t at = page.cell_at(cell) + (page.is_interior() ? sizeof(PageNumber) : 0);
    const std::uint64_t size = read_varint(bytes, at);
    if (page.is_table()) std::ignore = read_varint(bytes, at);
    const std::size_t local = local_size(size, bytes.size(), page.is_table());
    if (local < size) chains.push_back(big_endian(bytes, at + local));
  }
  return chains;
}

RecordCursor::RecordCursor(const store::Blob& image, Header header, PageNumber root,
                           ChunkStore& store)
    : reader_(image, store),
      header_(std::move(header)),
      pages_left_(image.size / header_.page_size()),
      pending_(root) {}

Result<bool> RecordCursor::next(StoredRecord& record) {
  while (true) {
    if (pending_ != 0) TRY(descend_from(std::exchange(pending_, 0)));
    while (!path_.empty() && path_.back().cell == path_.back().page.cell_count()) path_.pop_back();
    if (path_.empty()) return false;
    auto& [page, next_cell] = path_.back();
    const std::size_t cell = next_cell++;
    if (page.is_interior()) {
      pending_ = page.child(next_cell);
      if (pending_ == 0) return malformed_pages();
      if (page.is_table()) continue;  // Only an index has records between its children.
    }
    TRY(read_cell(page, cell, record));
    return true;
  }
}

Result<std::string> RecordCursor::read(PageNumber page) {
  if (page == 0 || pages_left_ == 0) return malformed_pages();
  --pages_left_;
  std::string bytes(header_.page_size(), '\0');
  if (TRY(reader_.read_at((page - 1) * bytes.size(), bytes)) < bytes.size()) {
    return malformed_pages();
  }
  bytes.resize(header_.usable_size());
  return bytes;
}

Result<void> RecordCursor::descend_from(PageNumber page) {
  while (path_.size() < kMaxTreeDepth) {
    path_.push_back({BtreePage(page, TRY(read(page)))});
    const BtreePage& reached = path_.back().page;
    if (reached.is_leaf()) return {};
    if (!reached.is_interior()) break;
    page = reached.child(0);
  }
  return malformed_pages();
}

Result<void> RecordCursor::read_cell(const BtreePage& page, std::size_t cell,
                                     StoredRecord& record) {
  const std::string_view bytes = page.bytes();
  std::size_t at = page.cell_at(cell) + (page.is_interior() ? sizeof(PageNumber) : 0);
  const std::uint64_t size = read_varint(bytes, at);
  record.rowid = page.is_table() ? static_cast<std::int64_t>(read_varint(bytes, at)) : 0;
  const std::size_t local = local_size(size, bytes.size(), page.is_table());
  if (at + local > bytes.size()) return malformed_pages();
  record.payload = bytes.substr(at, local);
  for (PageNumber more = big_endian(bytes, at + local); record.payload.size() < size;) {
    const std::string overflow = TRY(read(more));
    record.payload.append(overflow, sizeof(PageNumber), size - record.payload.size());
    more = big_endian(overflow, 0);
  }
  return {};
}

}  // namespace agents::engines::sqlite
