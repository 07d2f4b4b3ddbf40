#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "workspace/shop.hpp"

namespace agents::test {
namespace {

using Json = nlohmann::json;

class CommandLine : public NamespaceTest {
 protected:
  [[nodiscard]] Json json(const std::string& arguments) const {
    return Json::parse(run("agents --json " + arguments).out);
  }
};

TEST_F(CommandLine, TellsTheWholeStoryWithResultsOnStdoutAndMessagesOnStderr) {
  const Finished saved = run("agents checkpoint shop -m 'before it'");
  ASSERT_THAT(saved.out, testing::MatchesRegex("[0-9a-f]{12}\n"));
  EXPECT_THAT(saved.err, StartsWith("Checkpointed shop/db, shop/src"));
  const std::string id = saved.out.substr(0, 12);
  EXPECT_EQ(run("agents diff --exit-code " + id).status, 0);
  set_both("1");
  sql("shop.db",
      "CREATE TABLE u (id INTEGER PRIMARY KEY, name); INSERT INTO u VALUES (1, 'NULL'), (22, "
      "NULL);");
  const Finished diff = run("agents diff shop --exit-code");
  EXPECT_EQ(diff.status, 3);
  EXPECT_EQ(diff.out, "From checkpoint " + id + R"( to now
  shop/db   1 schema change; 2 rows inserted, 1 updated
  shop/src  1 file modified (+1 -1)

== shop/db ==
  + table u
      + CREATE TABLE u (id INTEGER PRIMARY KEY, name)

  t: 1 row updated
    ~    v:  0 → 1

  u: 2 rows inserted
       id  name
    +  1   'NULL'
    +  22  NULL

== shop/src ==
  ~ a  +1 -1

--- a/a
+++ b/a
@@ -1 +1 @@
-0
\ No newline at end of file
+1
\ No newline at end of file
)");
  EXPECT_THAT(sh("agents diff shop --stat"),
              AllOf(HasSubstr("u: 2 rows inserted"), Not(HasSubstr("@@"))));
  const std::string replaced = sh("agents rollback " + id);
  EXPECT_EQ(replaced, ids().at(0) + "\n");
  EXPECT_EQ(values(), "0 0");
  const Finished undone = run("agents undo shop");
  EXPECT_THAT(undone.err,
              HasSubstr("To reverse this: agents revert " + must(workspace().steps()).at(0).id));
  EXPECT_EQ(values(), "1 1");
  EXPECT_THAT(sh("agents log shop"),
              testing::ContainsRegex(id + " .* manual .* shop/db, shop/src +before it"));
}

TEST_F(CommandLine, EveryCommandHasExamplesAndTakesJson) {
  put("t.yaml", "name: mine");
  put("agents.yaml", "resources: {src: {type: directory, path: src}}");
  sh("agents sandbox create shop/src; agents sandbox create shop/src --as spare");
  put("key", "a long random text");
  sh("mkdir spare; agents remote add spare spare --key-file key");
  const std::string id = checkpoint("shop");
  const std::map<std::string, std::string> arguments = {
      {"checkpoint", "shop"},
      {"init", "--dry-run --client none"},
      {"hook", ""},
      {"status", ""},
      {"log", ""},
      {"diff", id},
      {"rollback", id},
      {"undo", "shop"},
      {"steps", ""},
      {"show", "last --resource shop"},
      {"revert", "last --resource shop"},
      {"run", "shop -- touch src/new"},
      {"sandbox create", "shop/db"},
      {"sandbox list", ""},
      {"sandbox exec", "src -- true"},
      {"blame", "shop/src a"},
      {"export", "0s --resource shop/db --to copy.db"},
      {"sandbox commit", "db"},
      {"sandbox discard", "spare"},
      {"sandbox diff", "src"},
      {"mcp", "shop"},
      {"doctor", "shop"},
      {"gc", "--keep-within 1h30m"},
      {"forget", id},
      {"verify", ""},
      {"push", "spare"},
      {"pull", "spare"},
      {"remote add", "origin origin"},
      {"remote list", ""},
      {"remote remove", "origin"},
      {"resource add", "file f --path src/a"},
      {"resource list", ""},
      {"resource show", "f"},
      {"resource test", "f"},
      {"resource remove", "f"},
      {"resource ls", "shop/db"},
      {"resource read", "shop/src a"},
      {"resource write", "shop/src b --data x"},
      {"resource delete", "shop/src b"},
      {"resource diff", "shop/db other.db"},
      {"resource query", "shop/db 'SELECT 1'"},
      {"resource describe", "shop/db"},
      {"ui", ""},
      {"type list", ""},
      {"type show", "sqlite"},
      {"type add", "t.yaml"},
      {"type remove", "mine"}};
  const std::string names =
      sh("agents --help | sed -n '/^Commands/,/^$/s/^  //p' | sed 's/  .*//'");
  ASSERT_THAT(split(trim(names), '\n'), SizeIs(arguments.size()));
  for (const std::string_view line : split(trim(names), '\n')) {
    const std::string name(line);
    EXPECT_THAT(sh("agents " + name + " --help"), HasSubstr("Examples\n  "));
    if (name == "mcp" || name == "hook") continue;  // Their output is the protocol's.
    if (name == "ui") continue;                     // It runs until it is stopped.
    const Json result = json(name + " " + arguments.at(name));
    EXPECT_TRUE(result.at("success") == true && result.at("message").is_string()) << name << result;
  }
}

TEST_F(CommandLine, WrongUsageExitsTwoAndFailureOneWithANextStep) {
  const std::vector<std::tuple<std::string, int, std::string>> cases = {
      {"", 2, "Commands"},
      {"resource", 2, "resource add"},
      {"chekpoint shop", 2, "did you mean 'checkpoint'"},
      {"query shop/db x", 2, "did you mean 'resource query'"},
      {"resource lst", 2, "did you mean 'resource l"},
      {"checkpoint", 2, "SELECTOR is missing"},
      {"verify now", 2, "too many arguments"},
      {"rollback abcdef --dry", 2, "did you mean '--dry-run'"},
      {"checkpoint shop -m", 2, "-m needs a value"},
      {"checkpoint shop --auto=no", 2, "takes no value"},
      {"gc --keep-last -1", 2, "whole number"},
      {"gc --keep-within 7", 2, "7d"},
      {"resource add sqlite x --bucket b", 2, "has no --bucket"},
      {"resource query shop/db 'SELECT 1' --format jsn", 2, "did you mean 'json'"},
      {"resource add sqlit x --path shop.db", 1, "did you mean 'sqlite'"},
      {"resource write shop/db --file missing.sql", 1, "No such file"},
      {"rollback abcdef", 1, "agents log"},
      {"type add src", 1, "Is a directory"}};
  for (const auto& [arguments, status, text] : cases) {
    const Finished finished = run("agents " + arguments);
    EXPECT_EQ(finished.status, status) << arguments;
    EXPECT_THAT(finished.err, AllOf(HasSubstr("error: "), HasSubstr(text), HasSubstr("hint: ")))
        << arguments;
    EXPECT_EQ(finished.out, "");
    EXPECT_EQ(json(arguments == "checkpoint shop -m" ? "checkpoint" : arguments).at("success"),
              false);
  }
  EXPECT_THAT(json("resource query shop/db 'SELECT * FROM nope'")
                  .at("metadata")
                  .at("error")
                  .get<std::string>(),
              HasSubstr("no such table: nope"));
  EXPECT_EQ(run("agents log >/dev/full; agents type list >/dev/full").status, 1);
}

TEST_F(CommandLine, PrintsQueriesAsJsonCsvOrATable) {
  const std::string query =
      "agents resource query shop/db \"-- a comment\nSELECT 9223372036854775001 AS n, 'a,\\\"b' AS "
      "t"
      " UNION ALL VALUES (-1.5, '=1+1'), (NULL, ''), (x'00ff', '日本')\"";
  EXPECT_EQ(
      sh(query + " --format json --max-rows 2"),
      R"({"columns":["n","t"],"column_types":["INTEGER","TEXT"],"rows":[["9223372036854775001","a,\"b"],[-1.5,"=1+1"]],"truncated":true})"
      "\n");
  EXPECT_EQ(sh(query + " --format csv"),
            "n,t\n9223372036854775001,\"a,\"\"b\"\n-1.5,'=1+1\n,\"\"\n0x00ff,日本\n");
  EXPECT_EQ(sh(query),
            "                  n  t\n9223372036854775001  a,\"b\n               -1.5  =1+1\n"
            "               NULL\n             0x00ff  日本\n");
  EXPECT_THAT(run(query + " --max-rows 1").err, HasSubstr("there are more rows"));
}

