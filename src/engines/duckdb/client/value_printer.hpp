#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "engines/duckdb/client/link.hpp"

namespace agents::engines::duckdb {

// Gets DuckDB's own spelling of values and types, which its C API does not offer. It feeds a
// result back in through a table function, on a session of its own, and lets SQL cast it. Any
// thread may call.
class ValuePrinter {
 public:
  // At most one for each database.
  static Result<std::unique_ptr<ValuePrinter>> attach(c::Database* database);

  Result<std::vector<std::string>> names_of(std::span<const c::OwnedType> types);

  // A chunk with the text of those columns that are not plain, in their order.
  Result<c::OwnedChunk> text_of(c::Chunk* chunk, std::span<const c::OwnedType> types);

 private:
  static void bind(c::BindInfo* info);
  static void feed(c::FunctionInfo* info, c::Chunk* output);

  std::mutex mutex_;
  std::unique_ptr<Link> link_;
  std::span<const c::OwnedType> types_;
  c::Chunk* waiting_ = nullptr;
};

}  // namespace agents::engines::duckdb
