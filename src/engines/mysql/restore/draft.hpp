#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "engines/mysql/schema/definitions.hpp"

namespace agents::engines::mysql {

// A table or sequence as it can stand under another name, beside the one that it is to replace: it
// refers to no other object, and none of its names is taken.
struct Draft {
  struct ForeignKey {
    std::string before;  // "FOREIGN KEY (…) REFERENCES "
    std::string parent;  // Empty if that is in another database, and so part of the rest.
    std::string after;
  };

  std::string name;
  std::vector<std::string> elements;  // None for a sequence.
  std::string options;
  std::vector<ForeignKey> foreign_keys;
  // The clauses of an ALTER TABLE that add what was left out, once it has its own name.
  std::vector<std::string> completion;
  bool uses_sequences = false;
  bool renames_checks = false;  // The server copies the table for that.

  // `taken` holds the names of checks that other tables have, in lower case.
  [[nodiscard]] static Draft of(const Definition& relation, const Product& product,
                                const std::set<std::string>& taken);

  [[nodiscard]] std::string create_statement() const;
};

// In lower case.
[[nodiscard]] std::set<std::string> names_of_checks(const Definition& table);
// The statement that gives a table its checks anew, as they are written.
[[nodiscard]] std::string renewal_of_checks(const Definition& table);

}  // namespace agents::engines::mysql
