// Addresses, signatures, keys, TLS, retries, and reading and writing by path.

#include <fmt/core.h>

#include "agents/chunks.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "s3/address.hpp"
#include "s3/bucket.hpp"
#include "s3/proxy.hpp"
#include "s3/signer.hpp"

namespace agents::test {
namespace {

namespace s3 = s3;
using testing::EndsWith;

// The examples in "Signature Calculations for the Authorization Header", of S3's API reference.
std::string example_signature(std::string_view method, std::string_view key, const s3::Query& query,
                              s3::Headers headers, std::string_view body = {}) {
  constexpr std::time_t kMay24Of2013 = 1369353600;
  headers["host"] = "examplebucket.s3.amazonaws.com";
  return s3::sign({method, "/" + s3::encode_path(key), s3::encode_query(query), headers,
                   Digest::of(body).hex()},
                  {"AKIAIOSFODNN7EXAMPLE", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"}, "us-east-1",
                  kMay24Of2013)
      .at("authorization");
}

TEST(S3Signer, GivesTheSignaturesThatAwsPublishes) {
  EXPECT_EQ(example_signature("GET", "test.txt", {}, {{"range", "bytes=0-9"}}),
            "AWS4-HMAC-SHA256 Credential=AKIAIOSFODNN7EXAMPLE/20130524/us-east-1/s3/aws4_request,"
            "SignedHeaders=host;range;x-amz-content-sha256;x-amz-date,"
            "Signature=f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41");
  EXPECT_THAT(example_signature("PUT", "test$file.text", {},
                                {{"date", "Fri, 24 May 2013 00:00:00 GMT"},
                                 {"x-amz-storage-class", "REDUCED_REDUNDANCY"}},
                                "Welcome to Amazon S3."),
              EndsWith("=98ad721746da40c64f1a55b78f14c238d841ea1380cd77a1b5971af0ece108bd"));
  EXPECT_THAT(example_signature("GET", "", {{"lifecycle", ""}}, {}),
              EndsWith("=fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543"));
  EXPECT_THAT(example_signature("GET", "", {{"prefix", "J"}, {"max-keys", "2"}}, {}),
              EndsWith("=34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7"));
}

// It only builds addresses, and contacts none of them.
Result<s3::Address> address_of(const Settings& fields) {
  return s3::Profile::of(fields).and_then(s3::Address::of);
}

TEST(S3Address, NamesTheBucketWhereEachStoreWantsIt) {
  const auto url_of = [](const Settings& fields) {
    const s3::Address address = must(address_of(fields));
    return address.scheme + "://" + address.host() + address.object_path("a b//../+");
  };
  EXPECT_EQ(url_of({{"bucket", "b"}}), "https://b.s3.us-east-1.amazonaws.com/a%20b//../%2B");
  EXPECT_EQ(url_of({{"bucket", "b.c"}, {"region", "cn-north-1"}, {"prefix", "/p"}}),
            "https://s3.cn-north-1.amazonaws.com.cn/b.c/p/a%20b//../%2B");
  EXPECT_EQ(url_of({{"bucket", "b"}, {"endpoint", "HTTP://[::1]:80/s3/"}}),
            "http://[::1]/s3/b/a%20b//../%2B");
  EXPECT_EQ(url_of({{"bucket", "b"},
                    {"endpoint", "https://store.invalid"},
                    {"addressing_style", "virtual"}}),
            "https://b.store.invalid/a%20b//../%2B");

  const Location aws = must(address_of({{"bucket", "b"}, {"prefix", "p"}})).location();
  EXPECT_EQ(aws.text, "s3://b/p/");
  EXPECT_TRUE(aws.remote);
  const Location near =
      must(address_of({{"bucket", "b"}, {"endpoint", "http://[::1]:9"}})).location();
  EXPECT_EQ(near.text, "http://[::1]:9/b/");
  EXPECT_EQ(near.address, "s3://b/");
  EXPECT_FALSE(near.remote);
}

TEST(S3Address, RefusesWhatCouldLeadElsewhere) {
  for (const auto& [field, value] : std::vector<std::pair<std::string, std::string>>{
           {"bucket", "s3://b/p"},
           {"bucket", ".."},
           {"region", "x.invalid/"},
           {"prefix", "a/../b"},
           {"prefix", ".agents-sandboxes"},
           {"addressing_style", "both"},
           {"endpoint", "localhost:9000"},
           {"endpoint", "file:///etc"},
           {"endpoint", "http://u:hidden@localhost"}}) {
    const auto address = address_of({{field, value}, {"bucket", "b"}});
    ASSERT_THAT(address, fails_with(kInvalidArgument)) << value;
    EXPECT_THAT(describe(address.error()), Not(HasSubstr("hidden")));
  }
}

using S3Connection = BucketTest;

TEST_F(S3Connection, TakesTheKeyFromTheFieldsThenTheEnvironmentThenTheProfileFiles) {
  bucket.put("data/a", "hello");
  put("config",
      fmt::format("[default]\nendpoint_url = {0}\n[profile work]\nendpoint_url={0}\ns3 =\n"
                  "  aws_session_token = nested\n"
                  "[profile role]\nendpoint_url = {0}\nrole_arn = r\n",
                  bucket.endpoint()));
  put("keys", fmt::format("\xef\xbb\xbf# keys\r\n[work]\r\naws_access_key_id = {}\r\n"
                          "AWS_SECRET_ACCESS_KEY={}\r\n[role]\r\naws_access_key_id = other\r\n",
                          Bucket::kKeyId, Bucket::kSecret));
  const std::string files = "export AWS_CONFIG_FILE=config AWS_SHARED_CREDENTIALS_FILE=keys\n";
  const std::string right = fmt::format("AWS_ACCESS_KEY_ID={} AWS_SECRET_ACCESS_KEY={} ",
                                        Bucket::kKeyId, Bucket::kSecret);
  const std::string wrong = "AWS_ACCESS_KEY_ID=wrong-id AWS_SECRET_ACCESS_KEY=wrong-secret ";
  sh(files + "add() { agents resource add cloud.s3 \"$@\" --prefix data --bucket " + bucket.name() +
     "; }; add bare; add named --profile work");

  EXPECT_EQ(sh(files + wrong + "agents resource read test/it a"), "hello");
  EXPECT_EQ(sh(files + right + "agents resource read bare a"), "hello");
  EXPECT_EQ(sh(files + "AWS_PROFILE=work agents resource read bare a"), "hello");
  EXPECT_EQ(sh(files + wrong + "agents resource read named a"), "hello");
  EXPECT_THAT(run(files + wrong + "AWS_PROFILE=work agents resource read bare a").err,
              AllOf(HasSubstr("InvalidAccessKeyId"), Not(HasSubstr("wrong-"))));
  EXPECT_THAT(run(files + "agents resource ls bare").err, HasSubstr("there is no access key"));
  EXPECT_THAT(run(files + "AWS_PROFILE=role agents resource ls bare").err,
              HasSubstr("export-credentials"));
  EXPECT_THAT(run(files + "AWS_ACCESS_KEY_ID=id agents resource ls bare").err,
              HasSubstr("only a part of an access key"));
}

// Each endpoint but the right one leads to a proxy that refuses.
TEST_F(S3Connection, TakesTheEndpointFromAProfilesServices) {
  bucket.put("data/a", "hello");
  Proxy wrong;
  wrong.set_hook([](auto&, auto&) { return Proxy::error(403, "WrongStore"); });
  put("config", fmt::format("[default]\nendpoint_url = {0}\nservices = near\n"
                            "[services far]\ns3 =\n  endpoint_url = {0}\n"
                            "[services near]\n  s3 =\n    endpoint_url = {1}\n"
                            "  sqs =\n    endpoint_url = {0}\n"
                            "[profile lost]\nendpoint_url = {0}\nservices = none\n",
                            wrong.endpoint(), bucket.endpoint()));
  const std::string setting =
      fmt::format("export AWS_CONFIG_FILE=config AWS_ACCESS_KEY_ID={} AWS_SECRET_ACCESS_KEY={}\n",
                  Bucket::kKeyId, Bucket::kSecret);
  sh(setting + "agents resource add cloud.s3 bare --prefix data --bucket " + bucket.name());
  EXPECT_EQ(sh(setting + "agents resource read bare a"), "hello");
  EXPECT_THAT(
      run(setting + "AWS_ENDPOINT_URL=" + wrong.endpoint() + " agents resource ls bare").err,
      HasSubstr("now points to '" + wrong.endpoint()));
  EXPECT_THAT(run(setting + "AWS_PROFILE=lost agents resource ls bare").err,
              HasSubstr("[services none]"));
  EXPECT_THAT(run("AWS_CONFIG_FILE=/dev/zero agents resource ls test/it").err,
              HasSubstr("cannot read '/dev/zero'"));
}

TEST_F(S3Connection, AWrongSecretIsNeverTakenForAnEmptyBucket) {
  bucket.put("data/a", "1");
  enrol("test/it", {{"secret_access_key", {"not-the-secret"}}});
  EXPECT_THAT(it().create_checkpoint(), fails_with(kPermissionDenied, "SignatureDoesNotMatch"));
  EXPECT_THAT(it().remove("a"), fails_with(kPermissionDenied, "SignatureDoesNotMatch"));
  EXPECT_THAT(run("agents resource read test/it a; agents resource show test/it").err,
              AllOf(HasSubstr("SignatureDoesNotMatch"), Not(HasSubstr("not-the-secret"))));
}

TEST_F(S3Connection, ASessionTokenWorksWithinItsPolicy) {
  bucket.put("data/a", "1");
  FieldValues key = bucket.temporary_key(
      R"({"Effect": "Allow", "Action": ["s3:GetObject", "s3:ListBucket"], "Resource": ["arn:aws:s3:::*"]})");
  enrol("test/it", key);
  const std::string id = checkpoint("test");
  bucket.put("data/a", "2");
  bucket.put("data/b", "3");
  const std::string changed = bucket.dump();
  EXPECT_EQ(must(it().read("a")).data, "2");
  EXPECT_THAT(it().write("a", "x"), fails_with(kPermissionDenied, "AccessDenied"));
  EXPECT_THAT(it().rollback_to(id), fails_with(kPermissionDenied, "nothing was changed"));
  EXPECT_EQ(bucket.dump(), changed);
  key["prefix"] = {""};
  enrol("test/it", key);
  EXPECT_THAT(workspace().create_sandbox("test/it"),
              fails_with(kPermissionDenied, "--sandbox-bucket"));
  key["session_token"].text += "\r\nx: y";
  EXPECT_THAT(workspace().add_resource(
                  {.type = "cloud.s3", .name = "test/it", .fields = key, .update = true}),
              fails_with(kInvalidArgument, "line break"));
}

TEST_F(S3Connection, VerifiesTheCertificateAndTheName) {
  const Bucket secure(*this, "", Bucket::Transport::kTls);
  const std::string folder = environment_variable("AGENTS_TEST_TLS").value();
  FieldValues fields = secure.fields();
  const auto reach = [&] {
    enrol("test/it", fields);
    return it().write("a", "1");
  };
  EXPECT_THAT(reach(), fails_with(kPermissionDenied, "--ssl-ca"));
  fields["ssl_ca"] = {folder + "/other.crt"};
  EXPECT_THAT(reach(), fails_with(kPermissionDenied, "certificate"));
  fields["ssl_ca"] = {folder + "/ca.crt"};
  fields["endpoint"] = {"https://127.0.0.1:" + s3_tls_port()};
  EXPECT_THAT(reach(), fails_with(kPermissionDenied, "certificate"));
  EXPECT_EQ(secure.dump(), "empty");
  fields["endpoint"] = {secure.endpoint()};
  must(reach());
  EXPECT_EQ(secure.get("a"), "1");
}

TEST_F(S3Connection, TheCommandIsNotLinkedWithLibcurl) {
  EXPECT_THAT(sh("ldd $(command -v agents)"), AllOf(HasSubstr("libc."), Not(HasSubstr("libcurl"))));
}

TEST_F(S3Connection, PathsAreKeysAndFoldersBelowThePrefix) {
  for (const char* key : {"data/a", "data/ab", "data/d/", "data/d/e/f", "data/d/g", "database"}) {
    bucket.put(key, "");
  }
  EXPECT_THAT(must(it().list_children("")), ElementsAre("a", "ab", "d/"));
  EXPECT_THAT(must(it().list_children("d")), ElementsAre("e/", "g"));
  EXPECT_THAT(must(it().list_children("d/g")), ElementsAre("g"));
  EXPECT_THAT(it().list_children("x"), fails_with(kNotFound));
  EXPECT_EQ(must(it().read("a")).data, "");
  EXPECT_THAT(it().read("x"), fails_with(kNotFound));
  EXPECT_THAT(it().read("../database"), fails_with(kPermissionDenied));
  EXPECT_THAT(it().remove("d/../.."), fails_with(kPermissionDenied));
  EXPECT_THAT(it().remove("/"), fails_with(kInvalidArgument));
  EXPECT_THAT(it().write("d", "1"), fails_with(kInvalidArgument, "is a folder"));
  EXPECT_THAT(it().write("./x", "1", {.checkpoint = false}),
              fails_with(kInvalidArgument, "literally"));
  EXPECT_THAT(it().write("a/b", "1"), fails_with(kInvalidArgument, "not a folder"));
  EXPECT_THAT(it().write("\xff", "1"), fails_with(kInvalidArgument, "UTF-8"));
  must(it().remove("a"));
  EXPECT_EQ(must(it().remove("d")).message, "deleted 3 objects in 'd'");
  EXPECT_THAT(bucket.keys(), ElementsAre("data/ab", "database"));
  EXPECT_THAT(it().diff("https://store.invalid/b"), fails_with(kInvalidArgument, "s3://BUCKET"));
}

TEST_F(S3Connection, AWriteKeepsAnObjectsMetadataAndGuessesANewOnesType) {
  bucket.put("data/a", "1",
             {"Content-Type: text/x-own", "x-amz-meta-by: me", "x-amz-tagging: k=v"});
  must(it().write("a", "2"));
  must(it().write("INDEX.HTML", "3"));
  EXPECT_THAT(bucket.dump(), AllOf(HasSubstr("text/x-own"), HasSubstr("x-amz-meta-by: me"),
                                   HasSubstr("tagging-count: 1"), HasSubstr("text/html")));
}

class S3Trouble : public BucketTest {
 protected:
  void SetUp() override { enrol("test/it", {{"endpoint", {proxy.endpoint()}}}); }

  Proxy proxy;
};

TEST_F(S3Trouble, EveryKindOfRequestIsRepeatedAfterAPassingFailure) {
  std::map<std::string, int> tries;
  std::size_t failures = 0;
  proxy.set_hook([&](const std::string& request, const Proxy::Forward& forward) -> std::string {
    const std::size_t range = request.find("range: ");
    const std::string line = request.substr(0, request.find('\r')) +
                             (range == std::string::npos ? "" : request.substr(range, 20));
    if (++tries[line] > 1) return forward();
    if (request.starts_with("POST") && line.find("uploadId") != std::string::npos) {
      return Proxy::error(200, "InternalError");
    }
    if (range != std::string::npos) return forward().substr(0, kMebibyte);
    return ++failures % 2 == 0 ? "" : Proxy::error(503, "SlowDown");
  });
  const std::string bytes = random_bytes((9 * kMebibyte) + 1);
  must(it().write("big", bytes, {.checkpoint = false}));
  EXPECT_TRUE(bucket.get("data/big") == bytes);
  EXPECT_TRUE(must(it().read("big")).data == bytes);
  EXPECT_THAT(proxy.take_requests(), Contains(HasSubstr("partNumber=2")).Times(2));
}

TEST_F(S3Trouble, RetriesAreBoundedAndARefusalIsNotRepeated) {
  proxy.set_hook([](auto&, auto&) { return Proxy::error(500, "InternalError"); });
  EXPECT_THAT(it().test(), fails_with(kIo, "InternalError"));
  EXPECT_THAT(proxy.take_requests(), SizeIs(5));
  proxy.set_hook([&](auto&, auto&) {
    return Proxy::error(
        301, "PermanentRedirect",
        "x-amz-bucket-region: eu-west-1\r\nLocation: " + proxy.endpoint() + "/\r\n");
  });
  EXPECT_THAT(it().test(), fails_with(kInvalidArgument, "--region eu-west-1"));
  EXPECT_THAT(proxy.take_requests(), SizeIs(1));
  proxy.set_hook([](auto&, auto&) { return Proxy::error(403, Bucket::kKeyId); });
  EXPECT_THAT(it().test(), fails_with(kPermissionDenied, "***: no"));
}

TEST_F(S3Trouble, ASilentStoreTimesOut) {
  enrol("test/it", {{"endpoint", {proxy.endpoint()}}, {"timeout", {"1"}}});
  const auto given_up = std::make_shared<std::atomic<bool>>();
  proxy.set_hook([given_up](auto&, auto&) {
    given_up->wait(false);
    return "";
  });
  EXPECT_THAT(it().test(), fails_with(kTimeout, "--timeout"));
  *given_up = true;
  given_up->notify_all();
}

TEST_F(S3Trouble, WhatIsNotAWholeListingIsNeverCheckpointed) {
  for (const std::string& reply :
       {Proxy::answer(200, "<html>Sign in</html>"), Proxy::answer(404, "Not Found"),
        Proxy::answer(200, "<ListBucketResult><Contents><Key>data/a</Key></Contents>"),
        Proxy::answer(200, "<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>"),
        Proxy::answer(200,
                      "<ListBucketResult><Contents><Key>x</Key></Contents></ListBucketResult>")}) {
    proxy.set_hook([reply](auto&, auto&) { return reply; });
    const auto taken = workspace().checkpoint({"test"}, {.automatic = true});
    ASSERT_FALSE(taken.has_value()) << reply;
    EXPECT_THAT(taken.error().hint, HasSubstr("--endpoint"));
  }
}

TEST_F(S3Trouble, AFailedUploadLeavesTheOldObjectAndNoParts) {
  bucket.put("data/a", "old");
  proxy.set_hook([](const std::string& request, const Proxy::Forward& forward) {
    const bool second = request.find("partNumber=2") != std::string::npos;
    return second ? Proxy::error(403, "AccessDenied") : forward();
  });
  EXPECT_THAT(it().write("a", std::string(9 * kMebibyte, 'x')), fails_with(kPermissionDenied));
  EXPECT_EQ(bucket.get("data/a"), "old");
  EXPECT_THAT(bucket.sh("s3 \"$bucket?prefix=data%2Fa&uploads=\""),
              AllOf(HasSubstr("ListMultipartUploadsResult"), Not(HasSubstr("<Upload>"))));
  EXPECT_THAT(must(workspace().log()), IsEmpty());
}

}  // namespace
}  // namespace agents::test
