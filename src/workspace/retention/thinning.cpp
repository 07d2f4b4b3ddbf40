// Keeping a project within its size while other commands go on. Whatever takes long is done with a
// shared lease. Each removal takes the exclusive one for a moment, and first catches up with what
// the others have recorded.

#include "workspace/retention/thinning.hpp"

#include <algorithm>
#include <span>

#include "base/findings.hpp"
#include "catalog/reserve.hpp"
#include "workspace/retention/budget.hpp"
#include "workspace/retention/empty_steps.hpp"
#include "workspace/retention/last_upkeep.hpp"
#include "workspace/retention/marking.hpp"

namespace agents {
namespace workspace {
namespace {

constexpr std::size_t kCheckpointsAtOnce = 200;
constexpr std::size_t kOperationsInOneTurn = 500;
constexpr std::size_t kChunksAtOnce = 20'000;

// Runs `work` on at most `size` items at a time, each time alone in the store.
template <class Item, class Work>
Result<void> in_turns(store::Store& store, const std::vector<Item>& items, std::size_t size,
                      const Context& context, Work work) {
  for (std::size_t first = 0; first < items.size(); first += size) {
    TRY(context.check());
    const auto some = std::span(items).subspan(first, std::min(size, items.size() - first));
    TRY(store.alone([&] { return work(std::vector(some.begin(), some.end())); }, context));
  }
  return {};
}

class Thinner {
 public:
  Thinner(UnitOfWork& unit, store::Store& store, const Context& context)
      : unit_(unit),
        catalog_(unit.catalog()),
        store_(store),
        context_(context),
        live_(store, store::Reachability::Depth::kLinks, context) {}

  // Gives what the project then occupies.
  Result<std::uint64_t> run(const ProjectRecord& project) {
    TRY(retitled(catalog_.check_integrity(), "nothing was removed"));
    TRY(store_.check_index());
    TRY(remove_empty_steps(TRY(read_history(project))));
    const Thinning plan =
        TRY(plan_thinning(TRY(read_history(project)), project.max_size, store_, context_));
    context_.begin("Collecting garbage", 0);
    TRY(mark(plan.expired));
    const std::vector<Digest> garbage = TRY(store_.garbage(live_.reached(), context_));
    TRY(remove_checkpoints(plan.expired));
    TRY(in_turns(store_, garbage, kChunksAtOnce, context_,
                 [&](std::vector<Digest> some) { return forget_unless_live(std::move(some)); }));
    const store::Space space = TRY(store_.repack(store::Repacking::kFree, context_));
    result.freed_bytes = space.freed;
    result.kept_bytes = space.kept;
    return plan.bytes_left;
  }

  GcResult result;

 private:
  Result<ProjectHistory> read_history(const ProjectRecord& project) {
    for (const catalog::Operation& newest : TRY(catalog_.operations({.limit = 1}))) {
      last_known_operation_ = newest.number;
    }
    return ProjectHistory::read(unit_, project);
  }

  Result<void> remove_empty_steps(const ProjectHistory& history) {
    const EmptySteps empty = TRY(bypass_empty_steps(unit_, history));
    TRY(remove_checkpoints(empty.checkpoints));
    return in_turns(store_, empty.operations, kOperationsInOneTurn, context_,
                    [&](const auto& some) {
                      return catalog_.transaction([&]() -> Result<void> {
                        for (const std::int64_t number : some)
                          TRY(catalog_.remove_operation(number));
                        return {};
                      });
                    });
  }

  // Those that have come into use since the history was read.
  Result<CheckpointIds> newly_needed() const {
    CheckpointIds needed = TRY(checkpoints_in_use(unit_));
    for (catalog::OperationFilter filter{.limit = 1};;) {
      const std::vector<catalog::Operation> next = TRY(catalog_.operations(filter));
      if (next.empty() || next.front().number <= last_known_operation_) return needed;
      needed.merge(TRY(checkpoints_behind(unit_, next.front())));
      filter.below = next.front().number;
    }
  }

