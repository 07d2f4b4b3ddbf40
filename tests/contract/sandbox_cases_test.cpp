// Dry runs, sandboxes and guarded runs, on every engine.

#include "base/text.hpp"
#include "support/database.hpp"

namespace agents::test {
namespace {

using testing::Field;

const WriteOptions as_dry_run{.dry_run = true};

class SandboxCases : public WorldTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    database->sql(
        "CREATE TABLE kinds (id INTEGER PRIMARY KEY, name VARCHAR(20));"
        "CREATE TABLE parts (id INTEGER PRIMARY KEY, kind INTEGER,"
        "  FOREIGN KEY (kind) REFERENCES kinds (id)" +
        std::string(traits.cascades ? " ON DELETE CASCADE" : "") +
        ");"
        "CREATE VIEW names AS SELECT name FROM kinds;"
        "INSERT INTO kinds VALUES (1, 'bolt'), (2, 'nut'), (3, 'rivet');"
        "INSERT INTO parts VALUES (1, 1), (2, 1), (3, 2);" +
        traits.create_tickets + "; INSERT INTO tickets (note) VALUES ('first');");
    must(workspace().add_resource(
        {.type = GetParam(), .name = "depot/db", .fields = database->fields()}));
    database->allow_clones();
    original = database->dump();
  }

  void TearDown() override {
    for (const SandboxInfo& sandbox : must(workspace().list_sandboxes())) {
      must(workspace().discard_sandbox(sandbox.name));
    }
  }

  [[nodiscard]] ResourceHandle it() const { return resource("depot/db"); }

  [[nodiscard]] ResourceHandle sandbox_after(const std::string& script) const {
    ResourceHandle sandbox = resource(must(workspace().create_sandbox("depot/db")).name);
    must(sandbox.write("", script));
    return sandbox;
  }

  // "kinds +0 -1 ~0", for each table.
  static std::vector<std::string> counts(const std::optional<ResourceChanges>& changes) {
    std::vector<std::string> lines;
    for (const TableChange& table : changes.value_or(ResourceChanges()).database.tables) {
      lines.push_back(
          join({table.name, "+" + std::to_string(table.inserted),
                "-" + std::to_string(table.deleted), "~" + std::to_string(table.updated)},
               " "));
    }
    return lines;
  }

  void expect_no_trace() const {
    EXPECT_EQ(database->dump(), original);
    EXPECT_THAT(must(workspace().log()), IsEmpty());
    EXPECT_EQ(sh("ls -A home/sandboxes home/scratch | grep -cv -e : -e '^$' || true"), "0\n");
    EXPECT_EQ(sql("home/catalog.db", "SELECT name FROM resources"), "depot/db\n");
  }

  std::unique_ptr<Database> database = make_database(GetParam(), *this, "depot");
  EngineTraits traits = database->traits();
  std::string original;
};

INSTANTIATE_TEST_SUITE_P(Engines, SandboxCases, testing::ValuesIn(engine_names()),
                         [](const auto& engine) { return engine.param; });

TEST_P(SandboxCases, ADryRunShowsRowsAndCascades) {
  const WriteResult renamed =
      must(it().write("", "UPDATE kinds SET name = 'pin' WHERE id = 3", as_dry_run));
  ASSERT_THAT(counts(renamed.changes), ElementsAre("kinds +0 -0 ~1"));
  const RowChange row = renamed.changes.value_or(ResourceChanges()).database.tables[0].rows.at(0);
  EXPECT_EQ(row.cells.at(0).before, Value("rivet"));
  EXPECT_EQ(row.cells.at(0).after, Value("pin"));
  if (traits.cascades) {
    EXPECT_THAT(counts(must(it().write("", "DELETE FROM kinds WHERE id = 1", as_dry_run)).changes),
                ElementsAre("kinds +0 -1 ~0", "parts +0 -2 ~0"));
  }
  expect_no_trace();
  EXPECT_THAT(packs(), IsEmpty());
}

TEST_P(SandboxCases, ADryRunAdvancesNoSequence) {
  const std::string insert = "INSERT INTO tickets (note) VALUES ('second');";
  EXPECT_THAT(counts(must(it().write("", insert + insert, as_dry_run)).changes),
              ElementsAre("tickets +2 -0 ~0"));
  EXPECT_THAT(it().write("", insert + "INSERT INTO parts VALUES (9, 99)", as_dry_run),
              fails_with(kEngine));
  expect_no_trace();
  EXPECT_EQ(database->sql(insert + "SELECT max(id) FROM tickets"), "2\n");
}

TEST_P(SandboxCases, ADryRunOfDdlCommitsNothing) {
  const WriteResult made = must(it().write(
      "", "BEGIN; DELETE FROM parts; COMMIT; CREATE TABLE bins (id INTEGER);", as_dry_run));
  EXPECT_THAT(made.changes.value_or(ResourceChanges()).database.objects,
              ElementsAre(Field(&ObjectChange::name, "bins")));
  const DeleteResult dropped = must(it().remove("parts", as_dry_run));
  EXPECT_TRUE(dropped.existed);
  EXPECT_THAT(counts(dropped.changes), ElementsAre("parts +0 -3 ~0"));
  expect_no_trace();
}

