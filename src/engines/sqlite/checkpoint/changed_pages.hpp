#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <vector>

#include "engines/sqlite/checkpoint/file_format.hpp"
#include "store/blob.hpp"

namespace agents::engines::sqlite {

struct RowidRange {
  std::int64_t first = std::numeric_limits<std::int64_t>::min();
  std::int64_t last = std::numeric_limits<std::int64_t>::max();

  bool operator==(const RowidRange&) const = default;
};

// The same rowids, in ranges that are sorted and apart.
[[nodiscard]] std::vector<RowidRange> united(std::vector<RowidRange> ranges);

// What each page of an image is used for, learnt from the interior pages of its b-trees alone.
class PageMap {
 public:
  struct Span {
    PageNumber page = 0;
    RowidRange rowids;  // In an index b-tree, all of them.
  };

  // `roots` are the root pages of all tables and indexes. Fails with kEngine if the image is
  // malformed.
  static Result<PageMap> build(const store::Blob& image, const std::vector<PageNumber>& roots,
                               ChunkStore& store);

  [[nodiscard]] const Header& header() const { return header_; }
  // The pages that hold the tree's rows, in rowid order.
  [[nodiscard]] const std::vector<Span>& row_pages(PageNumber root) const {
    return trees_.at(root);
  }
  [[nodiscard]] bool belongs_to(PageNumber page, PageNumber root) const;
  // True for a page that has no other use, and so may continue a long row.
  [[nodiscard]] bool may_be_overflow(PageNumber page) const;

 private:
  Result<void> walk_tree(PageNumber root, store::BlobReader& reader);
  Result<void> walk_free_list(store::BlobReader& reader);
  Result<void> claim(PageNumber page, PageNumber owner);
  Result<std::string> read(PageNumber page, store::BlobReader& reader) const;

  Header header_;
  std::vector<PageNumber> owners_;  // By page: the root of its tree, or 0.
  std::map<PageNumber, std::vector<Span>> trees_;
};

// Narrows the comparison of two images to the rows that lie on pages that differ.
class ChangedPages {
 public:
  // Nothing if the pages cannot tell, and every row must be compared.
  static Result<std::optional<ChangedPages>> find(const store::Blob& before,
                                                  const std::vector<PageNumber>& roots_before,
                                                  const store::Blob& after,
                                                  const std::vector<PageNumber>& roots_after,
                                                  ChunkStore& store);

  // Sorted and apart. Outside them the two trees hold the same records.
  [[nodiscard]] std::vector<RowidRange> ranges(PageNumber root_before, PageNumber root_after) const;

 private:
  ChangedPages(PageMap before, PageMap after)
      : before_(std::move(before)), after_(std::move(after)) {}

  PageMap before_;
  PageMap after_;
  std::vector<bool> same_;  // By page: whether both images have it, with the same bytes.
};

}  // namespace agents::engines::sqlite
