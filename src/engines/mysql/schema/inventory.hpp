#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "engines/mysql/schema/definitions.hpp"

namespace agents::engines::mysql {

// A session with every setting pinned that a definition's or a value's text depends on, and with
// no check or limit that could keep an old row from returning.
Result<std::unique_ptr<Link>> open_pinned(const Address& address);
Result<void> pin_settings(Link& link);
// Makes any session such a one.
Result<void> pin_and_relax(Link& link);
// The same while `work` runs. Then the session has its own settings again.
Result<void> while_pinned(Link& link, const std::function<Result<void>()>& work);

// Where a table's rows are.
enum class Storage {
  kTransactional,
  kPlain,      // On the server, but not part of any transaction: MyISAM, Aria, MEMORY.
  kElsewhere,  // In other tables, files or servers, so no checkpoint holds them.
};

[[nodiscard]] Storage storage_of(const Definition& table);
// Whether it is a table or sequence whose rows are on the server, for the login to read.
[[nodiscard]] bool has_own_rows(const Definition& object);

// All that a database is, but for its rows.
struct Inventory {
  bool exists = false;
  std::string options;  // What follows the name in CREATE DATABASE.
  std::vector<Definition> objects;
  std::set<ObjectType> unseen;  // The login may not see all objects of these types.

  // MySQL prints that as a comment.
  [[nodiscard]] bool is_read_only() const { return options.ends_with("/* READ ONLY = 1 */"); }
  // Null if there is none.
  [[nodiscard]] const Definition* find(ObjectType type, std::string_view name) const;
  // Empty if the login sees all.
  [[nodiscard]] std::string unseen_warning() const;
  [[nodiscard]] std::vector<std::string> not_covered() const;
};

// What a checkpoint misses of the object; empty if nothing.
[[nodiscard]] std::string coverage_warning(const Definition& object);

Result<std::string> read_options(Link& link);
Result<Inventory> read_inventory(Link& link);

// Takes whatever locks keep those tables and sequences as they are, in place of earlier ones.
using Hold = std::function<Result<void>(const std::vector<Definition>& relations)>;

// The same, with every table held. It starts over if tables come or go in the meantime.
Result<Inventory> read_held_inventory(Link& link, const Hold& hold);

}  // namespace agents::engines::mysql
