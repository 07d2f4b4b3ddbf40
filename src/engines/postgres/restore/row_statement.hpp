#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engines/postgres/restore/row_changes.hpp"
#include "engines/postgres/sql/values.hpp"

namespace agents::engines::postgres {

// Writes to several tables in one statement. Foreign keys are checked, and their actions run, only
// at its end, when the rows agree with each other again and no cascade finds anything to do.
class RowStatement {
 public:
  // The changes must outlive it. Parts run in the order in which they are added.
  void add_deletes(const RowChanges& changes);
  void add_updates(RowChanges& changes);
  void add_inserts(RowChanges& changes);
  // Updates the rows that `changes` would delete. In the assignments, `was` is the row, and
  // kRowNumber counts them.
  void add_assignments(const RowChanges& changes, const std::string& assignments);
  static constexpr std::string_view kRowNumber = "source.fields[2]::int";

  // A failure leaves the transaction as it was.
  Result<void> run(Link& link);

 private:
  // Each row is passed as the text of an array.
  struct Part {
    std::string statement;  // It reads the relation `source (fields)`, which is to follow it.
    std::string condition;
    std::string charset;
    std::function<Result<void>(const ArraySink&)> rows;
  };

  std::optional<std::vector<std::string>> as_arguments() const;
  Result<void> copy_to_temporary_table(Link& link) const;
  std::string text(const Link& link, bool has_arguments) const;

  std::vector<Part> parts_;
  std::uint64_t known_rows_ = 0;  // The parts have at least so many.
};

// The inserts by themselves, which is faster. `table` is theirs, or one with the same columns.
Result<void> copy_inserts(Link& link, RowChanges& changes, const LiveTable& table);

}  // namespace agents::engines::postgres
