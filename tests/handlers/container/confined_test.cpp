// Rollbacks of containers that are hardened, have a tmpfs, or do not run.

#include "handlers/container/box.hpp"

namespace agents::test {
namespace {

class Confined : public OnAnEngine {
 protected:
  // Changes the container, and expects a rollback and its undo to be exact.
  void expect_round_trip(const std::function<void()>& change) {
    const std::string before = box->dump();
    const std::string id = checkpoint("test");
    change();
    const std::string after = box->dump();
    ASSERT_NE(after, before);
    EXPECT_THAT(must(workspace().rollback(id)).warnings,
                Each(HasSubstr("--volumes does not list")));
    EXPECT_EQ(box->dump(), before);
    must(workspace().undo("test"));
    EXPECT_EQ(box->dump(), after);
  }

  [[nodiscard]] std::string state() const {
    return box->engine("inspect -f '{{.State.Status}}' box");
  }
};

INSTANTIATE_TEST_SUITE_P(Containers, Confined, testing::Values("docker", "podman"),
                         [](const auto& each) { return each.param; });

constexpr const char* kFillBoth = R"(
  for top in /data /scratch; do
    cd $top; mkdir -p folder private/deep fixed; echo 1 | tee changed gone swapped folder/a private/deep/a fixed/a
    ln changed twin; ln -s gone link; chmod 600 private/deep/a; chmod 700 private; chmod 555 fixed
  done)";
constexpr const char* kChangeBoth = R"(
  for top in /data /scratch; do
    cd $top; rm -r gone swapped folder link; mkdir -p swapped new/deep; chmod u+w fixed
    echo 2 | tee changed folder swapped/a new/deep/a private/deep/a private/b fixed/b
    chmod 500 fixed new/deep
  done)";

TEST_P(Confined, ATmpfsAndAVolumeUnderAReadOnlyRootAreRestored) {
  start("--read-only -v data:/data --tmpfs /scratch", "--volumes /data,/scratch");
  box->sh(kFillBoth);
  expect_round_trip(
      [&] { box->sh(std::string(kChangeBoth) + "; chown 7:8 /data /scratch; chmod 711 /data"); });
}

TEST_P(Confined, AUsersFilesAreRestoredThoughRootHasNoCapabilities) {
  start("--user 1000:1000 --cap-drop ALL -v data:/data --tmpfs /scratch:mode=1777",
        "--volumes /data,/scratch");
  box->from_outside("chown 1000:1000 data; chmod 700 data");
  box->sh(std::string(kFillBoth) + "; echo 1 >/tmp/mine", "1000:1000");
  expect_round_trip([&] {
    box->sh(std::string(kChangeBoth) + "; echo 2 | tee /tmp/mine /tmp/new", "1000:1000");
    box->from_outside("echo 1 >added; echo 2 >>etc/group");
  });
}

TEST_P(Confined, NothingIsDeletedOrCutShortIfTheOldFilesDoNotFit) {
  start("--tmpfs /scratch:size=1m", "--volumes /scratch");
  box->sh("head -c 600000 /dev/urandom >/scratch/file");
  const std::string id = checkpoint("test");
  box->sh("echo 1 | tee /scratch/file /tmp/new; head -c 600000 /dev/urandom >/scratch/other");
  const std::string before = box->dump();
  EXPECT_THAT(workspace().rollback(id), fails_with(kIo, "No space left"));
  EXPECT_EQ(box->dump(), before);
}

TEST_P(Confined, ATmpfsThatCannotBeReadIsNamedAndLeftAlone) {
  start("--tmpfs /scratch", "--volumes /scratch");
  box->sh("echo 1 >/scratch/file");
  const std::string id = checkpoint("test");
  box->sh("echo 2 >/scratch/file; rm /bin/tar");
  EXPECT_THAT(must(workspace().rollback(id)).warnings,
              Contains(HasSubstr("'/scratch' was not restored")));
  EXPECT_EQ(box->sh("cat /scratch/file"), "2\n");
  rollback(id);
  EXPECT_EQ(box->sh("cat /scratch/file"), "1\n");
}

// It notes each start in a mount that is not covered.
constexpr const char* kFragileProgram =
    "sh -c 'echo >>/log/starts; ! ls /etc/*.bad /data/*.bad 2>/dev/null | grep . && exec sleep "
    "3600'";

TEST_P(Confined, OneThatNoLongerStartsIsRestoredWithoutRunningItsProgram) {
  sh("mkdir log");
  start("-v /data -v $PWD/log:/log", "--volumes /data", kFragileProgram);
  box->sh(
      "mkdir /data/own /etc/swapped; echo 1 | tee /data/own/a /data/b; ln /data/b /data/twin; "
      "chown -R 1000:7 /data/own");
  const std::string before = box->dump();
  const std::string id = checkpoint("test");
  box->sh(
      "rmdir /etc/swapped; touch /etc/a.bad /data/a.bad /etc/swapped; chown 5 /data; rm -r "
      "/data/own /bin");
  box->engine("stop box");
  EXPECT_NE(run(box->client() + " start box").status, 0);

  EXPECT_THAT(changes_since(id).files, Contains(testing::Field(&FileChange::path, "etc/a.bad")));
  rollback(id);
  EXPECT_EQ(state(), "exited\n");
  EXPECT_EQ(get("log/starts"), "\n");
  EXPECT_TRUE(changes_since(id).empty());
  const std::string while_stopped = checkpoint("test");
  box->engine("start box");
  sh("until [ $(wc -l <log/starts) = 2 ]; do sleep 0.1; done; echo >log/starts");
  EXPECT_EQ(box->dump(), before);
  EXPECT_TRUE(changes_since(while_stopped).empty());
}

TEST_P(Confined, AStoppedOneWithAReadOnlyRootGetsItsVolumeBack) {
  start("--read-only --user 1000 --cap-drop ALL -v data:/data --tmpfs /scratch",
        "--volumes /data,/scratch");
  box->from_outside("chown 1000 data");
  box->sh("echo 1 >/data/kept", "1000");
  const std::string id = checkpoint("test");
  box->sh("mv /data/kept /data/moved", "1000");
  box->engine("stop box");
  rollback(id);
  box->engine("start box");
  EXPECT_EQ(box->sh("stat -c '%n %u' /data/*"), "/data/kept 1000\n");
}

TEST_P(Confined, OneThatAStopWouldRemoveIsNotStarted) {
  start();
  const std::string id = checkpoint("test");
  box->destroy();
  box->engine("create --rm --name box localhost/busybox sleep 3600");
  put("new", "1");
  box->engine("cp new box:/new");
  EXPECT_THAT(workspace().rollback(id), fails_with(kUnsupported, "--rm"));
  EXPECT_TRUE(box->exists());
}

class RestartingOnDocker : public ContainerTest {
  [[nodiscard]] std::string engine_kind() const override { return "docker"; }
};

TEST_F(RestartingOnDocker, AContainerInACrashLoopRunsAgainAfterARollback) {
  sh("mkdir log");
  start("--restart always -v $PWD/log:/log", {}, kFragileProgram);
  const std::string id = checkpoint("test");
  box->sh("touch /etc/a.bad");
  box->engine("restart box");
  // By then it waits for seconds between two tries.
  sh("until [ $(wc -l <log/starts) -ge 7 ] && docker ps | grep -q Restarting; do sleep 0.1; done");
  rollback(id);
  EXPECT_EQ(box->sh("ls /etc | grep -c bad || :"), "0\n");
}

}  // namespace
}  // namespace agents::test
