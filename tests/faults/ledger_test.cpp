// The history outlives the catalog, and the ledger.

#include <fmt/core.h>

#include <csignal>

#include "faults/supervisor.hpp"
#include "workspace/shop.hpp"

namespace agents::test {
namespace {

class Ledger : public NamespaceTest {
 protected:
  Ledger() : first(checkpoint("shop")) {
    must(workspace().add_type({.name = "notes", .inherits = "directory", .user_addable = true}));
    must(
        workspace().save_project({.root = path("a b"), .name = "one", .clients = {{"codex", {}}}}));
    must(workspace().save_project({.root = path("a"), .name = "two"}));
    must(workspace().note_hook(path("a"), "claude"));
    must(resource("shop/db").write("", "UPDATE t SET v = 1"));
    must(workspace().forget(must(workspace().checkpoint({"shop"}, {"regretted"})).checkpoint_id));
    must(workspace().create_sandbox("shop/db", "try"));
    sh("agents run shop -- sh -c 'printf 2 >src/a'");
  }

  [[nodiscard]] std::string history() const {
    std::string text =
        sh("for command in log 'steps --all' 'resource list' 'type list' 'sandbox list';"
           " do agents $command --json; done");
    for (const ProjectRecord& project : must(workspace().projects())) {
      text +=
          fmt::format("{} {} {}\n", project.name, project.root.native(), project.clients.size());
    }
    return text;
  }

  void expect_rebuilt_as(const std::string& expected) const {
    sh("rm home/catalog.db");
    EXPECT_THAT(sh("agents verify --repair"), HasSubstr("rebuilt the catalog"));
    EXPECT_EQ(history(), expected);
  }

  // Runs the command from the same start again and again, and kills it one step later each time.
  void kill_at_each_step(const std::string& command, const std::function<void()>& check) const {
    sh("tar cf start.tar home src shop.db");
    int kills = 0;
    for (bool killed = true; killed; ++kills) {
      SCOPED_TRACE(kills);
      sh("rm -r home src shop.db*; tar xf start.tar");
      const auto kill_there = [left = kills](const Step& step) mutable {
        const bool counts = step.kind == Step::Kind::kSync || step.kind == Step::Kind::kRename;
        if (counts && left-- == 0) ::kill(step.process, SIGKILL);
        return 0;
      };
      killed = supervise(*this, command, kill_there).status != 0;
      check();
    }
    EXPECT_GT(kills, 5);
  }

