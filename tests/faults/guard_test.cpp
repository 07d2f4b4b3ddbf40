// A stored chunk goes bad while the resource still holds its bytes, and then the resource changes.

#include <fmt/core.h>

#include "base/text.hpp"
#include "contract/rig.hpp"
#include "faults/trial.hpp"
#include "workspace/shop.hpp"

namespace agents::test {
namespace {

// Flips a byte in each large pack as a failing disk would, without a trace in its change time.
void rot(const World& world, double place) {
  for (const fs::path& pack : world.packs()) {
    if (fs::file_size(pack) < 20'000) continue;
    world.flip_byte(pack, place);
    const std::string stamp = world.sh("stat -c %.9Z " + shell_word(pack.native()) + " | tr -d .");
    world.sql("home/store/index.db", fmt::format("UPDATE checks SET stamp = {} WHERE pack = 0x{}",
                                                 stamp, pack.stem().native()));
  }
}

class GuardingCheckpoint : public testing::TestWithParam<Case>, public World {
 protected:
  GuardingCheckpoint() {
    const std::string& type = std::get<0>(GetParam());
    if (type == "directory") {
      subject = std::make_unique<PathSubject>(*this, "it");
      sh("mkdir it");
    } else {
      auto made = make_database(type, *this, "it");
      if (std::get<1>(GetParam()) == "commit") made->allow_clones();
      made->sql("CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT);");
      database = made.get();
      subject = std::move(made);
    }
    must(workspace().add_resource({.type = type, .name = "it", .fields = subject->fields()}));
    empty = checkpoint("it");
    std::string rows = "(0, '')";
    for (unsigned id = 1; id < 600; ++id) {
      rows += fmt::format(", ({}, '{}')", id, to_hex(random_bytes(200, id)));
    }
    if (database != nullptr) database->sql("INSERT INTO t VALUES " + rows + ";");
    if (database == nullptr) put("it/rows", rows);
    checkpoint("it");
  }

  void destroy_data() const {
    std::ignore = database != nullptr ? database->sql("DELETE FROM t;") : sh("rm it/rows");
  }

  [[nodiscard]] std::string destroy_through(const std::string& name) const {
    return database != nullptr ? must(resource(name).write("", "DELETE FROM t")).checkpoint_id
                               : must(resource(name).remove("rows")).checkpoint_id;
  }

  // Returns the checkpoint that was taken before the change.
  [[nodiscard]] std::string change_under(const std::string& guard) const {
    if (guard == "commit") {
      std::ignore = destroy_through(must(workspace().create_sandbox("it", "try")).name);
    }
    rot(*this, 0.6);
    if (guard == "write") return destroy_through("it");
    if (guard == "rollback") return rollback(empty);
    if (guard == "commit") {
      must(workspace().commit_sandbox("try", {.dry_run = true}));
      return must(workspace().commit_sandbox("try")).replaced_checkpoint_id;
    }
    std::string id = guard == "hook" ? checkpoint("it", true)
                                     : must(workspace().begin_run({"it"})).before.checkpoint_id;
    destroy_data();
    return id;
  }

  std::unique_ptr<Subject> subject;
  const Database* database = nullptr;
  std::string empty;
};

TEST_P(GuardingCheckpoint, NeverLeansOnADamagedChunk) {
  const std::string before = subject->dump();
  const std::string id = change_under(std::get<1>(GetParam()));
  ASSERT_NE(subject->dump(), before);
  rollback(id);
  EXPECT_TRUE(subject->dump() == before);
}

INSTANTIATE_TEST_SUITE_P(Faults, GuardingCheckpoint,
                         testing::Combine(testing::ValuesIn(trial_types()),
                                          testing::Values("run", "hook", "write", "rollback",
                                                          "commit")),
                         name_of_case);

class SkippingDamage : public NamespaceTest {
 protected:
  // Only the database's stored copy is damaged.
  SkippingDamage() {
    sql("shop.db", "CREATE TABLE large AS SELECT randomblob(300000)");
    id = checkpoint("shop");
    sql("shop.db", "DROP TABLE large; VACUUM");
    set_both("1");
    rot(*this, 0.5);
  }

  std::string id;
};

TEST_F(SkippingDamage, RestoresTheOtherMembersOnRequestAndCanBeUndone) {
  const Finished refused = run("agents rollback " + id);
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, HasSubstr("agents rollback " + id + " --skip-damaged"));
  EXPECT_EQ(values(), "1 1");

  sh("agents rollback --skip-damaged --dry-run " + id);
  const Finished partial = run("agents rollback --skip-damaged " + id);
  EXPECT_EQ(partial.status, 0);
  EXPECT_THAT(partial.err, AllOf(HasSubstr("skipped 'shop/db'"), HasSubstr("what is intact")));
  EXPECT_EQ(values(), "1 0");
  EXPECT_THAT(must(workspace().unfinished_rollbacks()), IsEmpty());
  must(workspace().undo("shop"));
  EXPECT_EQ(values(), "1 1");
}

TEST_F(SkippingDamage, FailsIfNothingIsLeftToRestore) {
  EXPECT_THAT(workspace().rollback(id, {.resources = {"shop/db"}, .skip_damaged = true}),
              fails_with(kDamaged, "nothing was changed"));
  EXPECT_THAT(ids(), ElementsAre(id));
}

TEST_F(SkippingDamage, DamageToAnOldCheckpointDoesNotKeepHooksFromReusingANewOne) {
  const std::string first = checkpoint("shop", true);
  EXPECT_EQ(checkpoint("shop", true), first);
}

}  // namespace
}  // namespace agents::test
