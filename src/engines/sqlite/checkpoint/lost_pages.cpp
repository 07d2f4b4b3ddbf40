#include "engines/sqlite/checkpoint/lost_pages.hpp"

#include <algorithm>

#include "base/big_endian.hpp"
#include "base/errors.hpp"
#include "engines/sqlite/checkpoint/records.hpp"

namespace agents::engines::sqlite {

Result<std::set<PageNumber>> LostPages::trace(const store::Blob& image, const Header& header,
                                              const std::vector<PageNumber>& roots) {
  Walk walk{image, header};
  const std::size_t per_chunk = image.chunk_size / header.page_size();
  if (per_chunk == 0 || image.chunk_size > kMaxPageSize) return malformed_pages();
  for (std::size_t chunk = 0; chunk < image.chunks.size(); ++chunk) {
    if (!is_damaged_(image.chunks[chunk])) continue;
    for (std::size_t i = 1; i <= per_chunk; ++i) {
      const std::size_t page = (chunk * per_chunk) + i;
      if (page * header.page_size() <= image.size) walk.lost.insert(static_cast<PageNumber>(page));
    }
  }
  walk.unclaimed = walk.lost;

  std::set<PageNumber> damaged;
  std::map<PageNumber, std::vector<PageNumber>> pages;
  for (const PageNumber root : roots) {
    if (TRY(walk_tree(root, walk, pages[root]))) damaged.insert(root);
  }
  // Only now are leaves read, which are nearly all of the file.
  for (const PageNumber root : roots) {
    if (!damaged.contains(root) && TRY(walk_long_rows(pages[root], walk))) damaged.insert(root);
  }
  return damaged;
}

Result<const LostPages::Links*> LostPages::links_of(PageNumber page, const Walk& walk) {
  const std::size_t page_size = walk.header.page_size();
  const std::size_t usable = walk.header.usable_size();
  if (page == 0 || page * page_size > walk.image.size) return malformed_pages();
  const std::size_t per_chunk = walk.image.chunk_size / page_size;
  const std::size_t chunk = (page - 1) / per_chunk;
  std::vector<Links>& known = chunks_[{walk.image.chunks[chunk], page_size, usable}];
  if (known.empty()) {
    TRY(job_.context.check());
    const std::string bytes = TRY(job_.store.get(walk.image.chunks[chunk]));
    known.resize(per_chunk);
    for (std::size_t i = 0; (i + 1) * page_size <= bytes.size() && i < per_chunk; ++i) {
      const BtreePage each(static_cast<PageNumber>((chunk * per_chunk) + i + 1),
                           bytes.substr(i * page_size, usable));
      known[i] = {.overflows = overflow_chains(each), .next = big_endian(each.bytes(), 0)};
      for (std::size_t cell = 0; each.is_interior() && cell <= each.cell_count(); ++cell) {
        known[i].children.push_back(each.child(cell));
      }
    }
  }
  return &known[(page - 1) % per_chunk];
}

// Level by level. All leaves are equally deep, so one page of a level tells for the rest.
Result<bool> LostPages::walk_tree(PageNumber root, Walk& walk, std::vector<PageNumber>& pages) {
  bool damaged = false;
  for (std::vector<PageNumber> level = {root}; !level.empty();) {
    if (std::erase_if(level, [&](PageNumber page) { return walk.claim(page); }) > 0) damaged = true;
    pages.insert(pages.end(), level.begin(), level.end());
    std::vector<PageNumber> below;
    for (const PageNumber page : level) {
      const std::vector<PageNumber>& children = TRY(links_of(page, walk))->children;
      if (children.empty()) break;
      below.insert(below.end(), children.begin(), children.end());
      if ((pages.size() + below.size()) * kMinPageSize > walk.image.size) return malformed_pages();
    }
    level = std::move(below);
  }
  return damaged;
}

Result<bool> LostPages::walk_long_rows(const std::vector<PageNumber>& pages, Walk& walk) {
  std::uint64_t pages_left = walk.image.size / kMinPageSize;  // More would mean a cycle.
  for (const PageNumber page : pages) {
    if (walk.unclaimed.empty()) break;
    for (PageNumber more : TRY(links_of(page, walk))->overflows) {
      while (more != 0) {
        if (walk.claim(more)) return true;
        if (pages_left-- == 0) return malformed_pages();
        more = TRY(links_of(more, walk))->next;
      }
    }
  }
  return false;
}

}  // namespace agents::engines::sqlite
