// Making room on a real file system that has none.

#include "support/world.hpp"

namespace agents::test {
namespace {

class FullDisk : public WorldTest {
 protected:
  // The script has its state folder on a disk of 12 MB, `fill` to use up what is left of that, and
  // `room` to say how many kB are free.
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  std::string on_small_disk(const std::string& script) const {
    put("inner", R"sh(mount -t tmpfs -o size=12m none small; export AGENTS_HOME=$PWD/small/home
      room() { df --output=avail small | tail -n 1; }
      fill() { cat /dev/zero >>small/ballast 2>/dev/null || true; (($(room) == 0)); }
      agents resource add directory src --path src
      )sh" + script);
    return sh("mkdir small src; unshare --map-root-user --mount bash -ex -o pipefail inner");
  }
};

TEST_F(FullDisk, LogForgetAndGcWorkHoweverOftenItFillsUp) {
  on_small_disk(R"sh(
    echo kept >src/kept; kept=$(agents checkpoint src)
    for round in 1 2 3; do head -c 1000000 /dev/urandom >src/large; ids+=($(agents checkpoint src)); done
    for id in "${ids[@]}"; do
      fill; [[ $(agents log) == *$id* ]]
      fill; agents forget $id
      fill; [[ $(agents log) != *$id* ]]
      fill; agents gc; (($(room) > 900))
    done
    rm small/ballast src/kept; agents verify; agents rollback $kept; [[ $(<src/kept) == kept ]])sh");
}

TEST_F(FullDisk, TheDoctorSeesItComing) {
  EXPECT_THAT(on_small_disk(R"sh(
    agents doctor; head -c 20000000 /dev/zero >src/large; agents doctor
    fill; agents doctor || echo $?)sh"),
              testing::MatchesRegex("local/src: restorable\n.*may not fit: it has 20.*"
                                    "not restorable.* is full.*agents gc.*\n1\n"));
}

TEST_F(FullDisk, ADryRunFindsThatThereIsNoRoomToRestore) {
  on_small_disk(R"sh(
    export AGENTS_HOME=$PWD/roomy; mkdir small/t; head -c 3000000 /dev/urandom >small/t/large
    sqlite3 small/db 'CREATE TABLE t AS SELECT randomblob(3000000)'
    agents resource add directory t --path small/t; agents resource add sqlite db --path small/db
    ids=($(agents checkpoint t) $(agents checkpoint db))
    rm small/t/large; sqlite3 small/db 'DROP TABLE t; VACUUM'
    for id in "${ids[@]}"; do agents rollback $id --dry-run; done
    fill; truncate -s -1M small/ballast
    for id in "${ids[@]}"; do
      [[ $(agents rollback $id --dry-run 2>&1) == *"has no room"* ]]
      if agents rollback $id; then false; fi
    done)sh");
}

TEST_F(FullDisk, GcCompactsAPackWhoseSurvivorsHaveNoRoomForACopy) {
  on_small_disk(R"sh(
    for i in $(seq 40); do head -c 200000 /dev/urandom >src/$i; done
    mixed=$(agents checkpoint src); rm src/*[05]; kept=$(agents checkpoint src); cp -a src copy
    fill; agents forget $mixed
    fill; agents gc; (($(room) > 1400))
    rm small/ballast src/*; agents verify; agents rollback $kept; diff -r copy src)sh");
}

TEST_F(FullDisk, GcCopesWithAnIndexThatIsLargerThanTheRoom) {
  on_small_disk(R"sh(
    seq 30000 | split -l 1 -a 4 - src/; agents checkpoint src --auto; rm src/a[a-m]*
    (($(stat -c %s small/home/store/index.db) > 1500000)); kept=$(agents checkpoint src --auto)
    fill; agents gc --keep-last 1; (($(room) > 200))
    rm small/ballast; agents verify; agents diff $kept --exit-code)sh");
}

}  // namespace
}  // namespace agents::test
