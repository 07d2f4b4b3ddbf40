#pragma once

#include <set>
#include <string>
#include <string_view>

namespace agents::engines::duckdb {

// Follows one transaction's statements, to tell when it gives an index the name of one that it has
// dropped. Until the end of the transaction DuckDB then has two indexes of that name, and takes the
// old one for the new: writing the WAL aborts the process or logs the wrong entries, and a rollback
// discards the wrong one.
class IndexWatch {
 public:
  [[nodiscard]] bool would_reuse_a_name(std::string_view statement) const;
  // For each statement that has run in the transaction.
  void note(std::string_view statement);

  [[nodiscard]] bool has_reused_a_name() const { return reused_; }

 private:
  std::set<std::string> dropped_;  // In lower case, without the schema.
  bool reused_ = false;
};

}  // namespace agents::engines::duckdb
