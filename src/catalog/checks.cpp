// Whether what an operation relies on is as it was written.

#include "base/errors.hpp"
#include "base/text.hpp"
#include "catalog/catalog.hpp"
#include "catalog/recorder.hpp"
#include "catalog/seals.hpp"

namespace agents::catalog {
namespace {

Failure damaged_record(const std::string& subject) {
  return fail(ErrorCode::kDamaged, "the catalog's record of " + subject + " is damaged", {},
              kRepairHint);
}

}  // namespace

Result<void> Catalog::check_integrity() const {
  if (unsealed_) return Failure(*unsealed_);
  TRY(check_whole_file(database_));
  return recorder_->audit(database_);
}

Result<void> Catalog::check_resources() const {
  if (unsealed_) return Failure(*unsealed_);
  TRY(check_table(database_, kRemotes));
  return check_table(database_, kResources);
}

Result<void> Catalog::check_types() const {
  if (unsealed_) return {};
  return check_table(database_, kTypes);
}

Result<void> Catalog::check(const ResourceRecord& resource) const {
  if (unsealed_ || TRY(matches_seals(database_, kResources, resource.id))) return {};
  return damaged_record(quote(resource.name));
}

Result<void> Catalog::check(const Checkpoint& checkpoint) const {
  if (unsealed_) return {};
  // Its time and its message may be wrong, and it still restores. It may also just have gone.
  const bool is_misnamed =
      TRY(database_.integer("SELECT count(*) FROM checkpoints WHERE sequence = ?1 AND NOT EXISTS"
                            " (SELECT 1 FROM seals WHERE key = 'checkpoints ' || ?1 || ' ' || ?2)",
                            {checkpoint.sequence, checkpoint.id})) != 0;
  if (!is_misnamed && TRY(matches_seals(database_, kMembers, checkpoint.sequence))) return {};
  return damaged_record("checkpoint " + checkpoint.id);
}

Result<void> Catalog::check(const Operation& operation) const {
  if (TRY(matches_seals(database_, kOperations, operation.number)) &&
      TRY(matches_seals(database_, kSteps, operation.number))) {
    return {};
  }
  return damaged_record("step " + operation.id);
}

}  // namespace agents::catalog
