#pragma once

#include "engines/postgres/restore/replay.hpp"
#include "engines/postgres/restore/stage.hpp"

namespace agents::engines::postgres {

// The target's version of a table whose rows differ from it; else null.
[[nodiscard]] const rows::Table* differing_target(const rows::Table& table,
                                                  const rows::Snapshot& target);

// Restores what the objects hold, and keeps `staged.reached` up to date with it.
class Contents {
 public:
  // `ran_ddl`: the tables may no longer be those of `present`.
  Contents(const Stage& stage, const Capture& present, bool ran_ddl, Staged& staged)
      : stage_(stage), present_(present), ran_ddl_(ran_ddl), staged_(staged) {}

  // The indexes are created along the way, since a value of a type such as regclass may name one.
  Result<void> restore_rows(Builder& builder, Steps indexes);
  Result<void> restore_views();
  Result<void> check_all_tables_exist();
  Result<void> restore_sequences();

 private:
  Capture& reached() { return staged_.reached; }
  Result<void> reread_tables();
  Result<void> read_back(std::size_t index, bool has_new_indexes);
  Result<void> restore_view(std::size_t index);

  const Stage& stage_;
  const Capture& present_;
  bool ran_ddl_;
  Staged& staged_;
};

[[nodiscard]] Failure inexact(const std::string& what);

}  // namespace agents::engines::postgres
