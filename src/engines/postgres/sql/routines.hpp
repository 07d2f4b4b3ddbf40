#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "engines/postgres/client/link.hpp"

namespace agents::engines::postgres {

// What running some SQL may do that one transaction cannot hold, or its rollback not take back.
struct Effects {
  bool commits = false;
  bool analyzes = false;
  std::set<std::string> new_labels;  // Of enums.
  // The relations on which it builds an index, by their bare names. An empty name may be any.
  std::set<std::string> indexed;
};

// Tells a statement's effects from its words, and from those of the routines and triggers that it
// may set off. A name stands for all that have it, in whatever schema.
class Routines {
 public:
  // Without this, it knows only those that pass through effects_of().
  Result<void> load(Link& link);

  // Of a statement that defines a routine it only takes note.
  [[nodiscard]] Effects effects_of(std::string_view statement, const sql::Dialect& dialect);

 private:
  // The code behind one name: "f(" for routines, "t" for a table's triggers.
  struct Code {
    std::vector<std::string> unread;
    Effects effects;
    std::set<std::string> mentions;
  };

  void read(std::string_view text, bool is_body, const sql::Dialect& dialect, Code& code) const;

  std::map<std::string, Code> code_;
};

}  // namespace agents::engines::postgres
