// Files, paths and names as people save and type them, through the command; and CSV as others
// read it.

#include <fmt/core.h>

#include <array>

#include "base/text.hpp"
#include "support/database.hpp"
#include "types/fields.hpp"

namespace agents::test {
namespace {

// Each filter turns plain UTF-8 into what some editor saves.
constexpr std::array kEditors = {
    "cat",
    R"(sed '1s/^/\xef\xbb\xbf/')",
    R"(sed 's/$/\r/')",
    R"(tr '\n' '\r')",
    "head -c -1",
    R"(sed '1s/^/\xef\xbb\xbf/; s/$/\r/' | head -c -2)",
    R"(sed '1s/^/\xef\xbb\xbf/; s/$/\r/' | iconv -f UTF-8 -t UTF-16LE)",
    R"(sed '1s/^/\xef\xbb\xbf/' | iconv -f UTF-8 -t UTF-16BE)",
    "iconv -f UTF-8 -t UTF-32"};

class SavedScripts : public WorldTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    database->sql("CREATE TABLE notes (id INTEGER PRIMARY KEY, note VARCHAR(40));");
    must(workspace().add_resource(
        {.type = to_upper(GetParam()), .name = "db", .fields = database->fields()}));
  }

  [[nodiscard]] std::string notes() const {
    return database->sql("SELECT id, replace(note, '\n', '/') FROM notes ORDER BY id;");
  }

  std::unique_ptr<Database> database = make_database(GetParam(), *this, "notes");
};

INSTANTIATE_TEST_SUITE_P(Engines, SavedScripts, testing::ValuesIn(engine_names()),
                         [](const auto& engine) { return engine.param; });

TEST_P(SavedScripts, RunTheSameFromEveryEditorAndEveryWayIn) {
  put("plain",
      "-- Zoë's notes\nINSERT INTO notes VALUES (1, 'é; 日本'),\n  (2, 'two\nlines');\n"
      "INSERT INTO notes VALUES (3, 'it''s') -- the end\n");
  for (const std::string editor : kEditors) {
    sh("<plain " + editor + " >'ma révision.sql'");
    std::vector<std::string> ways = {"--file '~/ma révision.sql'", "<'ma révision.sql'"};
    // An argument cannot hold NUL.
    if (editor.find("iconv") == std::string::npos) ways.emplace_back(R"x(--data="$(<ma*)")x");
    for (const std::string& way : ways) {
      sh("HOME=$PWD agents resource write db --no-checkpoint " + way);
      EXPECT_EQ(notes(), "1|é; 日本\n2|two/lines\n3|it's\n") << editor << ", " << way;
      database->sql("DELETE FROM notes;");
    }
  }
}

TEST_P(SavedScripts, WhatCannotRunIsRefusedWithItsCause) {
  using namespace std::string_literals;
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"DELETE FROM caf\xe9;", "line 2 holds the byte \\xe9"},
      {"DELETE FROM notes;\0"s, "line 2 holds a NUL byte"},
      {"DELETE\u00a0FROM\u00a0nothing;", "no-break spaces"},
      {"INSERT INTO notes VALUES (2, \u2018a b\u2019);", "curly quotes"},
      {"\x1b[31mDELETE FROM notes;", "colour codes"}};
  for (const auto& [line, cause] : cases) {
    put("script", "INSERT INTO notes VALUES (1, 'one');\n" + line);
    const Finished refused = run("agents resource write db --file script");
    EXPECT_EQ(refused.status, 1);
    EXPECT_THAT(refused.err, HasSubstr(cause));
    EXPECT_EQ(notes(), "");
  }
  EXPECT_THAT(resource("db").write("", "INSERT INTO nowhere VALUES ('\u2018a\u00a0b')"),
              fails_with(kEngine, "correct that statement"));
}

