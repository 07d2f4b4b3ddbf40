#include "support/notes_handler.hpp"
#include "support/other_connection.hpp"
#include "workspace/shop.hpp"

namespace agents::test {
namespace {

class MixedNamespace : public NamespaceTest {
 protected:
  MixedNamespace() {
    register_own_types(*this, server);
    must(workspace().add_resource(
        {.type = "notes", .name = "shop/notes", .fields = {{"token", {"hunter2"}}}}));
  }

  NotesServer server{.text = "old"};
};

TEST_F(MixedNamespace, SkipsByNameWhatIsReadOnlyOrCannotBeCheckpointed) {
  const std::string id = checkpoint("shop");
  must(workspace().add_resource({.type = "clock", .name = "shop/clock"}));
  set_read_only("shop/db");
  const CheckpointResult result = must(workspace().checkpoint({"shop"}));
  EXPECT_THAT(result.resources, ElementsAre("shop/notes", "shop/src"));
  EXPECT_THAT(result.warnings, ElementsAre(StartsWith("skipped 'shop/clock'"),
                                           "skipped 'shop/db': it is read-only"));
  set_both("1");
  EXPECT_THAT(must(workspace().rollback(id)).warnings,
              ElementsAre("skipped 'shop/db': it is read-only"));
  EXPECT_EQ(values(), "1 0");
}

TEST_F(MixedNamespace, AnUnreachableMemberFailsItWithoutShowingTheSecret) {
  server.reachable = false;
  EXPECT_THAT(workspace().checkpoint({"shop"}),
              fails_with(kIo, "'shop/notes' | cannot connect: the login with *** was"));
  EXPECT_THAT(ids(), IsEmpty());
}

TEST_F(MixedNamespace, NoMemberIsTouchedUnlessAllCanBe) {
  const std::string id = checkpoint("shop");
  set_both("1");
  server.text = "new";
  OtherConnection app(*this, "shop.db");
  app.run("BEGIN IMMEDIATE");
  EXPECT_THAT(workspace().rollback(id), fails_with(kBusy));
  EXPECT_EQ(values() + server.text, "1 1new");
}

TEST_F(MixedNamespace, AnotherMachineNeedsAgreement) {
  server.remote = true;
  const std::string id = checkpoint("shop");
  server.text = "new";
  EXPECT_THAT(workspace().rollback(id), fails_with(kConfirmationRequired, "--yes"));
  EXPECT_THAT(must(workspace().rollback(id, {.dry_run = true})).warnings,
              Contains(HasSubstr("another machine")));
  EXPECT_EQ(server.text, "new");
  must(workspace().rollback(id, {.allow_remote = true}));
  EXPECT_THAT(workspace().undo("shop"), fails_with(kConfirmationRequired));
  EXPECT_EQ(server.text, "old");
  must(workspace().undo("shop", {.allow_remote = true}));
  EXPECT_EQ(server.text, "new");
}

TEST_F(MixedNamespace, AnAbsentAbilityIsUnsupportedAndAnExceptionIsAFailure) {
  must(workspace().add_resource({.type = "clock", .name = "clock"}));
  const ResourceHandle clock = resource("clock");
  EXPECT_EQ(must(clock.read("")).data, "old");
  EXPECT_THAT(clock.write("", "x"), fails_with(kUnsupported, "not supported"));
  EXPECT_THAT(clock.remove("x"), fails_with(kUnsupported));
  EXPECT_THAT(clock.query("SELECT 1"), fails_with(kUnsupported));
  EXPECT_THAT(clock.create_checkpoint(), fails_with(kUnsupported));
  EXPECT_THAT(clock.rollback_to("abcdef"), fails_with(kUnsupported));
  EXPECT_THAT(clock.create_sandbox(), fails_with(kUnsupported));
  EXPECT_THAT(clock.list_children(""), fails_with(kInternal, "a bug in the handler"));
}

class Nesting : public NamespaceTest {
 protected:
  Nesting() {
    sh("mkdir src/data");
    sql("src/data/in.db",
        "PRAGMA journal_mode = WAL; CREATE TABLE t (v); INSERT INTO t VALUES "
        "(randomblob(300000));");
    add("sqlite", "shop/inner", "src/data/in.db");
  }

