// `container.devcontainer`, with the real command on Podman.

#include "contract/rig.hpp"
#include "handlers/container/engine.hpp"
#include "tree/steps.hpp"

namespace agents::test {
namespace {

class Project final : public PathSubject {
 public:
  // `more` are further members of its configuration, each after a comma.
  Project(const World& world, const std::string& name, const std::string& more = {})
      : PathSubject(world, name) {
    world.put(name + "/.devcontainer/devcontainer.json",
              R"({"image": "localhost/busybox", "userEnvProbe": "none")" + more + "}");
  }

  [[nodiscard]] FieldValues fields() const override {
    return {{"workspace_folder", {location()}}, {"docker_path", {"podman"}}};
  }

 private:
  std::shared_ptr<Engine> engine_ = Engine::of("podman");
};

const JoinsContract devcontainer_joins([] {
  return std::vector<Rig>{
      {.type = "container.devcontainer",
       .make = [](const World& world,
                  const std::string& name) { return std::make_unique<Project>(world, name); },
       .create = "mkdir -p $1/src/b; echo 1 >$1/src/a",
       .change = "echo 2 >>$1/src/a; touch $1/src/b/c",
       .folder = "src/",
       .children = {"a", "b"},
       .path = "src/a",
       .data = "written"}};
});

class DevcontainerTest : public WorldTest {
 protected:
  // The folder `app` is the resource `test/app`.
  void describe(const std::string& more = {}) {
    project = std::make_unique<Project>(*this, "app", more);
    put("app/file", "1");
    must(workspace().add_resource(
        {.type = "container.devcontainer", .name = "test/app", .fields = project->fields()}));
  }

  [[nodiscard]] ResourceHandle it() const { return resource("test/app"); }
  [[nodiscard]] std::string containers() const { return sh("podman ps --all --quiet | wc -l"); }