TEST_P(SavedScripts, CsvReadsBackInAnotherProgramWithFormulasAsText) {
  const std::vector<std::string> kept = {"a,b", "say \"hi\"", "two\nlines", "a\rb", " é ",
                                         "",    "a;=1",       "-1.50",      "1-1",  "-"};
  const std::vector<std::string> formulas = {"=1+1",   "+4912", "-1-1", "-1.2.3", "@SUM(A1)",
                                             "\t=1+1", "\n=1",  " =1",  "＝1",    "=A1&\",\""};
  std::string script;
  std::string expected = "'=a,b|\n";
  int id = 0;
  for (const auto* texts : {&kept, &formulas}) {
    for (const std::string& text : *texts) {
      script += fmt::format("INSERT INTO notes VALUES ({}, '{}');\n", ++id, text);
      expected += (texts == &formulas ? "'" : "") + text + "|\n";
    }
  }
  must(resource("db").write("", script));
  EXPECT_EQ(sh(R"(agents resource query db 'SELECT note AS "=a,b" FROM notes ORDER BY id' \
                    --format csv >notes.csv
                  python3 -X utf8 -c 'import csv
for (field,) in csv.reader(open("notes.csv", newline=""), strict=True): print(field + "|")')"),
            expected);
}

using SavedFiles = WorldTest;

TEST_F(SavedFiles, ATypeIsTheSameFromEveryEditor) {
  put("plain",
      "# Zoë's\nname: Orders\ninherits: SQLite\nfields:\n  team:\n    description: |\n"
      "      Équipe\n      two\n    default: last\n");
  for (const std::string editor : kEditors) {
    sh("<plain " + editor + " >'mon modèle.yaml'; HOME=$PWD agents type add '~/mon modèle.yaml'");
    const ResourceTypeDefinition type = must(workspace().types()).at("orders");
    EXPECT_EQ(type.inherits, "sqlite") << editor;
    EXPECT_EQ(type.fields.at("team").description, "Équipe\ntwo\n") << editor;
    EXPECT_EQ(type.fields.at("team").default_value, "last") << editor;
    sh("agents type remove ORDERS");
  }
}

TEST_F(SavedFiles, APastedTypeIsRefusedWithItsCause) {
  for (const auto& [text, cause] : {std::pair{"```yaml\nname: a\n```\n", "Markdown"},
                                    {"name:\u00a0a\ninherits: sqlite\n", "no-break spaces"},
                                    {"name: a\nfields:\n\tb: {}\n", "not tabs"},
                                    {"name: caf\xe9\n", "line 1 holds the byte \\xe9"},
                                    {",name: a\n", "line 1: no value can start here"}}) {
    EXPECT_THAT(parse_type_yaml(text, must(workspace().types())),
                fails_with(kInvalidArgument, cause));
  }
}

TEST_F(SavedFiles, ASecretIsTheSameFromEveryEditor) {
  put("plain", "sésame\n");
  for (const std::string editor : kEditors) {
    sh("<plain " + editor + " >secret");
    EXPECT_EQ(must(types::resolve_value("key", {path("secret"), FieldValue::Source::kFile})),
              "sésame")
        << editor;
  }
}

TEST_F(SavedFiles, ASecretInAnotherEncodingIsRefusedAndNotQuoted) {
  put("secret", "s\xe9same\n");
  const auto secret = types::resolve_value("key", {path("secret"), FieldValue::Source::kFile});
  ASSERT_THAT(secret, fails_with(kInvalidArgument, "save it as UTF-8"));
  EXPECT_THAT(describe(secret.error()), Not(HasSubstr("xe9")));
}

TEST_F(SavedFiles, AFileResourceKeepsTheBytesAsTheyAre) {
  put("plain", "é\n");
  add("file", "note", "plain");
  sh(R"(printf '\xff\xfea\0\r\0\n\0' >wide; agents resource write note <wide; cmp plain wide)");
  EXPECT_EQ(get("plain").size(), 8);
}

TEST_F(SavedFiles, PathsMayHoldSpacesAccentsAndTheHomeFolder) {
  const std::string folder = "Mes données (é\u0301) #1 100%";
  put(folder + "/café au lait.txt", "one");
  sh(fmt::format(R"(export HOME=$PWD AGENTS_HOME='~/l’état ici'
      agents resource add SQLite x/a --path '~/{0}/a b.db' --allow-missing
      agents resource add DuckDB x/b --path='~/{0}/l'\''été.duckdb' --allow-missing
      agents resource add File x/c --path './{0}/café au lait.txt'
      agents resource add DIRECTORY y/d --path '~/{0}/'
      cd /
      for name in x/a x/b; do agents resource write $name --data 'CREATE TABLE t AS SELECT 1 n'; done
      id=$(agents checkpoint x y)
      for name in x/a x/b; do agents resource delete $name t; done
      agents resource write y/d 'café au lait.txt' --data two
      agents rollback $id
      for name in x/a x/b; do agents resource query $name 'SELECT * FROM t' --format csv; done >~/rows)",
                 folder));
  EXPECT_EQ(get("rows"), "n\n1\nn\n1\n");
  EXPECT_EQ(get(folder + "/café au lait.txt"), "one");
  EXPECT_EQ(sql(folder + "/a b.db", "SELECT n FROM t"), "1\n");
  EXPECT_TRUE(exists(folder + "/l'été.duckdb"));
  EXPECT_TRUE(exists("l’état ici"));
}

TEST_F(SavedFiles, ASocketMayLieInTheHomeFolder) {
  for (const char* type : {"PostgreSQL", "MariaDB"}) {
    EXPECT_THAT(sh(fmt::format("export HOME=/home/ann; agents resource add {0} {1} --dbname shop "
                               "--host '~/run'; agents resource show {1} --json",
                               type, to_lower(type))),
                testing::ContainsRegex("(/|%2F)home(/|%2F)ann(/|%2F)run"));
  }
}

TEST_F(SavedFiles, TypeNamesMayHaveAnyLetterCase) {
  put("a.db", "");
  sh("agents resource add SQLITE a --path a.db; agents resource add Sqlite a --update --read-only");
  EXPECT_THAT(sh("agents resource list --type DataBase"), HasSubstr("local/a"));
  EXPECT_EQ(sh("agents type show Container.Docker"), sh("agents type show container.docker"));
}

}  // namespace
}  // namespace agents::test