  std::string first;
};

TEST_F(Ledger, RebuildsACatalogThatIsGoneOrDamaged) {
  const std::string expected = history();
  for (const char* damage :
       {"rm home/catalog.db*", ": >home/catalog.db", "truncate -s 30000 home/catalog.db",
        "printf '\\3' | dd of=home/catalog.db bs=1 seek=18 conv=notrunc status=none",
        "sed -i 's/running INTEGER/runninf INTEGER/' home/catalog.db",
        "sed -i 's/printf 2/printf 3/g' home/catalog.db",
        "rm home/catalog.db home/store/index.db"}) {
    SCOPED_TRACE(damage);
    sh(damage);
    EXPECT_THAT(must(workspace().repair()).repairs, Contains(HasSubstr("rebuilt the catalog")));
    EXPECT_EQ(history(), expected);
  }
  EXPECT_THAT(must(workspace().repair()).repairs, IsEmpty());
  must(workspace().undo("shop"));
  EXPECT_EQ(values(), "1 0");
  must(workspace().gc());
  rollback(first);
  EXPECT_EQ(values(), "0 0");
}

TEST_F(Ledger, BringsAnOlderCopyOfTheCatalogUpToDate) {
  for (const bool is_compacted : {false, true}) {
    const std::string older = get("home/catalog.db");
    const std::string large = random_bytes(300'000 + (is_compacted ? 1 : 0));
    put("src/large", large);
    const std::string id = checkpoint("shop");
    sh("rm src/large");
    must(workspace().forget(checkpoint("shop")));
    if (is_compacted) must(workspace().gc());
    const std::string expected = history();
    put("home/catalog.db", older);
    must(workspace().gc());
    EXPECT_EQ(history(), expected);
    rollback(id);
    EXPECT_TRUE(get("src/large") == large);
  }
}

TEST_F(Ledger, IsWrittenAgainFromASoundCatalog) {
  const std::string expected = history();
  for (const char* damage : {"rm home/ledger", "truncate -s -1 home/ledger", "echo >>home/ledger",
                             "truncate -s 700 home/ledger", "sed -i s/shop/shoq/ home/ledger"}) {
    SCOPED_TRACE(damage);
    sh(fmt::format("{}; agents verify", damage));
    expect_rebuilt_as(expected);
  }
}

TEST_F(Ledger, AndTheCatalogFillInForEachOther) {
  const std::string expected = history();
  sh("sed -i 's/notes/motes/' home/ledger; sed -i 's/printf 2/printf 3/g' home/catalog.db");
  EXPECT_THAT(workspace().gc(), fails_with(kDamaged, "verify --repair"));
  EXPECT_THAT(must(workspace().repair()).warnings, Contains(HasSubstr("may be missing")));
  EXPECT_EQ(history(), expected);
  expect_rebuilt_as(expected);
}

TEST_F(Ledger, WithoutEitherNothingIsMadeUpOrRemoved) {
  const std::uint64_t stored = pack_bytes();
  sh("rm home/ledger home/catalog.db");
  EXPECT_THAT(workspace().repair(), fails_with(kDamaged, "backup"));
  EXPECT_THAT(workspace().gc(), fails_with(kDamaged));
  sh("rm home/FORMAT; ! agents gc");
  EXPECT_EQ(pack_bytes(), stored);
}

TEST_F(Ledger, TakesNoDamagedRowForTheTruth) {
  const std::string expected = history();
  sql("home/catalog.db", ".dbconfig enable_trigger off\nUPDATE resources SET sandbox_of = 'x'");
  sh("! agents resource add sqlite shop/db --update --read-only; agents verify --repair");
  EXPECT_EQ(history(), expected);
}

TEST_F(Ledger, KeepsNothingOfWhatWasForgottenAndCollected) {
  const std::string expected = history();
  EXPECT_THAT(get("home/ledger"), HasSubstr("regretted"));
  must(workspace().gc());
  EXPECT_THAT(get("home/ledger"), Not(HasSubstr("regretted")));
  expect_rebuilt_as(expected);
}

TEST_F(Ledger, AgreesWithTheCatalogAfterAKillAtAnyStep) {
  kill_at_each_step("agents resource delete shop/src a", [&] {
    must(workspace().verify());
    expect_rebuilt_as(history());
  });
}

TEST_F(Ledger, ARepairCanBeKilledAtAnyStep) {
  const std::string expected = history();
  sh("sed -i 's/notes/motes/' home/ledger; sed -i 's/printf 2/printf 3/g' home/catalog.db");
  kill_at_each_step("agents verify --repair", [&] {
    must(workspace().repair());
    EXPECT_EQ(history(), expected);
  });
}

TEST_F(Ledger, VouchesForTheFormat) {
  const std::string expected = history();
  for (const char* text : {"", "agents state format 3\n", "agents stave format 2\n"}) {
    put("home/FORMAT", text);
    EXPECT_THAT(sh("! agents log 2>&1"), HasSubstr("verify --repair"));
    sh("agents verify --repair");
    EXPECT_EQ(history(), expected);
  }
  sh("sed -i s/agentsL2/agentsL3/ home/ledger; echo agents state format 3 >home/FORMAT");
  EXPECT_THAT(sh("! agents verify --repair 2>&1"), HasSubstr("a newer release wrote it"));
}

TEST_F(Ledger, ASecretThatIsLostOrChangedIsAskedForAgain) {
  sh("agents resource add mysql my --dbname d --password hunter2");
  for (const char* damage : {"rm", "truncate -s 3", "sed -i s/2/3/"}) {
    sh(fmt::format("{} home/secrets/*.secret; rm home/catalog.db", damage));
    const std::string command = "agents resource add mysql local/my --update --password ";
    EXPECT_THAT(sh("! agents verify --repair 2>&1"),
                AllOf(HasSubstr(command + "VALUE"), Not(HasSubstr("hunter"))));
    EXPECT_THAT(workspace().checkpoint({"my"}), fails_with(kDamaged, "secret"));
    sh(command + "hunter2; agents verify");
  }
}

}  // namespace
}  // namespace agents::test
