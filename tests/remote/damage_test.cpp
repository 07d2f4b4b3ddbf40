#include <algorithm>

#include "remote/machines.hpp"

namespace agents::test {
namespace {

class RemoteDamage : public TwoMachines {
 protected:
  void SetUp() override {
    TwoMachines::SetUp();
    ci.save(1);
    ci.push();
    ci.save(2);
    ci.push();
    expect_sound(2);  // So the laptop has stretched the key, and has pulled nothing.
    laptop.sh("rm \"$AGENTS_HOME\"/remotes/*/cache");
    ci.keep();
    laptop.keep();
  }

  // Both commands name it, no wrong byte arrives, and the machine that pushed can mend it.
  void expect_noticed_and_mended(const std::string& words) {
    EXPECT_THAT(laptop.workspace().pull("origin"), fails_with(kDamaged, words));
    EXPECT_THAT(must(laptop.workspace().verify()).damage, IsEmpty());
    EXPECT_THAT(must(ci.workspace().verify_remote("origin")).damage, Not(IsEmpty()));
    ci.push();
    laptop.pull();
    EXPECT_THAT(laptop.ids(), testing::UnorderedElementsAreArray(ci.ids()));
    EXPECT_THAT(must(laptop.workspace().verify()).damage, IsEmpty());
    must(laptop.workspace().gc_remote("origin"));
    expect_sound(2);
    ci.rewind();
    laptop.rewind();
  }
};

TEST_F(RemoteDamage, EachKindOfObjectChangedOrShortened) {
  for (const char* folder : {"keys/", "checkpoints/", "packs/"}) {
    const std::string name = objects(folder).at(0);
    SCOPED_TRACE(name);
    const fs::path file = ci.path("origin") / name;
    for (const double place : {0.0, 0.5, 0.9999}) {
      ci.flip_byte(file, place);
      expect_noticed_and_mended(name);
    }
    for (const std::uintmax_t size : {fs::file_size(file) - 1, std::uintmax_t{0}}) {
      fs::resize_file(file, size);
      expect_noticed_and_mended(name);
    }
  }
}

TEST_F(RemoteDamage, ObjectsSwapped) {
  for (const char* folder : {"checkpoints/", "packs/"}) {
    const std::vector<std::string> two = objects(folder);
    ci.sh("cd origin; mv " + two.at(0) + " x; mv " + two.at(1) + " " + two[0] + "; mv x " + two[1]);
    expect_noticed_and_mended("in the place of another");
  }
}

TEST_F(RemoteDamage, ARecordOfAnotherRemoteWithTheSameKey) {
  ci.sh(
      "agents remote add other other --key-file key 2>&1; agents push other 2>&1;"
      "cp $(ls other/checkpoints/* | head -1) origin/" +
      objects("checkpoints/").at(0));
  expect_noticed_and_mended("another remote");
}

TEST_F(RemoteDamage, PushNoticesWhatTheRemoteHasLost) {
  for (const char* lost : {"packs/*", "checkpoints/*", "keys/*", "*"}) {
    SCOPED_TRACE(lost);
    ci.sh(std::string("rm -r origin/") + lost);
    ci.push();
    expect_sound(2);
    ci.rewind();
  }
}

TEST_F(RemoteDamage, ADamagedCacheOnlyCostsTime) {
  const std::vector<std::string> before = objects();
  for (const auto& entry : fs::recursive_directory_iterator(ci.workspace().home() / "remotes")) {
    if (entry.is_regular_file() && entry.file_size() > 0) ci.flip_byte(entry.path(), 0.5);
  }
  EXPECT_EQ(ci.push().already_there, 2);
  EXPECT_EQ(objects(), before);
}

TEST_F(RemoteDamage, WhatIsDamagedHereIsNotPushedAndTheRestIs) {
  const std::vector<fs::path> old_packs = ci.packs();
  const std::string damaged = ci.save(3);
  for (const fs::path& pack : ci.packs()) {
    if (std::ranges::count(old_packs, pack) == 0) ci.flip_byte(pack, 0.5);
  }
  ci.save(4);
  EXPECT_THAT(ci.workspace().push("origin"), fails_with(kDamaged, damaged));
  expect_sound(3);
}

TEST_F(RemoteDamage, ADamagedRowIsNotPushed) {
  const std::string id = ci.checkpoint("shop");
  ci.sql(ci.workspace().home() / "catalog.db",
         ".dbconfig enable_trigger off\nUPDATE checkpoints SET message = 'x' WHERE id = '" + id +
             "';");
  EXPECT_THAT(ci.workspace().push("origin"), fails_with(kDamaged));
  expect_sound(2);
}

TEST_F(RemoteDamage, GcFreesNothingWhileARecordCannotBeRead) {
  const std::vector<std::string> packs = objects("packs/");
  for (const std::string& record : objects("checkpoints/"))
    ci.flip_byte(ci.path("origin") / record, 0);
  EXPECT_THAT(must(laptop.workspace().gc_remote("origin")).warnings,
              ElementsAre(HasSubstr("no space was freed")));
  EXPECT_EQ(objects("packs/"), packs);
}

}  // namespace
}  // namespace agents::test
