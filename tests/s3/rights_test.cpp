// What an access key may not do is found beforehand, and the asking leaves nothing behind.

#include "s3/bucket.hpp"

namespace agents::test {
namespace {

class S3Rights : public BucketTest {
 protected:
  void deny(const std::string& action) const {
    enrol("test/it",
          bucket.temporary_key(
              R"({"Effect": "Allow", "Action": ["s3:*"], "Resource": ["arn:aws:s3:::*"]},)"
              R"({"Effect": "Deny", "Action": ["s3:)" +
              action + R"("], "Resource": ["arn:aws:s3:::*"]})"));
  }

  // With every version, delete marker and open upload.
  [[nodiscard]] std::string everything() const {
    return bucket.dump() + bucket.sh("s3 $bucket?versions=; s3 $bucket?uploads=");
  }
};

TEST_F(S3Rights, TheDoctorNamesTheMissingRight) {
  bucket.put("data/a", "1");
  for (const std::string action : {"GetObject", "PutObject", "DeleteObject"}) {
    deny(action);
    const Diagnosis diagnosis = must(workspace().doctor()).at(0);
    EXPECT_FALSE(diagnosis.restorable) << action;
    ASSERT_THAT(diagnosis.findings, SizeIs(1)) << action;
    EXPECT_THAT(diagnosis.findings[0].fix,
                HasSubstr("s3:" + action + " on arn:aws:s3:::" + bucket.name() + "/data/*"));
  }
}

TEST_F(S3Rights, ADryRunIsRefusedLikeTheRollback) {
  bucket.put("data/a", "1");
  bucket.tag("data/a", {{"kept", "yes"}});
  const std::string id = checkpoint("test");
  const auto expect_refused_alike = [&](const std::string& action) {
    deny(action);
    const std::string before = everything();
    const auto dry = workspace().rollback(id, {.dry_run = true});
    ASSERT_THAT(dry, fails_with(kPermissionDenied)) << action;
    EXPECT_EQ(everything(), before);
    EXPECT_THAT(workspace().rollback(id), fails_with(kPermissionDenied, dry.error().cause));
    deny("PutBucketPolicy");
    rollback(id);
  };
  bucket.put("data/a", "2");
  expect_refused_alike("PutObject");
  bucket.put("data/b", "2");
  expect_refused_alike("DeleteObject");
  bucket.tag("data/a", {{"kept", "no"}});
  expect_refused_alike("PutObjectTagging");
}

TEST_F(S3Rights, AskingLeavesNoDeleteMarkerAndNoUpload) {
  bucket.sh(
      "s3 -X PUT $bucket?versioning= -d "
      "'<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>'");
  bucket.put("data/a", "1");
  const std::string id = checkpoint("test");
  bucket.put("data/a", "2");
  bucket.put("data/b", "2");
  deny("AbortMultipartUpload");
  const std::string before = everything();
  EXPECT_THAT(must(workspace().doctor()).at(0).findings, IsEmpty());
  must(workspace().rollback(id, {.dry_run = true}));
  EXPECT_EQ(everything(), before);
}

}  // namespace
}  // namespace agents::test
