// Cases on which tools of this kind go wrong, on every engine.

#include "support/database.hpp"
#include "support/other_connection.hpp"

namespace agents::test {
namespace {

class DatabaseCases : public WorldTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    database->sql(
        "CREATE TABLE owners (id INTEGER PRIMARY KEY, name VARCHAR(20), city VARCHAR(20));"
        "CREATE TABLE pets (id INTEGER PRIMARY KEY, owner INTEGER, name VARCHAR(20) NOT NULL,"
        "  FOREIGN KEY (owner) REFERENCES owners (id)" +
        std::string(traits.cascades ? " ON DELETE CASCADE" : "") +
        ");"
        "CREATE TABLE visits (pet INTEGER, reason VARCHAR(20));"
        "INSERT INTO owners VALUES (1, 'Ada', 'Oslo'), (2, 'Bo', NULL);"
        "INSERT INTO pets VALUES (1, 1, 'Rex'), (2, 1, 'Tom'), (3, 2, 'Kit');"
        "INSERT INTO visits VALUES (1, 'shot'), (1, 'shot'), (1, 'shot'), (2, NULL);");
    must(workspace().add_resource(
        {.type = GetParam(), .name = "vet/db", .fields = database->fields()}));
    take_checkpoint();
  }

  void take_checkpoint() {
    original = database->dump();
    id = checkpoint("vet");
  }

  void expect_exact_rollback() {
    ASSERT_NE(database->dump(), original);
    rollback(id);
    EXPECT_EQ(database->dump(), original);
    EXPECT_TRUE(changes_since(id).empty());
  }

  [[nodiscard]] TableChange changes_in(const std::string& table) const {
    for (const TableChange& change : changes_since(id).database.tables) {
      if (change.name == table) return change;
    }
    return {};
  }

  [[nodiscard]] ResourceHandle it() const { return resource("vet/db"); }

  std::unique_ptr<Database> database = make_database(GetParam(), *this, "vet");
  EngineTraits traits = database->traits();
  std::string original;
  std::string id;
};

INSTANTIATE_TEST_SUITE_P(Engines, DatabaseCases, testing::ValuesIn(engine_names()),
                         [](const auto& engine) { return engine.param; });

TEST_P(DatabaseCases, DroppedTablesReturnWithTheirConstraints) {
  database->sql("DROP TABLE visits; DROP TABLE pets; DROP TABLE owners;");
  EXPECT_EQ(changes_in("pets").deleted, 3);
  expect_exact_rollback();
  EXPECT_THAT(it().write("", "INSERT INTO pets VALUES (9, 99, 'Orphan')"), fails_with(kEngine));
  EXPECT_EQ(database->dump(), original);
}

TEST_P(DatabaseCases, ANewTableAndViewOnOldOnesGo) {
  database->sql(
      "CREATE TABLE toys (pet INTEGER, FOREIGN KEY (pet) REFERENCES pets (id));"
      "INSERT INTO toys VALUES (1); CREATE VIEW names AS SELECT name FROM owners;");
  EXPECT_THAT(changes_since(id).database.objects,
              Contains(AllOf(testing::Field(&ObjectChange::name, "names"),
                             testing::Field(&ObjectChange::type, "view"),
                             testing::Field(&ObjectChange::kind, ChangeKind::kAdded))));
  expect_exact_rollback();
}

TEST_P(DatabaseCases, ACounterGoesOnWhereItStood) {
  const std::string insert = "INSERT INTO tickets (note) VALUES ('x');";
  database->sql(traits.create_tickets + ";" + insert + insert + insert + insert + insert);
  take_checkpoint();
  database->sql(traits.reset_tickets + ";");
  expect_exact_rollback();
  EXPECT_EQ(database->sql(insert + "SELECT max(id) FROM tickets;"), "6\n");
}

TEST_P(DatabaseCases, ADiffShowsCascadedDeletes) {
  database->sql(traits.enforce_foreign_keys +
                (traits.cascades ? "" : "DELETE FROM pets WHERE owner = 1;") +
                "DELETE FROM owners WHERE id = 1;");
  EXPECT_EQ(changes_in("owners").deleted, 1);
  EXPECT_EQ(changes_in("pets").deleted, 2);
  expect_exact_rollback();
}

