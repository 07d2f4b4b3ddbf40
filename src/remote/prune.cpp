#include "remote/prune.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/parallel_requests.hpp"
#include "base/text.hpp"
#include "remote/download.hpp"
#include "remote/evacuation.hpp"
#include "remote/notice.hpp"

namespace agents::remote {
namespace {

class Pruning {
 public:
  Pruning(Repository& repository, const Context& context)
      : repository_(repository), context_(context) {}

  Result<GcResult> run(const Choice& choose, bool dry_run) {
    Repository::Records records = TRY(survey());
    const Names expired = TRY(choose(records.checkpoints));
    for (const catalog::Checkpoint& checkpoint : records.checkpoints) {
      if (expired.contains(checkpoint.id)) result_.removed_checkpoints.push_back(checkpoint.id);
    }
    std::ranges::reverse(result_.removed_checkpoints);
    std::erase_if(records.checkpoints, [&](const auto& each) { return expired.contains(each.id); });
    const std::vector<std::string> given_up = take_given_up();
    Retirement retirement{.packs = repository_.removed().retired};
    if (TRY(mark(records))) retirement = choose_retirement(repository_, live_, notices_);
    if (dry_run) return summary(retirement.freed);

    TRY(remove_all(given_up));
    removal_ = {repository_.removed().checkpoints, std::move(retirement.packs)};
    removal_.checkpoints.insert(expired.begin(), expired.end());
    earlier_ = repository_.removals();
    if (expired.empty() && removal_.retired.empty() && earlier_.size() <= 1) {
      TRY(remove_records());
      return summary(0);
    }
    return remove();
  }

 private:
  // The notices come first: a push whose notice is not among them has either written its records,
  // or will see the removals that exist now.
  Result<Repository::Records> survey() {
    notices_ = TRY(list_notices(repository_, context_));
    TRY(repository_.refresh(context_));
    TRY(repository_.check_removals());
    return repository_.read_records(context_);
  }

  std::vector<std::string> take_given_up() {
    std::vector<std::string> given_up;
    std::ranges::copy_if(notices_, std::back_inserter(given_up),
                         [&](const std::string& each) { return is_given_up(repository_, each); });
    for (const std::string& notice : given_up) notices_.erase(notice);
    return given_up;
  }

  // Adds to the live chunks. False if it cannot be told what all the checkpoints need.
  Result<bool> mark(Repository::Records records) {
    const auto refuse = [&](const std::string& why) {
      result_.warnings = {"no space was freed, as " + why};
      return false;
    };
    if (repository_.keys().has_strangers()) return refuse("the remote also has another key");
    if (!records.damaged.empty()) {
      return refuse(records.damaged.begin()->second.message + "; push it again, or delete it");
    }
    std::erase_if(records.checkpoints, [&](const auto& each) { return marked_.contains(each.id); });
    const NodeSource nodes = nodes_in(repository_, context_);
    const Reach reach = TRY(walk(records.checkpoints, nodes));
    if (!reach.lost.empty()) {
      const Errors spoiled = TRY(spoiled_checkpoints(records.checkpoints, reach.lost, nodes));
      const std::string which = spoiled.empty() ? "" : " " + spoiled.begin()->first;
      return refuse("the checkpoint" + which +
                    " cannot be read there; push it again, or forget it");
    }
    live_.insert(reach.ids.begin(), reach.ids.end());
    for (const catalog::Checkpoint& checkpoint : records.checkpoints) marked_.insert(checkpoint.id);
    result_.warnings.clear();
    return true;
  }

  Result<GcResult> remove() {
    const std::string first = TRY(repository_.write_removal(removal_, context_));
    const bool is_marked = TRY(mark(TRY(survey())));
    TRY(remove_records());
    std::erase_if(removal_.retired, [&](const std::string& pack) {
      return !repository_.listed_packs().contains(pack);
    });
    const std::uint64_t freed = is_marked ? TRY(delete_packs()) : 0;

    removal_.awaited = notices_;
    TRY(repository_.write_removal(removal_, context_));
    std::vector<std::string> replaced = {first};
    for (const auto& [name, removal] : earlier_) replaced.push_back(name);
    TRY(remove_all(replaced));
    return summary(freed);
  }

  // The retired packs on which no push can rely any more.
  Names ripe_packs() const {
    if (notices_.empty()) return removal_.retired;
    const auto is_running = [&](const std::string& notice) { return notices_.contains(notice); };
    Names ripe;
    for (const auto& [name, removal] : earlier_) {
      if (!removal.awaited || std::ranges::any_of(*removal.awaited, is_running)) continue;
      std::ranges::set_intersection(removal.retired, removal_.retired,
                                    std::inserter(ripe, ripe.end()));
    }
    return ripe;
  }

  // Says how much that has gained.
  Result<std::uint64_t> delete_packs() {
    const Names ripe = ripe_packs();
    if (const std::size_t waiting = removal_.retired.size() - ripe.size(); waiting > 0) {
      result_.warnings.push_back(
          "a push is under way, or was interrupted less than a day ago, so a later gc frees " +
          count_of(waiting, "pack"));
    }
    const std::uint64_t sent = repository_.bytes_sent();
    const Names empty = TRY(evacuate(repository_, ripe, live_, context_));
    const std::uint64_t copied = repository_.bytes_sent() - sent;
    if (empty.size() < ripe.size()) {
      result_.warnings.push_back("kept " + count_of(ripe.size() - empty.size(), "damaged pack") +
                                 " on which checkpoints depend; push those again, or forget them");
    }
    TRY(remove_all({empty.begin(), empty.end()}));
    std::uint64_t deleted = 0;
    for (const std::string& pack : empty) {
      deleted += repository_.listed_packs().at(pack);
      removal_.retired.erase(pack);
    }
    return deleted - std::min(deleted, copied);
  }

  Result<void> remove_records() {
    std::vector<std::string> records;
    for (const std::string& id : removal_.checkpoints) {
      std::ranges::move(TRY(repository_.records_of(id)), std::back_inserter(records));
    }
    return remove_all(records);
  }

  Result<void> remove_all(const std::vector<std::string>& objects) {
    return parallel_requests(objects.size(), [&](std::size_t i) {
      return repository_.storage().remove(objects[i], context_);
    });
  }

  GcResult summary(std::uint64_t freed) {
    for (const auto& [name, size] : repository_.listed_packs()) result_.kept_bytes += size;
    result_.kept_bytes -= freed;
    result_.freed_bytes = freed;
    return std::move(result_);
  }

  Repository& repository_;
  const Context& context_;
  Names notices_;
  Names marked_;  // The checkpoints whose chunks are in live_.
  store::DigestSet live_;
  Removal removal_;
  std::map<std::string, Removal> earlier_;  // What removal_ replaces.
  GcResult result_;
};

}  // namespace

Result<GcResult> prune(Repository& repository, const Choice& choose, bool dry_run,
                       const Context& context) {
  context.begin("Collecting garbage", 0);
  if (dry_run) return Pruning(repository, context).run(choose, true);
  const Turn turn = TRY(Turn::take(repository, context));
  return Pruning(repository, context).run(choose, false);
}

}  // namespace agents::remote
