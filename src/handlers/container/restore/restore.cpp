#include "handlers/container/restore/restore.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "handlers/container/restore/goal.hpp"
#include "handlers/container/restore/standby.hpp"
#include "handlers/container/restore/steps.hpp"
#include "handlers/container/shortfalls.hpp"
#include "handlers/container/writers.hpp"
#include "store/reachability.hpp"
#include "tree/capture/omissions.hpp"
#include "tree/restore/restore.hpp"
#include "tree/restore/shortfalls.hpp"

namespace agents::handlers::container {
namespace {

using tree::Difference;

// Each argument is the place of the first byte that stays, if any; a slash; the name of a file; and
// the path of its neighbour that is to get its content. It prints those at which it fails.
constexpr std::string_view kOverwrite = R"(
for task; do
  from=${task%%/*} pair=${task#*/}
  path=/${pair#*/}
  staged=${path%/*}/${pair%%/*}
  [ -r "$staged" ] && { [ -z "$from" ] || tail -c "+$from" "$path" >>"$staged"; } &&
    cat "$staged" >"$path" || printf '%s\0' "$path"
done)";

class ContainerRestore final : public Restore {
 public:
  ContainerRestore(Root root, Site site, Manifest target, const Job& job, Merge* merge = nullptr)
      : root_(std::move(root)),
        site_(std::move(site)),
        target_(std::move(target)),
        job_(job),
        merge_(merge),
        editor_(site_, job_) {}

  Result<Manifest> capture() override {
    // Measured against the target, whatever is about to be replaced gets read afresh.
    found_ = TRY(capture_after(target_));
    if (merge_ != nullptr) target_ = TRY(merge_into(found_, *merge_, job_));
    return found_;
  }

  Result<void> check() override {
    goal_ = TRY(goal_in_container(found_, target_, job_));
    const tree::Tree present = TRY(tree::load_tree(found_, job_.store));
    TRY(plan_from(found_, present));
    if (!plan_) return {};
    Node content;
    for (const Difference* change : tree::flatten(*plan_)) {
      if (change->after && !tree::is_folder(change->after.get()))
        tree::add_link(*change->after, content);
      if (site_.inspection.is_read_only && !change->only_leads_on() &&
          site_.mounts.point_of(path_of(*change)) == "/") {
        return fail(ErrorCode::kReadOnly,
                    quote(path_of(*change)) + " is on the container's read-only root", {},
                    "exclude it, or make the container anew from the image that it had");
      }
    }
    TRY(check_can_remove(present));
    return store::check_links(content, job_).map_error(tree::with_hint_to_skip);
  }

  Result<Manifest> apply() override {
    if (!plan_) return found_;
    if (merge_ == nullptr) return carry_out_at_rest();
    const tree::Tree merged = goal_.tree;  // Before it allows for other writers.
    const Manifest reached = TRY(carry_out_at_rest());
    tree::drop_notes_of_other_writers(goal_.warnings);
    return tree::without_other_writers(reached, found_, merged, job_);
  }

  bool has_written() const override { return written_; }
  std::vector<std::string> warnings() const override { return goal_.warnings; }
  Result<std::optional<Manifest>> goal() const override {
    return TRY(tree::save_tree(goal_.tree, job_.store));
  }

 private:
  Result<Manifest> capture_after(const Manifest& earlier) {
    return capture_container(root_, TRY(tree::load_tree(earlier, job_.store)), job_);
  }

  Result<void> plan_from(const Manifest& state, const tree::Tree& present) {
    steps_ = {};
    plan_ = TRY(tree::plan_between(state, goal_.tree, job_));
    if (!plan_) return {};
    const bool stages = site_.inspection.is_running() && TRY(holds_rm(goal_.tree));
    steps_ = TRY(Steps::of(*plan_, present, goal_.tree, site_, stages, growth_, job_));
    return {};
  }

  Result<bool> holds_rm(const tree::Tree& state) {
    return TRY(tree::entry_at(state, "bin/rm", job_.store)).has_value() ||
           TRY(tree::entry_at(state, "usr/bin/rm", job_.store)).has_value();
  }

  bool needs_standby() const {
    return !site_.inspection.is_running() &&
           !std::ranges::all_of(steps_.removals, [&](const Removal& each) {
             return editor_.reaches_from_outside(each.path);
           });
  }

  // Engines can write a file but not remove one.
  Result<void> check_can_remove(const tree::Tree& present) {
    if (steps_.removals.empty()) return {};
    const auto outside = std::ranges::find_if(steps_.removals, [&](const Removal& each) {
      return editor_.reaches_from_outside(each.path);
    });
    if (outside != steps_.removals.end()) {
      const std::string nothing =
          normal_path(temporary_name(), site_.mounts.point_of(outside->path));
      TRY(retitled(editor_.run({"rm", "-f"}, {nothing}, {}),
                   "files would have to be removed from a volume, with the image's `rm`"));
      if (!needs_standby()) return {};
    }
    if (needs_standby()) TRY(Standby::plan(site_, goal_.tree, job_));
    if (TRY(holds_rm(goal_.tree))) return {};
    if (!TRY(holds_rm(present)) && editor_.run({"rm", "-f"}, {"/" + temporary_name()}, {}))
      return {};
    return fail(ErrorCode::kUnsupported, "files would have to be removed",
                "that takes `rm` in the container, and the checkpoint has none",
                "exclude the new files" + on_command_line("to see them, use agents diff"));
  }

  // What has changed since the capture is in no checkpoint.
  Result<Manifest> look_again() {
    Manifest state = TRY(capture_after(found_));
    const tree::Tree now = TRY(tree::load_tree(state, job_.store));
    growth_ = TRY(allow_for_writers(TRY(tree::load_tree(found_, job_.store)), now, *plan_,
                                    site_.use, goal_, job_));
    TRY(plan_from(state, now));
    for (const auto& grown : growth_) {
      if (!is_overwritten(grown.first)) return changed_meanwhile(grown.first);
    }
    return state;
  }

  bool is_overwritten(const std::string& path) const {
    return std::ranges::any_of(steps_.overwrites, [&](const Overwrite& each) {
      return each.replacement.member.path == path;
    });
  }

  // Whether a file differs from the goal by what a program has appended to it.
  bool has_grown_on(const Difference& left) const {
    return left.same_kind() && left.before->size > left.after->size &&
           is_overwritten(path_of(left));
  }

  Result<Manifest> carry_out_at_rest() {
    if (site_.inspection.state != Inspection::State::kRestarting) return carry_out();
    TRY(root_.container.stop(job_.context));
    Result<Manifest> reached = carry_out();
    if (const auto started = root_.container.start({}); !started) {
      goal_.warnings.push_back(started.error().message + " again: " + started.error().cause);
    }
    return reached;
  }

  Result<Manifest> carry_out() {
    Manifest state = TRY(look_again());
    if (!plan_) return state;
    written_ = true;
    const Result<void> changed = change_files();
    // A restore that is interrupted still clears up.
    const Context uninterrupted;
    const Job to_the_end{job_.store, job_.scope, uninterrupted};
    const Editor editor(site_, to_the_end);
    const Result<void> cleared = editor.remove(steps_.staged);
    TRY(changed);
    TRY(cleared);
    TRY(editor.put(steps_.closings));
    return verify();
  }

  Result<void> change_files() {
    TRY(editor_.put(steps_.preparations));
    TRY(editor_.put(steps_.replacements));
    TRY(overwrite());
    if (steps_.removals.empty()) return {};
    const Manifest written = TRY(check_written());
    const auto remove = [&] { return editor_.remove(steps_.removals); };
    if (needs_standby()) {
      TRY(TRY(Standby::plan(site_, TRY(tree::load_tree(written, job_.store)), job_)).run(remove));
    } else {
      TRY(remove());
    }
    return editor_.put(steps_.late_writes);
  }

  Result<void> overwrite() {
    std::map<User, Words> pairs;
    Changes changes;
    for (const Overwrite& each : steps_.overwrites) {
      changes.push_back(each.change);
      if (has_its_content(*each.change)) continue;
      const User user =
          site_.abilities.is_privileged ? User() : User::owning(each.change->after->permissions);
      const auto grown = growth_.find(path_of(*each.change));
      const std::string from = grown == growth_.end() ? "" : std::to_string(grown->second + 1);
      pairs[user].push_back(from + "/" + each.staged.substr(each.staged.rfind('/') + 1) +
                            path_of(*each.change));
    }
    // The mode comes first, so that the content is never open to more users than it was.
    const bool is_ready = correct_metadata(changes, editor_).has_value();
    std::set<std::string, std::less<>> failed;
    for (const auto& [user, some] : is_ready ? pairs : std::map<User, Words>()) {
      for (const Words& batch : in_batches({}, some)) {
        const Reply reply =
            TRY(root_.container.as(user).run_script(kOverwrite, batch, job_.context));
        if (reply.status != 0) return reply.failure("cannot overwrite files in the container");
        for (const std::string_view path : split(reply.out, '\0')) failed.emplace(path);
      }
    }
    std::vector<Item> replacements;
    for (const Overwrite& each : steps_.overwrites) {
      const std::string path = path_of(*each.change);
      if (is_ready && !failed.contains(path)) continue;
      if (growth_.contains(path)) return changed_meanwhile(path);
      replacements.push_back(each.replacement);
    }
    return editor_.put(replacements);
  }

  // Nothing is removed on the word of a program's exit status.
  Result<Manifest> check_written() {
    if (steps_.replacements.empty() && steps_.overwrites.empty()) return found_;
    Manifest written = TRY(capture_after(found_));
    std::set<std::string> paths;
    for (const Item& each : steps_.replacements) paths.insert(each.member.path);
    for (const Overwrite& each : steps_.overwrites) paths.insert(path_of(*each.change));
    const auto left = TRY(tree::plan_between(written, goal_.tree, job_));
    for (const Difference* change : tree::flatten(left)) {
      if (!has_its_content(*change) && paths.contains(path_of(*change)) && !has_grown_on(*change))
        return not_as_in_checkpoint(*change);
    }
    return written;
  }

  // What is left to do, apart from the work of other programs, which is noted.
  Changes shortfalls_in(const std::optional<Difference>& left, tree::Omissions& notes) const {
    std::set<std::string_view> planned;
    for (const Difference* change : tree::flatten(plan_)) planned.insert(change->path);
    Changes shortfalls;
    for (const Difference* change : tree::flatten(left)) {
      if (change->only_leads_on()) continue;
      const bool is_foreign =
          site_.inspection.is_running() && !planned.contains(change->path) && !change->relinked;
      if (!is_foreign && !has_grown_on(*change)) {
        shortfalls.push_back(change);
      } else if (change->children.empty()) {
        notes.add(path_of(*change), tree::kWrittenMeanwhile);
      }
    }
    return shortfalls;
  }

  Result<Manifest> verify() {
    Manifest reached = TRY(capture_after(found_));
    auto left = TRY(tree::plan_between(reached, goal_.tree, job_));
    tree::Omissions notes;
    if (const Changes shortfalls = shortfalls_in(left, notes); !shortfalls.empty()) {
      // Engines pass over the folder of a volume itself, and some give all to the container's user.
      std::ignore = correct_metadata(shortfalls, editor_);
      reached = TRY(capture_after(reached));
      left = TRY(tree::plan_between(reached, goal_.tree, job_));
      TRY(judge(shortfalls_in(left, notes), site_.abilities, notes));
    }
    std::ranges::move(notes.describe(), std::back_inserter(goal_.warnings));
    return reached;
  }

  Root root_;
  Site site_;
  Manifest target_;
  Job job_;
  Merge* merge_;  // Null in a plain restore. Otherwise the capture replaces the target.
  Editor editor_;
  Manifest found_;
  tree::Goal goal_;
  Growth growth_;
  std::optional<Difference> plan_;
  Steps steps_;  // Points into the plan.
  bool written_ = false;
};

}  // namespace

Result<std::unique_ptr<Restore>> begin_restore(Root root, const Manifest& target, const Job& job) {
  Site site = TRY(site_of(root, job.context));
  return std::make_unique<ContainerRestore>(std::move(root), std::move(site), target, job);
}

Result<std::unique_ptr<Restore>> begin_merge(Root root, Merge& merge, const Job& job) {
  Site site = TRY(site_of(root, job.context));
  return std::make_unique<ContainerRestore>(std::move(root), std::move(site),
                                            merge.patches.back().theirs, job, &merge);
}

}  // namespace agents::handlers::container
