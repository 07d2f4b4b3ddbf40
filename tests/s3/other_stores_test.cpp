// What AWS, R2 and GCS do and MinIO does not, imitated by a proxy.

#include <fmt/chrono.h>

#include <atomic>

#include "base/text.hpp"
#include "s3/bucket.hpp"
#include "s3/proxy.hpp"

namespace agents::test {
namespace {

constexpr std::size_t kTwoParts = std::size_t{9} << 20U;

bool mentions(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

bool reads_object(const std::string& request) {
  const std::string line = request.substr(0, request.find('\r'));
  return (line.starts_with("GET") || line.starts_with("HEAD")) && !mentions(line, "?");
}

std::string http_date(std::time_t time) {
  return fmt::format("{:%a, %d %b %Y %H:%M:%S} GMT", fmt::gmtime(time));
}

class S3OtherStores : public BucketTest {
 protected:
  void SetUp() override { enrol("test/it", {{"endpoint", {proxy.endpoint()}}}); }

  void imitate(const Proxy::Hook& hook) {
    proxy.set_hook([hook](const std::string& request, const Proxy::Forward& forward) {
      return hook(request, [&] { return Proxy::with_header(forward(), "Server", "Other"); });
    });
  }

  Proxy proxy;
};

// The reply with another body, as one that is transformed on the way: whole, and of no known
// length.
std::string transformed(const std::string& request, std::string reply, const std::string& body,
                        std::string_view encoding) {
  reply =
      replace_all(reply.substr(0, reply.find("\r\n\r\n") + 4), " 206 Partial Content", " 200 OK");
  reply =
      Proxy::with_header(replace_all(reply, "ETag: ", "ETag: W/"), "Content-Encoding", encoding);
  reply = Proxy::with_header(Proxy::with_header(reply, "Content-Range", ""), "Content-Length", "");
  return request.starts_with("HEAD") ? reply : reply + body;
}

TEST_F(S3OtherStores, ObjectsKeepTheirBytesWhereTheStoreUnpacksOrPacksThemOnTheWay) {
  const std::string text(2000, 't');
  put("text", text);
  const std::string packed = sh("gzip < text");
  bucket.put("data/packed", packed, {"Content-Encoding: gzip"});
  bucket.put("data/plain", text);
  imitate([&](const std::string& request, auto& forward) {
    if (mentions(request, "SignedHeaders=accept-encoding")) {
      return Proxy::error(403, "SignatureDoesNotMatch");
    }
    std::string reply = forward();
    if (!reads_object(request) || !reply.starts_with("HTTP/1.1 20")) return reply;
    const bool accepts = mentions(request, "accept-encoding: gzip");
    if (accepts == mentions(reply, "Content-Encoding: gzip")) return reply;
    return transformed(request, reply, accepts ? packed : text, accepts ? "gzip" : "");
  });
  EXPECT_EQ(must(it().read("packed")).data, packed);
  EXPECT_EQ(must(it().read("plain")).data, text);
  const std::string original = bucket.dump();
  const std::string id = checkpoint("test");
  EXPECT_TRUE(changes_since(id).empty());
  must(it().remove("packed"));
  bucket.remove("data/plain");
  EXPECT_THAT(must(workspace().rollback(id)).warnings, IsEmpty());
  EXPECT_EQ(bucket.dump(), original);
}

TEST_F(S3OtherStores, AnObjectThatIsAlwaysAlteredOnTheWayIsNotTakenForItsBytes) {
  bucket.put("data/a", "packed", {"Content-Encoding: gzip"});
  imitate([](const std::string& request, auto& forward) {
    return reads_object(request) ? transformed(request, forward(), "unpacked", "") : forward();
  });
  EXPECT_THAT(must(it().create_checkpoint()).warnings, ElementsAre(HasSubstr("altered")));
}

TEST_F(S3OtherStores, AnExpiresHeaderThatMovesIsNoPartOfTheObject) {
  bucket.put("data/a", "1");
  bucket.put("data/b", "2", {"Cache-Control: public, max-age=600"});
  std::time_t clock = 1'800'000'000;
  imitate([&](const std::string& request, auto& forward) {
    std::string reply = Proxy::with_header(forward(), "Date", http_date(++clock));
    if (!reads_object(request)) return reply;
    const int life = mentions(reply, "max-age=600") ? 600 : 0;
    return Proxy::with_header(reply, "Expires", http_date(clock + life));
  });
  const std::string original = bucket.dump();
  const std::string id = checkpoint("test");
  bucket.put("data/a", "3");
  bucket.put("data/c", "4");
  EXPECT_THAT(marked_paths(changes_since(id)), ElementsAre("modified a", "added c"));
  EXPECT_THAT(must(workspace().rollback(id)).warnings, IsEmpty());
  EXPECT_EQ(bucket.dump(), original);
}

TEST_F(S3OtherStores, AStoredExpiresHeaderThatOnlyLooksComputedIsKept) {
  std::time_t clock = 1'800'000'000;
  bucket.put("data/a", "1", {"Cache-Control: max-age=600", "Expires: " + http_date(clock + 600)});
  imitate([&](const std::string& request, auto& forward) {
    return Proxy::with_header(forward(), "Date", http_date(reads_object(request) ? clock++ : 0));
  });
  const std::string original = bucket.dump();
  const std::string id = checkpoint("test");
  bucket.remove("data/a");
  rollback(id);
  EXPECT_EQ(bucket.dump(), original);
}

TEST_F(S3OtherStores, SpacesKeepAnUploadAliveBeyondTheTimeout) {
  enrol("test/it", {{"endpoint", {proxy.endpoint()}}, {"timeout", {"3"}}});
  imitate([&](const std::string& request, auto& forward) {
    std::string reply = forward();
    if (!request.starts_with("POST") || !mentions(request, "uploadId")) return reply;
    proxy.send_early("HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n");
    for (int space = 0; space < 4; ++space) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1500));
      proxy.send_early(" ");
    }
    return reply.substr(reply.find("\r\n\r\n") + 4);
  });
  const std::string bytes(kTwoParts, 'x');
  must(it().write("big", bytes, {.checkpoint = false}));
  EXPECT_TRUE(bucket.get("data/big") == bytes);
}

