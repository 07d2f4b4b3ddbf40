#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "engines/duckdb/client/instance.hpp"

namespace agents::engines::duckdb {

// Loads rows into a table of the instance's own database, on a session of its own.
class Appender {
 public:
  static Result<Appender> open(const Instance& instance, const std::string& table);

  // Each cell is text, which DuckDB casts to the column's type.
  Result<void> add(std::span<const std::optional<std::string>> cells);
  Result<void> flush();

 private:
  Result<void> check(c::State state) const;

  std::unique_ptr<Link> link_;
  c::Handle<c::Appender, &c::Api::appender_destroy> appender_;
};

}  // namespace agents::engines::duckdb
