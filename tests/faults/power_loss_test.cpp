// The power fails before each step that makes something durable, and just after the command's end.

#include <fmt/core.h>

#include <random>
#include <set>

#include "base/text.hpp"
#include "faults/volatile_disk.hpp"

namespace agents::test {
namespace {

class PowerLoss : public WorldTest {
 protected:
  struct Outage {
    fs::path home;
    std::string resource_then;
    bool after_the_end = false;
  };

  PowerLoss() {
    sh("mkdir disk src; seq 50000 >src/large; echo 1 >src/a");
    options.home = path("disk/home");
  }

  std::string take_checkpoint() {
    std::string id(trim(sh("agents checkpoint src")));
    states[id] = listing("src");
    return id;
  }

  void start_history() {
    sh("agents resource add directory src --path src");
    first = take_checkpoint();
    sh("echo 2 >src/a; rm src/large; seq 9 >src/b");
    take_checkpoint();
    sh("echo 3 >src/a; seq 3 40000 >src/c");
  }

  // For each moment: what is left at worst, and twice what may be left by luck.
  std::vector<Outage> outages_of(const std::string& command) {
    VolatileDisk disk(path("disk"));
    std::vector<Outage> outages;
    const auto cut_power = [&](bool after_the_end) {
      const std::string resource = listing("src");
      for (const double luck : {0.0, 0.5, 0.9}) {
        const fs::path image = path(fmt::format("image{}", outages.size()));
        disk.lose_power(image, [&] { return std::bernoulli_distribution(luck)(random); });
        outages.push_back({image / "home", resource, after_the_end});
      }
    };
    const Finished finished = supervise(*this, "agents " + command, [&](const Step& step) {
      if (step.kind == Step::Kind::kSync) cut_power(false);
      disk.observe(step);
      return 0;
    });
    EXPECT_EQ(finished.status, 0) << finished.err;
    cut_power(true);
    EXPECT_GT(outages.size(), 9);
    return outages;
  }

  // Every checkpoint that had been taken restores. Returns the states that the others restore.
  std::set<std::string> recover_from(const Outage& outage) {
    options.home = outage.home;
    restart();
    EXPECT_THAT(must(workspace().verify()).damage, IsEmpty());
    std::set<std::string> others;
    for (const CheckpointInfo& info : must(workspace().log())) {
      if (states.contains(info.id)) continue;
      rollback(info.id);
      others.insert(listing("src"));
    }
    for (const auto& [id, state] : states) {
      rollback(id);
      EXPECT_EQ(listing("src"), state);
    }
    return others;
  }

  // Once the command has touched the resource, the state before must be safe.
  void expect_saved_before_changed(const std::string& command) {
    const std::string before = listing("src");
    int changed = 0;
    for (const Outage& outage : outages_of(command)) {
      const std::set<std::string> saved = recover_from(outage);
      if (outage.resource_then == before) continue;
      ++changed;
      EXPECT_THAT(saved, ElementsAre(before)) << outage.home;
    }
    EXPECT_GT(changed, 3);
  }

  std::string first;
  std::map<std::string, std::string> states;
  std::mt19937 random{1};  // NOLINT(cert-msc32-c, cert-msc51-cpp): a failure must repeat.
};

TEST_F(PowerLoss, ANewStateFolderOpensAndKeepsItsFirstResourceAndSecret) {
  const std::string add =
      "resource add postgres db --host /nonexistent --dbname db --password hunter2";
  for (const Outage& outage : outages_of(add)) {
    recover_from(outage);
    const bool registered = workspace().find_resource("db").has_value();
    EXPECT_TRUE(registered || !outage.after_the_end) << outage.home;
    if (!registered) continue;
    EXPECT_EQ(sh("cat " + shell_word(outage.home.native()) + "/secrets/*.secret"), "hunter2");
  }
}

TEST_F(PowerLoss, TheFirstCheckpointIsWholeOrAbsentAndDurableOnceReported) {
  sh("agents resource add directory src --path src");
  const std::string state = listing("src");
  for (const Outage& outage : outages_of("checkpoint src")) {
    sh("rm -rf src/*");
    const std::set<std::string> saved = recover_from(outage);
    if (outage.after_the_end || !saved.empty()) {
      EXPECT_THAT(saved, ElementsAre(state));
    }
  }
}

TEST_F(PowerLoss, ALaterCheckpointHarmsNoEarlierOne) {
  start_history();
  const std::string state = listing("src");
  for (const Outage& outage : outages_of("checkpoint src")) {
    const std::set<std::string> saved = recover_from(outage);
    if (outage.after_the_end || !saved.empty()) {
      EXPECT_THAT(saved, ElementsAre(state));
    }
  }
}

TEST_F(PowerLoss, ARollbackSavesWhatItReplacesFirst) {
  start_history();
  expect_saved_before_changed("rollback " + first);
}

TEST_F(PowerLoss, AWriteSavesWhatItReplacesFirst) {
  start_history();
  expect_saved_before_changed("resource write src c --data short");
}

TEST_F(PowerLoss, GcKeepsWhatItMoves) {
  sh("agents resource add directory src --path src; agents checkpoint src --auto; rm src/large");
  take_checkpoint();
  const std::uint64_t stored = pack_bytes();
  const std::vector<Outage> outages = outages_of("gc --keep-last 1");
  EXPECT_LT(pack_bytes(), stored);
  for (const Outage& outage : outages) {
    const std::set<std::string> expired = recover_from(outage);
    if (outage.after_the_end) {
      EXPECT_THAT(expired, IsEmpty());
    }
  }
}

}  // namespace
}  // namespace agents::test
