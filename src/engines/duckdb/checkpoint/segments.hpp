#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "engines/duckdb/schema/tables.hpp"
#include "store/blob.hpp"

namespace agents::engines::duckdb {

// Where and how a table's columns are stored, by which two states are known to agree unread.
class Segments {
 public:
  // `blocks` is the captured file that the table is in. A block beyond it counts as unknown.
  static Result<Segments> of(const Instance& instance, const Table& table,
                             const store::Blob& blocks);
  // The same for one or more tables of one database, in one query.
  static Result<std::vector<Segments>> of(const Instance& instance,
                                          const std::vector<const Table*>& tables,
                                          const store::Blob& blocks);

  // Below this rowid, rows that both tables have hold the same value in the two columns, which
  // must be of one type.
  [[nodiscard]] std::int64_t same_until(const std::string& column, const Segments& other,
                                        const std::string& other_column) const;

 private:
  // One column of one row group.
  struct Group {
    std::int64_t rows = 0;
    std::string content;   // Names the stored bytes, and says how they are read.
    bool unknown = false;  // Those bytes are not the whole truth, as when the WAL changes them.
  };

  std::map<std::string, std::vector<Group>> columns_;
};

}  // namespace agents::engines::duckdb
