#include <fmt/core.h>

#include "base/text.hpp"
#include "catalog/catalog.hpp"
#include "catalog/home.hpp"
#include "remote/machines.hpp"

namespace agents::test {
namespace {

using RemoteTransfer = TwoMachines;

TEST_F(RemoteTransfer, APulledCheckpointHasItsIdTimeAndFiles) {
  const std::string first = ci.save(1);
  const std::string second = ci.save(2, false, 9 << 20);
  EXPECT_THAT(ci.push().checkpoints, ElementsAre(second, first));
  EXPECT_THAT(laptop.pull().checkpoints, ElementsAre(second, first));

  const CheckpointInfo pulled = must(laptop.workspace().log()).at(0);
  EXPECT_EQ(pulled.id, second);
  EXPECT_EQ(pulled.created, must(ci.workspace().log()).at(0).created);
  EXPECT_EQ(pulled.origin, "origin");
  laptop.sh(fmt::format("agents export {} --resource shop/src --to copy; diff -r copy {}", second,
                        ci.path("src").native()));
  EXPECT_THAT(must(laptop.workspace().verify()).damage, IsEmpty());
}

TEST_F(RemoteTransfer, OnlyWhatIsMissingMoves) {
  ci.save(1);
  EXPECT_GT(ci.push().bytes, 300000);
  EXPECT_GT(laptop.pull().bytes, 300000);
  const std::vector<std::string> before = objects();
  for (const TransferResult& again : {ci.push(), ci.pull(), laptop.pull(), laptop.push()}) {
    EXPECT_THAT(again.checkpoints, IsEmpty());
    EXPECT_EQ(again.already_there, 1);
    EXPECT_EQ(again.bytes, 0);
  }
  EXPECT_EQ(objects(), before);

  laptop.save(1);  // The same bytes, from another machine.
  EXPECT_LT(laptop.push().bytes, 3000);
  EXPECT_LT(ci.pull().bytes, 3000);
}

TEST_F(RemoteTransfer, TheRemoteShowsNoContentNameCommandOrDigest) {
  ci.sh("agents run shop -- sh -c 'echo telling-command > src/new' 2>&1");
  ci.push();
  std::string all;
  for (const std::string& name : objects()) all.append(name).append(ci.get("origin/" + name));
  const Digest digest = Digest::of("a telling line\n");
  for (const std::string& secret :
       {std::string("telling"), std::string("shop/src"), ci.ids().at(0), std::string(digest.view()),
        digest.hex().substr(0, 12), std::string(Machine::kKey)}) {
    EXPECT_FALSE(contains(all, secret)) << secret;
  }
}

TEST_F(RemoteTransfer, WhatAStepHasLeftTravelsWithItsMaskedCommand) {
  ci.sh("agents run shop -- env PGPASSWORD=hunter2x touch src/new 2>&1");
  const ToolCall idle{.id = "1", .command = "ls"};
  must(ci.workspace().begin_call("shop", idle));
  must(ci.workspace().end_call("shop", idle));
  const std::vector<StepInfo> steps = must(ci.workspace().steps({.all = true}));
  ASSERT_THAT(steps, SizeIs(2));
  EXPECT_THAT(ci.push().checkpoints,
              AllOf(Contains(steps[1].after), Not(Contains(steps[0].after))));
  laptop.pull();
  EXPECT_THAT(laptop.sh("agents diff " + steps[1].before + " " + steps[1].after), HasSubstr("new"));
  EXPECT_THAT(laptop.sh("agents log --json"),
              AllOf(HasSubstr("after step " + steps[1].id), HasSubstr("touch src/new"),
                    Not(HasSubstr("hunter2x"))));
  EXPECT_THAT(ci.pull().checkpoints, IsEmpty());
}

TEST_F(RemoteTransfer, ASelectorChoosesCheckpoints) {
  ci.sh("mkdir notes");
  ci.add("directory", "notes", "notes");
  const std::string shop = ci.save(1);
  const std::string notes = ci.checkpoint("notes");
  EXPECT_THAT(ci.workspace().push("origin", "shpo"), fails_with(kNotFound, "did you mean 'shop'"));
  EXPECT_THAT(must(ci.workspace().push("origin", "shop")).checkpoints, ElementsAre(shop));
  EXPECT_THAT(laptop.workspace().pull("origin", "notes"), fails_with(kNotFound, "shop/src"));
  EXPECT_THAT(ci.push().checkpoints, ElementsAre(notes));
  EXPECT_THAT(must(laptop.workspace().pull("origin", "notes")).checkpoints, ElementsAre(notes));
}

TEST_F(RemoteTransfer, WhatWasPulledCanBePushedOn) {
  const std::string id = ci.save(1);
  ci.push();
  laptop.pull();
  for (const Machine* machine : {&laptop, &ci}) {
    machine->sh("agents remote add mirror " + laptop.path("mirror").native() +
                " --key-file key 2>&1");
  }
  EXPECT_THAT(must(laptop.workspace().push("mirror")).checkpoints, ElementsAre(id));
  EXPECT_EQ(must(ci.workspace().pull("mirror")).already_there, 1);
}

TEST_F(RemoteTransfer, AnIdThatIsTakenIsRefusedAndTheRestArrives) {
  const std::string taken = ci.save(1);
  const std::string other = ci.save(2);
  ci.push();
  laptop.save(3);
  {
    const catalog::Home home = must(catalog::Home::open(laptop.workspace().home()));
    const auto catalog = must(catalog::Catalog::open(home));
    catalog::Checkpoint twin = must(catalog.checkpoints()).at(0);
    twin.id = taken;
    twin.origin = "elsewhere";
    must(catalog.add_pulled(twin));
  }
  EXPECT_THAT(laptop.workspace().pull("origin"), fails_with(kConflict, taken));
  EXPECT_THAT(laptop.ids(), Contains(other));
}

TEST_F(RemoteTransfer, AWrongOrMissingKeyIsNamedAndWritesNothing) {
  ci.save(1);
  ci.push();
  const std::vector<std::string> before = objects();
  ci.save(2);
  ci.put("key", "another");  // The right one is in its cache.
  EXPECT_THAT(ci.workspace().push("origin"), fails_with(kPermissionDenied, "the key is wrong"));
  EXPECT_THAT(ci.workspace().pull("origin"), fails_with(kPermissionDenied, "the key is wrong"));
  ci.put("key", "\n");
  EXPECT_THAT(ci.workspace().push("origin"), fails_with(kInvalidArgument, "is empty"));
  EXPECT_THAT(
      ci.run("agents remote add other origin; env -u AGENTS_REMOTE_KEY agents push other").err,
      HasSubstr("AGENTS_REMOTE_KEY is not set"));
  EXPECT_EQ(objects(), before);

  laptop.put("key", fmt::format("\xEF\xBB\xBF{}\r\n", Machine::kKey));
  EXPECT_THAT(laptop.pull().checkpoints, SizeIs(1));
}

TEST_F(RemoteTransfer, ANewRemoteRefusesAKeyThatIsEasilyGuessed) {
  ci.save(1);
  for (const char* key : {"seven77", "пароль7"}) {
    ci.put("key", key);
    EXPECT_THAT(ci.workspace().push("origin"), fails_with(kInvalidArgument, "too short"));
  }
  ci.put("key", "eight888");
  EXPECT_THAT(ci.push().checkpoints, SizeIs(1));
}

TEST_F(RemoteTransfer, RemotesAreCheckedListedAndRemoved) {
  for (const auto& [arguments, message] : std::vector<std::pair<std::string, std::string>>{
           {"origin there", "already exists"},
           {"a/b there", "not a valid name"},
           {"x https://me:hunter2@localhost/b", "s3://BUCKET/PREFIX or a folder"},
           {"x s3://me:hunter2@b", "does not name a bucket"},
           {"x there --region r", "only for S3"},
           {"x \"$AGENTS_HOME/x\"", "state folder"},
           {"x src", "is the resource"},
           {"x key", "not a folder"},
           {"x there --key-env A --key-file b", "two ways"}}) {
    EXPECT_THAT(ci.run("agents remote add " + arguments).err,
                AllOf(HasSubstr(message), Not(HasSubstr("hunter2"))));
  }
  EXPECT_THAT(ci.workspace().pull("origin"), fails_with(kNotFound, "does not exist"));
  EXPECT_THAT(ci.workspace().pull("orign"), fails_with(kNotFound, "did you mean 'origin'"));

  ci.sh("agents remote add far s3://b/p --access-key-id me --secret-access-key hunter2 2>&1");
  EXPECT_THAT(ci.sh("agents remote list; agents remote list --json"),
              AllOf(HasSubstr("s3://b/p"), Not(HasSubstr("hunter2"))));
  ci.sh("rm $(grep -l hunter2 \"$AGENTS_HOME\"/secrets/*)");
  const std::string command = must(ci.workspace().verify()).lost_secrets.at(0).command;
  ci.sh("(" + command + ") 2>&1");
  EXPECT_THAT(must(ci.workspace().verify()).lost_secrets, IsEmpty());
  must(ci.workspace().remove_remote("far"));
  EXPECT_EQ(ci.sh("ls \"$AGENTS_HOME\"/secrets"), "");
}

TEST_F(RemoteTransfer, ARestrictedViewReachesNoRemote) {
  const Workspace view = must(ci.workspace().restricted_to({"shop"}));
  const auto refused = fails_with(kPermissionDenied, "restricted");
  EXPECT_THAT(view.push("origin"), refused);
  EXPECT_THAT(view.pull("origin"), refused);
  EXPECT_THAT(view.gc_remote("origin"), refused);
  EXPECT_THAT(view.verify_remote("origin"), refused);
  EXPECT_THAT(view.list_remotes(), refused);
  EXPECT_THAT(view.add_remote({.name = "x", .url = ci.path("x")}), refused);
  EXPECT_THAT(view.remove_remote("origin"), refused);
}

TEST_F(RemoteTransfer, ARemoteAndItsKeyInsideAResourceAreLeftAlone) {
  const std::string before = ci.save(1);
  ci.put("src/key", "the inner key");
  ci.sh("agents remote add inner src/inner --key-file src/key 2>&1; agents push inner 2>&1");
  const std::string after = ci.save(2);
  ci.rollback(before);
  EXPECT_EQ(ci.get("src/key"), "the inner key");
  EXPECT_EQ(must(ci.workspace().verify_remote("inner")).checkpoints, 1);
  EXPECT_EQ(ci.sh("agents export " + after + " --resource shop/src --to copy >&2; ls copy"),
            "data\ndeep\n");
  EXPECT_THAT(ci.run("agents resource read shop/src key").err, HasSubstr("the remote 'inner'"));
  EXPECT_THAT(ci.run("agents resource delete shop/src inner").err, HasSubstr("the remote 'inner'"));
}

}  // namespace
}  // namespace agents::test
