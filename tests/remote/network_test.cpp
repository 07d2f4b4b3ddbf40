#include <algorithm>
#include <map>

#include "remote/machines.hpp"
#include "s3/bucket.hpp"
#include "s3/proxy.hpp"

namespace agents::test {
namespace {

class S3Remote : public testing::Test {
 protected:
  void SetUp() override {
    FieldValues fields = bucket.fields();
    fields.erase("bucket");
    fields.erase("prefix");
    fields["endpoint"] = {proxy.endpoint()};
    ci.join(bucket.location(), fields);
    laptop.join(bucket.location(), fields);
    ci.save(1);
    ci.push();
  }

  // The store takes that many requests. It carries out one more, and from then on answers "no".
  void fail_after(int requests) {
    proxy.set_hook([left = requests](const std::string&, const Proxy::Forward& forward) mutable {
      if (left-- > 0) return forward();
      if (left == -1) forward();
      return Proxy::error(403, "AccessDenied");
    });
  }

  Machine ci;
  Machine laptop;
  Bucket bucket{ci, "team/shop/"};
  Proxy proxy;
};

TEST_F(S3Remote, ABucketResourceAroundItLeavesItAlone) {
  FieldValues fields = bucket.fields();
  fields["prefix"] = {"team"};
  must(ci.workspace().add_resource({.type = "cloud.s3", .name = "all/team", .fields = fields}));
  const std::string id = ci.checkpoint("all/team");
  bucket.put("team/shopping", "new");
  ci.save(2);
  EXPECT_THAT(ci.push().warnings, IsEmpty());
  EXPECT_THAT(ci.sh("agents rollback " + id + " 2>&1"),
              HasSubstr("'shop' is left out, as it is a remote"));
  EXPECT_FALSE(bucket.has("team/shopping"));
  EXPECT_EQ(ci.run("agents resource delete all/team shop").status, 1);
  EXPECT_THAT(laptop.pull().checkpoints, SizeIs(3));
}

TEST_F(S3Remote, NothingIsPushedIntoWhatIsAResource) {
  must(ci.workspace().add_resource(
      {.type = "cloud.s3", .name = "all/team", .fields = bucket.fields()}));
  EXPECT_THAT(ci.workspace().push("origin"), fails_with(kInvalidArgument, "all/team"));
}

TEST_F(S3Remote, OneThatWasWipedIsNotPassedAsSoundInSilence) {
  for (const std::string& key : bucket.keys()) bucket.remove(key);
  EXPECT_THAT(ci.run("agents verify --remote origin").err, HasSubstr("holds no checkpoints"));
}

TEST_F(S3Remote, EveryRequestFailsOnce) {
  int count = 0;
  std::map<std::string, bool> has_failed;
  proxy.set_hook([&](const std::string& request, const Proxy::Forward& forward) -> std::string {
    bool& failed = has_failed[request.substr(0, request.find('\r'))];
    failed = !failed;
    if (!failed) return forward();
    switch (count++ % 4) {
      case 0: return "";
      case 1: return Proxy::error(503, "SlowDown");
      case 2: forward(); return "";
      default: {
        const std::string reply = forward();
        return reply.ends_with("\r\n\r\n") ? "" : reply.substr(0, reply.size() - 1);
      }
    }
  });
  ci.save(2);
  ci.push();
  EXPECT_EQ(laptop.pull().checkpoints, ci.ids());
  proxy.set_hook({});
  EXPECT_THAT(must(laptop.workspace().verify()).damage, IsEmpty());
}

TEST_F(S3Remote, APushAndAPullResumeAfterTheLinkFailsAtAnyRequest) {
  int failures = 0;
  for (int requests = 0, last = -1; failures != last; ++requests) {
    SCOPED_TRACE(requests);
    last = failures;
    ci.save(2 + static_cast<unsigned>(requests), false, 1000);
    fail_after(requests);
    const auto pushed = ci.workspace().push("origin");
    failures += pushed && pushed->warnings.empty() ? 0 : 1;
    proxy.set_hook({});
    laptop.pull();  // No record lacks a chunk.
    ci.save(100 + static_cast<unsigned>(requests), false, 1000);
    ci.push();

    fail_after(requests);
    failures += laptop.workspace().pull("origin") ? 0 : 1;
    proxy.set_hook({});
    laptop.pull();
    ASSERT_EQ(laptop.ids(), ci.ids());
  }
  EXPECT_GT(failures, 15);
  EXPECT_THAT(must(laptop.workspace().verify()).damage, IsEmpty());
}

TEST_F(S3Remote, RequestsFollowWhatIsNewAndNotTheHistory) {
  const auto cost_of_one_more = [&](unsigned seed) {
    laptop.pull();
    ci.save(seed);
    std::ignore = proxy.take_requests();
    ci.push();
    laptop.pull();
    return proxy.take_requests().size();
  };
  const std::size_t early = cost_of_one_more(2);
  for (unsigned seed = 3; seed < 8; ++seed) {
    ci.save(seed, false, 100);
    ci.push();
  }
  EXPECT_EQ(cost_of_one_more(8), early);
}

TEST_F(S3Remote, APullFollowsChunksThatGcMovesMeanwhile) {
  const std::string old = ci.ids().at(0);
  const std::string kept = ci.save(2);  // It shares a small file with the old one.
  ci.push();
  FieldValues fields = bucket.fields();
  fields.erase("bucket");
  fields.erase("prefix");
  must(ci.workspace().remove_remote("origin"));
  ci.join(bucket.location(), fields);
  bool has_moved = false;
  proxy.set_hook([&](const std::string& request, const Proxy::Forward& forward) {
    if (request.find("/checkpoints/") != std::string::npos && !std::exchange(has_moved, true)) {
      EXPECT_TRUE(ci.workspace().gc_remote("origin", {.forget = {old}}));
    }
    return forward();
  });
  EXPECT_THAT(laptop.pull().checkpoints, ElementsAre(kept));
  proxy.set_hook({});
  EXPECT_THAT(must(laptop.workspace().verify()).damage, IsEmpty());
  EXPECT_THAT(bucket.keys(), testing::Each(StartsWith("team/shop/")));
}

}  // namespace
}  // namespace agents::test
