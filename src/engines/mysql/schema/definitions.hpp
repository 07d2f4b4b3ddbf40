#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engines/mysql/client/link.hpp"

namespace agents::engines::mysql {

// In an order in which they can be created, but that libraries come first. Checkpoints store the
// numbers.
enum class ObjectType {
  kSequence,
  kTable,
  kPackage,
  kPackageBody,
  kFunction,
  kProcedure,
  kView,
  kTrigger,
  kEvent,
  kLibrary,
  kHistogram,  // Named "table.column".
};

// As SHOW CREATE and DROP call it, in lower case.
[[nodiscard]] std::string_view keyword_of(ObjectType type);

// The session's settings when a view or program was created, which stay part of it.
struct Environment {
  std::string sql_mode;
  std::string time_zone;
  std::string character_set;  // That of its text.
  std::string collation;
  std::string database_collation;

  bool operator==(const Environment&) const = default;
};

// An object of the database.
struct Definition {
  ObjectType type = ObjectType::kTable;
  std::string name;
  std::string engine;      // A table's.
  bool versioned = false;  // A table that keeps its rows' history.
  std::string table;       // A histogram's, or a trigger's,
  std::string event;       // with INSERT, UPDATE or DELETE,
  std::string position;    // and its place among those that fire together.

  // Set by show().
  std::string text;     // Its CREATE statement; empty if the login may not read it.
  std::string counter;  // The AUTO_INCREMENT clause's value, which is cut from the text.
  Environment environment;
  bool broken = false;  // A view over something that is gone.

  [[nodiscard]] bool is_table() const { return type == ObjectType::kTable; }
  // "view 'names'", for a message.
  [[nodiscard]] std::string label() const;
  // "view `names`", for SQL.
  [[nodiscard]] std::string reference() const;

  bool operator==(const Definition&) const = default;
};

// Of its text, under its own sql_mode.
[[nodiscard]] Tokens tokens_of(const Definition& object);
// ENABLE, DISABLE, or DISABLE ON …, as a view into the text of an event. Empty for other objects.
[[nodiscard]] std::string_view status_of(const Definition& object);

// Which objects to list: the user's, or what a restore has built beside them (see stand_ins.hpp).
enum class Owner { kUser, kRestore };

// Routines, libraries, events and triggers, without their text.
Result<std::vector<Definition>> list_programs(Link& link, Owner owner);

// Tables, views and sequences, by name. `name`, if given, selects one.
Result<std::vector<Definition>> list_relations(Link& link, std::string_view name = {},
                                               Owner owner = Owner::kUser);

// Fails with kNotFound if the object has gone.
Result<void> show(Link& link, Definition& object);

[[nodiscard]] std::vector<Definition> in_creation_order(std::vector<Definition> objects);

// Every object, shown, in an order in which they can be created.
Result<std::vector<Definition>> read_definitions(Link& link);

}  // namespace agents::engines::mysql
