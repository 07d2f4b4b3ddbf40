#pragma once

#include <string>
#include <vector>

#include "agents/diagnosis.hpp"
#include "engines/postgres/client/link.hpp"

namespace agents::engines::postgres {

// Something in the database that a capture leaves out, or a restore cannot bring back.
struct Omission {
  Finding finding;
  bool is_data = false;      // It would be lost with the database.
  bool is_writable = false;  // It is such data, and the login may change it.
};

Result<std::vector<Omission>> find_omissions(Link& link);

// Each record has a name, which goes into the braces of `problem`, and a statement that mends it.
// `otherwise` is the fix if none has one.
[[nodiscard]] Finding finding_about(const Records& objects, std::string_view problem,
                                    std::string_view otherwise = {});

// The lines about those that the login may change.
Result<std::vector<std::string>> uncovered_data(Link& link);

}  // namespace agents::engines::postgres
