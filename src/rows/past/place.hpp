#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "rows/past/sources.hpp"
#include "sql/driver.hpp"

namespace agents::rows {

// Why the server would not create these, by the names of their sources.
using Unbuilt = std::map<std::string, std::string>;
// The name there for a trigger or a foreign key, which show where a hidden value is copied to.
inline constexpr const char* kUnbuiltCopier = "";

// A private database on a server, for a stored state's definitions and some of its rows.
class Place {
 public:
  virtual ~Place() = default;

  // As a query's connection. Fails with kNotFound if the database is missing.
  virtual Result<std::unique_ptr<sql::Connection>> connect() = 0;
  // Makes the database anew, with the definitions and no rows.
  virtual Result<Unbuilt> build() = 0;
  // Replaces the rows of a source that has a digest, and commits.
  virtual Result<void> load(const Source& source) = 0;
  // If not, a load that is cut short may leave definitions missing.
  [[nodiscard]] virtual bool loads_in_one_step() const = 0;
};

// Fails if the state lacks rows that may be needed.
Result<void> check_is_stored(const Needs& needs);

// Connects to the place, once it has the state's definitions and all that is needed. The file
// `ledger` says what it holds from call to call, and nobody else may use either meanwhile. With
// `hides`, some columns are hidden from whoever asks.
Result<std::unique_ptr<sql::Connection>> open_place(Place& place, const Snapshot& state,
                                                    const Needs& needs,
                                                    const std::filesystem::path& ledger,
                                                    bool hides);

}  // namespace agents::rows
