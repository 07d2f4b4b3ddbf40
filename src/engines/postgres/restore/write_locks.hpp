#pragma once

#include <chrono>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "agents/context.hpp"
#include "engines/postgres/client/link.hpp"

namespace agents::engines::postgres {

// A restore's locks. The server ends a deadlock by failing whoever has waited for its
// `deadlock_timeout`, which may be the application. So all locks are taken at the start, in less
// time than that, and where one cannot be had, all are given up and tried again.
class WriteLocks {
 public:
  using Relations = std::set<std::string>;  // Their ids.

  // Both must outlive it.
  WriteLocks(Link& link, const Context& context) : link_(link), context_(context) {}

  // From the next begin() on, these and their children are locked against readers too.
  void expect(const Relations& relations) { expected_.insert(relations.begin(), relations.end()); }

  // Begins a transaction with one snapshot, in which nobody else writes a table that we may write.
  // It runs the SET statements in `settings`. Any further lock is hardly waited for.
  Result<void> begin(const std::string& settings);

  // From the next begin() on, only these tables are to be written, and any that it was told before.
  // Writers are then kept only from them, their partitions, and the tables that foreign keys tie
  // them to.
  void confine_to(const Relations& tables);
  void unconfine() { written_.reset(); }
  [[nodiscard]] bool is_confined() const { return written_.has_value(); }
  [[nodiscard]] bool allows_writing(const Relations& tables) const;
  // Whether the last begin() has kept writers from it.
  [[nodiscard]] bool holds(const std::string& table) const { return held_.contains(table); }

  // As expect(), and takes the tables' locks now, or fails without waiting.
  Result<void> require(const Relations& relations);

  // Whether that failure is one after which to roll back and begin() again.
  [[nodiscard]] bool may_start_over(const Error& error);

 private:
  Result<Records> list();
  Result<void> take(Records locks, std::chrono::milliseconds patience);
  void give_way(std::chrono::milliseconds pause);

  Link& link_;
  const Context& context_;
  Relations expected_;
  std::optional<Relations> written_;  // Nothing stands for all.
  Relations held_;
  std::vector<std::string> contested_;  // The relations that held us up, the latest first.
  std::chrono::milliseconds deadlock_timeout_{};
  unsigned restarts_ = 0;
};

}  // namespace agents::engines::postgres
