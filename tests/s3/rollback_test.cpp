// Checkpoints and rollbacks of a bucket.

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/os/paths.hpp"
#include "s3/bucket.hpp"

namespace agents::test {
namespace {

using testing::EndsWith;

using S3Rollback = BucketTest;

TEST_F(S3Rollback, RestoresContentAndMetadataAndRemovesAdditionsWithinThePrefix) {
  bucket.put("data/", "");
  bucket.put("data/empty/", "");
  bucket.put("data/gone", "not really gzip",
             {"Content-Encoding: gzip", "Content-Language: de", "Cache-Control: max-age=60",
              "Content-Disposition: attachment; filename=\"a b\"", "x-amz-meta-who: a b",
              "Expires: Wed, 01 Dec 2094 16:00:00 GMT",
              "x-amz-tagging: k=v%20w&l=", "x-amz-storage-class: REDUCED_REDUNDANCY"});
  bucket.put("data/retyped", "same", {"Content-Type: text/plain"});
  bucket.put("data/text", "one\r\ntwo\r\n");
  bucket.put("database", "outside");
  const std::string original = bucket.dump();
  const std::string id = checkpoint("test");

  for (const char* key : {"data/", "data/empty/", "data/gone"}) bucket.remove(key);
  bucket.put("data/new/file", "1", {"x-amz-tagging: t=1"});
  bucket.put("data/retyped", "same", {"Content-Type: text/html"});
  bucket.put("data/text", "one\r\n2\r\n");
  const std::string changed = bucket.dump();
  const ResourceChanges changes = changes_since(id);
  EXPECT_THAT(marked_paths(changes),
              ElementsAre("removed .", "removed empty", "removed gone", "added new/file",
                          "modified retyped", "modified text"));
  EXPECT_THAT(changes.notes, ElementsAre("'retyped': content-type 'text/plain' → 'text/html'"));
  EXPECT_FALSE(changes.files.at(4).content_changed);
  EXPECT_THAT(changes.files.at(5).patch, HasSubstr("-two\r\n+2\r\n"));

  EXPECT_THAT(must(workspace().rollback(id)).warnings, IsEmpty());
  EXPECT_EQ(bucket.dump(), original);
  EXPECT_THAT(bucket.sh("s3 \"$bucket/data/gone?tagging=\""), HasSubstr("<Value>v w</Value>"));
  bucket.put("data-2", "later");
  must(workspace().undo("test"));
  EXPECT_EQ(bucket.get("data-2"), "later");
  bucket.remove("data-2");
  EXPECT_EQ(bucket.dump(), changed);
}

TEST_F(S3Rollback, TakesAnyKeyName) {
  const std::vector<std::string> names = {" ",
                                          "%2F",
                                          "-rf",
                                          "<&\"'>",
                                          "?x=1#y",
                                          "a b+c",
                                          "é 日本&=(1)!",
                                          "line\nbreak\t\x01",
                                          "~*$[]{};,@",
                                          std::string(200, 'k')};
  for (const std::string& name : names) bucket.put("data/d ir+/" + name, name);
  const std::string original = bucket.dump();
  EXPECT_THAT(must(it().list_children("d ir+")), testing::UnorderedElementsAreArray(names));
  for (const std::string& name : names) EXPECT_EQ(must(it().read("d ir+/" + name)).data, name);
  const auto sandbox = must(it().create_sandbox());
  EXPECT_TRUE(must(it().diff(sandbox->name())).no_change);
  must(sandbox->discard());
  must(it().remove("d ir+"));
  EXPECT_THAT(bucket.keys(), IsEmpty());
  must(workspace().undo("test"));
  EXPECT_EQ(bucket.dump(), original);
}

TEST_F(S3Rollback, RestoresObjectsOfEverySizeAfterGc) {
  for (const std::size_t size :
       {std::size_t{0}, std::size_t{128} << 10U, 4 * kMebibyte, (8 * kMebibyte) + 1}) {
    bucket.put(fmt::format("data/{}", size), random_bytes(size), {"x-amz-meta-k: v"});
  }
  const std::string original = bucket.dump();
  const std::string id = checkpoint("test");
  bucket.destroy();
  sh("agents gc; agents verify");
  EXPECT_THAT(must(workspace().rollback(id)).warnings, ElementsAre(HasSubstr("made anew")));
  EXPECT_EQ(bucket.dump(), original);
  EXPECT_TRUE(changes_since(id).empty());
}

TEST_F(S3Rollback, SwapsAnObjectAndAFolderOfOneName) {
  bucket.put("data/a/b", "1");
  const std::string original = bucket.dump();
  const std::string id = checkpoint("test");
  bucket.put("data/a", "hides a/b from MinIO's listings");
  rollback(id);
  EXPECT_EQ(bucket.dump(), original);

  bucket.remove("data/a/b");
  bucket.put("data/a", "2");
  const std::string flat = bucket.dump();
  rollback(id);
  EXPECT_EQ(bucket.dump(), original);
  must(workspace().undo("test"));
  EXPECT_EQ(bucket.dump(), flat);
}

TEST_F(S3Rollback, WorksInABucketWithObjectLock) {
  bucket.destroy();
  bucket.sh(
      "s3 -X PUT -H 'x-amz-bucket-object-lock-enabled: true' $bucket\n"
      "s3 -X PUT \"$bucket?object-lock=\" -d '<ObjectLockConfiguration><ObjectLockEnabled>Enabled"
      "</ObjectLockEnabled><Rule><DefaultRetention><Mode>GOVERNANCE</Mode><Days>1</Days>"
      "</DefaultRetention></Rule></ObjectLockConfiguration>'");
  bucket.put("data/a", "1", {"x-amz-tagging: k=v"});
  const std::string original = bucket.dump();
  const std::string id = checkpoint("test");
  must(it().write("a", "2"));
  bucket.put("data/b", "3");
  rollback(id);
  EXPECT_EQ(bucket.dump(), original);
  // MinIO removes such a bucket only once it is empty.
  bucket.sh(R"sh(s3 "$bucket?versions=" | grep -oP '<(Key|VersionId)>\K[^<]+' |
      while read -r key && read -r version; do
        s3 -X DELETE -H 'x-amz-bypass-governance-retention: true' "$bucket/$key?versionId=$version"
      done; s3 -X DELETE $bucket)sh");
}

TEST_F(S3Rollback, SparesWhatIsExcluded) {
  enrol("test/it", {}, {"cache/", "*.log"});
  bucket.put("data/d/a", "1");
  const std::string id = checkpoint("test");
  for (const char* key : {"data/d/cache/x", "data/d/x.log", "data/d/y"}) bucket.put(key, "2");
  EXPECT_THAT(it().remove("d"), fails_with(kConflict, "--no-checkpoint"));
  EXPECT_THAT(it().write("d/x.log", "3"), fails_with(kConflict, "excluded"));
  enrol("test/it");
  rollback(id);
  EXPECT_THAT(bucket.keys(), ElementsAre("data/d/a", "data/d/cache/x", "data/d/x.log"));
}

TEST_F(S3Rollback, LeavesAloneAnObjectEncryptedWithACustomersKey) {
  const Bucket secure(*this, "", Bucket::Transport::kTls);
  FieldValues fields = secure.fields();
  fields["ssl_ca"] = {environment_variable("AGENTS_TEST_TLS").value() + "/ca.crt"};
  enrol("test/it", fields);
  const std::string id = checkpoint("test");
  // Through rclone, as curl's signer misorders these headers.
  secure.sh(fmt::format(
      "echo secret | rclone rcat --config /dev/null --ca-cert \"$AGENTS_TEST_TLS/ca.crt\""
      " --s3-provider Minio --s3-endpoint $store --s3-access-key-id {} --s3-secret-access-key {}"
      " --s3-sse-customer-algorithm AES256 --s3-sse-customer-key {} :s3:{}/locked",
      Bucket::kKeyId, Bucket::kSecret, std::string(32, 'k'), secure.name()));
  secure.put("plain", "1");
  EXPECT_THAT(it().remove("locked"), fails_with(kConflict, "--no-checkpoint"));
  EXPECT_THAT(must(workspace().rollback(id)).warnings,
              Contains(HasSubstr("customer's key, so not covered: 'locked'")));
  EXPECT_THAT(secure.keys(), ElementsAre("locked"));
}

TEST_F(S3Rollback, KeepsABucketWhoseSettingsItDidNotCapture) {
  bucket.destroy();
  const std::string id = checkpoint("test", true);
  bucket.sh(
      "s3 -X PUT $bucket; s3 -X PUT \"$bucket?tagging=\""
      " -d '<Tagging><TagSet><Tag><Key>k</Key><Value>v</Value></Tag></TagSet></Tagging>'");
  bucket.put("data/a", "1");
  EXPECT_THAT(must(workspace().rollback(id)).warnings, ElementsAre(HasSubstr("its settings")));
  EXPECT_EQ(bucket.dump(), "empty");
  bucket.sh("s3 -X DELETE \"$bucket?tagging=\"");
  bucket.put("outside", "1");
  EXPECT_THAT(must(workspace().rollback(id)).warnings, ElementsAre(HasSubstr("holds more")));
  EXPECT_EQ(bucket.get("outside"), "1");
}

TEST_F(S3Rollback, ADamagedCheckpointChangesNothingAndIsRepairedFromTheBucket) {
  const std::string bytes = random_bytes(300'000);
  bucket.put("data/a", bytes);
  const std::string id = checkpoint("test");
  flip_byte(packs().at(0), 0.5);
  bucket.put("data/a", "2");
  bucket.put("data/b", "3");
  EXPECT_THAT(workspace().rollback(id), fails_with(kDamaged, "nothing was changed"));
  EXPECT_THAT(bucket.keys(), SizeIs(2));
  bucket.put("data/a", bytes);
  checkpoint("test");
  bucket.remove("data/a");
  rollback(id);
  EXPECT_TRUE(bucket.get("data/a") == bytes);
}

TEST_F(S3Rollback, ARunTakesBackABucketAndAFolderTogether) {
  bucket.put("data/a", "1");
  put("src/f", "1");
  add("directory", "test/src", "src");
  const std::string original = bucket.dump() + listing("src");
  EXPECT_THAT(
      bucket.sh("export -f signed s3; export bucket\n"
                "agents run test --rollback-on-failure -- bash -c"
                " 's3 -X PUT -d 2 $bucket/data/b; rm src/f; exit 3' 2>&1 || echo status $?"),
      AllOf(HasSubstr("1 file added"), HasSubstr("1 file removed"), EndsWith("status 3\n")));
  EXPECT_EQ(bucket.dump() + listing("src"), original);
}

TEST_F(S3Rollback, WorksOverMcp) {
  using nlohmann::json;
  bucket.put("data/a", "first");
  const std::string original = bucket.dump();
  const std::string id = checkpoint("test");
  // The server's input stays open until it has answered.
  const auto call = [&](const std::string& tool, const json& arguments) {
    const json hello = {{"protocolVersion", "2025-06-18"},
                        {"capabilities", json::object()},
                        {"clientInfo", {{"name", "test"}, {"version", "1"}}}};
    const json opening = {
        {"jsonrpc", "2.0"}, {"id", 1}, {"method", "initialize"}, {"params", hello}};
    const json request = {{"jsonrpc", "2.0"},
                          {"id", 2},
                          {"method", "tools/call"},
                          {"params", {{"name", tool}, {"arguments", arguments}}}};
    put("requests", opening.dump() + "\n" + request.dump() + "\n");
    const json result = json::parse(sh(R"(coproc agents mcp test; server=$!
        cat requests >&"${COPROC[1]}"; read -r _ <&"${COPROC[0]}"; read -r line <&"${COPROC[0]}"
        exec {COPROC[1]}>&-; wait $server; echo "$line")"))
                            .at("result");
    EXPECT_FALSE(result.value("isError", false)) << result;
    return result.dump();
  };
  EXPECT_THAT(call("read", {{"resource", "test/it"}, {"path", "a"}}), HasSubstr("first"));
  call("write", {{"resource", "test/it"}, {"path", "d/new"}, {"data", "x"}});
  call("delete", {{"resource", "test/it"}, {"path", "a"}});
  EXPECT_THAT(bucket.keys(), ElementsAre("data/d/new"));
  EXPECT_THAT(call("list", {{"resource", "test/it"}}), HasSubstr("d/"));
  call("edit", {{"resource", "test/it"}, {"path", "d/new"}, {"old", "x"}, {"new", "yz"}});
  EXPECT_THAT(call("search", {{"resource", "test/it"}, {"pattern", "z"}}), HasSubstr("d/new:1:yz"));
  EXPECT_THAT(call("diff", {{"checkpoint", id}}), HasSubstr("d/new"));
  call("rollback", {{"checkpoint", id}});
  EXPECT_EQ(bucket.dump(), original);
}

}  // namespace
}  // namespace agents::test