  std::unique_ptr<Project> project;
};

TEST_F(DevcontainerTest, TheContainerComesUpAtFirstUseAndASandboxHasItsOwn) {
  describe();
  checkpoint("test");
  EXPECT_THAT(sh("agents resource write test/app file --data 2 --dry-run"), HasSubstr("+2"));
  sh("agents sandbox create test/app --as unused; agents sandbox commit unused\n"
     "agents sandbox create test/app");
  EXPECT_EQ(containers(), "0\n");

  must(resource("sandbox/app").write("file", "2"));
  EXPECT_EQ(containers(), "1\n");
  EXPECT_EQ(get("app/file"), "1");
  EXPECT_THAT(sh("agents sandbox diff app"), HasSubstr("+2"));
  EXPECT_TRUE(must(workspace().commit_sandbox("app")).discarded);
  EXPECT_EQ(containers(), "0\n");
  EXPECT_EQ(sh("agents resource read test/app:/workspaces/app/file"), "2");
  EXPECT_EQ(containers(), "1\n");

  sh("podman stop --all --time 0");
  EXPECT_THAT(it().list_children(""), fails_with(kConflict, "podman start"));
  EXPECT_THAT(it().write("file", "3"), fails_with(kConflict, "not running"));
  EXPECT_EQ(get("app/file"), "2");
}

TEST_F(DevcontainerTest, AConfigurationMayHaveAFolderOfItsOwnAndNeighbours) {
  describe(R"(, "runArgs": ["--hostname=api"])");
  sh("cd app/.devcontainer; mkdir api; mv devcontainer.json api");
  EXPECT_EQ(must(it().read("/etc/hostname")).data, "api");

  sh("cd app/.devcontainer; mkdir web; sed s/=api/=web/ api/* >web/devcontainer.json");
  EXPECT_THAT(it().read("file"), fails_with(kAmbiguous, "api, web"));
  const std::string choose =
      "agents resource add container.devcontainer test/app --update --config ";
  sh(choose + "web");
  EXPECT_EQ(must(it().read("/etc/hostname")).data, "web");
  sh(choose + "api");
  EXPECT_EQ(must(it().read("/etc/hostname")).data, "api");
  EXPECT_EQ(containers(), "2\n");
  sh(choose + "wep");
  EXPECT_THAT(it().read("file"), fails_with(kNotFound, "did you mean 'web'"));
}

TEST_F(DevcontainerTest, AWriteHoldsOnlyItsFileWhichReturnsByItsPathInTheContainer) {
  describe();
  sh("ln -s /workspaces/app/file app/link");
  must(it().test());
  const std::string start = checkpoint("test");
  const std::string id = write_beside(it(), "/workspaces/app/link", [&] { put("app/other", "2"); });
  EXPECT_THAT(paths_of_step(*this, id), ElementsAre("file"));
  must(workspace().rollback(start, {.selection = {.paths = {"/workspaces/app/file"}}}));
  EXPECT_EQ(get("app/file") + get("app/other"), "12");
}

TEST_F(DevcontainerTest, WorksOnDockersOwnEngine) {
  const auto engine = Engine::of("docker");
  describe();
  sh("agents resource add container.devcontainer test/app --update --docker-path docker");
  sh("setfacl -m u:7:r app/file; setfattr -n user.note -v 1 app/file; ln app/file app/twin");
  const std::string attributes = sh("getfattr -d -m - app/file");
  must(it().write("file", "2"));
  EXPECT_EQ(get("app/file") + get("app/twin"), "22");
  EXPECT_EQ(sh("getfattr -d -m - app/file"), attributes);
  must(workspace().undo("test"));
  EXPECT_EQ(must(it().read("twin")).data, "1");
}

TEST_F(DevcontainerTest, AFailedRunIsRolledBackWithTheRestOfItsSet) {
  describe();
  put("notes", "1");
  add("file", "test/notes", "notes");
  EXPECT_EQ(
      run("agents run test --rollback-on-failure -- sh -c 'rm notes app/file; exit 5'").status, 5);
  EXPECT_EQ(get("app/file") + get("notes"), "11");
}

TEST_F(DevcontainerTest, AContainerThatFailsToStartShowsNoVariable) {
  describe(R"(, "containerEnv": {"TOKEN": "hunter2"}, "runArgs": ["--no-such-flag"])");
  const Finished failed = run("agents resource ls test/app");
  EXPECT_THAT(failed.err, AllOf(HasSubstr("cannot bring up"), Not(HasSubstr("hunter2"))));
}

TEST_F(DevcontainerTest, PathsAreArgumentsAndBytesAreKept) {
  describe();
  const std::string name = "1e3 $(touch pwned)\n\xe9";
  const std::string data = random_bytes(3'000'000);
  must(it().write("odd/" + name, data));
  EXPECT_TRUE(get("app/odd/" + name) == data);
  EXPECT_TRUE(must(it().read("odd/" + name)).data == data);
  EXPECT_THAT(must(it().list_children("odd")), ElementsAre(name));
  EXPECT_TRUE(must(it().remove("/workspaces/app/odd/" + name)).existed);
  EXPECT_EQ(sh("ls app app/odd"), "app:\nfile\nodd\n\napp/odd:\n");
}

TEST_F(DevcontainerTest, OnlyTheWorkspaceFolderIsCoveredAndItIsNeverDeleted) {
  describe(R"(, "mounts": ["type=volume,source=cache,target=/workspaces/app/cache"])");
  put("app/reference/file", "1");
  add("directory", "other/reference", "app/reference");
  set_read_only("other/reference");
  EXPECT_THAT(it().write("cache/file", "1"), fails_with(kConflict, "repeat the command"));
  EXPECT_THAT(it().write("cache/file", "1"), fails_with(kConflict, "--no-checkpoint"));
  EXPECT_THAT(it().remove("/etc/group"), fails_with(kConflict, "outside the workspace folder"));
  EXPECT_THAT(it().write("reference/file", "2", without_checkpoint), fails_with(kReadOnly));
  for (const char* path : {"", "/", ".", "a/..", "..", "cache"}) {
    EXPECT_THAT(it().remove(path, without_checkpoint), fails_with(kInvalidArgument)) << path;
  }
  EXPECT_FALSE(it().remove("/workspaces/app", without_checkpoint).has_value());
  EXPECT_EQ(get("app/file") + get("app/reference/file"), "11");
  EXPECT_TRUE(must(it().remove("/etc/group", without_checkpoint)).existed);
  EXPECT_THAT(must(it().list_children("/etc")), AllOf(Contains("passwd"), Not(Contains("group"))));
}

TEST_F(DevcontainerTest, AMissingClientOrABadConfigurationIsAClearFailure) {
  describe();
  EXPECT_THAT(run(R"(
    mkdir bin; ln -s $(command -v agents podman bash env) bin
    PATH=$PWD/bin agents resource ls test/app)")
                  .err,
              HasSubstr("install 'devcontainer'"));
  put("app/.devcontainer/devcontainer.json", "{}");
  EXPECT_THAT(it().list_children(""), fails_with(kIo, "is missing one of"));
  put("app/.devcontainer/devcontainer.json", R"({"dockerComposeFile": "compose.yaml"})");
  EXPECT_THAT(it().create_sandbox(), fails_with(kUnsupported, "Compose"));
  sh("rm -r app/.devcontainer");
  EXPECT_THAT(it().test(), fails_with(kNotFound, "devcontainer.json"));
  sh("agents resource add container.devcontainer test/app --update --docker-path no-such-client");
  EXPECT_THAT(it().read("file"), fails_with(kNotFound, "install 'no-such-client'"));
}

}  // namespace
}  // namespace agents::test
