// Reverts and partial rollbacks in a bucket.

#include "s3/bucket.hpp"
#include "tree/steps.hpp"

namespace agents::test {
namespace {

using S3Revert = BucketTest;

TEST_F(S3Revert, TextMergesByLineBesideOtherWriters) {
  bucket.put("data/text", "1\n2\n3\n");
  bucket.put("data/gone", "1", {"Content-Type: text/x-mine"});
  const std::string id = as_step(*this, "test", [&] {
    bucket.put("data/text", "bad\n2\n3\n");
    bucket.put("data/bad", "1");
    bucket.remove("data/gone");
  });
  bucket.put("data/text", "bad\n2\ngood\n");
  BeforeWriting other([&] { bucket.put("data/meanwhile", "1"); });
  const RollbackResult result = must(workspace().revert({id}, {}, other.context()));
  EXPECT_THAT(result.warnings, IsEmpty());
  EXPECT_THAT(paths_of_step(*this, result.step_id), ElementsAre("bad", "gone", "text"));
  EXPECT_THAT(bucket.keys(), ElementsAre("data/gone", "data/meanwhile", "data/text"));
  EXPECT_EQ(bucket.get("data/text"), "1\n2\ngood\n");
  EXPECT_THAT(bucket.dump(), HasSubstr("text/x-mine"));
}

TEST_F(S3Revert, AWriteHoldsOnlyItsOwnKey) {
  bucket.put("data/a", "old");
  const std::string id = write_beside(it(), "a", [&] { bucket.put("data/ab", "other"); });
  EXPECT_THAT(paths_of_step(*this, id), ElementsAre("a"));
  bucket.put("data/a", std::string("\0", 1));
  EXPECT_THAT(conflicts_in(workspace().revert({id})), ElementsAre("a: it has changed since"));
  must(workspace().revert({id}, {.on_conflict = OnConflict::kOverwrite}));
  EXPECT_EQ(bucket.get("data/a") + bucket.get("data/ab"), "oldother");
}

TEST_F(S3Revert, APathIsAKeyOrAFolderOfThem) {
  for (const char* key : {"data/in/a", "data/in/b", "data/out"}) bucket.put(key, "1");
  const std::string id = checkpoint("test");
  const std::string step = remove_beside(it(), "in", [&] { bucket.put("data/out", "2"); });
  EXPECT_THAT(paths_of_step(*this, step), ElementsAre("in/a", "in/b"));
  bucket.put("data/in/new", "2");
  must(workspace().rollback(id, {.selection = {.paths = {"in"}}}));
  EXPECT_THAT(bucket.keys(), ElementsAre("data/in/a", "data/in/b", "data/out"));
  EXPECT_EQ(bucket.get("data/out"), "2");
  EXPECT_THAT(workspace().rollback(id, {.selection = {.paths = {"i"}}}), fails_with(kNotFound));
}

}  // namespace
}  // namespace agents::test
