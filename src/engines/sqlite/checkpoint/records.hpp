#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "engines/sqlite/checkpoint/file_format.hpp"
#include "store/blob.hpp"

namespace agents::engines::sqlite {

// A row or an index entry, as it is stored.
struct StoredRecord {
  std::int64_t rowid = 0;  // 0 in an index, and in a table without rowids.
  std::string payload;

  // Whether it has the fields of `other`, and then more. ADD COLUMN leaves old rows short.
  [[nodiscard]] bool extends(const StoredRecord& other) const;
};

// The first overflow page of each record that has one. The page ends with its usable part.
[[nodiscard]] std::vector<PageNumber> overflow_chains(const BtreePage& page);

// Reads a b-tree of a stored image in order. It bypasses SQLite, which would convert text, and
// would need the application's functions, collations and modules.
class RecordCursor {
 public:
  // The image must outlive it. A `root` of 0 stands for an empty tree.
  RecordCursor(const store::Blob& image, Header header, PageNumber root, ChunkStore& store);

  // False after the last. Fails with kEngine if the pages are malformed.
  Result<bool> next(StoredRecord& record);

 private:
  struct Level {
    BtreePage page;
    std::size_t cell = 0;
  };

  Result<std::string> read(PageNumber page);
  Result<void> descend_from(PageNumber page);
  Result<void> read_cell(const BtreePage& page, std::size_t cell, StoredRecord& record);

  store::BlobReader reader_;
  Header header_;
  std::uint64_t pages_left_;  // A tree has no page twice, so reading more means a cycle.
  PageNumber pending_;        // The subtree that comes next, if any.
  std::vector<Level> path_;
};

}  // namespace agents::engines::sqlite
