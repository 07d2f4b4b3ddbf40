#include "workspace/shop.hpp"

namespace agents::test {
namespace {

using Gc = NamespaceTest;

TEST_F(Gc, WithoutOptionsRemovesOnlyUnreferencedData) {
  put("src/large", random_bytes(500'000));
  const std::string large = checkpoint("shop");
  sh("rm src/large");
  const std::string small = checkpoint("shop");
  EXPECT_EQ(must(workspace().gc()).freed_bytes, 0);
  EXPECT_EQ(must(workspace().forget(large.substr(0, 6))), large);
  EXPECT_GT(must(workspace().gc({.dry_run = true})).freed_bytes, 500'000);
  EXPECT_GT(pack_bytes(), 500'000);
  must(workspace().gc());
  EXPECT_LT(pack_bytes(), 5000);
  set_both("1");
  rollback(small);
  EXPECT_EQ(values(), "0 0");
}

TEST_F(Gc, OptionsCountPerResourceAndAddUp) {
  const std::string database = checkpoint("shop/db", true);
  std::vector<std::string> files(4);
  for (std::string& id : files) {
    sh("echo more >>src/a");
    id = checkpoint("shop/src", true);
  }
  const GcOptions within{.keep_last = 2, .keep_within = std::chrono::hours(1)};
  EXPECT_THAT(must(workspace().gc(within)).removed_checkpoints, IsEmpty());
  const GcOptions last{.keep_last = 2, .keep_within = std::chrono::seconds(0)};
  EXPECT_THAT(must(workspace().gc(last)).removed_checkpoints, ElementsAre(files[1], files[0]));
  must(workspace().gc({.keep_last = 0}));
  EXPECT_THAT(ids(), ElementsAre(files[3], database));
}

TEST_F(Gc, NeverRemovesAManualCheckpoint) {
  const std::string manual = checkpoint("shop");
  set_both("1");
  const std::string automatic = checkpoint("shop", true);
  const std::string newest = checkpoint("shop");
  const GcOptions none{.keep_last = 0, .keep_within = std::chrono::seconds(0)};
  EXPECT_THAT(must(workspace().gc(none)).removed_checkpoints, ElementsAre(automatic));
  EXPECT_THAT(ids(), ElementsAre(newest, manual));
  rollback(manual);
  EXPECT_EQ(values(), "0 0");
}

TEST_F(Gc, KeepsSandboxBasesAndTheTargetOfUndo) {
  const std::string sandbox = must(resource("shop/src").create_sandbox())->name();
  const std::string base = must(workspace().find_resource(sandbox)).sandbox_base;
  must(resource("shop/src").write("a", "1"));
  const std::string undo_target = must(resource("shop/src").write("a", "2")).checkpoint_id;
  const std::string newest = checkpoint("shop/src");
  must(workspace().gc({.keep_last = 0}));
  EXPECT_THAT(ids(), ElementsAre(newest, undo_target, base));
  EXPECT_THAT(workspace().forget(base), fails_with(kConflict, sandbox));
  EXPECT_EQ(must(resource(sandbox).read("a")).data, "0");
  must(workspace().undo("shop"));
  EXPECT_EQ(get("src/a"), "1");
}

class Damage : public NamespaceTest {
 protected:
  Damage() {
    put("src/large", large);
    id = checkpoint("shop");
    pack = packs().at(0);
  }

  const std::string large = random_bytes(500'000);
  std::string id;
  fs::path pack;
};

TEST_F(Damage, IsFoundBeforeARollbackTouchesAnything) {
  set_both("1");
  sh("rm src/large");
  const std::string intact = get(pack.native());
  for (const std::string harm : {"flip", "truncate -s 1000", "rm"}) {
    if (harm == "flip") flip_byte(pack, 0.5);
    if (harm != "flip") sh(harm + " " + pack.native());
    EXPECT_THAT(workspace().rollback(id), fails_with(kDamaged, "nothing was changed")) << harm;
    EXPECT_EQ(values(), "1 1");
    EXPECT_EQ(must(workspace().verify()).damage.at(0).checkpoint_id, id);
  }
  EXPECT_THAT(workspace().gc(), fails_with(kDamaged, "nothing was removed"));
  put(pack.native(), intact);
  rollback(id);
  EXPECT_TRUE(get("src/large") == large);
}

TEST_F(Damage, IsRepairedByTheNextCheckpointOnceVerifyHasSeenIt) {
  flip_byte(pack, 0.5);
  EXPECT_THAT(must(workspace().verify()).damage, SizeIs(1));
  checkpoint("shop");
  EXPECT_THAT(must(workspace().verify()).damage, IsEmpty());
  must(workspace().gc());
  EXPECT_FALSE(fs::exists(pack));
  EXPECT_THAT(must(workspace().verify()).damage, IsEmpty());
}

TEST_F(Damage, NeverReachesWhatARollbackSaves) {
  sh("mv src/large .");
  const std::string without = checkpoint("shop");
  sh("mv large src");
  flip_byte(pack, 0.5);
  rollback(without);
  must(workspace().undo("shop"));
  EXPECT_TRUE(get("src/large") == large);
}

TEST_F(Damage, NeverReachesWhatAWriteOrADeleteSaves) {
  flip_byte(pack, 0.5);
  must(resource("shop/src").remove("large"));
  must(workspace().undo("shop"));
  EXPECT_TRUE(get("src/large") == large);

  sql("shop.db", "UPDATE t SET v = randomblob(500000)");
  const std::string before = dump("shop.db");
  const std::vector<fs::path> old_packs = packs();
  checkpoint("shop/db");
  for (const fs::path& each : packs()) {
    if (std::ranges::count(old_packs, each) == 0) flip_byte(each, 0.5);
  }
  must(resource("shop/db").write("", "DELETE FROM t; VACUUM"));
  must(workspace().undo("shop"));
  EXPECT_TRUE(dump("shop.db") == before);
}

TEST_F(Damage, IsNotForgottenWhenTheIndexIsRebuilt) {
  flip_byte(pack, 0.5);
  sh("rm home/store/index.db");
  must(workspace().gc());
  checkpoint("shop");
  EXPECT_THAT(must(workspace().verify()).damage, IsEmpty());
}

TEST_F(Damage, ADamagedCheckpointCanBeForgottenAndCollected) {
  sh("rm src/large " + pack.native());
  const std::string fresh = checkpoint("shop");
  must(workspace().forget(id));
  must(workspace().gc());
  EXPECT_THAT(must(workspace().verify()).damage, IsEmpty());
  EXPECT_EQ(checkpoint("shop", true), fresh);
}

TEST_F(Gc, KeepsWhatLiesBelowALostPartOfAStepsOutcome) {
  const std::string large = random_bytes(300'000);
  put("src/large", large);
  const std::string holder = checkpoint("shop");
  sh("mv src/large . && agents checkpoint shop && ls home/store/packs >earlier");
  sh("agents run shop -- cp large src; rm src/large");
  const std::string outcome = must(workspace().steps()).at(0).after;
  must(workspace().forget(holder));
  sh("mkdir away; cd home/store/packs; mv $(ls | grep -vFf ../../../earlier) ../../../away");
  EXPECT_THAT(workspace().gc(), fails_with(kDamaged, "nothing was removed"));
  sh("mv away/* home/store/packs");
  rollback(outcome);
  EXPECT_TRUE(get("src/large") == large);
}

TEST_F(Damage, ALostCatalogDoesNotMakeEveryPackGarbage) {
  sh("rm home/catalog.db");
  EXPECT_THAT(workspace().gc(), fails_with(kDamaged, "catalog"));
  EXPECT_TRUE(fs::exists(pack));
}

TEST_F(Damage, ANewerFormatIsRefused) {
  put("home/FORMAT", "agents state format 3\n");
  EXPECT_THAT(Workspace::open(options), fails_with(kUnsupported, "upgrade agents"));
}

}  // namespace
}  // namespace agents::test
