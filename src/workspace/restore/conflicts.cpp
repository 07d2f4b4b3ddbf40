#include "workspace/restore/conflicts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "workspace/checkpoints/diff.hpp"
#include "workspace/checkpoints/narrowing.hpp"
#include "workspace/steps/history.hpp"

namespace agents::workspace {
namespace {

constexpr int kMostStepsToSearch = 200;
constexpr DiffLimits kSearchedDetail = {.max_rows = 2000, .max_patch_bytes = 0};

// How surely some changes hold the one that is in a conflict's way.
enum class Evidence { kNone, kSameTable, kCertain };

bool has_same_key(const RowChange& row, const Conflict& conflict) {
  const auto holds = [&](const Cell& wanted) {
    const std::string text = to_text(wanted.value);
    const auto is_key = [&](const Cell& cell) {
      return cell.column == wanted.column && to_text(cell.value) == text;
    };
    const auto is_cell = [&](const CellChange& cell) {
      return cell.column == wanted.column &&
             (to_text(cell.before) == text || to_text(cell.after) == text);
    };
    return std::ranges::any_of(row.key, is_key) || std::ranges::any_of(row.cells, is_cell);
  };
  return std::ranges::all_of(conflict.key, holds);
}

Evidence evidence_in(const DatabaseChanges& changes, const Conflict& conflict) {
  Evidence best = Evidence::kNone;
  for (const ObjectChange& object : changes.objects) {
    if (object.type == "sequence") continue;
    if (object.name != conflict.object && table_of(object) != conflict.object) continue;
    if (conflict.kind == Conflict::Kind::kSchema) return Evidence::kCertain;
    best = Evidence::kSameTable;
  }
  const auto table = std::ranges::find(changes.tables, conflict.object, &TableChange::name);
  if (table == changes.tables.end()) return best;
  const auto is_in_the_way = [&](const RowChange& row) {
    return has_same_key(row, conflict) &&
           (conflict.column.empty() || conflict.kind != Conflict::Kind::kRow ||
            std::ranges::count(row.cells, conflict.column, &CellChange::column) > 0);
  };
  if (!conflict.key.empty() && std::ranges::any_of(table->rows, is_in_the_way))
    return Evidence::kCertain;
  const bool is_ruled_out = conflict.kind == Conflict::Kind::kRow && !conflict.key.empty() &&
                            table->rows.size() == table->total();
  return is_ruled_out ? best : Evidence::kSameTable;
}

Evidence evidence_in(const ResourceChanges& changes, const Conflict& conflict) {
  if (conflict.kind == Conflict::Kind::kResource) {
    return changes.empty() ? Evidence::kNone : Evidence::kCertain;
  }
  if (conflict.kind == Conflict::Kind::kFile) {
    const auto is_there = [&](const auto& change) {
      return conflict.object.empty() || is_within(change.path, conflict.object);
    };
    const auto is_around = [&](const auto& change) {
      return is_within(conflict.object, change.path);
    };
    return std::ranges::any_of(changes.files, is_there) ||
                   std::ranges::any_of(changes.repositories, is_around)
               ? Evidence::kCertain
               : Evidence::kNone;
  }
  if (conflict.database.empty() && changes.files.empty())
    return evidence_in(changes.database, conflict);
  const auto file = std::ranges::find_if(changes.files, [&](const FileChange& each) {
    return conflict.database.empty() || each.path == conflict.database;
  });
  return file == changes.files.end() ? Evidence::kNone : evidence_in(file->database, conflict);
}

class LaterSteps {
 public:
  LaterSteps(const BoundResource& resource, const Job& job, std::vector<Conflict>& conflicts)
      : resource_(resource), job_(job), conflicts_(conflicts), evidence_(conflicts.size()) {}

  // Newest first. False once there is no need to go on.
  Result<bool> consider(const std::string& step, const Manifest& before, const Manifest& after) {
    if (before.state == after.state) return true;
    const ResourceChanges changes = TRY(compare(resource_, before, after, kSearchedDetail, job_));
    for (std::size_t i = 0; i < conflicts_.size(); ++i) {
      const Evidence evidence = evidence_in(changes, conflicts_[i]);
      if (evidence <= evidence_[i]) continue;
      evidence_[i] = evidence;
      conflicts_[i].step = step;
    }
    return ++searched_ < kMostStepsToSearch &&
           std::ranges::count(evidence_, Evidence::kCertain) < std::ssize(evidence_);
  }

 private:
  const BoundResource& resource_;
  const Job& job_;
  std::vector<Conflict>& conflicts_;
  std::vector<Evidence> evidence_;
  int searched_ = 0;
};

}  // namespace

void name_later_steps(UnitOfWork& unit, const BoundResource& resource, const Manifest& present,
                      const RestoreReason& reason, const Job& job,
                      std::vector<Conflict>& conflicts) {
  for (Conflict& conflict : conflicts) conflict.resource = resource.record.name;
  LaterSteps later(resource, job, conflicts);
  bool is_newest = true;
  const auto visit = [&](const RecordedStep& step) -> Result<bool> {
    const auto part = std::ranges::find(step.parts, resource.record.id,
                                        [](const StepPart& each) { return each.row.resource_id; });
    if (part == step.parts.end()) return true;
    const std::optional<Manifest>& after = part->after;
    if (!after) return true;
    // What has changed since the newest step is not a step yet.
    if (std::exchange(is_newest, false) && !TRY(later.consider({}, *after, present))) return false;
    if (step.operation.created_ms < reason.since_ms) return false;
    if (!reason.reverted.empty() && step.id == reason.reverted.back()) return false;
    if (std::ranges::count(reason.reverted, step.id) > 0) return true;
    return later.consider(step.id, part->before.manifest, *after);
  };
  // The conflicts stand without it.
  std::ignore = for_each_step(unit, {.resource_id = resource.record.id}, visit);
}

Result<void> check_found(const Selection& selection, const std::set<std::string>& found) {
  for (const auto& [what, patterns] :
       {std::pair{"table", &selection.tables}, {"path", &selection.paths}}) {
    for (const std::string& pattern : *patterns) {
      if (found.contains(pattern)) continue;
      return fail(ErrorCode::kNotFound,
                  fmt::format("there is no {} {}, then or now", what, quote(pattern)), {},
                  next_step(Action::kList, "check the name with"));
    }
  }
  return {};
}

}  // namespace agents::workspace
