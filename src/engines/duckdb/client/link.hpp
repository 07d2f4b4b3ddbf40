#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "engines/duckdb/client/library.hpp"

namespace agents::engines::duckdb {

// A failure with DuckDB's message, and the code that the message stands for.
[[nodiscard]] Failure engine_failure(const char* message);

// What a statement gives, chunk by chunk. The session's next statement ends it.
class Chunks {
 public:
  Chunks() = default;
  Chunks(Chunks&& other) noexcept : outcome_(std::exchange(other.outcome_, {})) {}
  Chunks& operator=(Chunks&&) = delete;
  ~Chunks() { c::api().destroy_result(&outcome_); }

  [[nodiscard]] c::Outcome* outcome() { return &outcome_; }
  // Null after the last.
  Result<c::OwnedChunk> next();

 private:
  c::Outcome outcome_;
};

enum class Delivery {
  kWhole,
  // A query's rows are computed as they are fetched. When one of DuckDB's threads fails meanwhile,
  // the fetch may report an interrupt instead of that failure.
  kStreamed,
};

// One connection to an open database. Use from one thread at a time, except for interrupt().
class Link {
 public:
  using Prepared = c::Handle<c::Prepared, &c::Api::destroy_prepare>;
  // Judges one of the steps that DuckDB makes of a statement, before it runs.
  using Admit = std::function<Result<void>(c::StatementType)>;

  static Result<std::unique_ptr<Link>> connect(c::Database* database);

  // DuckDB makes several steps of some statements, such as PIVOT and IMPORT DATABASE. This runs
  // all but the last, and binds that one.
  Result<Prepared> prepare(const std::string& sql, const Admit& admit_earlier = {});
  Result<Chunks> start(const Prepared& statement, Delivery delivery = Delivery::kWhole);
  Result<Chunks> start(const std::string& sql);

  // Parses it, and does no more.
  Result<void> check_syntax(const std::string& sql) const;
  // Ends any transaction, even while interrupted.
  void roll_back();

  // As in sql::Connection.
  void interrupt(bool interrupted);
  [[nodiscard]] bool is_interrupted() const { return interrupted_; }

  [[nodiscard]] c::Connection* handle() const { return connection_.get(); }

 private:
  struct Steps {
    c::Handle<c::Statements, &c::Api::destroy_extracted> statements;
    c::Index count = 0;
  };

  Result<Steps> parse(const std::string& sql) const;

  c::Handle<c::Connection, &c::Api::disconnect> connection_;
  std::atomic<bool> interrupted_ = false;
};

}  // namespace agents::engines::duckdb
