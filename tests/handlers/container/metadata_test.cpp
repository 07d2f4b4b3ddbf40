// Owners, attributes, hard links, odd names and depth in containers.

#include <fmt/core.h>

#include "handlers/container/box.hpp"
#include "support/history.hpp"

namespace agents::test {
namespace {

class ContainerMetadata : public OnAnEngine {};

INSTANTIATE_TEST_SUITE_P(Containers, ContainerMetadata, testing::Values("docker", "podman"),
                         [](const auto& each) { return each.param; });

TEST_P(ContainerMetadata, OwnersCapabilitiesAndHardLinksCountWithBusyBoxAlone) {
  start("-v data:/data", "--volumes /data");
  box->from_outside(R"(
    echo 1 | tee tmp/ping data/ping tmp/a tmp/alone; chmod +x tmp/ping data/ping; ln tmp/a tmp/b; ln tmp/ping tmp/pong
    setcap cap_net_raw+ep tmp/ping cap_net_raw+ep data/ping)");
  const std::string before = box->dump();
  const std::string id = checkpoint("test");
  for (const char* change : {"chown 7:8 tmp/alone root", "setcap -r data/ping", "rm tmp/ping",
                             "rm tmp/b; cp -p tmp/a tmp/b", "ln -f tmp/a tmp/alone"}) {
    box->from_outside(change);
    EXPECT_FALSE(changes_since(id).empty()) << change;
    rollback(id);
    EXPECT_EQ(box->dump(), before) << change;
  }
}

TEST_P(ContainerMetadata, AWriteAndItsUndoKeepTheAclAndTheOtherNames) {
  start();
  box->from_outside(R"(
    echo 1 | tee tmp/secret tmp/a; ln tmp/a tmp/b; chmod 600 tmp/secret
    setfacl -m u:7:r tmp/secret; setfattr -n user.note -v 1 tmp/secret)");
  for (const bool with_gnu : {false, true}) {
    if (with_gnu) box->install_gnu();
    const std::string before = box->dump();
    const std::string attributes = box->from_outside("getfattr -d -m - tmp/secret");
    const std::string id = must(it().write("/tmp/secret", "2")).checkpoint_id;
    must(it().write("/tmp/a", "3"));
    EXPECT_EQ(box->from_outside("getfattr -d -m - tmp/secret; cat tmp/secret tmp/b"),
              attributes + "23");
    rollback(id);
    EXPECT_EQ(box->dump(), before);
  }
}

TEST_P(ContainerMetadata, AnUndoDoesNotOverwriteALaterChangeOfOwner) {
  start();
  const std::string before = box->sh("cat /etc/os-release");
  must(it().write("/etc/os-release", "1"));
  box->sh("chown 7 /etc/os-release");
  must(workspace().undo("test"));
  EXPECT_EQ(box->sh("stat -c %u /etc/os-release; cat /etc/os-release"), "7\n" + before);
}

TEST_P(ContainerMetadata, NoFileIsLeftOutForItsName) {
  start();
  box->sh(R"(mkdir -p /run/secrets /usr/sbin
    echo 1 | tee /run/secrets/key /usr/sbin/docker-init /tmp/.wh.a /tmp/.agents-0123456789abcdef.tmp)");
  const std::string before = box->dump();
  const std::string id = checkpoint("test");
  box->sh("rm -r /run/secrets /usr /tmp/.wh.a /tmp/.agents*");
  rollback(id);
  EXPECT_EQ(box->dump(), before);
}

// Podman's own `cp` takes more than a minute for these folders.
class DeepContainer : public ContainerTest {
 protected:
  [[nodiscard]] std::string engine_kind() const override { return "docker"; }
};

TEST_F(DeepContainer, DeepFoldersAreRestoredAndThoseBeyondAnyPathAreNamed) {
  start();
  const auto nest = [&](int depth) {
    box->from_outside(fmt::format(
        R"(cd tmp; perl -e 'for (1..{}) {{ mkdir "d"; chdir "d" or die }} open F, ">f"; print F 1')",
        depth));
  };
  nest(1200);
  const std::string id = checkpoint("test");
  box->from_outside("rm -r tmp/d");
  rollback(id);
  EXPECT_EQ(box->from_outside("find tmp -type f -printf %d"), "1201");
  nest(4000);
  EXPECT_THAT(must(it().create_checkpoint()).warnings, Contains(HasSubstr("too long")));
  box->from_outside("rm -r tmp/d");
}

class ContainerHistory : public ContainerTest, public testing::WithParamInterface<unsigned> {
 protected:
  [[nodiscard]] std::string engine_kind() const override {
    return GetParam() % 2 == 0 ? "podman" : "docker";
  }
};

INSTANTIATE_TEST_SUITE_P(Seeds, ContainerHistory, testing::ValuesIn(history_seeds(2)));

TEST_P(ContainerHistory, EveryRollbackIsExact) {
  Dice dice(GetParam());
  start("-v data:/data --tmpfs /scratch", "--volumes /data,/scratch");
  const bool with_gnu = GetParam() % 8 < 6;
  if (with_gnu) box->install_gnu();
  const auto step = [&] {
    const std::string top = dice.one_of({"tmp/", "data/", "scratch/"});
    const auto any_path = [&] { return top + dice.one_of({"a", "b", "c", "a/a", "a/b", "b/a"}); };
    std::string script;
    for (int i = 0; i < 8; ++i) {
      std::vector<std::string> commands = {"echo $n >$p",
                                           "echo $n >$p",
                                           "rm -rf $p; mkdir $p",
                                           "rm -rf $p",
                                           "rm -rf $p; ln -s x$n $p",
                                           "[ -f $q ] && ln -fT $q $p",
                                           "mv -T $q $p",
                                           "chown -h $n:1$n $p",
                                           "chmod 7$n$n $p",
                                           "[ -f $p ] && chmod 475$n $p"};
      if (with_gnu || top != "scratch/")
        commands.emplace_back("[ -f $p -a -x $p ] && setcap cap_net_raw+ep $p");
      if (with_gnu) {
        commands.insert(commands.end(),
                        {"setfacl -m u:$n:r $p", "setfacl -d -m u:$n:rw $p", "setfacl -b $p",
                         "[ -f $p ] && setfattr -n user.n$n -v $n $p"});
      }
      script += "n=" + dice.number_below(8);
      script += " p=" + any_path();
      script += " q=" + any_path();
      script += "; { " + dice.one_of(commands) + "; } 2>/dev/null || :\n";
    }
    box->from_outside(script);
    return script;
  };
  check_history(
      *this, *box,
      {.resource = "test/box", .step = step, .steps = 3, .folders = {"/data", "/scratch", "/tmp"}},
      dice);
}

}  // namespace
}  // namespace agents::test
