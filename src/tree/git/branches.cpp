#include "tree/git/branches.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::tree {
namespace {

constexpr std::string_view kStashLog = "logs/refs/stash";

std::string value_in(const Refs& refs, const std::string& name) {
  const auto found = refs.find(name);
  return found == refs.end() ? "" : found->second;
}

// As git accepts it.
std::string short_name(const std::string& ref) {
  for (const std::string_view prefix : {"refs/heads/", "refs/"}) {
    if (ref.starts_with(prefix)) return ref.substr(prefix.size());
  }
  return ref;
}

// These belong to a bisection or a rebase, and so to the state of the work tree.
bool is_of_work_tree(const Refs::value_type& ref) {
  return ref.first.starts_with("refs/bisect/") || ref.first.starts_with("refs/rewritten/");
}

// The lines of a log are "OLD NEW AUTHOR\tMESSAGE". These are without their first word.
std::vector<std::string> stashes_in(const std::string& log) {
  std::vector<std::string> stashes;
  for (const std::string_view line : split(log, '\n')) {
    const auto words = split(line, ' ');
    if (words.size() > 2 && is_object_name(words[1])) {
      stashes.emplace_back(line.substr(words[0].size() + 1));
    }
  }
  return stashes;
}

class BranchReturn {
 public:
  BranchReturn(const GitFolder& git, const Entry& present, RefStore then, RefStore now)
      : git_(git),
        present_(present),
        then_(std::move(then)),
        now_(std::move(now)),
        goal_(now_.refs) {}

  Result<void> run(const WorkTrees& work_trees) {
    std::erase_if(goal_, is_of_work_tree);
    for (const WorkTrees::Returned& tree : work_trees.returned) {
      TRY(return_head(tree, work_trees.held_elsewhere));
    }
    bring_back_lost_refs();
    TRY(bring_back_lost_stashes());
    for (const auto& [name, commit] : displaced_) {
      warn(fmt::format("the commits that were on {} can be found under {}", quote(short_name(name)),
                       quote(short_name(name_for(name, commit)))));
    }
    if (goal_ == then_.refs) return git_.write_refs(then_, goal_);
    if (now_.loose) return git_.write_refs(now_, goal_);
    const Entry* loose = then_.loose ? &*then_.loose : nullptr;
    return git_.write_refs(TRY(read_refs(loose, now_.packed ? &*now_.packed : nullptr, git_.job)),
                           goal_);
  }

 private:
  void warn(const std::string& line) const {
    git_.amendments.warn(quote(git_.path.empty() ? "." : git_.path) + ": " + line);
  }

  Result<void> return_head(const WorkTrees::Returned& tree, const std::set<std::string>& held) {
    const bool switched = tree.head_now != tree.head_then;
    const std::string left = target_of_ref(tree.head_now);
    if (switched && is_object_name(tree.head_now)) displaced_.emplace_back("HEAD", tree.head_now);
    if (switched && goal_.contains(left)) {
      warn("the branch " + quote(short_name(left)) +
           " is no longer checked out, and keeps its commits");
    }
    const std::string branch = target_of_ref(tree.head_then);
    if (branch.empty()) return {};
    const std::string commit = value_in(then_.refs, branch);
    if (held.contains(branch)) {
      if (commit.empty() || (!switched && commit == value_in(goal_, branch))) return {};
      warn("HEAD is detached, as another work tree has " + quote(short_name(branch)) +
           " checked out");
      return git_.write(child_path(tree.folder, "HEAD"), commit + "\n");
    }
    if (commit == value_in(goal_, branch)) return {};
    displace(branch);
    for (const std::string& name : in_the_way_of(branch, goal_)) displace(name);
    if (!commit.empty()) goal_[branch] = commit;
    return {};
  }

  void displace(const std::string& name) {
    const std::string commit = value_in(goal_, name);
    if (is_object_name(commit)) displaced_.emplace_back(name, commit);
    goal_.erase(name);
  }

  void bring_back_lost_refs() {
    for (const auto& [name, value] : then_.refs) {
      if (goal_.contains(name)) continue;
      if (in_the_way_of(name, goal_).empty()) {
        goal_[name] = value;
      } else if (is_object_name(value)) {
        displaced_.emplace_back(name, value);
      }
    }
  }

  // The stashes are the lines of one ref's log. The later ones stay on top.
  Result<void> bring_back_lost_stashes() {
    const std::string old_log = TRY(text_at(&git_.entry, kStashLog, git_.job));
    std::vector<std::string> all = stashes_in(old_log);
    const std::set<std::string> old(all.begin(), all.end());
    const std::vector<std::string> now = stashes_in(TRY(text_at(&present_, kStashLog, git_.job)));
    std::ranges::copy_if(now, std::back_inserter(all),
                         [&](const std::string& stash) { return !old.contains(stash); });
    if (all.size() <= now.size()) return {};
    std::string log;
    std::string commit(all.front().find(' '), '0');
    for (const std::string& stash : all) {
      log += fmt::format("{} {}\n", commit, stash);
      commit = stash.substr(0, stash.find(' '));
    }
    goal_["refs/stash"] = commit;
    return git_.write(kStashLog, log);
  }

  // Makes one, unless the commit has a name of its own.
  std::string name_for(const std::string& former, const std::string& commit) {
    constexpr std::size_t kMaxNameSize = 100;
    for (const std::string_view prefix : {"refs/heads/", "refs/agents/"}) {
      const auto named = std::ranges::find_if(goal_, [&](const auto& ref) {
        return ref.second == commit && ref.first.starts_with(prefix);
      });
      if (named != goal_.end()) return named->first;
    }
    const std::string name = fmt::format(
        "refs/agents/kept/{}-{}", replace_all(short_name(former), "/", "-").substr(0, kMaxNameSize),
        commit.substr(0, 10));
    goal_[name] = commit;
    return name;
  }

  const GitFolder& git_;
  const Entry& present_;
  RefStore then_;
  RefStore now_;
  Refs goal_;
  std::vector<std::pair<std::string, std::string>> displaced_;  // A former name, and its commit.
};

}  // namespace

Result<void> return_branches(const GitFolder& then, const Entry& now, const WorkTrees& work_trees) {
  RefStore old_refs = TRY(read_refs(&then.entry, then.job));
  RefStore new_refs = TRY(read_refs(&now, then.job));
  return BranchReturn(then, now, std::move(old_refs), std::move(new_refs)).run(work_trees);
}

}  // namespace agents::tree
