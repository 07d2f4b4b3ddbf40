#pragma once

#include <string>
#include <vector>

#include "workspace/steps/history.hpp"

namespace agents::workspace {

// One thing that a step has changed.
struct Touch {
  enum class Kind { kResource, kDefinition, kRows, kFile, kFolder, kCounter };

  Kind kind = Kind::kResource;
  std::string path;   // Of the file, or of the database file that has the table.
  std::string table;  // The one that it is or belongs to.
  std::string words;  // "users: 3 deleted"; of a file or folder, "added".
};

// What a step has changed in one resource, as far as the selection takes it, and without what is
// volatile. The states are compared once, and the catalog keeps the answer.
Result<std::vector<Touch>> touches_of(UnitOfWork& unit, const RecordedStep& step,
                                      const StepPart& part, const Selection& selection,
                                      const Context& context);

// Gives the catalog that answer from a comparison that was made anyway.
void remember_touches(const UnitOfWork& unit, const catalog::Operation& operation,
                      const std::string& resource_id, const ResourceChanges& changes);

// One line; empty if there is none.
[[nodiscard]] std::string summarize(std::vector<Touch> touches);
[[nodiscard]] std::string summarize(const ResourceChanges& changes);

// The changes of one part, volatile ones included.
Result<ResourceChanges> changes_of(UnitOfWork& unit, const StepPart& part, const DiffLimits& limits,
                                   const Context& context);

}  // namespace agents::workspace