TEST_F(S3OtherStores, AnErrorBehindSpacesIsNoSuccess) {
  imitate([](const std::string& request, auto& forward) {
    if (!request.starts_with("POST") || !mentions(request, "uploadId")) return forward();
    return Proxy::answer(200,
                         " \n <?xml version=\"1.0\"?> <Error><Code>InvalidPart</Code></Error>");
  });
  EXPECT_THAT(it().write("big", std::string(kTwoParts, 'x'), {.checkpoint = false}),
              fails_with(kIo, "InvalidPart"));
}

TEST_F(S3OtherStores, AnObjectWhoseKmsKeyIsDisabledIsNamedAndTheRestIsCovered) {
  bucket.put("data/sealed", "1");
  bucket.put("data/open", "2");
  std::atomic<bool> enabled = true;
  imitate([&](const std::string& request, auto& forward) {
    if (!mentions(request, "/sealed")) return forward();
    if (!enabled && !request.starts_with("HEAD")) return Proxy::error(400, "KMS.DisabledException");
    return Proxy::with_header(forward(), "x-amz-server-side-encryption-aws-kms-key-id", "k");
  });
  const std::string whole = checkpoint("test");
  enabled = false;
  EXPECT_THAT(it().remove("sealed"), fails_with(kConflict, "KMS key"));

  bucket.put("data/sealed", "3");
  EXPECT_THAT(must(it().create_checkpoint()).warnings,
              ElementsAre(HasSubstr("KMS key that cannot be used, so not covered: 'sealed'")));
  bucket.remove("data/sealed");
  bucket.put("data/open", "4");
  EXPECT_THAT(must(workspace().rollback(whole)).warnings,
              ElementsAre(HasSubstr("KMS key cannot be used, so not restored: 'sealed'")));
  EXPECT_EQ(bucket.get("data/open"), "2");
}

TEST_F(S3OtherStores, AllContentIsSentWithItsMd5AsObjectLockDemands) {
  bucket.put("data/empty", "");
  bucket.put("data/large", std::string(kTwoParts, 'x'));
  bucket.put("data/small", "1", {"x-amz-tagging: k=v"});
  const std::string original = bucket.dump();
  const std::string id = checkpoint("test");
  for (const char* key : {"data/empty", "data/large"}) bucket.remove(key);
  bucket.tag("data/small", {});
  imitate([](const std::string& request, auto& forward) {
    const bool lacks = request.starts_with("PUT") && !mentions(request, "\ncontent-md5: ");
    return lacks ? Proxy::error(400, "InvalidRequest") : forward();
  });
  rollback(id);
  EXPECT_EQ(bucket.dump(), original);
}

TEST_F(S3OtherStores, NothingIsDeletedWhileAnUploadIsRefused) {
  bucket.put("data/old", "1");
  const std::string id = checkpoint("test");
  bucket.remove("data/old");
  bucket.put("data/renamed", "1");
  imitate([](const std::string& request, auto& forward) {
    return request.starts_with("PUT") ? Proxy::error(400, "InvalidRequest") : forward();
  });
  EXPECT_THAT(workspace().rollback(id), fails_with(kInvalidArgument, "InvalidRequest"));
  EXPECT_THAT(bucket.keys(), ElementsAre("data/renamed"));
}

TEST_F(S3OtherStores, AnObjectMakesWayWhereItCannotBeAFolderToo) {
  bucket.put("data/a/b", "1");
  bucket.put("data/c", "2");
  const std::string original = bucket.dump();
  const std::string id = checkpoint("test");
  for (const char* key : {"data/a/b", "data/c"}) bucket.remove(key);
  for (const char* key : {"data/a", "data/c/d"}) bucket.put(key, "3");
  imitate([&](const std::string& request, auto& forward) {
    if (!request.starts_with("PUT")) return forward();
    const char* obstacle = mentions(request, "/data/a/b") ? "data/a" : "data/c/d";
    const bool blocked = std::ranges::count(bucket.keys(), obstacle) > 0;
    return blocked ? Proxy::error(409, "ObjectParentIsFile") : forward();
  });
  rollback(id);
  EXPECT_EQ(bucket.dump(), original);
}

}  // namespace
}  // namespace agents::test
