#pragma once

#include <set>
#include <span>
#include <string>

#include "engines/mysql/schema/inventory.hpp"

namespace agents::engines::mysql {

// All that some statements can touch through views, triggers, routines and cascades. It goes by
// names, so it errs on the side of too much.
class Footprint {
 public:
  static Result<Footprint> load(Link& link);

  // False if the statement might leave a trace after a rollback: it is more than a change of rows,
  // moves a sequence or a counter that the login cannot set back, or meets a table that ignores
  // transactions or something that the login cannot see.
  [[nodiscard]] bool add(std::span<const sql::Token> statement);

  // The same for any statement, without asking what it might leave.
  void include(std::span<const sql::Token> statement) { add_text(statement); }

  // Those that the statements so far can touch, by name.
  [[nodiscard]] std::set<std::string> tables() const;
  // All of them, with the triggers that they can fire.
  [[nodiscard]] std::vector<const Definition*> objects() const;
  [[nodiscard]] const Inventory& inventory() const { return inventory_; }

 private:
  bool add_text(std::span<const sql::Token> text);
  bool add_name(const std::string& name);
  bool add_object(const Definition& object);
  bool moves_counter(std::span<const sql::Token> text) const;

  Inventory inventory_;
  // Names, in lower case.
  std::set<std::string> counted_tables_;   // A new row takes a value that is not given back,
  std::set<std::string> counted_columns_;  // for one of these.
  std::set<std::string> views_;
  std::set<std::string> unreached_;
};

}  // namespace agents::engines::mysql
