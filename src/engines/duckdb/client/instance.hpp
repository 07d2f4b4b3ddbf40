#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

#include "agents/context.hpp"
#include "base/os/temporary_folder.hpp"
#include "engines/duckdb/client/rows.hpp"

namespace agents::engines::duckdb {

// An open DuckDB with one session. It never fetches an extension, and what does not fit in memory
// goes to a folder of its own. It knows nothing of locks: see LockedFile.
class Instance {
 public:
  struct Option {
    const char* name;
    const char* value;
  };

  // An empty `path` opens no file.
  static Result<Instance> open(const fs::path& path, const fs::path& scratch,
                               std::initializer_list<Option> options = {});

  [[nodiscard]] Link& link() const { return *link_; }
  // It goes when the instance is closed.
  [[nodiscard]] const fs::path& folder() const { return folder_.path(); }

  Result<Rows> start(const Link::Prepared& statement, Delivery delivery) const;

  // A further session, for any thread. It must not outlive the instance.
  Result<std::unique_ptr<Link>> connect() const { return Link::connect(database_.get()); }
  [[nodiscard]] Rows rows_of(Chunks chunks) const { return {std::move(chunks), *printer_}; }

  // For our own SQL, whose results are small.
  Result<void> run(const std::string& sql) const;
  // Both in that `session`, if one is given.
  Result<void> for_each(const std::string& sql, const std::function<Result<void>(Row&)>& visit,
                        Link* session = nullptr) const;
  Result<std::vector<Row>> all(const std::string& sql, Link* session = nullptr) const;
  // The first cell; NULL if there is none.
  Result<Value> value(const std::string& sql) const;
  // For a query of any size. It has a session of its own, so `visit` may run others.
  Result<void> stream(const std::string& query, const std::function<Result<void>(Row&)>& visit,
                      const Context& context) const;

 private:
  explicit Instance(TemporaryFolder folder) : folder_(std::move(folder)) {}

  TemporaryFolder folder_;
  c::Handle<c::Database, &c::Api::close> database_;
  std::unique_ptr<ValuePrinter> printer_;
  std::unique_ptr<Link> link_;
};

}  // namespace agents::engines::duckdb
