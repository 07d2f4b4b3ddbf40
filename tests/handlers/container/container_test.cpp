// `container.podman`, and `container.docker` on Docker's own engine.

#include <fmt/core.h>

#include "base/streams.hpp"
#include "base/text.hpp"
#include "contract/rig.hpp"
#include "handlers/container/box.hpp"
#include "handlers/container/client.hpp"
#include "handlers/container/tar.hpp"

namespace agents::test {
namespace {

Rig rig_for(const std::string& client) {
  return {.type = "container." + client,
          .make =
              [client](const World& world, const std::string& name) {
                return std::make_unique<Box>(world, client, name);
              },
          .apply = [](const World& /*world*/, const Subject& box,
                      const std::string& script) { dynamic_cast<const Box&>(box).sh(script); },
          .create = "mkdir -p /data/b; echo 1 >/data/a",
          .change = "echo 2 >>/data/a; touch /data/b/c; rm /bin/vi; echo x >>/etc/group",
          .folder = "/data/",
          .children = {"a", "b"},
          .path = "/data/a",
          .data = "written",
          .may_be_absent = false};
}

const JoinsContract joins([] { return std::vector{rig_for("docker"), rig_for("podman")}; });

class EitherClient : public OnAnEngine {};

INSTANTIATE_TEST_SUITE_P(Containers, EitherClient, testing::Values("docker", "podman"),
                         [](const auto& each) { return each.param; });

TEST_P(EitherClient, ARollbackRestoresAnyFileInTheSameContainer) {
  start();
  box->sh(kOddFiles);
  const std::string identity = GetParam() + " inspect -f '{{.Id}} {{.State.Pid}}' box";
  const std::string started = sh(identity);
  const std::string before = box->dump();
  const std::string id = checkpoint("test");
  box->sh(kHavoc);
  const std::string after = box->dump();
  const std::string replaced = rollback(id);
  EXPECT_EQ(box->dump(), before);
  rollback(replaced);
  EXPECT_EQ(box->dump(), after);
  EXPECT_EQ(sh(identity), started);
}

TEST_P(EitherClient, ARollbackBringsBackTheProgramsThatWereDeleted) {
  put("volume/kept", "1");
  start("-v $PWD/volume:/volume -v other:/other", "--volumes /volume");
  box->sh(std::string(kOddFiles) + "\necho 1 >/other/file");
  const std::string before = box->dump();
  const std::string id = checkpoint("test");
  box->sh("echo 1 >/added; echo 2 >/other/file; rm -rf /odd/folder /volume/kept /bin");
  EXPECT_THAT(it().list_children("/"), fails_with(kIo, "`sh`"));
  const std::string replaced = rollback(id);
  EXPECT_EQ(box->sh("cat /volume/kept /other/file; echo 1 >/other/file"), "12\n");
  EXPECT_EQ(box->dump(), before);
  EXPECT_THAT(workspace().rollback(replaced), fails_with(kUnsupported, "nothing was changed"));
}

TEST_P(EitherClient, AnyBytesUnderAnyName) {
  start();
  const std::vector<std::string> names = {"$(touch pwned) '*\\c", "..\xe9\\n\n", "two\nlines"};
  const std::string data = random_bytes(3'000'000);
  for (const std::string& name : names) {
    EXPECT_EQ(must(it().write("/new/" + name, data, without_checkpoint)).bytes_written,
              data.size());
    EXPECT_TRUE(must(it().read("new/" + name)).data == data);
  }
  EXPECT_EQ(must(it().list_children("/new")), names);
  put("data", data);
  EXPECT_EQ(box->sh("cat /new/two* | sha256sum"), sh("sha256sum <data"));
  EXPECT_TRUE(must(it().remove("/new/" + names[1], without_checkpoint)).existed);
  EXPECT_EQ(box->sh("find /new /pwned -type f -exec printf . ';' 2>/dev/null || :"), "..");
}

TEST_P(EitherClient, AStoppedOrMissingContainerOrClientIsAClearFailure) {
  start();
  const std::string id = checkpoint("test");
  box->engine("stop box");
  const auto stopped = fails_with(kConflict, GetParam() + " start box");
  EXPECT_THAT(it().list_children("/"), stopped);
  EXPECT_THAT(it().read("/etc/passwd"), stopped);
  EXPECT_THAT(it().write("/a", "1"), stopped);
  EXPECT_THAT(it().remove("/a", without_checkpoint), stopped);
  box->destroy();
  EXPECT_THAT(workspace().rollback(id), fails_with(kNotFound, "there is no container 'box'"));
  EXPECT_THAT(it().write("/a", "1"), fails_with(kNotFound, "there is no container 'box'"));
  const Finished without =
      run("agents=$(command -v agents); PATH=$PWD $agents resource ls test/box");
  EXPECT_EQ(without.status, 1);
  EXPECT_THAT(without.err, HasSubstr("install '" + GetParam() + "'"));
}

TEST_F(ContainerTest, ASilentClientTimesOut) {
  const Finished silent = run(R"(
    mkdir bin; printf '#!/bin/sh\nexec sleep 600\n' >bin/docker; chmod +x bin/docker
    PATH=$PWD/bin:$PATH
    agents resource add container.docker test/box --container box --timeout 1
    agents resource ls test/box)");
  EXPECT_EQ(silent.status, 1);
  EXPECT_THAT(silent.err, AllOf(HasSubstr("did not answer"), HasSubstr("--timeout")));
  EXPECT_THAT(run("agents resource add container.docker bad --container=--privileged").err,
              HasSubstr("is no container's name"));
}

// The engine's `podman` ignores the variable, so nothing is contacted.
TEST_F(ContainerTest, AnEngineOnAnotherMachineNeedsAConfirmation) {
  start();
  const Finished refused = run(R"(
    CONTAINER_HOST=tcp://127.0.0.1:1 agents rollback $(agents checkpoint test)
    export CONTAINER_HOST=ssh://me@engine.invalid/run/podman.sock
    agents resource add container.podman far/box --container box
    agents rollback $(agents checkpoint far))");
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, AllOf(HasSubstr("engine.invalid"), HasSubstr("--yes")));
}

TEST_F(ContainerTest, TheRootTheKernelAndMountsAreNeverDeleted) {
  put("volume/kept", "1");
  start("-v $PWD/volume:/srv/volume");
  box->sh("ln -s / /up");
  const std::string before = box->dump();
  for (const char* path : {"", "/", "//", ".", "/tmp/..", "../..", "/proc/1", "/up/srv", "/etc"}) {
    EXPECT_THAT(it().remove(path, without_checkpoint), fails_with(kInvalidArgument)) << path;
  }
  EXPECT_THAT(it().remove(std::string_view("/tmp\0x", 6)), fails_with(kInvalidArgument, "NUL"));
  EXPECT_THAT(it().write("/tmp", "x", without_checkpoint),
              fails_with(kInvalidArgument, "regular file"));
  EXPECT_THAT(it().read("/dev/zero"), fails_with(kInvalidArgument, "regular file"));
  EXPECT_THAT(it().read("/nothing"), fails_with(kNotFound));
  EXPECT_THAT(it().list_children("/nothing"), fails_with(kNotFound, "'/nothing'"));
  EXPECT_EQ(box->dump(), before);
  EXPECT_EQ(get("volume/kept"), "1");
}

TEST_F(ContainerTest, AWriteActsAsTheContainersUserAndACheckpointAsRoot) {
  start("--user 1000:1000");
  box->sh(
      "echo 1 >/tmp/run; chown 1000 /tmp/run; chmod 750 /tmp/run; ln -s /tmp/run /link\n"
      "chmod 700 /root; echo 1 >/root/secret");
  const std::string id = checkpoint("test");
  must(it().write("/link", "2", without_checkpoint));
  must(it().write("/tmp/new", "3", without_checkpoint));
  EXPECT_EQ(box->sh("cat /tmp/run; stat -c '%a %u' /tmp/*; ls -A /tmp"),
            "2644 1000\n750 1000\nnew\nrun\n");
  EXPECT_THAT(it().write("/etc/new", "x", without_checkpoint), fails_with(kPermissionDenied));
  EXPECT_THAT(it().write("/etc/new", "x", {.dry_run = true}), fails_with(kPermissionDenied));
  EXPECT_THAT(it().remove("/root/secret", without_checkpoint), fails_with(kPermissionDenied));
  EXPECT_THAT(it().list_children("/root"), fails_with(kPermissionDenied));
  box->sh("rm /root/secret");
  rollback(id);
  EXPECT_EQ(box->sh("stat -c %u /root/secret /tmp/run"), "0\n1000\n");
}

TEST_F(ContainerTest, WhatIsNotCoveredIsNamedAndSpared) {
  put("bound/file", "1");
  start("-v $PWD/bound:/bound -v data:/data --tmpfs /scratch", "--volumes /data --exclude '*.log'");
  box->sh("echo 1 >/data/file; ln -s /bound /link");
  const CheckpointResult saved = must(it().create_checkpoint());
  EXPECT_THAT(saved.warnings, ElementsAre(AllOf(HasSubstr("not covered"), HasSubstr("--volumes"),
                                                HasSubstr(": '/bound', '/scratch'"))));
  box->sh(
      "printf 2 | tee /data/file /bound/file /scratch/file; mkdir /new /pipes\n"
      "echo 1 >/new/a.log; echo 1 >/new/b; mkfifo /pipes/pipe");
  for (const char* path : {"/link/file", "/bound/new", "/etc/hosts", "/new/a.log"}) {
    EXPECT_THAT(it().write(path, "3"), fails_with(kConflict, "--no-checkpoint")) << path;
  }
  EXPECT_THAT(it().remove("/new"), fails_with(kConflict, "'/new/a.log'"));
  EXPECT_THAT(it().remove("/pipes"), fails_with(kConflict, "'/pipes/pipe'"));
  must(it().write("/etc/hosts", "# mine\n", without_checkpoint));
  rollback(saved.checkpoint_id);
  EXPECT_EQ(box->sh("cat /data/file /bound/file /scratch/file /etc/hosts; echo /new/* /pipes/*"),
            "1\n22# mine\n/new/a.log /pipes/pipe\n");

  box->sh("rm /link; mkfifo /link");
  for (const bool dry_run : {true, false}) {
    EXPECT_THAT(workspace().rollback(saved.checkpoint_id, {.dry_run = dry_run}),
                fails_with(kConflict, "in the way"));
  }
  sh("agents resource add container.podman test/box --update --volumes /bound/inner");
  EXPECT_THAT(it().create_checkpoint(), fails_with(kInvalidArgument, "inside the mount '/bound'"));
  EXPECT_THAT(run("agents doctor").out, AllOf(HasSubstr("not restorable"), HasSubstr("'/bound'")));
}

TEST_F(ContainerTest, TheDoctorForeseesWhatACheckpointLeavesOut) {
  put("volume/kept", "1");
  start("-v $PWD/volume:/srv/volume -v $PWD/volume:/srv/unwanted", "--exclude /srv/unwanted");
  const auto foreseen = [&] {
    std::vector<std::string> lines;
    const Diagnosis diagnosis = must(workspace().doctor()).at(0);
    std::ranges::transform(diagnosis.findings, std::back_inserter(lines), &Finding::problem);
    return lines;
  };
  const auto left_out = [&] {
    checkpoint("test");
    return must(workspace().log()).at(0).members.at(0).not_covered;
  };
  box->sh("mkfifo /pipe");
  EXPECT_THAT(foreseen(), AllOf(SizeIs(2), testing::Eq(left_out())));
  box->sh("rm /pipe");
  box->engine("stop -t 0 box");
  EXPECT_THAT(foreseen(), AllOf(SizeIs(1), testing::Eq(left_out())));
  box->engine("start box");
  box->sh("rm /bin/rm");
  EXPECT_THAT(foreseen(), Contains(HasSubstr("has no `rm`")));
}

TEST_F(ContainerTest, ABindMountDoesNotOpenTheStateFolderOrAReadOnlyResource) {
  put("reference/file", "1");
  add("directory", "other/reference", "reference");
  set_read_only("other/reference");
  start("-v $PWD:/host", "--volumes /host");
  const std::string id = checkpoint("test");
  EXPECT_THAT(it().read("/host/home/anything"), fails_with(kPermissionDenied, "state folder"));
  EXPECT_THAT(it().write("/host/reference/file", "2", without_checkpoint), fails_with(kReadOnly));
  EXPECT_EQ(must(it().read("/host/reference/file")).data, "1");
  put("reference/file", "2");
  put("added", "1");
  rollback(id);
  EXPECT_FALSE(exists("added"));
  EXPECT_EQ(get("reference/file"), "2");
  sh("agents verify");
}

// The sleep only ages the files: a younger one is always read again.
TEST_F(ContainerTest, OnlyChangedFilesAreReadEvenIfTheirSizeAndTimeAreKept) {
  start();
  box->sh(R"(
    echo 1 >/tmp/file; touch -r /etc/group /tmp/file
    rm /bin/tar; printf '#!/bin/sh\necho "$@" >/dev/shm/read; exec busybox tar "$@"' >/bin/tar
    chmod +x /bin/tar; sleep 3)");
  const std::string id = checkpoint("test");
  box->sh("echo 2 >/tmp/file; touch -r /etc/group /tmp/file");
  const ResourceChanges changes = changes_since(id);
  ASSERT_THAT(changes.files, SizeIs(1));
  EXPECT_EQ(changes.files[0].path, "tmp/file");
  EXPECT_THAT(changes.files[0].patch, HasSubstr("-1\n+2\n"));
  EXPECT_EQ(box->sh("cat /dev/shm/read"), "-cf - /tmp/file\n");
}

TEST_F(ContainerTest, ALargeFileIsReadThroughTheEngine) {
  start("-v other:/other", "--volumes /other");
  box->sh(R"(
    rm /bin/tar; printf '#!/bin/sh\necho "$@" >>/dev/shm/read; exec busybox tar "$@"' >/bin/tar
    chmod +x /bin/tar
    for file in /large /other/large; do
      truncate -s 64M $file; echo $file >>$file; chown 1000:1000 $file; chmod 640 $file
    done)");
  const std::string before = box->dump();
  const std::string id = checkpoint("test");
  box->sh("rm /large; printf x | dd of=/other/large conv=notrunc");
  rollback(id);
  EXPECT_THAT(box->sh("cat /dev/shm/read; rm /dev/shm/read"), Not(HasSubstr("large")));
  EXPECT_EQ(box->dump(), before);
}

TEST_P(EitherClient, WorksWithGnuProgramsToo) {
  start();
  box->install_gnu();
  box->sh(kOddFiles);
  const std::string before = box->dump();
  const WriteResult written = must(it().write("/odd/latin\xe9", "new"));
  EXPECT_THAT(written.warnings, IsEmpty());
  EXPECT_EQ(must(it().read("/odd/latin\xe9")).data, "new");
  EXPECT_THAT(must(it().list_children("/odd")), AllOf(SizeIs(17), Contains("two\nlines")));
  EXPECT_THAT(it().read("/nothing"), fails_with(kNotFound));
  box->sh(kHavoc);
  rollback(written.checkpoint_id);
  EXPECT_EQ(box->dump(), before);
}

TEST_F(ContainerTest, RunsDryRunsAndSetsOnTheCommandLine) {
  start();
  put("src/file", "1");
  add("directory", "test/src", "src");
  const std::string before = box->dump();
  EXPECT_THAT(sh("agents resource write test/box:/new/file --data hello --dry-run"),
              AllOf(HasSubstr("new/file"), HasSubstr("+hello")));
  EXPECT_THAT(sh("agents resource delete test/box:/etc/os-release --dry-run"),
              HasSubstr("-ID=busybox"));
  EXPECT_THAT(must(workspace().log()), IsEmpty());
  const Finished failed = run(R"(agents run test --rollback-on-failure -- \
                                   sh -c 'rm src/file; podman exec box rm /etc/group; exit 7')");
  EXPECT_EQ(failed.status, 7);
  EXPECT_EQ(box->dump(), before);
  EXPECT_EQ(get("src/file"), "1");

  EXPECT_EQ(sh("agents resource read test/box:/etc/os-release"), "ID=busybox\n");
  EXPECT_EQ(sh("agents resource ls test/box:/etc/group"), "group\n");
  EXPECT_EQ(run("agents resource ls test/box:/etc /tmp").status, 2);
  EXPECT_EQ(run("agents resource delete test/box").status, 2);
  EXPECT_EQ(run("agents resource delete test/box:").status, 1);
}

TEST_P(EitherClient, ASandboxIsAContainerOfItsOwnWhoseChangesMerge) {
  start("--label com.example.route=live -v data:/data -v other:/other", "--volumes /data");
  box->sh("echo 1 | tee /data/file /other/file /tmp/both");
  const Finished created = run("agents sandbox create test/box");
  EXPECT_EQ(created.out, "sandbox/box\n");
  EXPECT_THAT(created.err, AllOf(HasSubstr("'/other'"), Not(HasSubstr("not exact"))));
  const std::string copy = must(workspace().find_resource("sandbox/box")).address;
  EXPECT_EQ(box->engine("ps --filter label=com.example.route=live --format '{{.Names}}'"), "box\n");
  EXPECT_EQ(box->engine("exec " + copy +
                        " sh -c 'cat /data/file; ls /other; echo 2 >/data/file'\n"
                        "agents resource write sandbox/box:/tmp/both --data 2 --no-checkpoint"),
            "1\n");
  EXPECT_THAT(sh("agents sandbox diff box --stat"), HasSubstr("2 files"));

  EXPECT_EQ(box->sh("cat /data/file; echo 3 | tee /tmp/both /tmp/meanwhile"), "1\n3\n");
  EXPECT_THAT(workspace().commit_sandbox("box"), fails_with(kConflict, "tmp/both"));
  box->sh("echo 1 >/tmp/both");
  EXPECT_TRUE(must(workspace().commit_sandbox("box")).discarded);
  EXPECT_EQ(box->sh("cat /data/file /tmp/both /tmp/meanwhile /other/file"), "2\n23\n1\n");
  EXPECT_EQ(box->engine("ps -a --format '{{.Names}}'") +
                box->engine("images -a --format '{{.Repository}}'"),
            "box\nlocalhost/busybox\n");
}

class DockersClientOnPodman : public ContainerTest {
  [[nodiscard]] std::string engine_kind() const override { return "docker_on_podman"; }
};

// There, all that is copied in goes to the container's user.
TEST_F(DockersClientOnPodman, ARollbackRestoresAnyFileWithItsOwner) {
  start();
  box->sh(kOddFiles);
  const std::string before = box->dump();
  const std::string id = checkpoint("test");
  box->sh(kHavoc);
  rollback(id);
  EXPECT_EQ(box->dump(), before);
}

namespace container = handlers::container;

std::string archive_of(const container::TarMember& member) {
  std::string bytes;
  container::TarWriter writer(append_to(bytes));
  must(writer.add(member));
  must(writer.write(std::string(member.size, 'c')));
  must(writer.finish());
  return bytes;
}

TEST(ContainerArchive, ACutOrGarbledOneIsAFailureAndNotAShorterOne) {
  const container::TarMember written{.path = std::string(300, 'p'),
                                     .permissions = {04755, 4'000'000'000, 7},
                                     .size = 3,
                                     .attributes = {{"user.a b", std::string("\0\n", 2)}}};
  const std::string whole = archive_of(written);
  container::TarReader reader(source_of(std::string_view(whole).substr(0, whole.size() - 1024)));
  const auto read = must(reader.next()).value_or(container::TarMember());
  EXPECT_EQ(read.path, written.path);
  EXPECT_EQ(read.permissions, written.permissions);
  EXPECT_EQ(read.attributes, written.attributes);
  EXPECT_THAT(reader.next(), fails_with(kIo, "breaks off"));
  const std::string garbled = replace_all(whole, "LongLink", "LongLint");
  EXPECT_THAT(container::TarReader(source_of(garbled)).next(), fails_with(kIo, "malformed"));
}

using ContainerArchives = WorldTest;

TEST_F(ContainerArchives, NamesKeepTheirBytesInAnyLocale) {
  const std::vector<std::string> names = {"caf\xe9", "e\u0301", "\u00e9"};
  for (const std::string& name : names) put("files/" + name, "");
  sh("cd files; LC_ALL=C.UTF-8 tar --format=pax -cf ../archive -- *");
  const std::string bytes = get("archive");
  locale_t before = ::uselocale(::newlocale(LC_ALL_MASK, "C.UTF-8", nullptr));
  container::TarReader reader(source_of(bytes));
  std::vector<std::string> read;
  while (const auto member = reader.next().value_or(std::nullopt)) read.push_back(member->path);
  ::freelocale(::uselocale(before));
  EXPECT_THAT(read, testing::UnorderedElementsAreArray(names));
}

TEST(ContainerCommands, ManyPathsAreSplitInOrder) {
  container::Words paths;
  for (int i = 0; i < 20'000; ++i)
    paths.push_back(fmt::format("/{:099}{}", i, i == 7 ? "\xe9" : ""));
  container::Words joined;
  for (const container::Words& batch : container::in_batches({"rm"}, paths)) {
    EXPECT_EQ(batch.front(), "rm");
    EXPECT_LT(join(batch, " ").size(), 300'000U);
    joined.insert(joined.end(), batch.begin() + 1, batch.end());
  }
  EXPECT_TRUE(joined == paths);
}

}  // namespace
}  // namespace agents::test
