#include "tree/compare/equivalence.hpp"

#include "base/errors.hpp"
#include "tree/databases.hpp"
#include "tree/git/git.hpp"

namespace agents::tree {
namespace {

// Judges the path itself, and not what lies below it.
Result<bool> holds_the_same(const Difference& change, const Job& job) {
  if (!change.same_kind() || !change.same_metadata()) return false;
  if (change.after->kind == Entry::Kind::kDirectory) return true;
  if (change.after->kind != Entry::Kind::kDatabase) return is_refreshed_index(change, job);
  const auto engine = TRY(engine_of(*change.after))->checkpoints({});
  return engine->equivalent(manifest_of(*change.before), manifest_of(*change.after), unscoped(job));
}

}  // namespace

Result<bool> equivalent(const Difference& difference, const Job& job) {
  for (const Difference* change : flatten(difference)) {
    if (!TRY(holds_the_same(*change, job))) return false;
  }
  return true;
}

Result<bool> equivalent(const Manifest& one, const Manifest& other, const Job& job) {
  const Tree first = TRY(load_tree(one, job.store));
  const auto difference = TRY(find_difference(first, TRY(load_tree(other, job.store)), job));
  return difference ? equivalent(*difference, job) : true;
}

}  // namespace agents::tree
