#include "support/database.hpp"

namespace agents::test {
namespace {

class DataFileDiff : public WorldTest {
 protected:
  DataFileDiff() {
    fs::create_directory(path("data"));
    add("directory", "data", "data");
  }

  // What `diff` prints, with single spaces.
  [[nodiscard]] std::string diff_of(const std::string& before, const std::string& after) const {
    put("data/t.csv", before);
    checkpoint("data");
    put("data/t.csv", after);
    return sh("agents diff data | tr -s ' '");
  }
};

TEST_F(DataFileDiff, PairsTheRowsOfACsvFileByTheirKey) {
  const std::string before = "name,id,price,\"a \"\"b\"\nMug,1,1.50,x\nTray,2,3,x\nPot,3,4,x\n";
  const std::string shown =
      diff_of(before, "name,id,price,rowid\nCup,4,9,y\nPot,3,4,y\nMug,1,1.5,y\n");
  EXPECT_THAT(shown, AllOf(HasSubstr("t.csv: 1 row inserted, 1 deleted, 1 updated"),
                           HasSubstr("id='1' price: '1.50' → '1.5'"), HasSubstr("'Tray'"),
                           HasSubstr("column a \"b dropped"), HasSubstr("column rowid added")));
  sh("agents diff data | (cd data && patch -R -p1)");
  EXPECT_EQ(get("data/t.csv"), before);
}

TEST_F(DataFileDiff, CountsEqualRowsWhereThereIsNoKey) {
  EXPECT_THAT(diff_of("a;b\n1;x\n1;x\n1;x\n", "a;b\n1;x\n1;y\n"),
              HasSubstr("t.csv: 1 row inserted, 2 deleted"));
}

TEST_F(DataFileDiff, FallsBackOnLinesWhereTheRowsTellNothing) {
  EXPECT_THAT(diff_of("id,n\n1,a\n2,b\n", "\xEF\xBB\xBFid,n\r\n2,b\r\n\"1\",a\r\n"),
              AllOf(HasSubstr("the same rows"), HasSubstr("-1,a")));
  EXPECT_THAT(diff_of("id,n\n1,caf\xE9\n", "id,n\n1,th\xE9\n"),
              AllOf(HasSubstr("cannot compare it as a table"), HasSubstr("+1,th")));
}

TEST_F(DataFileDiff, ReadsParquetUnlessItIsHidden) {
  const auto duckdb = make_database("duckdb", *this, "writer");
  const auto save = [&](const std::string& query) {
    duckdb->sql("COPY (" + query + ") TO '" + path("data/t.parquet").native() + "'");
  };
  save("SELECT i AS id, i * 2 AS n FROM range(100000) t(i)");
  const std::string before = get("data/t.parquet");
  const std::string id = checkpoint("data");
  save("SELECT i AS id, if(i = 7, -1, i * 2) AS n FROM range(99000) t(i)");
  const TableChange table = changes_since(id).files.at(0).data.tables.at(0);
  EXPECT_THAT((std::vector{table.inserted, table.deleted, table.updated}), ElementsAre(0, 1000, 1));
  EXPECT_THAT(table.rows, SizeIs(100));
  EXPECT_THAT(sh("agents diff data --json"), HasSubstr(R"("data":{)"));

  sh("agents resource add directory data --update --hide '*.parquet'");
  const ChangeSet seen = must(must(workspace().restricted_to({"data"})).diff(id));
  EXPECT_TRUE(seen.resources.at(0).files.at(0).data.empty());
  rollback(id);
  EXPECT_TRUE(get("data/t.parquet") == before);
}

}  // namespace
}  // namespace agents::test
