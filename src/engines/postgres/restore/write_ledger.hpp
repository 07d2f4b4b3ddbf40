#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "engines/postgres/client/link.hpp"

namespace agents::engines::postgres {

// Which tables the open transaction writes, also by way of triggers and cascades, and whether or
// not the login may read them.
class WriteLedger {
 public:
  struct Written {
    std::string oid;
    std::string name;
    bool is_new = false;     // The transaction has created it.
    bool lost_rows = false;  // Some were updated or deleted.
  };

  static Result<WriteLedger> open(Link& link);

  // Those written since the last call. It may name more, but never fewer.
  Result<std::vector<Written>> take();

 private:
  explicit WriteLedger(Link& link) : link_(&link) {}

  Link* link_;
  std::set<std::string> old_tables_;
  std::map<std::string, Record> counts_;
};

}  // namespace agents::engines::postgres
