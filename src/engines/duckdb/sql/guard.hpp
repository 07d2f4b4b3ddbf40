#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agents/handler.hpp"
#include "engines/duckdb/client/instance.hpp"
#include "engines/duckdb/sql/statement_kinds.hpp"

namespace agents::engines::duckdb {

// Stands between a user's statement and DuckDB, and refuses what DuckDB's own settings let
// through: even a read-only database without external access can COPY over its own file.
class Guard {
 public:
  // `database` is the instance's file.
  Guard(const Instance& instance, fs::path database, const HandlerConfig& config);

  // Fails with kReadOnly unless DuckDB finds that it is a query, and one that writes no file.
  Result<Link::Prepared> prepare_query(const std::string& statement) const;
  Result<Link::Prepared> prepare_write(const std::string& statement);

  // As in sql::Connection.
  [[nodiscard]] const std::vector<std::string>& side_effects() const { return side_effects_; }

 private:
  Result<void> check_plan(const std::string& query) const;
  bool installs_what_is_there(std::string_view statement) const;
  Result<void> admit(const Target& target);

  const Instance& instance_;
  fs::path database_;
  bool confined_;
  std::vector<GuardedPath> guarded_;
  std::vector<std::string> side_effects_;
};

}  // namespace agents::engines::duckdb
