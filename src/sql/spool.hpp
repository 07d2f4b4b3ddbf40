#pragma once

#include <deque>
#include <string>

#include "base/codec.hpp"
#include "base/os/file.hpp"
#include "sql/driver.hpp"

namespace agents::sql {

// Rows that wait to be fetched. All but a few hundred kilobytes lie in a file that has no name.
class Spool final : public Cursor {
 public:
  explicit Spool(ResultColumns columns) : columns_(std::move(columns)) {}

  // Only before the first next().
  Result<void> add(const Row& row);

  const ResultColumns& columns() const override { return columns_; }
  Result<bool> next(Row& row) override;
  std::uint64_t affected_rows() const override { return 0; }

 private:
  Result<void> load_block();

  ResultColumns columns_;
  File file_;
  std::deque<std::size_t> stored_;  // The sizes of the file's unread blocks.
  std::uint64_t offset_ = 0;        // Where the first of them starts.
  Encoder last_block_;
  std::string block_;
  Decoder unread_{{}};  // What is left of `block_`.
};

}  // namespace agents::sql
