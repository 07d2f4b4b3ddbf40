#include <thread>

#include "support/notes_handler.hpp"
#include "workspace/shop.hpp"

namespace agents::test {
namespace {

using ManualAndAutomatic = NamespaceTest;

TEST_F(ManualAndAutomatic, AHookReusesAnUnchangedIdAndNeverHidesDamage) {
  const std::string manual = checkpoint("shop");
  sh("touch src/a");
  EXPECT_EQ(checkpoint("shop", true), manual);
  EXPECT_NE(checkpoint("shop/db", true), manual);  // Rolling that one back would restore more.
  sh("rm shop.db");
  const std::string hooked = checkpoint("shop", true);
  EXPECT_NE(hooked, manual);
  EXPECT_EQ(checkpoint("shop", true), hooked);
  must(resource("shop/src").write("a", "1"));
  const ChangeSet changes = must(workspace().diff("shop"));
  EXPECT_EQ(changes.from, manual);
  EXPECT_EQ(changes.resources.at(0).after, Condition::kAbsent);
  EXPECT_TRUE(must(workspace().log()).at(0).automatic);
}

TEST_F(ManualAndAutomatic, EachResourceIsComparedWithItsOwnLatestManualCheckpoint) {
  EXPECT_THAT(workspace().diff("shop"), fails_with(kNotFound, "no manual checkpoint"));
  const std::string first = checkpoint("shop");
  set_both("1");
  const std::string second = checkpoint("shop/src");
  const ChangeSet changes = must(workspace().diff("shop"));
  EXPECT_EQ(changes.from, second);
  EXPECT_THAT(changes.notes, ElementsAre(HasSubstr(first)));
  EXPECT_FALSE(changes.resources.at(0).empty());
  EXPECT_TRUE(changes.resources.at(1).empty());
}

using Ids = NamespaceTest;

TEST_F(Ids, APrefixOfSixWillDoUnlessItIsAmbiguous) {
  const std::string id = checkpoint("shop");
  EXPECT_EQ(must(workspace().diff(id.substr(0, 6))).from, id);
  EXPECT_THAT(workspace().diff(id.substr(0, 5)), fails_with(kAmbiguous));
  add("file", id.substr(0, 7), "src/a");
  EXPECT_THAT(workspace().diff(id.substr(0, 7)),
              fails_with(kAmbiguous, "both a checkpoint and resources"));
  sql("home/catalog.db", ".dbconfig enable_trigger off\nUPDATE checkpoints SET id = '" +
                             id.substr(0, 6) + "zzzzzz' WHERE id = '" + checkpoint("shop") +
                             "'; UPDATE checkpoints SET id = replace(id, 'z', '0');");
  EXPECT_THAT(workspace().rollback(id.substr(0, 6)), fails_with(kAmbiguous, "both start with it"));
}

TEST_F(Ids, TwoCheckpointsCompareWithoutTheResources) {
  const std::string first = checkpoint("shop");
  set_both("1");
  const std::string second = checkpoint("shop");
  sh("rm -r shop.db src");
  must(workspace().remove_resource("shop/db"));
  const ChangeSet changes = must(workspace().diff(first, second, {.resources = {"shop/db"}}));
  ASSERT_THAT(changes.resources, SizeIs(1));
  EXPECT_EQ(changes.resources[0].database.tables.at(0).updated, 1);
}

using Undo = NamespaceTest;

TEST_F(Undo, WalksFurtherBackEachTimeAndCanBeReversed) {
  const std::string start = checkpoint("shop");
  must(resource("shop/db").write("", "UPDATE t SET v = 1"));
  must(resource("shop/src").write("a", "2"));
  rollback(start);
  for (const char* expected : {"1 2", "1 0"}) {
    must(workspace().undo("shop"));
    EXPECT_EQ(values(), expected);
  }
  const RollbackResult last = must(workspace().undo("shop"));
  EXPECT_EQ(last.undone, "write");
  EXPECT_EQ(values(), "0 0");
  EXPECT_THAT(workspace().undo("shop"), fails_with(kNotFound, "nothing to undo"));
  rollback(last.replaced_checkpoint_id);
  EXPECT_EQ(values(), "1 0");
}

TEST_F(Undo, ConflictsWithALaterChangeOfTheSameRow) {
  must(resource("shop/db").write("", "UPDATE t SET v = 1"));
  set_both("2");
  EXPECT_THAT(workspace().undo("shop", {.dry_run = true}), fails_with(kConflict));
  EXPECT_THAT(workspace().undo("shop"), fails_with(kConflict, "--on-conflict"));
  EXPECT_EQ(values(), "2 2");
  sql("shop.db", "UPDATE t SET v = 1; VACUUM;");
  must(workspace().undo("shop"));
  EXPECT_EQ(values(), "0 2");
}

TEST_F(Undo, TakesBackOnlyTheSelectedPartOfARollback) {
  const std::string id = checkpoint("shop");
  set_both("1");
  rollback(id);
  must(workspace().undo("shop/src"));
  EXPECT_EQ(values(), "0 1");
  must(workspace().undo("shop"));
  EXPECT_EQ(values(), "1 1");
}

TEST_F(Undo, DoesNotTakeBackWhatHappenedWhileTheInputArrived) {
  sh("(sleep 0.3; sqlite3 shop.db 'UPDATE t SET v = 1'; echo 'DELETE FROM t') | agents resource "
     "write shop/db");
  must(workspace().undo("shop"));
  EXPECT_EQ(values(), "1 0");
}

using Identity = NamespaceTest;

TEST_F(Identity, ARollbackRefusesAResourceThatPointsElsewhere) {
  const std::string id = checkpoint("shop");
  put("other/b", "other");
  set_both("1");
  sh("mv src moved; ln -s other src");
  EXPECT_THAT(workspace().rollback(id), fails_with(kConflict, "--to-new-location"));
  must(workspace().add_resource({.type = "directory",
                                 .name = "shop/src",
                                 .fields = {{"path", {path("other")}}},
                                 .update = true}));
  EXPECT_THAT(workspace().rollback(id), fails_with(kConflict, "now points to"));
  EXPECT_EQ(values(), "1 ");
  must(workspace().rollback(id, {.to_new_location = true}));
  EXPECT_EQ(sh("ls other"), "a\n");
}

TEST_F(Identity, RemoveKeepsCheckpointsAndAReusedNameDoesNotInheritThem) {
  const std::string id = checkpoint("shop/src");
  must(workspace().remove_resource("shop/src"));
  set_both("1");
  add("directory", "shop/src", "src");
  EXPECT_THAT(ids(), ElementsAre(id));
  EXPECT_THAT(ids("shop/src"), IsEmpty());
  EXPECT_THAT(workspace().diff("shop/src"), fails_with(kNotFound));
  EXPECT_THAT(workspace().rollback(id), fails_with(kNotFound, "was removed"));
  EXPECT_THAT(resource("shop/src").rollback_to(id), fails_with(kNotFound));
  EXPECT_EQ(values(), "1 1");
  must(workspace().rollback(id, {.to_new_location = true}));
  EXPECT_EQ(values(), "1 0");
}

class Unfinished : public NamespaceTest {
 protected:
  Unfinished() {
    register_own_types(*this, server);
    must(workspace().add_resource({.type = "notes", .name = "shop/notes"}));
    target = checkpoint("shop");
    set_both("1");
    server.text = "new text";
    server.breaks_midway = true;
    EXPECT_THAT(workspace().rollback(target), fails_with(kIo, "the rollback is unfinished"));
    server.breaks_midway = false;
  }