  [[nodiscard]] std::string rows() const { return sql("src/data/in.db", "SELECT count(*) FROM t"); }
};

TEST_F(Nesting, APathIsCapturedOnceInASet) {
  add("directory", "shop/twin", "src");
  OtherConnection app(*this, "src/data/in.db");
  app.run("INSERT INTO t VALUES (2)");
  const CheckpointResult saved = must(workspace().checkpoint({"shop"}));
  EXPECT_LT(saved.size, 400'000);
  EXPECT_THAT(saved.warnings, ElementsAre("skipped 'shop/twin': it is captured as 'shop/src'"));
  app.run("DELETE FROM t");
  const ChangeSet changes = must(workspace().diff(saved.checkpoint_id));
  EXPECT_EQ(changes.resources.at(1).database.tables.at(0).deleted, 2);
  EXPECT_TRUE(changes.resources.at(2).empty());
  rollback(saved.checkpoint_id);
  EXPECT_EQ(app.run("SELECT count(*) FROM t"), "2\n");
}

TEST_F(Nesting, WhatIsLeftOutIsNamed) {
  const std::string id = checkpoint("shop");
  EXPECT_THAT(must(workspace().diff(id)).notes, IsEmpty());
  const auto names_it = ElementsAre(HasSubstr("'data/in.db' is left out"));
  EXPECT_THAT(must(workspace().diff("shop/src")).notes, names_it);
  EXPECT_THAT(must(resource("shop/src").rollback_to(id)).warnings, names_it);
  add("directory", "shop/twin", "src", {"*.log"});
  EXPECT_THAT(workspace().checkpoint({"shop"}), fails_with(kConflict, "other excludes"));
}

TEST_F(Nesting, BothComeBackFromDeletionAndGoAgainOnUndo) {
  sh("chmod 750 src/data");
  const std::string before = listing("src");
  const std::string id = checkpoint("shop");
  sh("rm -r src");
  rollback(id);
  EXPECT_EQ(listing("src"), before);
  must(workspace().undo("shop"));
  EXPECT_FALSE(exists("src"));
}

TEST_F(Nesting, ReadOnlyBindsTheDirectoryAroundIt) {
  const std::string id = checkpoint("shop/src");
  sql("src/data/in.db", "DELETE FROM t");
  set_read_only("shop/inner");
  const ResourceHandle src = resource("shop/src");
  EXPECT_THAT(src.write("data/in.db", "x"), fails_with(kReadOnly, "'shop/inner'"));
  EXPECT_THAT(src.write("data/in.db-wal", "x"), fails_with(kReadOnly));
  EXPECT_THAT(src.remove("data", {.checkpoint = false}), fails_with(kReadOnly));
  must(src.write("data/other", "x"));
  rollback(id);
  EXPECT_EQ(rows(), "0\n");
  EXPECT_FALSE(exists("src/data/other"));
}

class Git : public NamespaceTest {
 protected:
  Git() {
    sh("cd src; git init -qb main; git add .; git commit -qm first; git tag v1; git pack-refs "
       "--all");
    first = head();
    id = checkpoint("shop/src");
    sh("cd src; echo 1 >a; git commit -qam second");
    second = head();
  }

  [[nodiscard]] std::string head() const { return sh("git -C src rev-parse HEAD").substr(0, 40); }

  std::string id;
  std::string first;
  std::string second;
};

TEST_F(Git, ThePreviewListsTheRefsThatMoveAndARollbackMovesThem) {
  const ResourceChanges preview =
      must(workspace().rollback(id, {.dry_run = true})).preview.resources.at(0);
  EXPECT_THAT(preview.files, SizeIs(1));
  const std::vector<RefChange>& refs = preview.repositories.at(0).refs;
  ASSERT_THAT(refs, SizeIs(2));
  EXPECT_EQ(refs[0].name + refs[0].before + refs[0].after,
            "refs/agents/kept/main-" + second.substr(0, 10) + second);
  EXPECT_EQ(refs[1].name + refs[1].before + refs[1].after, "refs/heads/main" + second + first);
  rollback(id);
  EXPECT_EQ(head(), first);
  EXPECT_EQ(sh("cd src; git fsck; git status --short"), "");  // This rewrites the index.
  must(workspace().undo("shop"));
  EXPECT_EQ(head(), second);
}

TEST_F(Git, KeepGitLeavesTheRepositoryAlone) {
  must(workspace().rollback(id, {.keep_git = true}));
  EXPECT_EQ(head(), second);
  EXPECT_EQ(get("src/a"), "0");
  must(workspace().undo("shop"));
  EXPECT_EQ(sh("git -C src status --short"), "");
}

using Sandboxes = NamespaceTest;

TEST_F(Sandboxes, LiveInTheirOwnNamespaceOutsideEveryResource) {
  add("directory", "all/here", ".");
  const std::string id = checkpoint("all");
  const std::string name = must(resource("shop/src").create_sandbox())->name();
  restart();
  const Resource clone = must(workspace().find_resource(name));
  EXPECT_THAT(name, StartsWith("sandbox/"));
  EXPECT_EQ(clone.sandbox_of, "shop/src");
  EXPECT_EQ(listing(clone.fields.at("path").text), listing("src"));
  EXPECT_TRUE(changes_since(id).empty());
  EXPECT_THAT(workspace().add_resource(
                  {.type = "file", .name = "sandbox/mine", .fields = {{"path", {path("src/a")}}}}),
              fails_with(kInvalidArgument, "reserved"));
}

}  // namespace
}  // namespace agents::test