  Result<void> remove_checkpoints(const CheckpointIds& ids) {
    const auto remove = [&](std::vector<std::string> some) -> Result<void> {
      const CheckpointIds needed = TRY(newly_needed());
      std::erase_if(some, [&](const std::string& id) { return needed.contains(id); });
      TRY(catalog_.remove_checkpoints(some));
      std::ranges::move(some, std::back_inserter(result.removed_checkpoints));
      return {};
    };
    return in_turns(store_, std::vector(ids.begin(), ids.end()), kCheckpointsAtOnce, context_,
                    remove);
  }

  // Unlike gc it cannot mend the index, so it takes no damage for granted.
  Result<void> mark(const CheckpointIds& expired) {
    TRY(mark_live(live_, unit_, TRY(catalog_.checkpoints()), expired));
    if (!live_.found_damage()) return {};
    return fail(ErrorCode::kDamaged, "a stored state is damaged, so its data was not collected", {},
                on_command_line(
                    "run `agents verify --repair`, and forget the checkpoints that stay damaged"));
  }

  // The next capture of a resource reuses the chunks of its baseline unseen.
  Result<void> mark_baselines() {
    for (const ResourceRecord& record : TRY(catalog_.resources())) {
      const std::optional<Manifest> baseline = TRY(catalog_.baseline(record.id));
      if (baseline && TRY(live_.visit(baseline->root))) return catalog_.clear_baselines();
    }
    return {};
  }

  Result<void> forget_unless_live(std::vector<Digest> ids) {
    if (const std::int64_t version = TRY(catalog_.version()); version != marked_version_) {
      TRY(mark({}));
      TRY(mark_baselines());
      marked_version_ = version;
    }
    std::erase_if(ids, [&](const Digest& id) { return live_.reached().contains(id); });
    return store_.forget(ids);
  }

  UnitOfWork& unit_;
  const catalog::Catalog& catalog_;
  store::Store& store_;
  const Context& context_;
  store::Reachability live_;
  std::int64_t last_known_operation_ = 0;
  std::optional<std::int64_t> marked_version_;
};

// The reserve's lock keeps gc and other upkeep out. A failure is kept for `status`.
Result<void> as_upkeep(const catalog::Home& home, std::string_view project, LastUpkeep& outcome,
                       const Context& context, const std::function<Result<void>()>& work) {
  TRY(home.require_writable());
  const auto reserve = catalog::Reserve::release(home.reserve(), context);
  auto done = reserve ? without_exceptions(work) : Failure(reserve.error());
  if (!done && done.error().code == ErrorCode::kCancelled) return done;
  if (!done) outcome.failure = as_finding(done.error());
  std::ignore = outcome.save(home, project);
  return done;
}

}  // namespace

Result<void> merge_small_packs(const catalog::Home& home, const Context& context) {
  LastUpkeep outcome;
  return as_upkeep(home, LastUpkeep::kOfTheStore, outcome, context, [&]() -> Result<void> {
    const auto store = TRY(store::Store::open(home.store(), FileLock::Mode::kShared, context));
    TRY(store->repack(store::Repacking::kMerge, context));
    return {};
  });
}

}  // namespace workspace

Result<GcResult> Workspace::thin(const ProjectRecord& project, const Context& context) const {
  using workspace::UnitOfWork;
  return without_exceptions([&]() -> Result<GcResult> {
    if (environment_->visible_ids) {
      TRY(with_unit_of_work(*environment_, std::mem_fn(&UnitOfWork::require_full_access)));
    }
    GcResult result;
    workspace::LastUpkeep outcome{.max_size = project.max_size};
    const auto thin_it = [&](UnitOfWork& unit) -> Result<void> {
      workspace::Thinner thinner(unit, *TRY(unit.store(context)), context);
      outcome.project_bytes = TRY(thinner.run(project));
      result = std::move(thinner.result);
      return {};
    };
    TRY(workspace::as_upkeep(environment_->home, project.name, outcome, context,
                             [&] { return with_unit_of_work(*environment_, thin_it); }));
    return result;
  });
}

}  // namespace agents
