#include "project/upkeep.hpp"

#include <algorithm>

#include "base/findings.hpp"
#include "base/os/detached.hpp"
#include "workspace/retention/last_upkeep.hpp"
#include "workspace/retention/project_history.hpp"
#include "workspace/retention/thinning.hpp"

namespace agents::project {
namespace {

using workspace::LastUpkeep;

// After a failure, or for a project that stays near its limit or above it.
constexpr std::chrono::minutes kUpkeepPause{10};

// The clock may also have been set back.
bool has_passed(std::chrono::milliseconds time, const LastUpkeep& last) {
  return std::abs(catalog::now_ms() - last.time_ms) >= time.count();
}

// Judges by the size of the packs alone, and takes no lease.
class Schedule {
 public:
  static std::optional<Schedule> of(const Workspace& workspace) {
    auto home = catalog::Home::open(workspace.home());
    if (!home || home->is_read_only()) return std::nullopt;
    const auto now = store::indexed_footprint_of(home->store());
    if (!now) return std::nullopt;
    return Schedule(std::move(*home), *now);
  }

  [[nodiscard]] const catalog::Home& home() const { return home_; }

  [[nodiscard]] bool has_packs_to_merge() const {
    if (now_.small_packs < store::kSmallPacksToMerge) return false;
    const auto last = LastUpkeep::load(home_, LastUpkeep::kOfTheStore);
    return !last || has_passed(workspace::kRecent, *last) ||
           now_.small_packs < last->store.small_packs ||
           now_.small_packs >= last->store.small_packs + store::kSmallPacksToMerge;
  }

  // Once a day, and whenever it may have outgrown its limit.
  [[nodiscard]] bool is_due(const ProjectRecord& project) const {
    const std::uint64_t limit = project.max_size;
    const auto last = LastUpkeep::load(home_, project.name);
    if (!last) {
      if (now_.bytes > limit) return true;
      std::ignore = LastUpkeep{.project_bytes = now_.bytes}.save(home_, project.name);
      return false;
    }
    if (!last->failure.problem.empty()) return has_passed(kUpkeepPause, *last);
    if (has_passed(workspace::kRecent, *last)) return true;
    if (now_.bytes <= limit) return false;
    // After gc, the store's size no longer tells how much has been added.
    if (last->max_size != limit || now_.bytes + (limit / 100) < last->store.bytes) return true;
    const std::uint64_t growth = now_.bytes - std::min(now_.bytes, last->store.bytes);
    return last->project_bytes + growth > limit &&
           (growth > limit / 10 || has_passed(kUpkeepPause, *last));
  }

 private:
  Schedule(catalog::Home home, store::Footprint now) : home_(std::move(home)), now_(now) {}

  catalog::Home home_;
  store::Footprint now_;
};

void start_if_due(const Workspace& workspace, const std::vector<ProjectRecord>& projects) {
  const std::optional<Schedule> schedule = Schedule::of(workspace);
  if (!schedule) return;
  const auto due =
      std::ranges::find_if(projects, [&](auto& each) { return schedule->is_due(each); });
  if (due == projects.end() && !schedule->has_packs_to_merge()) return;
  const catalog::Home& home = schedule->home();
  const auto started = start_detached({"agents", std::string(kUpkeepCommand)},
                                      {{"AGENTS_HOME", home.root()}}, home.lock("upkeep"));
  if (started) return;
  std::ignore = LastUpkeep{.failure = as_finding(started.error())}.save(
      home, due == projects.end() ? LastUpkeep::kOfTheStore : due->name);
}

std::vector<ProjectRecord> projects_to_keep(const Workspace& workspace) {
  return workspace.projects().value_or(std::vector<ProjectRecord>());
}

}  // namespace

void thin_in_background(const Workspace& workspace, const ProjectRecord& project) {
  start_if_due(workspace, {project});
}

void thin_in_background(const Workspace& workspace) {
  start_if_due(workspace, projects_to_keep(workspace));
}

void do_upkeep(const Workspace& workspace) {
  for (const ProjectRecord& project : projects_to_keep(workspace)) {
    const std::optional<Schedule> schedule = Schedule::of(workspace);
    if (schedule && schedule->is_due(project)) std::ignore = workspace.thin(project);
  }
  if (const auto schedule = Schedule::of(workspace); schedule && schedule->has_packs_to_merge()) {
    std::ignore = workspace::merge_small_packs(schedule->home(), {});
  }
}

}  // namespace agents::project