TEST_F(CommandLine, TheDiffInJsonHasCellsAndExactNames) {
  const std::string id = checkpoint("shop");
  set_both("9007199254740993");
  put("src/caf\xe9", "x");
  const Json resources = json("diff " + id).at("resources");
  EXPECT_EQ(
      resources[0]["tables"][0]["rows"][0],
      Json::parse(
          R"({"change":"modified","key":{},"before":{"v":0},"after":{"v":"9007199254740993"}})"));
  EXPECT_EQ(resources[1]["files"][1]["path_hex"], "636166e9");
}

TEST_F(CommandLine, BytesPassThroughPipesAndValuesStayAsTyped) {
  put("noise", random_bytes(1'000'000));
  EXPECT_EQ(run("agents resource write shop/src copy <noise; agents resource read shop/src copy | "
                "cmp - noise")
                .status,
            0);
  sh("agents resource write shop/src a --data '--help [x,y]'; agents resource write shop/src "
     "--data= -- --odd");
  EXPECT_EQ(get("src/a"), "--help [x,y]");
  EXPECT_EQ(sh("agents resource ls shop/src"), "--odd\na\ncopy\n");
  EXPECT_EQ(run("agents resource read shop/src copy | head -c 1 >/dev/null").err, "");
}

TEST_F(CommandLine, APathIsStoredAbsoluteAndTheStateFolderFollowsXdg) {
  sh("cd src; HOME=$PWD agents resource add file one --path '~/a'; agents resource add sqlite two "
     "--path ./../shop.db");
  EXPECT_EQ(json("resource show one")["resource"]["fields"]["path"], path("src/a").native());
  EXPECT_EQ(json("resource show two")["resource"]["fields"]["path"], path("shop.db").native());
  EXPECT_EQ(sh("AGENTS_HOME= XDG_DATA_HOME=$PWD/data agents log; stat -c %a data/agents"), "700\n");
}

