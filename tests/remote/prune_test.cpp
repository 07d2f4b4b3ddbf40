#include "remote/machines.hpp"

namespace agents::test {
namespace {

class RemoteGc : public TwoMachines {
 protected:
  GcResult gc(const GcOptions& options) const {
    return must(laptop.workspace().gc_remote("origin", options));
  }
};

TEST_F(RemoteGc, RulesCountByNameAndSpareManualCheckpointsUnlessTold) {
  const std::string manual = ci.save(1);
  const std::string automatic = ci.save(2, true);
  ci.push();
  const std::string newest = laptop.save(3, true);
  laptop.push();
  const std::vector<std::string> before = objects();

  EXPECT_THAT(gc({}).removed_checkpoints, IsEmpty());
  EXPECT_THAT(gc({.keep_within = std::chrono::hours(1)}).removed_checkpoints, IsEmpty());
  const GcResult foreseen = gc({.keep_last = 1, .dry_run = true});
  EXPECT_EQ(objects(), before);
  for (const GcResult& result : {foreseen, gc({.keep_last = 1})}) {
    EXPECT_THAT(result.removed_checkpoints, ElementsAre(automatic));
    EXPECT_NEAR(static_cast<double>(result.freed_bytes), 300000, 5000);
  }
  expect_sound(2);
  EXPECT_EQ(laptop.sh("agents gc --remote origin --keep-last 0 --include-manual | head -1"),
            manual + "\n");
  EXPECT_LT(remote_size(), 310000);
  EXPECT_THAT(ci.pull().checkpoints, ElementsAre(newest));
}

TEST_F(RemoteGc, WhatWasRemovedIsNotPushedAgain) {
  const std::string first = ci.save(1);
  const std::string second = ci.save(2);
  ci.push();
  laptop.sh("agents forget --remote origin " + first.substr(0, 6) + " 2>&1");
  gc({.forget = {second}});
  EXPECT_LT(remote_size(), 1000);
  EXPECT_THAT(objects("removals/"), SizeIs(1));
  EXPECT_THAT(laptop.workspace().gc_remote("origin", {.forget = {first}}), fails_with(kNotFound));

  const std::string third = ci.save(1);  // Its cache still has the pack with these bytes.
  const TransferResult result = ci.push();
  EXPECT_THAT(result.checkpoints, ElementsAre(third));
  EXPECT_THAT(result.warnings, ElementsAre(HasSubstr("left out 2 checkpoints")));
  expect_sound(1);
}

TEST_F(RemoteGc, SmallPacksAreMerged) {
  for (unsigned seed = 1; seed <= 10; ++seed) {
    ci.save(seed, false, 100);
    ci.push();
  }
  gc({});
  EXPECT_THAT(objects("packs/"), SizeIs(1));
  expect_sound(10);
  EXPECT_EQ(ci.push().bytes, 0);
}

}  // namespace
}  // namespace agents::test
