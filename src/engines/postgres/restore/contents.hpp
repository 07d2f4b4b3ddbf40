#pragma once

#include <functional>
#include <set>

#include "engines/postgres/restore/replay.hpp"
#include "engines/postgres/restore/row_changes.hpp"
#include "engines/postgres/restore/stage.hpp"
#include "engines/postgres/restore/write_ledger.hpp"

namespace agents::engines::postgres {

// The target's version of a table whose rows differ from it; else null.
[[nodiscard]] const rows::Table* differing_target(const rows::Table& table,
                                                  const rows::Snapshot& target);

// Rows that the login cannot write are others' work, and stay. But this fails where a sandbox's
// change to them would be lost, or where the login can write nothing at all.
Result<void> check_rows_may_stay(const Stage& stage, const Capture& present, Staged& staged);

// Lists the tables anew, and reads those whose shape is not as before. `adjust`, if given, sees
// each first. A table that was excluded stays so under any name.
Result<void> relist_tables(const Stage& stage, Capture& capture,
                           const std::function<void(LiveTable&)>& adjust);

// Restores what the tables and views hold, and keeps `staged.reached` up to date with it.
class Contents {
 public:
  // `ran_ddl`: the tables may no longer be those of `present`.
  Contents(const Stage& stage, Builder& builder, WriteLedger& ledger, const Capture& present,
           bool ran_ddl, Staged& staged)
      : stage_(stage),
        builder_(builder),
        ledger_(ledger),
        present_(present),
        ran_ddl_(ran_ddl),
        staged_(staged) {}

  // The indexes are created along the way, since a value of a type such as regclass may name one.
  // `subscribed` are the tables that a subscription feeds.
  Result<void> restore_rows(Steps indexes, const std::set<std::string>& subscribed);
  // Reads back all that was written, and takes back what a trigger that could not be suspended has
  // done.
  Result<void> settle();
  Result<void> restore_views();
  Result<void> check_all_tables_exist();

  // The ids of the tables whose rows differ, and had to be left so.
  [[nodiscard]] const std::set<std::string>& tables_left() const { return left_; }

 private:
  // What an event trigger does about our DDL is its own business.
  enum class Cause { kRows, kDefinitions };

  Capture& reached() { return staged_.reached; }
  Result<void> reread_tables();
  Result<std::vector<RowSync>> find_differing();
  void leave(const LiveTable& table);
  Result<void> write(std::span<const RowSync> tables);
  std::set<std::string> restorable_tables();
  Result<void> note_side_effects(Cause cause);
  Result<void> restore_view(std::size_t index);

  const Stage& stage_;
  Builder& builder_;
  WriteLedger& ledger_;
  const Capture& present_;
  bool ran_ddl_;
  Staged& staged_;
  std::set<std::string> unread_;  // The ids of the tables that were written since they were read.
  std::set<std::string> left_;
};

[[nodiscard]] Failure inexact(const std::string& what);

}  // namespace agents::engines::postgres
