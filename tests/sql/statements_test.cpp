#include "sql/statements.hpp"

#include "engines/sqlite/client/values.hpp"
#include "support/matchers.hpp"

namespace agents::test {
namespace {

using engines::sqlite::kDialect;

std::vector<std::string_view> texts(std::string_view script,
                                    const sql::Dialect& dialect = kDialect) {
  std::vector<std::string_view> found;
  for (const auto& statement : must(sql::split_statements(script, dialect))) {
    found.push_back(statement.text);
  }
  return found;
}

TEST(Splitting, IgnoresSemicolonsInQuotesAndComments) {
  EXPECT_THAT(texts(";; SELECT ';''', \"a;\", [b;], `c;` /* ; */; -- ;\nSELECT 2 -- end"),
              ElementsAre("SELECT ';''', \"a;\", [b;], `c;`", "SELECT 2"));
  EXPECT_THAT(texts("SELECT 'open; SELECT 2"), SizeIs(1));
  EXPECT_THAT(texts(" /* nothing"), IsEmpty());
}

TEST(Splitting, KeepsATriggerWhole) {
  EXPECT_THAT(texts("CREATE TEMP TRIGGER t AFTER INSERT ON a BEGIN SELECT CASE WHEN 1 THEN 2 END;"
                    " DELETE FROM b; END; CREATE TABLE trigger(x); END"),
              ElementsAre(testing::EndsWith("b; END"), "CREATE TABLE trigger(x)", "END"));
}

TEST(Splitting, FollowsTheDialect) {
  EXPECT_THAT(
      texts("DO $x$ BEGIN PERFORM 1; PERFORM 2; END $x$; SELECT ';', $1", {.dollar_quotes = true}),
      SizeIs(2));
  EXPECT_THAT(texts("SELECT 1 /* a /* b */ ; */ + 1", {.nested_comments = true}), SizeIs(1));
  EXPECT_THAT(texts(R"(SELECT 'a\'; b')", {.backslash_escapes = true}), SizeIs(1));
  EXPECT_THAT(texts(R"(SELECT 'a\'; SELECT 'b')"), SizeIs(2));
  EXPECT_THAT(texts("SELECT 1 --\r; COMMIT\n", {.cr_ends_comments = true}), SizeIs(2));
  EXPECT_THAT(texts("SELECT 1 --\r; COMMIT\n"), SizeIs(1));
}

TEST(Splitting, FindsLinesAndTransactionControl) {
  using enum sql::TransactionControl;
  std::vector<std::pair<std::size_t, sql::TransactionControl>> found;
  for (const auto& statement : must(sql::split_statements(
           "begin immediate;\nSELECT '\n';\n/*\n*/ ROLLBACK TRANSACTION TO a; ROLLBACK;\nEND",
           kDialect))) {
    found.emplace_back(statement.line, statement.control);
  }
  EXPECT_EQ(found,
            (decltype(found){{1, kBegin}, {2, kNone}, {5, kNone}, {5, kRollback}, {6, kCommit}}));
}

TEST(Splitting, NamesAClientCommand) {
  EXPECT_THAT(sql::split_statements("SELECT 1;\n.import a.csv t\n", kDialect),
              fails_with(kUnsupported, "line 2: the client command '.import'"));
}

constexpr sql::Dialect kCompound{.identifier_quote = '`',
                                 .backslash_escapes = true,
                                 .hash_comments = true,
                                 .executable_comments = true,
                                 .binary_strings = true,
                                 .compound_statements = true,
                                 .client_command_prefix = '\\',
                                 .client_command_words = "source tee"};

TEST(Splitting, KnowsHashCommentsAndThatTwoDashesCanBeMinusSigns) {
  EXPECT_THAT(texts("SELECT 1--1; # it's;\nSELECT \"\\\";\" -- ;\n--", kCompound),
              ElementsAre("SELECT 1--1", R"(SELECT "\";")"));
}

TEST(Splitting, KeepsExecutableCommentsAndSeesThroughThem) {
  const auto statements =
      must(sql::split_statements("/*M!999999\\- enable the sandbox mode */\n/*!40101 SET @a = "
                                 "'*/;' */;\n/*M! COMMIT*/; /* x */;",
                                 kCompound));
  ASSERT_THAT(statements, SizeIs(2));
  EXPECT_EQ(statements[0].text, "/*!40101 SET @a = '*/;' */");
  EXPECT_EQ(statements[1].control, sql::TransactionControl::kCommit);
}

TEST(Splitting, FollowsDelimiter) {
  EXPECT_THAT(
      texts("delimiter $$\nDROP PROCEDURE p; CREATE PROCEDURE p() IF 1 THEN DO '$$'; END IF$$\n"
            "DELIMITER ;\nSELECT 1\\G SELECT a$$b; DO 2",
            kCompound),
      ElementsAre("DROP PROCEDURE p", "CREATE PROCEDURE p() IF 1 THEN DO '$$'; END IF", "SELECT 1",
                  "SELECT a$$b", "DO 2"));
  EXPECT_THAT(sql::split_statements("DO 1;\nDELIMITER\n", kCompound),
              fails_with(kInvalidArgument, "line 2"));
}

TEST(Splitting, KeepsABlockWholeWithoutDelimiter) {
  const auto statements = must(sql::split_statements(
      "CREATE DEFINER = a@b TRIGGER t BEFORE INSERT ON a FOR EACH ROW BEGIN"
      "  IF NEW.begin THEN inner: BEGIN DO CASE WHEN 1 THEN 2 END; END inner; END IF; BEGIN END; "
      "END;"
      "BEGIN NOT ATOMIC DO 1; END; CREATE TABLE event (x INT, begin INT); BEGIN; DO 1",
      kCompound));
  ASSERT_THAT(statements, SizeIs(5));
  EXPECT_EQ(statements[1].text, "BEGIN NOT ATOMIC DO 1; END");
  EXPECT_EQ(statements[1].control, sql::TransactionControl::kNone);
  EXPECT_EQ(statements[3].control, sql::TransactionControl::kBegin);
}

TEST(Splitting, NamesAClientCommandThatIsAWord) {
  EXPECT_THAT(sql::split_statements("DO 1;\nSOURCE a.sql\n", kCompound),
              fails_with(kUnsupported, "line 2: the client command 'SOURCE'"));
  EXPECT_THAT(sql::split_statements("\\! ls", kCompound), fails_with(kUnsupported, "'\\!'"));
}

TEST(Decoding, KeepsBinaryStringsWhereTheDialectHasThem) {
  EXPECT_EQ(must(sql::decode_script("DO '\xff\xc3'", kCompound)), "DO '\xff\xc3'");
  EXPECT_THAT(sql::decode_script("DO caf\xe9", kCompound), fails_with(kInvalidArgument, "UTF-8"));
  EXPECT_THAT(sql::decode_script("DO '\xff'", kDialect), fails_with(kInvalidArgument, "UTF-8"));
}

TEST(Decoding, TakesCrlfAsLineEndsOnlyInAFileSavedThatWay) {
  EXPECT_EQ(must(sql::decode_script("SELECT 'a\r\nb';\r\n", kDialect)), "SELECT 'a\nb';\n");
  EXPECT_EQ(must(sql::decode_script("SELECT 'a\r\nb';\n", kDialect)), "SELECT 'a\r\nb';\n");
  EXPECT_EQ(must(sql::decode_script("-- a\rSELECT 1", kDialect)), "-- a\nSELECT 1");
  EXPECT_EQ(must(sql::decode_script("SELECT 'a\r\nb'", kDialect)), "SELECT 'a\r\nb'");
}

}  // namespace
}  // namespace agents::test
