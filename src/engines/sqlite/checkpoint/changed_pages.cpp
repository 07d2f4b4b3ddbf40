#include "engines/sqlite/checkpoint/changed_pages.hpp"

#include <algorithm>

#include "base/big_endian.hpp"
#include "base/errors.hpp"
#include "engines/sqlite/checkpoint/snapshot.hpp"

namespace agents::engines::sqlite {
namespace {

using Span = PageMap::Span;

constexpr PageNumber kFreeList = std::numeric_limits<PageNumber>::max();

// An interior cell is a child's page number and, in a table, the greatest rowid below it.
void append_children(const BtreePage& page, RowidRange rowids, std::vector<Span>& children) {
  for (std::size_t i = 0; i < page.cell_count(); ++i) {
    Span& child = children.emplace_back(Span{page.child(i), rowids});
    if (!page.is_table()) continue;
    std::size_t key = page.cell_at(i) + sizeof(PageNumber);
    child.rowids.last = static_cast<std::int64_t>(read_varint(page.bytes(), key));
    rowids.first = child.rowids.last + (child.rowids.last < rowids.last ? 1 : 0);
  }
  children.push_back({page.child(page.cell_count()), rowids});
}

}  // namespace

Result<PageMap> PageMap::build(const store::Blob& image, const std::vector<PageNumber>& roots,
                               ChunkStore& store) {
  PageMap map;
  map.header_ = TRY(header_of(image, store));
  map.owners_.resize((image.size / map.header_.page_size()) + 1);
  store::BlobReader reader(image, store);
  TRY(map.walk_tree(1, reader));
  for (const PageNumber root : roots) TRY(map.walk_tree(root, reader));
  TRY(map.walk_free_list(reader));
  return map;
}

bool PageMap::belongs_to(PageNumber page, PageNumber root) const {
  return page < owners_.size() && owners_[page] == root;
}

bool PageMap::may_be_overflow(PageNumber page) const {
  return belongs_to(page, 0) && !header_.is_pointer_map(page);
}

// Level by level. All leaves are equally deep, so the first page of a level tells for the rest.
Result<void> PageMap::walk_tree(PageNumber root, store::BlobReader& reader) {
  std::vector<Span>& row_pages = trees_[root];
  for (std::vector<Span> level = {{.page = root}};;) {
    for (const Span& span : level) TRY(claim(span.page, root));
    std::vector<Span> below;
    for (const Span& span : level) {
      const BtreePage page(span.page, TRY(read(span.page, reader)));
      if (below.empty() && page.is_leaf()) {
        row_pages.insert(row_pages.end(), level.begin(), level.end());
        return {};
      }
      if (!page.is_interior()) return malformed_pages();
      if (!page.is_table()) row_pages.push_back(span);
      append_children(page, span.rowids, below);
    }
    level = std::move(below);
  }
}

// A trunk page holds the next trunk, a count, and that many free pages.
Result<void> PageMap::walk_free_list(store::BlobReader& reader) {
  for (PageNumber trunk = header_.first_free_trunk(); trunk != 0;) {
    TRY(claim(trunk, kFreeList));
    const std::string page = TRY(read(trunk, reader));
    for (std::size_t i = 0; i < big_endian(page, 4); ++i) {
      TRY(claim(big_endian(page, 8 + (4 * i)), kFreeList));
    }
    trunk = big_endian(page, 0);
  }
  return {};
}

Result<void> PageMap::claim(PageNumber page, PageNumber owner) {
  if (page == 0 || !belongs_to(page, 0)) return malformed_pages();
  owners_[page] = owner;
  return {};
}

Result<std::string> PageMap::read(PageNumber page, store::BlobReader& reader) const {
  std::string bytes(header_.page_size(), '\0');
  TRY(reader.read_at((page - 1) * bytes.size(), bytes));
  return bytes;
}

Result<std::optional<ChangedPages>> ChangedPages::find(const store::Blob& before,
                                                       const std::vector<PageNumber>& roots_before,
                                                       const store::Blob& after,
                                                       const std::vector<PageNumber>& roots_after,
                                                       ChunkStore& store) {
  auto old_map = PageMap::build(before, roots_before, store);
  auto new_map = PageMap::build(after, roots_after, store);
  for (const auto* map : {&old_map, &new_map}) {
    if (*map) continue;
    if (map->error().code == ErrorCode::kEngine) return std::nullopt;
    return Failure(map->error());
  }
  if (!old_map->header().same_layout(new_map->header())) return std::nullopt;

  const std::size_t page_size = old_map->header().page_size();
  ChangedPages changes(std::move(*old_map), std::move(*new_map));
  changes.same_.assign((std::min(before.size, after.size) / page_size) + 1, true);
  store::BlobReader old_reader(before, store);
  store::BlobReader new_reader(after, store);
  std::string old_page(page_size, '\0');
  std::string new_page(page_size, '\0');
  for (PageNumber page = 1; page < changes.same_.size(); ++page) {
    const std::uint64_t offset = (page - 1) * page_size;
    if (before.shares_chunk(after, offset / before.chunk_size)) continue;
    TRY(old_reader.read_at(offset, old_page));
    TRY(new_reader.read_at(offset, new_page));
    if (old_page == new_page) continue;
    changes.same_[page] = false;
    // SQLite can overwrite the tail of a long row and leave its leaf untouched.
    if (changes.before_.may_be_overflow(page) && changes.after_.may_be_overflow(page)) {
      return std::nullopt;
    }
  }
  return changes;
}

std::vector<RowidRange> ChangedPages::ranges(PageNumber root_before, PageNumber root_after) const {
  std::vector<RowidRange> found;
  const auto collect = [&](const std::vector<Span>& spans, const PageMap& other, PageNumber root) {
    for (const auto& [page, rowids] : spans) {
      if (page >= same_.size() || !same_[page] || !other.belongs_to(page, root)) {
        found.push_back(rowids);
      }
    }
  };
  collect(before_.row_pages(root_before), after_, root_after);
  collect(after_.row_pages(root_after), before_, root_before);
  return united(std::move(found));
}

std::vector<RowidRange> united(std::vector<RowidRange> ranges) {
  std::ranges::sort(ranges, {}, &RowidRange::first);
  std::vector<RowidRange> merged;
  for (const RowidRange& range : ranges) {
    if (merged.empty() || range.first > merged.back().last) merged.push_back(range);
    merged.back().last = std::max(merged.back().last, range.last);
  }
  return merged;
}

}  // namespace agents::engines::sqlite
