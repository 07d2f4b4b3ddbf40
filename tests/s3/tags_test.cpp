// Tags change while an object's ETag and time stay, and are part of its state all the same.

#include "base/codec.hpp"
#include "base/text.hpp"
#include "handlers/s3/snapshot.hpp"
#include "s3/bucket.hpp"
#include "s3/proxy.hpp"
#include "store/scratch_store.hpp"

namespace agents::test {
namespace {

// As MinIO, which lists tags, and as a store that does not.
class S3Tags : public BucketTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    enrol("test/it", {{"endpoint", {proxy.endpoint()}}});
    proxy.set_hook([server = GetParam()](auto&, auto& forward) {
      return Proxy::with_header(forward(), "Server", server);
    });
    bucket.put("data/a", "1", {"x-amz-tagging: old=1"});
    bucket.put("data/b", "2");
  }

  Proxy proxy;
};

INSTANTIATE_TEST_SUITE_P(Stores, S3Tags, testing::Values("MinIO", "AmazonS3"),
                         [](const auto& server) { return server.param; });

TEST_P(S3Tags, AnUndoBringsBackThoseThatWereSetSinceTheLastCheckpoint) {
  checkpoint("test");
  bucket.tag("data/a", {{"a b", "c+d=/"}, {"empty", ""}});
  bucket.tag("data/b", {{"keep", "yes"}});
  const std::string tagged = bucket.dump();
  must(it().remove("a"));
  must(workspace().undo("test"));
  EXPECT_EQ(bucket.dump(), tagged);

  bucket.tag("data/a", {});
  const std::string untagged = bucket.dump();
  bucket.sh(
      "export -f signed s3; export bucket\n"
      "agents run test -- bash -c 's3 -X PUT -d 3 $bucket/data/a; s3 -X DELETE $bucket/data/b'\n"
      "agents undo test");
  EXPECT_EQ(bucket.dump(), untagged);
}

TEST_P(S3Tags, AreShownAndRolledBackWithoutAnUpload) {
  const std::string original = bucket.dump();
  const std::string id = checkpoint("test");
  bucket.tag("data/a", {});
  bucket.tag("data/b", {{"public", "true"}});
  EXPECT_THAT(changes_since(id).notes,
              ElementsAre("'a': tag old '1' → (none)", "'b': tag public (none) → 'true'"));
  std::ignore = proxy.take_requests();
  rollback(id);
  EXPECT_EQ(bucket.dump(), original);
  EXPECT_THAT(
      proxy.take_requests(),
      testing::Each(testing::AnyOf(StartsWith("GET"), StartsWith("HEAD"), HasSubstr("?tagging"))));
}

TEST_P(S3Tags, AnUndoKeepsLaterTagsMetadataAndStorageClass) {
  for (const char* header :
       {"x-amz-tagging: hold=1", "x-amz-meta-by: me", "x-amz-storage-class: REDUCED_REDUNDANCY"}) {
    bucket.put("data/b", "2", {header});
    const std::string expected = bucket.dump();
    bucket.put("data/b", "2");
    must(it().write("b", "3"));
    bucket.put("data/b", "3", {header});
    must(workspace().undo("test"));
    EXPECT_EQ(bucket.dump(), expected) << header;
  }
}

TEST_P(S3Tags, ACommitMergesThemAndRefusesAConflict) {
  const std::string address = must(workspace().create_sandbox("test/it")).address;
  const std::string box = address.substr(address.find(".agents"));
  bucket.tag(box + "a", {{"mine", "1"}});
  bucket.put(box + "b", "3", {"x-amz-tagging: mine=1"});
  bucket.tag("data/b", {{"theirs", "1"}});
  EXPECT_THAT(run("agents sandbox commit it").err, HasSubstr("'b' in 'test/it'"));
  bucket.tag("data/b", {});
  sh("agents sandbox commit it");
  EXPECT_THAT(bucket.dump(), AllOf(HasSubstr("<Key>mine"), Not(HasSubstr("<Key>old"))));
}

TEST_P(S3Tags, ThoseThatMayNotBeReadAreNamed) {
  proxy.set_hook([](const std::string& request, auto& forward) {
    if (request.find("?tagging") != std::string::npos) return Proxy::error(403, "AccessDenied");
    return Proxy::with_header(forward(), "Server", GetParam());
  });
  const CheckpointResult taken = must(it().create_checkpoint());
  EXPECT_THAT(taken.warnings, ElementsAre(HasSubstr("tags are not readable, so not covered: 'a'")));
}

// The bytes of one object "a" in the first format, whose tags may be stale or missing.
TEST(S3FirstFormat, DoesNotReadAsChangedForItsTagsOrForWhatTheStoreMadeUp) {
  namespace s3 = s3;
  store::ScratchStore store({});
  const Digest content = must(store.put("1"));
  Encoder page;
  page.text("a").number(1).text("W/e").text("stamp").text("");
  page.number(1).text("expires").text("Thu, 01 Jan 2026 00:00:00 GMT");
  page.number(1).text("x-amz-tagging").text("k=v%20w");
  const Node root{.nodes = {must(store.put_node({.chunks = {content}, .payload = page.take()}))},
                  .payload = Encoder().choice(Condition::kPresent).take()};
  const s3::Snapshot old =
      must(s3::load_snapshot({.format = "s3/1", .root = must(store.put_node(root))}, store));
  EXPECT_EQ(old.objects.at(0).tags, (s3::Tags{{"k", "v w"}}));

  s3::Object now{
      .key = "a", .size = 1, .tags = {{"later", "1"}}, .expiry_moves = true, .content = content};
  EXPECT_TRUE(s3::are_equivalent(old, {.objects = {now}}, {}));
  now.content = must(store.put("2"));
  EXPECT_FALSE(s3::are_equivalent(old, {.objects = {now}}, {}));
  const s3::Object packed{
      .key = "a", .size = 21, .etag = "e", .metadata = {{"content-encoding", "gzip"}}};
  EXPECT_TRUE(s3::are_equivalent(old, {.objects = {packed}}, {}));
}

}  // namespace
}  // namespace agents::test
