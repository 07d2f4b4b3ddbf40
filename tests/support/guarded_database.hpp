#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "support/database.hpp"

namespace agents::test {

// A registered database in the namespace "shop", whose own client makes the steps.
class GuardedDatabase {
 public:
  GuardedDatabase(const World& world, std::string engine, const std::string& name = "db");
  GuardedDatabase(const GuardedDatabase&) = delete;
  GuardedDatabase& operator=(const GuardedDatabase&) = delete;
  ~GuardedDatabase();

  [[nodiscard]] const std::string& engine() const { return engine_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Database& database() const { return *database_; }
  [[nodiscard]] EngineTraits traits() const { return database_->traits(); }
  // This engine's entry, if it has one.
  [[nodiscard]] std::string dialect(const std::string& usual,
                                    const std::map<std::string, std::string>& others) const;

  // Runs a script with foreign keys enforced, outside any step.
  void run(const std::string& script) const;
  // The same as a step, whose id it returns.
  std::string step(const std::string& script) const;  // NOLINT(modernize-use-nodiscard)
  // Creates a sandbox, runs the script in it, and returns its name.
  [[nodiscard]] std::string sandbox_after(const std::string& script) const;
  // A script that creates the table `audit`, and triggers that add to it the id of each row that
  // is inserted into `table`, and the negated id of each that is deleted. DuckDB has no triggers.
  [[nodiscard]] std::string audit_triggers(const std::string& table,
                                           const std::string& audit) const;

  // What `diff --sql` prints for two checkpoints.
  [[nodiscard]] std::string script(const std::string& from, const std::string& to) const;
  // As "1|a 2|", with nothing for NULL.
  [[nodiscard]] std::string rows(const std::string& query) const;
  [[nodiscard]] std::string dump() const { return database_->dump(); }
  // The dump without what tells only how the state came about: SQLite's order and hidden rowids.
  [[nodiscard]] std::string contents() const;

 private:
  const World& world_;
  std::string engine_;
  std::string name_;
  std::unique_ptr<Database> database_;
};

class GuardedDatabaseTest : public WorldTest, public testing::WithParamInterface<std::string> {
 protected:
  GuardedDatabase db{*this, GetParam()};
};

// What has stopped a merge. Throws if it succeeded, or failed for another reason.
template <class T>
Conflicts conflicts_of(Result<T> result,
                       std::source_location at = std::source_location::current()) {
  if (!result && result.error().code == kConflict && result.error().conflicts) {
    return *result.error().conflicts;
  }
  must(std::move(result), at);
  throw std::runtime_error("line " + std::to_string(at.line()) + ": there was no conflict");
}

// As "row stock id=1 count: 9 8 10", with the base, ours and theirs; "-" for what is absent.
[[nodiscard]] std::vector<std::string> describe(const Conflicts& conflicts);

// As "users +0 -3 ~1", for each table of each resource.
[[nodiscard]] std::vector<std::string> row_counts(const ChangeSet& changes);

}  // namespace agents::test
