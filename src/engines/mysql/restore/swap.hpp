#pragma once

#include <memory>
#include <vector>

#include "engines/mysql/restore/editor.hpp"
#include "engines/mysql/restore/stage.hpp"

namespace agents::engines::mysql {

// Puts replacements in the place of the tables that one session has locked, without a moment in
// which a waiting writer could reach an old table.
//
// A RENAME of the old table would take the foreign keys of its children along, and MariaDB allows
// none under LOCK TABLES. So a second session's RENAME of the replacements waits for the lock, and
// goes ahead of all writers as soon as the old tables are dropped, even if this process has died by
// then. A third waits behind it, to give them their triggers before anybody writes.
class Swap {
 public:
  using Group = std::vector<const Replacement*>;

  // `holder` edits through `locked`. All must outlive it.
  Swap(Link& locked, Editor& holder, Link& renamer, const Group& replacements, const Plan& plan);

  // Whether it creates that object of the plan's.
  [[nodiscard]] bool creates(const Definition& object) const;

  // Takes no step yet.
  Result<void> connect();
  // Drops the plan's locked tables, gives up the lock, and renames those that replace them.
  Result<void> replace_tables();
  // Gives these their constraints and triggers, and lets the writers in.
  Result<void> finish_replaced();
  // Then the same for the others, whose names must be free by now.
  Result<void> add_tables();

 private:
  Result<void> rename_what_is_left(const Group& group);
  Result<void> lock_and_finish(Editor& editor, const Group& group);
  Result<void> finish_under_lock(Editor& editor, const Group& group);
  static Result<void> complete(Editor& editor, const Replacement& replacement);
  bool completes_under_lock(const Replacement& replacement) const;
  bool needs_lock(const Group& group) const;

  Link& locked_;
  Editor& holder_;
  Link& renamer_;
  const Plan& plan_;
  std::vector<std::string> old_tables_;
  Group replacing_;
  Group added_;
  std::unique_ptr<Link> finishing_link_;
  std::optional<Editor> finisher_;
  bool is_finisher_in_ = false;  // It holds the lock on the new tables.
  bool is_replaced_ = false;
};

}  // namespace agents::engines::mysql
