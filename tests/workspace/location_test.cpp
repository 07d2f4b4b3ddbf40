// Resources whose location comes from a variable or a file.

#include <fmt/core.h>

#include "base/text.hpp"
#include "support/database.hpp"

namespace agents::test {
namespace {

class MovedServer : public testing::TestWithParam<std::string>, public World {
 protected:
  MovedServer() {
    for (const auto* each : {&ours, &theirs}) {
      (*each)->sql("CREATE TABLE t (v INTEGER); INSERT INTO t VALUES (1);");
    }
    at(*ours, "agents resource add " + GetParam() + " db --connection-string-env URL");
  }

  // NOLINTNEXTLINE(modernize-use-nodiscard)
  std::string at(const Database& database, const std::string& script) const {
    return sh("export URL=" + shell_word(database.location()) + "; " + script);
  }

  void expect_refused(const std::string& command) const {
    EXPECT_THAT(at(*theirs, "! agents " + command + " 2>&1"), HasSubstr("now points to"))
        << command;
    EXPECT_EQ(theirs->sql("SELECT v FROM t;"), "1\n") << command;
  }

  std::unique_ptr<Database> ours = make_database(GetParam(), *this, "ours");
  std::unique_ptr<Database> theirs = make_database(GetParam(), *this, "theirs");
};

TEST_P(MovedServer, IsRefusedByAllThatWouldGoThere) {
  ours->allow_clones();
  const std::string id(trim(at(*ours, "agents checkpoint db")));
  at(*ours, "agents resource write db --data 'UPDATE t SET v = 2'; agents sandbox create db");
  for (const std::string& command : std::vector<std::string>{
           "resource write db --data 'DELETE FROM t'", "resource delete db t",
           "resource write db --data 'DELETE FROM t' --no-checkpoint",
           "resource write db --data 'DELETE FROM t' --dry-run", "resource query db 'SELECT 1'",
           "run db -- true", "checkpoint db --auto", "diff db", "undo db", "rollback " + id,
           "sandbox create db", "sandbox commit db"}) {
    expect_refused(command);
  }
  at(*ours, "agents sandbox discard db");
}

TEST_P(MovedServer, IsAcceptedOnlyByAnUpdateThatMeansIt) {
  const std::string update = "agents resource add " + GetParam() + " db --update";
  EXPECT_THAT(at(*theirs, "! agents resource test db 2>&1"),
              AllOf(HasSubstr("check $URL"), HasSubstr(replace_all(update, " db", " local/db"))));
  at(*theirs, update + " --statement-timeout 9");
  expect_refused("resource delete db t");
  at(*theirs, update + "; agents resource write db --data 'DELETE FROM t'");
  EXPECT_EQ(theirs->sql("SELECT v FROM t;") + ours->sql("SELECT v FROM t;"), "1\n");
}

TEST_P(MovedServer, AnotherPasswordIsNoMove) {
  const Settings login = settings_of(*ours);
  put("url", fmt::format("{}://{}:old@{}:{}/{}", GetParam(), login.at("user"), login.at("host"),
                         login.at("port"), login.at("dbname")));
  sh("agents resource add " + GetParam() + " filed --connection-string-file url");
  put("url", ours->location());
  must(resource("filed").write("", "UPDATE t SET v = 3"));
  put("url", theirs->location());
  EXPECT_THAT(resource("filed").write("", "DELETE FROM t"), fails_with(kConflict, "/url'"));
}

TEST_P(MovedServer, OneWithoutARecordedPlaceIsTiedByItsFirstUse) {
  sh("agents resource remove db; agents resource add " + GetParam() +
     " db --connection-string-env URL");
  at(*ours, "agents resource test db");
  expect_refused("resource delete db t");
}

TEST_P(MovedServer, ShowGivesWhatIsInEffectAlsoOfASandbox) {
  ours->allow_clones();
  const Settings real = settings_of(*ours);
  put("url", ours->location());
  sh("agents resource add " + GetParam() + " filed --connection-string-file url --dbname other");
  must(workspace().create_sandbox("filed", "try"));
  const FieldValues fields = must(workspace().find_resource("filed")).fields;
  for (const char* name : {"host", "port", "dbname", "user"}) {
    EXPECT_EQ(fields.at(name).text, real.at(name));
  }
  const Resource sandbox = must(workspace().find_resource("sandbox/try"));
  EXPECT_EQ(sandbox.fields.at("port").text, real.at("port"));
  EXPECT_THAT(sandbox.address, HasSubstr("/" + sandbox.fields.at("dbname").text));
  must(workspace().discard_sandbox("try"));
  EXPECT_FALSE(must(workspace().find_resource("db")).fields.contains("port"));  // $URL is not set.
}

INSTANTIATE_TEST_SUITE_P(Location, MovedServer, testing::Values("mysql", "postgres"),
                         [](const auto& engine) { return engine.param; });

using MovedResource = WorldTest;

// None of these gets as far as connecting.
TEST_F(MovedResource, IsRefusedWhateverSaysWhereItIs) {
  put("secret.yaml", "{name: hidden, inherits: directory, fields: {path: {secret: true}}}");
  sh("mkdir one two; agents type add secret.yaml");
  for (const auto& [flags, variable, first, second] : std::vector<std::array<std::string, 4>>{
           {"postgres it --dbname d", "PGHOST", path("one"), path("two")},
           {"postgres it --host " + path("one").native(), "PGDATABASE", "one", "two"},
           {"cloud.s3 it --bucket b", "AWS_ENDPOINT_URL",
            "http://127.0.0.1:" + server_variable("AGENTS_TEST_S3_PORT"),
            "https://127.0.0.1:" + server_variable("AGENTS_TEST_S3_TLS_PORT")},
           {"odbc it --connection-string-env AT", "AT", "Driver=SQLite3;Database=one.db",
            "Driver=SQLite3;Database=two.db"},
           {"hidden it --path-env AT", "AT", path("one"), path("two")}}) {
    EXPECT_THAT(
        sh(fmt::format("{0}={1} agents resource add {3}\n"
                       "{0}={2} agents resource delete it t --no-checkpoint 2>&1 && exit 3\n"
                       "agents resource remove it",
                       variable, shell_word(first), shell_word(second), flags)),
        HasSubstr("now points to"))
        << flags;
  }
}

}  // namespace
}  // namespace agents::test
