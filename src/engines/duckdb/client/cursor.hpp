#pragma once

#include <functional>
#include <memory>

#include "engines/duckdb/client/rows.hpp"
#include "sql/driver.hpp"

namespace agents::engines::duckdb {

struct CursorHooks {
  std::function<Error(Error)> explain;  // For a failure among the rows.
  std::function<void()> on_close;       // If set: when the cursor is destroyed, or fails to open.
};

Result<std::unique_ptr<sql::Cursor>> open_cursor(Result<Rows> rows, CursorHooks hooks);

}  // namespace agents::engines::duckdb
