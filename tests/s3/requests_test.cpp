// What is asked of the store, and what happens between two requests, seen through a proxy.

#include <regex>
#include <set>

#include "base/streams.hpp"
#include "base/text.hpp"
#include "s3/bucket.hpp"
#include "s3/proxy.hpp"

namespace agents::test {
namespace {

using testing::Each;

bool has(const std::string& request, std::string_view method, std::string_view part) {
  return request.starts_with(method) && request.find(part) != std::string::npos;
}

class S3Requests : public BucketTest {
 protected:
  void SetUp() override { enrol("test/it", {{"endpoint", {proxy.endpoint()}}}); }

  // Does `act` once, just before the first request that is so.
  void before(const std::string& method, const std::string& part, std::function<void()> act) {
    proxy.set_hook([=, act = std::move(act)](auto& request, auto& forward) mutable {
      if (act && has(request, method, part)) std::exchange(act, nullptr)();
      return forward();
    });
  }

  Proxy proxy;
};

TEST_F(S3Requests, ARepeatCheckpointOnlyListsAndFetchesWhatChanged) {
  bucket.sh("s3 -Z --parallel-max 4 -X PUT -d 1 \"$bucket/data/[1-1010]\"");
  const std::string id = checkpoint("test");
  EXPECT_THAT(proxy.take_requests(), SizeIs(1013 + 6));  // The last are the doctor's.
  checkpoint("test");
  EXPECT_THAT(proxy.take_requests(), AllOf(SizeIs(3), Each(HasSubstr("list-type=2"))));

  bucket.put("data/998", "1", {"x-amz-meta-k: v"});
  bucket.put("data/999", "2");
  checkpoint("test");
  EXPECT_THAT(proxy.take_requests(),
              AllOf(SizeIs(5), Contains("HEAD /" + bucket.name() + "/data/998"),
                    Contains("GET /" + bucket.name() + "/data/999")));
  rollback(id);
  EXPECT_THAT(proxy.take_requests(), Contains(StartsWith("PUT")).Times(2));
  EXPECT_EQ(bucket.get("data/999"), "1");
  EXPECT_THAT(must(it().list_children("")), SizeIs(1010));
}

TEST_F(S3Requests, SeesMetadataChangeWithinOneSecondOfAStoreThatCountsWholeSeconds) {
  // The store's clock stands still. Both replacements keep the answer's length.
  proxy.set_hook([](auto&, auto& forward) {
    const std::string listed = std::regex_replace(Proxy::with_header(forward(), "Server", ""),
                                                  std::regex("<LastModified>[^<]*"),
                                                  "<LastModified>2020-01-01T00:00:00.000Z");
    return std::regex_replace(listed, std::regex("\nDate: [^\r]*"),
                              "\nDate: Wed, 01 Jan 2020 00:00:00 GMT");
  });
  bucket.put("data/a", "1");
  const std::string id = checkpoint("test");
  bucket.put("data/a", "1", {"x-amz-meta-k: v"});
  EXPECT_THAT(marked_paths(changes_since(id)), ElementsAre("modified a"));
}

TEST_F(S3Requests, AnObjectReplacedWhileItIsFetchedIsNeverAMix) {
  bucket.put("data/a", std::string(5 * kMebibyte, 'a'));
  const std::string later(5 * kMebibyte, 'b');
  before("GET", "if-match", [&] { bucket.put("data/a", later); });
  const std::string id = checkpoint("test");
  bucket.remove("data/a");
  rollback(id);
  EXPECT_TRUE(bucket.get("data/a") == later);
}

TEST_F(S3Requests, ALongReadComesInOrderAndEndsAtTheFirstFailure) {
  const std::string data = random_bytes((41 * kMebibyte) + 1);
  put("large", data);
  sh("agents resource write test/it a --file large --no-checkpoint");
  EXPECT_TRUE(must(it().read("a")).data == data);

  std::ignore = proxy.take_requests();
  const auto has_enough = [](std::string_view) -> Result<void> { return fail(kCancelled, "full"); };
  EXPECT_THAT(it().read_to("a", has_enough), fails_with(kCancelled));
  EXPECT_THAT(proxy.take_requests(), SizeIs(1));

  const std::size_t lost = 12 * kMebibyte;
  proxy.set_hook([=](auto& request, auto& forward) {
    return has(request, "GET", "bytes=" + std::to_string(lost)) ? Proxy::error(403, "AccessDenied")
                                                                : forward();
  });
  std::string start;
  EXPECT_THAT(it().read_to("a", append_to(start)), fails_with(kPermissionDenied));
  EXPECT_TRUE(start == data.substr(0, lost));
}

TEST_F(S3Requests, AWriteOfAFileThatChangesMeanwhileLeavesTheObjectAlone) {
  bucket.put("data/a", "1");
  sh("truncate -s 9M large; touch -d yesterday large");
  before("POST", "uploads", [&] { sh("printf x | dd of=large conv=notrunc status=none"); });
  EXPECT_THAT(sh("! agents resource write test/it a --file large --no-checkpoint 2>&1"),
              HasSubstr("changed while it was read"));
  EXPECT_EQ(bucket.get("data/a"), "1");
}

TEST_F(S3Requests, ARollbackStopsRatherThanDestroyAWriteThatItHasNotSaved) {
  bucket.put("data/a", "1");
  const std::string original = bucket.dump();
  const std::string id = checkpoint("test");
  for (const auto& [method, key] :
       {std::pair{"PUT", "data/a"}, {"HEAD", "data/a"}, {"HEAD", "data/new"}}) {
    bucket.put(key, "2");
    before(method, key, [&, name = key] { bucket.put(name, "precious"); });
    EXPECT_THAT(workspace().rollback(id), fails_with(kConflict, "stop the program"));
    EXPECT_EQ(bucket.get(key), "precious");
    rollback(id);
    EXPECT_EQ(bucket.dump(), original);
  }
}

TEST_F(S3Requests, ADeleteStopsRatherThanDestroyAnObjectAddedDuringItsCheckpoint) {
  bucket.put("data/logs/old", "1");
  before("GET", "data/logs/old", [&] { bucket.put("data/logs/new", "precious"); });
  EXPECT_THAT(resource("test/it").remove("logs/"), fails_with(kConflict, "'logs/new' changed"));
  EXPECT_EQ(bucket.get("data/logs/old") + bucket.get("data/logs/new"), "1precious");
}

TEST_F(S3Requests, AnInterruptedRollbackCanBeFinishedOnAStoreWithoutConditionalWrites) {
  bucket.put("data/a", "1");
  const std::string original = bucket.dump();
  const std::string id = checkpoint("test");
  bucket.put("data/a", "2");
  bucket.put("data/b", "3");
  proxy.set_hook([](auto& request, auto& forward) {
    return request.starts_with("PUT") ? Proxy::error(507, "StorageFull") : forward();
  });
  EXPECT_THAT(workspace().rollback(id), fails_with(kIo, "is unfinished"));
  proxy.set_hook([](auto& request, auto& forward) {
    return has(request, "PUT", "\nif-") ? Proxy::error(501, "NotImplemented") : forward();
  });
  rollback(id);
  EXPECT_EQ(bucket.dump(), original);
}

TEST_F(S3Requests, ARollbackOutlastsLostAnswers) {
  bucket.put("data/small", "1");
  bucket.put("data/large", std::string(9 * kMebibyte, 'x'));
  const std::string original = bucket.dump();
  const std::string id = checkpoint("test");
  bucket.put("data/small", "2");
  bucket.remove("data/large");
  bucket.put("data/new", "3");
  std::set<std::string> lost;
  proxy.set_hook([&](auto& request, auto& forward) {
    const std::string answer = forward();
    const bool is_change = !request.starts_with("GET") && has(request, "", "\nif-");
    return is_change && lost.insert(request.substr(0, 3)).second ? "" : answer;
  });
  rollback(id);
  EXPECT_THAT(lost, ElementsAre("DEL", "POS", "PUT"));
  EXPECT_EQ(bucket.dump(), original);
}

TEST_F(S3Requests, ArchivedObjectsAreNamedAndNeverTouched) {
  const std::string id = checkpoint("test");
  bucket.put("data/cold", "1", {"x-amz-storage-class: REDUCED_REDUNDANCY"});
  bucket.put("data/tiered", "2");
  bucket.put("data/warm", "3");
  proxy.set_hook([](auto& request, auto& forward) {
    if (has(request, "GET", "/tiered")) return Proxy::error(403, "InvalidObjectState");
    return replace_all(forward(), "REDUCED_REDUNDANCY</StorageClass>",
                       "DEEP_ARCHIVE</StorageClass>      ");
  });
  EXPECT_THAT(must(it().create_checkpoint()).warnings,
              ElementsAre("test/it: archived, so not covered: 'cold', 'tiered'"));
  EXPECT_THAT(it().read("tiered"), fails_with(kPermissionDenied, "archived"));
  EXPECT_THAT(must(workspace().rollback(id)).warnings,
              Contains(HasSubstr("not restored: 'cold', 'tiered'")));
  EXPECT_THAT(bucket.keys(), ElementsAre("data/cold", "data/tiered"));
}

TEST_F(S3Requests, ADryRunOnlyReadsWhatIsAtItsPath) {
  bucket.put("data/a", "1\n");
  bucket.put("data/d/b", "2\n");
  bucket.put("data/elsewhere", "3\n");
  EXPECT_THAT(sh("echo 4 | agents resource write test/it a --dry-run"), HasSubstr("-1\n+4\n"));
  EXPECT_THAT(marked_paths(*must(it().write("new", "", {.dry_run = true})).changes),
              ElementsAre("added new"));
  EXPECT_THAT(marked_paths(*must(it().remove("d", {.dry_run = true})).changes),
              ElementsAre("removed d/b"));
  EXPECT_THAT(it().write("d", "", {.dry_run = true}), fails_with(kInvalidArgument));
  EXPECT_THAT(proxy.take_requests(),
              Each(AllOf(testing::AnyOf(StartsWith("GET"), StartsWith("HEAD")),
                         Not(HasSubstr("elsewhere")))));
  EXPECT_THAT(packs(), IsEmpty());
}

}  // namespace
}  // namespace agents::test