TEST_P(SandboxCases, ACommitGivesWhatTheScriptWouldHaveAndCanBeUndone) {
  const std::string script =
      "DELETE FROM parts WHERE id = 3; INSERT INTO tickets (note) VALUES ('second');"
      "CREATE TABLE bins (id INTEGER PRIMARY KEY); INSERT INTO bins VALUES (7);"
      "CREATE VIEW numbers AS SELECT id FROM bins;";
  const ResourceHandle sandbox = sandbox_after(script);
  EXPECT_EQ(database->dump(), original);
  EXPECT_THAT(counts(must(workspace().diff_sandbox(sandbox.name())).resources.at(0)),
              ElementsAre("bins +1 -0 ~0", "parts +0 -1 ~0", "tickets +1 -0 ~0"));

  EXPECT_TRUE(must(workspace().commit_sandbox(sandbox.name())).discarded);
  EXPECT_TRUE(fs::is_empty(path("home/sandboxes")));
  const std::string committed = database->dump();
  EXPECT_EQ(must(workspace().undo("depot")).undone, "commit");
  EXPECT_EQ(database->dump(), original);
  must(it().write("", script));
  EXPECT_EQ(database->dump(), committed);
}

TEST_P(SandboxCases, ACommitIsRefusedOnlyWhileTheOriginalsChangesConflict) {
  const std::string name =
      sandbox_after("DELETE FROM parts; UPDATE kinds SET name = 'nail' WHERE id = 3").name();
  database->sql("UPDATE kinds SET name = 'pin' WHERE id > 1");
  const std::string changed = database->dump();
  const Finished refused = run("agents sandbox commit " + name);
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, AllOf(HasSubstr("rivet"), HasSubstr("pin"), HasSubstr("nail")));
  EXPECT_EQ(database->dump(), changed);

  database->sql("UPDATE kinds SET name = 'rivet' WHERE id = 3");
  must(workspace().commit_sandbox(name));
  EXPECT_EQ(database->sql("SELECT count(*) FROM parts; SELECT name FROM kinds ORDER BY id"),
            "0\nbolt\npin\nnail\n");
}

TEST_P(SandboxCases, AKeptSandboxCanBeCommittedAgain) {
  const ResourceHandle sandbox = sandbox_after("DELETE FROM parts WHERE id = 1");
  EXPECT_FALSE(must(workspace().commit_sandbox(sandbox.name(), {.keep = true})).discarded);
  EXPECT_TRUE(must(workspace().diff_sandbox(sandbox.name())).empty());
  must(sandbox.write("", "DELETE FROM parts WHERE id = 2"));
  must(workspace().commit_sandbox(sandbox.name()));
  EXPECT_EQ(database->sql("SELECT id FROM parts"), "3\n");
}

TEST_P(SandboxCases, EveryCommandWorksOnASandboxAndDiscardLeavesNothing) {
  const ResourceHandle sandbox = sandbox_after("UPDATE kinds SET name = 'pin' WHERE id = 3");
  const auto names = [](const std::string& name) {
    return "agents resource query " + name + " 'SELECT * FROM names ORDER BY 1' --format csv";
  };
  EXPECT_THAT(sh(names(sandbox.name())), AllOf(HasSubstr("pin"), Not(HasSubstr("rivet"))));
  EXPECT_THAT(counts(must(sandbox.remove("parts", as_dry_run)).changes),
              ElementsAre("parts +0 -3 ~0"));
  EXPECT_THAT(counts(must(it().diff(sandbox.name(), {.data = true})).changes),
              ElementsAre("kinds +0 -0 ~1"));
  const std::string inner = must(workspace().create_sandbox(sandbox.name(), "inner")).name;
  must(resource(inner).remove("parts"));
  must(workspace().commit_sandbox(inner));
  EXPECT_THAT(must(sandbox.list_children("")), Not(Contains("parts")));
  must(workspace().undo(sandbox.name()));
  must(workspace().undo(sandbox.name()));
  EXPECT_EQ(sh(names(sandbox.name())), sh(names("depot/db")));
  must(workspace().discard_sandbox(sandbox.name()));
  expect_no_trace();
}

TEST_P(SandboxCases, AFailedRunIsRolledBack) {
  put("damage.sql", "DELETE FROM parts; DROP VIEW names; INSERT INTO tickets (note) VALUES ('x');");
  put("migrate", database->client() + " <damage.sql; exit 7");
  const Finished failed = run("agents run depot --rollback-on-failure -- bash migrate");
  EXPECT_EQ(failed.status, 7);
  EXPECT_THAT(failed.err, AllOf(HasSubstr("parts: 3 rows deleted"), HasSubstr("rolled back")));
  EXPECT_EQ(database->dump(), original);
}

}  // namespace
}  // namespace agents::test
