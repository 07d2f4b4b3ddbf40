#pragma once

#include <compare>
#include <map>
#include <string>
#include <string_view>
#include <variant>

#include "base/sqlite_api.hpp"
#include "catalog/ledger.hpp"

struct sqlite3_value;

namespace agents::catalog {

// A record holds all rows of one type, resource, remote, project, checkpoint or operation. It
// replaces the earlier records with its key. One without rows says that they are gone.
struct RecordKey {
  std::size_t kind = 0;
  std::variant<std::int64_t, std::string> owner;

  [[nodiscard]] static RecordKey of(std::size_t kind, sqlite3_value* owner);
  static Result<RecordKey> of(std::string_view record);
  // The record without rows.
  [[nodiscard]] std::string tombstone() const;

  auto operator<=>(const RecordKey&) const = default;
};

// Turns the catalog's rows into records, and back. The database must outlive it.
class RecordRows {
 public:
  explicit RecordRows(const sqlite_api::Database& database) : database_(database) {}

  Result<bool> is_intact(const RecordKey& key) const;
  Result<std::string> read(const RecordKey& key);
  Result<void> for_each_key(std::size_t kind,
                            const std::function<Result<void>(const RecordKey&)>& visit) const;
  Result<void> read_all(const RecordSink& sink);

  // Foreign keys must be off, and recursive triggers on.
  Result<void> write(std::string_view record);
  Result<void> remove_all() const;
  // Removes the rows that refer to one that is gone.
  Result<void> remove_orphans() const;

 private:
  Result<sqlite_api::Statement*> statement(const std::string& sql);

  const sqlite_api::Database& database_;
  std::map<std::string, sqlite_api::Statement> prepared_;
};

}  // namespace agents::catalog