  NotesServer server{.text = "old text"};
  std::string target;
};

TEST_F(Unfinished, IsReportedAndKeptAndRepeatingFinishesIt) {
  const UnfinishedRollback found = must(workspace().unfinished_rollbacks()).at(0);
  EXPECT_EQ(found.finish_command, "agents rollback " + target);
  EXPECT_THAT(run("agents resource list").err,
              HasSubstr("is unfinished: finish it with `agents rollback " + target));
  EXPECT_THAT(resource("shop/src").write("a", "x"), fails_with(kConflict, "middle of a rollback"));
  EXPECT_THAT(workspace().forget(target), fails_with(kConflict));
  checkpoint("shop");
  EXPECT_THAT(must(workspace().gc({.keep_last = 1})).removed_checkpoints, IsEmpty());

  EXPECT_EQ(rollback(target), found.replaced_checkpoint_id);
  EXPECT_EQ(values() + server.text, "0 0old text");
  EXPECT_THAT(must(workspace().unfinished_rollbacks()), IsEmpty());
  must(workspace().undo("shop"));
  EXPECT_EQ(values() + server.text, "1 1new text");
}

TEST_F(Unfinished, CanBeUndoneInsteadAndSoCanAnInterruptedUndoBeRepeated) {
  server.breaks_midway = true;
  EXPECT_THAT(workspace().undo("shop"), fails_with(kIo, "to finish it, run: agents undo shop"));
  server.breaks_midway = false;
  must(workspace().undo("shop"));
  EXPECT_EQ(values() + server.text, "1 1new text");
  EXPECT_THAT(must(workspace().unfinished_rollbacks()), IsEmpty());
}

using Threads = NamespaceTest;

TEST_F(Threads, WorkOnDifferentResourcesAtOnce) {
  const auto work = [&](const std::string& name, const std::string& file, const std::string& data) {
    for (int i = 0; i < 15; ++i) {
      EXPECT_TRUE(resource(name).write(file, data).has_value());
      EXPECT_TRUE(workspace().undo(name).has_value());
    }
  };
  {
    const std::jthread database(work, "shop/db", "", "UPDATE t SET v = 1");
    const std::jthread files(work, "shop/src", "a", "1");
    for (int i = 0; i < 5; ++i) must(workspace().gc({.keep_last = 1}));
  }
  EXPECT_EQ(values(), "0 0");
  EXPECT_THAT(must(workspace().verify()).damage, IsEmpty());
}

}  // namespace
}  // namespace agents::test