TEST_P(DatabaseCases, ADiffShowsTheChangedCell) {
  database->sql("UPDATE owners SET city = 'Rome' WHERE id = 2;");
  const TableChange owners = changes_in("owners");
  ASSERT_EQ(owners.total(), 1);
  const RowChange& row = owners.rows.at(0);
  EXPECT_EQ(row.key.at(0).value, Value(std::int64_t{2}));
  ASSERT_THAT(row.cells, SizeIs(1));
  EXPECT_EQ(row.cells[0].column, "city");
  EXPECT_EQ(row.cells[0].before, Value());
  EXPECT_EQ(row.cells[0].after, Value("Rome"));
  expect_exact_rollback();
}

TEST_P(DatabaseCases, AnAddedOrDroppedColumnChangesNoRow) {
  database->sql(
      "ALTER TABLE visits DROP COLUMN reason; ALTER TABLE visits ADD COLUMN fee INTEGER DEFAULT "
      "5;");
  const DatabaseChanges changes = changes_since(id).database;
  EXPECT_THAT(changes.tables, IsEmpty());
  ASSERT_THAT(changes.objects, SizeIs(1));
  EXPECT_THAT(changes.objects[0].details, Contains(StartsWith("column reason dropped")));
  EXPECT_THAT(changes.objects[0].details, Contains(StartsWith("column fee added")));
  expect_exact_rollback();
}

TEST_P(DatabaseCases, ADroppedColumnIsShownWithItsValues) {
  database->sql("ALTER TABLE pets DROP COLUMN name; ALTER TABLE visits DROP COLUMN reason;");
  const auto details = [&](std::size_t table, std::size_t max_rows) {
    const ChangeSet changes = must(workspace().diff(id, {}, {.limits = {.max_rows = max_rows}}));
    return changes.resources.at(0).database.objects.at(table).details;
  };
  EXPECT_THAT(details(0, 3),
              ElementsAre("column name dropped, with 3 values", "name was 'Rex' at id=1",
                          "name was 'Tom' at id=2", "name was 'Kit' at id=3"));
  EXPECT_THAT(details(1, 2),
              ElementsAre("column reason dropped, with 3 values", "reason was 'shot'",
                          "reason was 'shot'", "… 1 more value"));
  EXPECT_THAT(details(1, 0), ElementsAre("column reason dropped, with 3 values"));
}

TEST_P(DatabaseCases, CopiesOfARowWithoutAKeyAreCounted) {
  database->sql(
      "DELETE FROM visits WHERE pet = 1; INSERT INTO visits VALUES (1, 'shot'), (1, 'shot');");
  EXPECT_EQ(changes_in("visits").deleted, 1);
  EXPECT_EQ(changes_in("visits").total(), 1);
  expect_exact_rollback();
}

TEST_P(DatabaseCases, AnIdleConnectionStaysUpAndSeesTheRollback) {
  database->sql("DELETE FROM visits;");
  OtherConnection app(*this, *database);
  EXPECT_EQ(app.run("SELECT count(*) FROM visits"), "0\n");
  if (traits.concurrent_writers) {
    checkpoint("vet");
    rollback(id);
    EXPECT_EQ(app.run("SELECT count(*) FROM visits"), "4\n");
  } else {
    EXPECT_THAT(workspace().rollback(id), fails_with(kBusy, "nothing was changed"));
    EXPECT_EQ(app.run("SELECT count(*) FROM visits"), "0\n");
  }
}

TEST_P(DatabaseCases, AWriteLockFailsTheRollbackWhichChangesNothing) {
  database->sql("DELETE FROM visits; UPDATE owners SET city = 'Rome';");
  const std::string changed = database->dump();
  {
    OtherConnection app(*this, *database);
    EXPECT_EQ(app.run("BEGIN; UPDATE owners SET city = 'Bern'"), "");
    EXPECT_THAT(workspace().rollback(id), fails_with(kBusy, "nothing was changed"));
    app.run("ROLLBACK");
  }
  EXPECT_EQ(database->dump(), changed);
  expect_exact_rollback();
}

TEST_P(DatabaseCases, AFailingScriptAppliesNothing) {
  const std::string script =
      "UPDATE owners SET city = 'Rome';\nINSERT INTO pets VALUES (7, 1, NULL);\n";
  for (const std::string& text :
       {script, "BEGIN;" + script + "COMMIT;", "BEGIN; DELETE FROM visits; COMMIT;" + script}) {
    EXPECT_THAT(it().write("", text), AllOf(fails_with(kEngine, "line 2: INSERT INTO pets"),
                                            fails_with(kEngine, "nothing was applied")));
    EXPECT_EQ(database->dump(), original);
  }
  EXPECT_THAT(must(workspace().log()), SizeIs(1));
}

