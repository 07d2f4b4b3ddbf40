// Clones of a bucket, and their commits.

#include "agents/cloneable.hpp"
#include "handlers/built_in.hpp"
#include "handlers/s3/merge.hpp"
#include "s3/bucket.hpp"
#include "store/scratch_store.hpp"

namespace agents::test {
namespace {

using testing::EndsWith;

using S3Sandbox = BucketTest;

TEST_F(S3Sandbox, ACommitMergesByKeyAndRefusesAConflict) {
  for (const char* key : {"data/both", "data/gone", "data/theirs"}) bucket.put(key, "1");
  EXPECT_EQ(sh("agents sandbox create test/it"), "sandbox/it\n");
  const std::string address = must(workspace().find_resource("sandbox/it")).address;
  ASSERT_THAT(address, StartsWith("s3://" + bucket.name() + "/.agents-sandboxes/"));
  const std::string box = address.substr(address.find(".agents"));
  bucket.put(box + "both", "2", {"Content-Type: text/x-mine"});
  bucket.put(box + "new", "2");
  bucket.remove(box + "gone");
  EXPECT_THAT(sh("agents sandbox diff it"), HasSubstr("1 file added, 1 removed, 1 modified"));

  bucket.put("data/theirs", "3");
  bucket.put("data/both", "3");
  const std::string before = bucket.dump();
  EXPECT_THAT(run("agents sandbox commit it").err, HasSubstr("'both' in 'test/it'"));
  EXPECT_EQ(bucket.dump(), before);
  bucket.put("data/both", "1");
  sh("agents sandbox commit it");
  EXPECT_THAT(bucket.keys(), ElementsAre("data/both", "data/new", "data/theirs"));
  EXPECT_EQ(bucket.get("data/both") + bucket.get("data/theirs"), "23");
  EXPECT_THAT(bucket.dump(), HasSubstr("text/x-mine"));
  sh("agents undo test");
  EXPECT_THAT(bucket.keys(), ElementsAre("data/both", "data/gone", "data/theirs"));
}

TEST_F(S3Sandbox, ThePastCanBeClonedAndExported) {
  const std::string large = random_bytes(5 * kMebibyte);
  bucket.put("data/", "");
  bucket.put("data/deep/large", large);
  bucket.put("data/a", "1");
  const std::string id = checkpoint("test/it");
  bucket.put("data/a", "2");
  bucket.remove("data/deep/large");
  must(workspace().create_sandbox_at("test/it", id));
  EXPECT_EQ(must(resource("sandbox/it").read("a")).data, "1");
  must(workspace().discard_sandbox("it"));
  must(workspace().export_to("test/it", id, path("out")));
  EXPECT_EQ(sh("find out -type f | sort; cat out/a"), "out/a\nout/deep/large\n1");
  EXPECT_TRUE(get("out/deep/large") == large);
}

TEST_F(S3Sandbox, AWholeBucketIsClonedIntoAnotherBucket) {
  enrol("test/it", {{"prefix", {""}}});
  bucket.put("a", "1");
  const std::string original = bucket.dump();
  const std::string own = must(workspace().create_sandbox("test/it")).address.substr(5);
  EXPECT_THAT(own, StartsWith("agents-sandbox-"));
  EXPECT_EQ(bucket.sh("s3 $store/" + own + "a"), "1");
  EXPECT_EQ(bucket.dump(), original);
  sh("agents sandbox discard it");
  EXPECT_THAT(bucket.sh("s3 --no-fail $store/" + own), HasSubstr("NoSuchBucket"));

  const Bucket spare(*this, "");
  spare.put("theirs", "2");
  enrol("test/it", {{"prefix", {""}}, {"sandbox_bucket", {spare.name()}}});
  sh("agents sandbox create test/it");
  EXPECT_THAT(spare.keys(), ElementsAre(EndsWith("/a"), "theirs"));
  sh("agents sandbox discard it");
  EXPECT_THAT(spare.keys(), ElementsAre("theirs"));
  EXPECT_EQ(bucket.dump(), original);
}

TEST_F(S3Sandbox, IsNoPartOfAResourceAroundItAndLeavesNoVersions) {
  bucket.sh(
      "s3 -X PUT \"$bucket?versioning=\""
      " -d '<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>'");
  bucket.put("data/a", "old");
  bucket.put("data/a", "1");
  enrol("test/all", {{"prefix", {""}}});
  const std::string id = checkpoint("test/all");
  const auto sandbox = must(it().create_sandbox());
  must(sandbox->write("a", "2"));
  EXPECT_THAT(must(resource("test/all").list_children("")), ElementsAre("data/"));
  EXPECT_THAT(resource("test/all").remove(".agents-sandboxes"), fails_with(kPermissionDenied));
  EXPECT_THAT(must(workspace().rollback(id)).restored, IsEmpty());
  EXPECT_EQ(must(sandbox->read("a")).data, "2");
  must(sandbox->discard());
  EXPECT_EQ(bucket.sh("s3 \"$bucket?versions=\" | grep -o '<Key>[^<]*'"),
            "<Key>data/a\n<Key>data/a\n");
}

TEST_F(S3Sandbox, RemovalRefusesEveryPlaceButAClones) {
  bucket.put("data/a", "1");
  bucket.put(".agents-sandboxes/mine/a", "1");
  for (const char* prefix : {"", "data", ".agents-sandboxes/mine", ".agents-sandboxes"}) {
    HandlerConfig config;
    for (const auto& [name, value] : bucket.fields()) config.settings[name] = value.text;
    config.settings["prefix"] = prefix;
    const auto handler = handlers::built_in_handlers().at("cloud.s3")(config);
    EXPECT_THAT(dynamic_cast<Cloneable&>(*handler).remove_clone({}), fails_with(kInvalidArgument));
  }
  EXPECT_THAT(bucket.keys(), SizeIs(2));
}

TEST(S3Merge, KeepsTheOriginalsEncryption) {
  namespace s3 = s3;
  const std::string header = "x-amz-server-side-encryption";
  store::ScratchStore store({});
  const auto object = [&](const char* key, const char* bytes, const char* encryption) {
    return s3::Object{
        .key = key, .size = 1, .extras = {{header, encryption}}, .content = must(store.put(bytes))};
  };
  const s3::Snapshot original{.objects = {object("a", "1", "aws:kms")}};
  const s3::Snapshot clone{.objects = {object("a", "2", "AES256"), object("b", "3", "AES256")},
                           .is_of_clone = true};
  const auto merged_with = [&](const s3::Snapshot& theirs) {
    Merge merge{.patches = {{must(s3::save_snapshot(original, store)),
                             must(s3::save_snapshot(theirs, store))}}};
    return must(s3::merge_snapshots(original, merge, {store, {}, {}})).objects;
  };
  const s3::Objects merged = merged_with(clone);
  EXPECT_EQ(merged.at(0).content, clone.objects[0].content);
  EXPECT_EQ(merged.at(0).extras.at(header), "aws:kms");
  EXPECT_THAT(merged.at(1).extras, IsEmpty());
  // What a revert brings back was the original's own.
  EXPECT_EQ(merged_with({.objects = clone.objects}).at(1).extras.at(header), "AES256");
}

}  // namespace
}  // namespace agents::test
