// Random work in a repository, and rollbacks in random order, judged by git.

#include <fmt/core.h>

#include "support/history.hpp"

namespace agents::test {
namespace {

// Each is possible in any state that the others leave. $n is new each time, and $b a branch.
std::string random_git_work(Dice& dice) {
  return "b=" + dice.one_of({"main", "a", "b", "team/c"}) + "; " +
         dice.one_of(
             {"echo $n >f$n; git add .; git commit -qm $n", "echo $n >>f; git commit -qam $n",
              "echo $n >>f; git add f", "git commit -q --allow-empty --amend -m $n",
              "git checkout -qB $b", "git checkout -q --detach",
              "git checkout -qf $b 2>/dev/null || git branch $b",
              "git checkout -q --detach; git update-ref -d refs/heads/$b", "git tag -am $n v$n",
              "git tag | sed -n 1p | xargs -r git tag -d", "echo $n >>f; git stash push -qm $n",
              "git stash list | sed -n 1p | cut -d: -f1 | xargs -r git stash drop -q",
              "git pack-refs --all",
              "git reflog expire --expire=now HEAD; git gc -q --prune=now"}) +
         "\n";
}

class GitHistory : public WorldTest, public testing::WithParamInterface<unsigned> {
 protected:
  [[nodiscard]] std::string checked_out() const {
    return sh("cd src; cat .git/HEAD f; git rev-parse HEAD; git ls-files -s; git status -s");
  }
};

TEST_P(GitHistory, ARollbackReturnsWhatWasCheckedOutAndLosesNoCommit) {
  Dice dice(GetParam());
  sh("git init -qb main src; cd src; touch f; git add f; git commit -qm first");
  add("directory", "src", "src");
  const std::string refs = "git for-each-ref --format='%(refname)' refs/tags refs/heads | sort";
  const std::string commits = "git rev-list --all $(git stash list --format=%H) | sort";
  std::string story;
  unsigned count = 0;
  const auto work = [&] {
    std::string script;
    for (int i = 0; i < 4; ++i) {
      script += "n=" + std::to_string(++count) + "; " + random_git_work(dice);
    }
    story += script;
    sh("cd src\n" + script);
  };
  std::vector<std::pair<std::string, std::string>> saved;
  while (saved.size() < 4) {
    work();
    const auto& [id, state] = saved.emplace_back(checkpoint("src"), checked_out());
    story += "# checkpoint " + id + "\n";
    sh(fmt::format("cd src; {} >../refs-{}", refs, id));
  }
  for (int round = 0; round < 4 && !HasFailure(); ++round) {
    work();
    sh(fmt::format("cd src; {} >../commits; {} >../refs", commits, refs));
    const auto& [id, state] = saved[dice.below(saved.size())];
    story += "# rollback " + id + "\n";
    rollback(id);
    EXPECT_EQ(checked_out(), state) << story;
    EXPECT_EQ(
        sh(fmt::format("cd src; git fsck --strict --no-dangling 2>&1; {} | comm -13 - ../commits;"
                       " {} | comm -3 - <(sort -u ../refs ../refs-{})",
                       commits, refs, id)),
        "")
        << story;
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, GitHistory, testing::ValuesIn(history_seeds(3)));

}  // namespace
}  // namespace agents::test