TEST_F(CommandLine, NoOutputHoldsASecret) {
  put("token", "hunter2\n");
  put("t.yaml", "{name: keyed, inherits: sqlite, fields: {key: {secret: true}}}");
  const Finished all = run(R"sh(set +e; export PW=hunter2; agents type add t.yaml
    agents resource add postgres s/a --host $PWD/no-socket --user u --password hunter2 --json
    agents resource add postgres s/b --host $PWD/no-socket --user u --password-env PW
    agents resource add keyed s/c --path shop.db --key-file token
    agents resource add mysql s/d --connection-string 'mysql://u:hunter2@127.0.0.1:1/x?password=hunter2'
    agents resource add odbc s/e --connection-string 'Driver=none;pwd=hunter2'
    agents resource add postgres s/f --pasword=hunter2; agents resource add postgres s/f -phunter2
    agents resource add postgres s/f hunter2; agents resource add postgres 'postgres://u:hunter2@127.0.0.1:1/x'
    agents resource show 'postgres://u:hunter2@127.0.0.1:1/x'
    for name in a b c d e; do agents resource show s/$name; agents resource show s/$name --json; done
    agents resource list; agents resource list --json; agents checkpoint s; agents log --json
    rm token; agents resource test s/c)sh");
  EXPECT_THAT(all.out + all.err, Not(HasSubstr("hunter2")));
  EXPECT_THAT(all.out, AllOf(HasSubstr("password_env=PW"), HasSubstr("Driver=none;pwd=***")));
  EXPECT_THAT(all.err, HasSubstr("cannot read the secret 'key'"));
}

TEST_F(CommandLine, PromisesNoUndoOfADatabaseThatEndsWithIt) {
  sh("agents resource add duckdb scratch/db --path :memory:");
  const Finished written = run("agents resource write scratch/db --data 'CREATE TABLE t (v INT)'");
  EXPECT_EQ(written.status, 0);
  EXPECT_THAT(written.err, AllOf(HasSubstr("nothing is kept"), Not(HasSubstr("undo"))));
  EXPECT_THAT(must(workspace().log("scratch")), IsEmpty());
}

}  // namespace
}  // namespace agents::test