TEST_P(DatabaseCases, AFailureAfterDdlAppliesNothingOrSaysHowToUndo) {
  const auto written = it().write("",
                                  "ALTER TABLE visits DROP COLUMN reason;\n"
                                  "UPDATE owners SET city = 'Rome';\n"
                                  "INSERT INTO pets VALUES (7, 1, NULL);");
  EXPECT_THAT(written, fails_with(kEngine, "line 3: INSERT INTO pets"));
  if (!traits.transactional_ddl) {
    EXPECT_THAT(written, fails_with(kEngine, "agents rollback"));
    EXPECT_THAT(written, Not(fails_with(kEngine, "nothing was applied")));
    must(workspace().undo("vet"));
  }
  EXPECT_EQ(database->dump(), original);
}

TEST_P(DatabaseCases, AScriptRunsAsAnEditorSavedIt) {
  must(it().write("",
                  "\xef\xbb\xbf-- It's a comment;\r\nUPDATE owners SET city = 'a;b' /* ; */;\r\n"
                  "BEGIN;\r\nDELETE FROM visits;\r\nROLLBACK;\r\nUPDATE pets SET name = 'é'"));
  EXPECT_EQ(database->sql("SELECT DISTINCT city FROM owners; SELECT count(*) FROM visits;"
                          "SELECT DISTINCT name FROM pets;"),
            "a;b\n4\né\n");
}

TEST_P(DatabaseCases, AnErrorDoesNotRepeatAPasswordInTheScript) {
  for (const char* script :
       {"CREATE ROLL a PASSWORD 'hunter2'", "CREATE USR a IDENTIFIED WITH x BY 'hunter2'",
        "ATACH 'postgres://a:hunter2@db.invalid/x'"}) {
    const auto written = it().write("", script);
    ASSERT_FALSE(written.has_value());
    EXPECT_THAT(describe(written.error()), AllOf(HasSubstr("***"), Not(HasSubstr("hunter2"))));
  }
}

TEST_P(DatabaseCases, ATablesNameIsNeverSql) {
  const std::string name = "a\"; DROP TABLE visits; --";
  const std::string quoted =
      GetParam() == "mysql" ? "`" + name + "`" : R"("a""; DROP TABLE visits; --")";
  database->sql("CREATE TABLE " + quoted + " (x INTEGER); INSERT INTO " + quoted + " VALUES (1);");
  const std::string without = original;
  take_checkpoint();
  EXPECT_THAT(must(it().describe(name)).at(0).columns, SizeIs(1));
  EXPECT_TRUE(must(it().remove(name)).existed);
  EXPECT_EQ(database->dump(), without);
  expect_exact_rollback();
}

TEST_P(DatabaseCases, EveryDigitOfANumberArrives) {
  EXPECT_THAT(sh("agents resource query vet/db 'SELECT 9223372036854775001, 0.1234567890123, NULL'"
                 " --format json"),
              testing::ContainsRegex(R"(\[\["9223372036854775001","?0\.1234567890123"?,null\]\])"));
}

TEST_P(DatabaseCases, DescribesKeysInBothDirections) {
  const TableInfo pets = must(it().describe("pets")).at(0);
  ASSERT_THAT(pets.foreign_keys, SizeIs(1));
  EXPECT_THAT(pets.foreign_keys[0].columns, ElementsAre("owner"));
  EXPECT_EQ(pets.foreign_keys[0].referenced_table, "owners");
  EXPECT_THAT(pets.foreign_keys[0].referenced_columns, ElementsAre("id"));
  EXPECT_THAT(must(it().describe("owners")).at(0).foreign_keys, IsEmpty());
}

TEST_P(DatabaseCases, ASandboxCannotCommit) {
  auto sandbox = must(it().create_sandbox());
  must(sandbox->write("", "BEGIN; DELETE FROM visits; COMMIT;"));
  EXPECT_FALSE(sandbox->write("", "INSERT INTO pets VALUES (7, 1, NULL)").has_value());
  EXPECT_FALSE(sandbox->query("SELECT * FROM nowhere").has_value());
  std::ignore = sandbox->write("", "COMMIT");
  std::ignore = sandbox->query("COMMIT");
  EXPECT_THAT(must(sandbox->query("SELECT * FROM visits")).rows, IsEmpty());
  sandbox.reset();
  EXPECT_EQ(database->dump(), original);
}

TEST_P(DatabaseCases, AnAutomaticCheckpointOfAnUnchangedDatabaseIsTheLastOne) {
  must(it().query("SELECT * FROM pets"));
  EXPECT_EQ(checkpoint("vet", true), id);
}

}  // namespace
}  // namespace agents::test
