#pragma once

#include <cstddef>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "sql/hiding/hidden_columns.hpp"

namespace agents::sql {

// A place where some SQL may get at a hidden column.
struct Exposure {
  enum class Kind {
    kColumn,    // It names one.
    kStar,      // These two take all columns, and are harmless if the table is masked.
    kWholeRow,  //
    kUnclear,   // It uses the table in a way that is not understood.
    kOpaque,
    kCall,  // Of a routine or one of the engine's own objects, which is `name`.
  };

  Kind kind = Kind::kUnclear;
  std::size_t at = 0;                  // Among the tokens.
  const Relation* relation = nullptr;  // Null for a call.
  std::string name;
};

// What some SQL does with the relations that hide something.
struct Uses {
  struct Reference {
    const Mention* mention;
    const Relation* relation;
  };

  std::list<Relation> relations;  // What the rest points to.
  std::vector<Reference> references;
  std::vector<Exposure> exposures;
};

// Where the SQL runs.
struct Setting {
  std::optional<std::string> home;  // As in HiddenColumns::resolve().
  // Those whose rows it has at hand without naming them, as a trigger has in NEW and OLD.
  std::vector<const Relation*> rows;
};

// The outline must outlive the result.
[[nodiscard]] Uses uses_in(const Outline& sql, const HiddenColumns& hidden, const Setting& setting);

// Whether it makes statements from strings, which cannot be judged.
[[nodiscard]] bool builds_sql(const Outline& sql);

}  // namespace agents::sql
