#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

#include "agents/result.hpp"

struct sqlite3;
struct sqlite3_stmt;

// A thin owner of SQLite handles, for the catalog, the chunk index and the SQLite driver.
namespace agents::sqlite_api {

struct Blob {
  std::string_view bytes;
};

// A bound value. Text and blobs are not copied: they must last while the statement runs.
using Parameter = std::variant<std::nullptr_t, std::int64_t, std::string_view, Blob>;
using Parameters = std::initializer_list<Parameter>;

// SQLite's integers are signed; sizes and counts fit.
[[nodiscard]] inline std::int64_t integer(std::uint64_t value) {
  return static_cast<std::int64_t>(value);
}

// The connection's last error, with SQLite's own words as the message.
[[nodiscard]] Failure last_error(sqlite3* connection);
[[nodiscard]] Failure error_from(int result_code, std::string message);

class Statement {
 public:
  explicit Statement(sqlite3_stmt* handle) : handle_(handle) {}

  // Starts over with new parameters.
  Result<void> bind(Parameters parameters);
  // True while there is a row.
  Result<bool> step();
  // Binds, and steps to the end.
  Result<void> run(Parameters parameters);
  // Ends a read that was not stepped to its end, and so its lock.
  void reset();

  [[nodiscard]] bool is_null(int column) const;
  [[nodiscard]] std::int64_t integer(int column) const;
  [[nodiscard]] std::uint64_t size(int column) const;
  // Text or a blob; valid until the next step.
  [[nodiscard]] std::string_view view(int column) const;
  [[nodiscard]] std::string text(int column) const { return std::string(view(column)); }

  [[nodiscard]] sqlite3_stmt* handle() const { return handle_.get(); }

 private:
  struct Finalize {
    void operator()(sqlite3_stmt* handle) const;
  };
  std::unique_ptr<sqlite3_stmt, Finalize> handle_;
};

// Use from one thread at a time. Closing it rolls back an open transaction.
class Database {
 public:
  // `flags` are sqlite3_open_v2's.
  static Result<Database> open(const std::string& path, int flags, const char* vfs = nullptr);
  // One of our own files: private, shared between processes, and synced at every commit.
  static Result<Database> open_state(const std::string& path);
  // Private and unnamed; it moves to a temporary file when it outgrows its cache.
  static Result<Database> open_temporary();

  Result<Statement> prepare(std::string_view sql, Parameters parameters = {}) const;
  Result<void> run_script(const std::string& sql) const;
  Result<void> run(std::string_view sql, Parameters parameters = {}) const;
  Result<void> for_each(std::string_view sql, Parameters parameters,
                        const std::function<void(const Statement&)>& visit) const;
  // The first cell of the result; 0 or empty if there is none.
  Result<std::int64_t> integer(std::string_view sql, Parameters parameters = {}) const;
  Result<std::string> text(std::string_view sql, Parameters parameters = {}) const;

  // Runs `work` under the write lock, all or nothing. Inside another transaction it is part of it.
  Result<void> transaction(const std::function<Result<void>()>& work) const;

  [[nodiscard]] sqlite3* handle() const { return handle_.get(); }

 private:
  explicit Database(sqlite3* handle) : handle_(handle) {}

  struct Close {
    void operator()(sqlite3* handle) const;
  };
  std::unique_ptr<sqlite3, Close> handle_;
};

}  // namespace agents::sqlite_api
