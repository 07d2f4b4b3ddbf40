// Containers whose programs go on writing.

#include "handlers/container/box.hpp"
#include "tree/steps.hpp"

namespace agents::test {
namespace {

class BusyContainer : public OnAnEngine {
 protected:
  // Runs a command after each of a capture's reads.
  void after_each_read(const std::string& command) const {
    box->sh("rm /bin/tar; cat >/bin/tar <<'END'\n#!/bin/sh\nbusybox tar \"$@\" || exit\n" +
            std::string("[ ! -e /dev/shm/armed ] || [ $1 != -cf ] || { ") + command +
            "; }\nEND\nchmod +x /bin/tar");
  }
};

INSTANTIATE_TEST_SUITE_P(Containers, BusyContainer, testing::Values("docker", "podman"),
                         [](const auto& each) { return each.param; });

TEST_P(BusyContainer, AWriterKeepsTheFilesThatItHasOpen) {
  start("--tmpfs /scratch", "--volumes /scratch");
  box->install_gnu();
  box->sh(
      "echo old | tee /tmp/log /scratch/log; chmod 666 /tmp/log /scratch/log; mkfifo -m 666 "
      "/dev/shm/go");
  const std::string id = checkpoint("test");
  box->engine(R"(exec -d --user 1000 box sh -c 'mkdir -m 700 /tmp/new; cd /tmp/new; touch idle
    exec 3>>/tmp/log 4>>/scratch/log 5>>log; echo a >&3; echo a >&4; echo >/dev/shm/go
    read line </dev/shm/go; echo b >&3; echo b >&4; echo b >&5; echo >/dev/shm/go')");
  box->sh("cat /dev/shm/go");
  EXPECT_THAT(must(workspace().rollback(id)).warnings,
              Contains(AllOf(HasSubstr("not removed"), HasSubstr("'/tmp/new/log'"))));
  EXPECT_EQ(
      box->sh("echo >/dev/shm/go; read line </dev/shm/go; cat /tmp/log /scratch/log /tmp/new/*\n"
              "stat -c '%n %a %u' /tmp/new /tmp/new/*"),
      "old\nb\nold\nb\nb\n/tmp/new 700 1000\n/tmp/new/log 644 1000\n");
}

TEST_P(BusyContainer, AWriteADeleteAndARevertHoldOnlyTheirOwnChanges) {
  start();
  box->sh("printf old >/tmp/a; ln /tmp/a /tmp/twin; ln -s /tmp/a /tmp/link");
  const auto other = [&] { box->sh("echo line >>/tmp/log"); };
  const std::string id = write_beside(it(), "/tmp/link", other);
  EXPECT_THAT(paths_of_step(*this, id), ElementsAre("tmp/a", "tmp/twin"));
  BeforeWriting writer(other);
  const RollbackResult result = must(workspace().revert({id}, {}, writer.context()));
  EXPECT_THAT(result.warnings, IsEmpty());
  EXPECT_THAT(paths_of_step(*this, result.step_id), ElementsAre("tmp/a", "tmp/twin"));
  EXPECT_EQ(box->sh("cat /tmp/twin /tmp/log"), "oldline\nline\n");
  EXPECT_THAT(paths_of_step(*this, remove_beside(it(), "/tmp/link", other)),
              ElementsAre("tmp/link"));
}

TEST_P(BusyContainer, LinesMergeAndPathsAreTheContainers) {
  start();
  box->sh("seq 3 | tee /tmp/a /tmp/b");
  const std::string start = checkpoint("test");
  const std::string id = as_step(*this, "test", [&] { box->sh("sed -i 1d /tmp/a; mkdir /new"); });
  box->sh("echo 4 | tee -a /tmp/a /tmp/b /new/good");
  must(workspace().revert({id}));
  must(workspace().rollback(start, {.selection = {.paths = {"/tmp/b"}}}));
  EXPECT_EQ(box->sh("cat /tmp/a /tmp/b /new/good | tr -d '\\n'"), "12341234");
}

TEST_P(BusyContainer, WhatIsWrittenAfterThePresentWasSavedStays) {
  start();
  after_each_read("echo x | tee -a /tmp/log /tmp/new /tmp/other >/dev/null");
  box->sh("echo old >/tmp/log");
  const std::string id = checkpoint("test");
  box->sh("head -c 200000 /dev/urandom >>/tmp/log; touch /tmp/new /tmp/idle /dev/shm/armed");
  EXPECT_THAT(must(workspace().rollback(id)).warnings, Contains(HasSubstr("during the rollback")));
  EXPECT_EQ(box->sh("ls /tmp; uniq /tmp/log"), "log\nnew\nother\nold\nx\n");
  EXPECT_EQ(box->sh("grep -c x /tmp/log; grep -c x /tmp/new"),
            box->sh("wc -l </tmp/other; wc -l </tmp/other"));
}

TEST_P(BusyContainer, AFileThatIsRewrittenAfterItWasSavedStopsTheRollback) {
  start();
  after_each_read("echo rewritten >/tmp/file");
  box->sh("echo 1 >/tmp/file");
  const std::string id = checkpoint("test");
  box->sh("echo 2 >/tmp/file; touch /dev/shm/armed");
  EXPECT_THAT(workspace().rollback(id), fails_with(kConflict, "'/tmp/file' has just been changed"));
  EXPECT_EQ(box->sh("cat /tmp/file"), "rewritten\n");
}

// It writes each byte of its input to the start of the files, and echoes it.
constexpr const char* kMapper = R"(
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
int main(int count, char** paths) {
  char *maps[8], byte;
  for (int i = 1; i < count; ++i)
    maps[i] = mmap(0, 1, PROT_READ | PROT_WRITE, MAP_SHARED, open(paths[i], O_RDWR), 0);
  while (read(0, &byte, 1) == 1) {
    for (int i = 1; i < count; ++i) *maps[i] = byte;
    write(1, &byte, 1);
  }
})";

// The sleep only ages the files: a younger one is always read again.
TEST_P(BusyContainer, AWriteThroughAMappingIsSeen) {
  start("-v data:/data --tmpfs /scratch", "--volumes /data,/scratch");
  put("mapper.c", kMapper);
  sh("cc -static -w -o mapper mapper.c");
  box->engine("cp mapper box:/bin/");
  box->sh(
      "printf 0 | tee /tmp/m /data/m /scratch/m; chown 1000 /*/m; mkfifo -m 666 /dev/shm/in "
      "/dev/shm/out");
  box->engine("exec -d --user 1000 box sh -c 'exec mapper /*/m <>/dev/shm/in 1<>/dev/shm/out'");
  box->sh("printf 1 >/dev/shm/in; head -c 1 /dev/shm/out; sleep 3");
  const std::string id = checkpoint("test");
  box->sh("printf 2 >/dev/shm/in; head -c 1 /dev/shm/out");
  EXPECT_THAT(changes_since(id).files, SizeIs(3));
  rollback(id);
  EXPECT_EQ(box->sh("cat /*/m"), "111");
}

}  // namespace
}  // namespace agents::test
