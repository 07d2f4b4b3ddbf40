#pragma once

#include <set>
#include <string>
#include <string_view>

#include "engines/postgres/merge/versions.hpp"

namespace agents::engines::postgres {

// Where a script is to run.
enum class ScriptTarget {
  kSameDatabase,
  kEmptyDatabase,  // On any server and as any owner, so its roles and rights are not known.
};

// The end of a PL/pgSQL block that is passed over where a role or a right is missing.
inline constexpr std::string_view kUnlessForbidden =
    "EXCEPTION WHEN insufficient_privilege OR undefined_object THEN "
    "RAISE WARNING USING MESSAGE = SQLERRM; END";

// Spells the steps of a script's plan, each with its line end.
class EntrySpeller {
 public:
  // The version must outlive it.
  EntrySpeller(const Version& to, ScriptTarget target);

  [[nodiscard]] std::string removal(const Entry& entry) const;
  [[nodiscard]] std::string ownership(const Entry& entry) const;
  // It gives no password away: for an empty database that is masked, and otherwise it fails.
  [[nodiscard]] Result<std::string> creation(const Entry& entry) const;

 private:
  [[nodiscard]] std::string lines_of(const Entry& entry, std::string_view statements,
                                     bool is_optional) const;
  [[nodiscard]] bool refers_to_excluded_rows(const Entry& entry) const;

  const Version& to_;
  bool starts_empty_;
  std::set<std::string> excluded_;  // The tables, and those that they are partitions of.
};

}  // namespace agents::engines::postgres
