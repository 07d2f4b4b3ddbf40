#pragma once

#include "engines/duckdb/database.hpp"

namespace agents::test {

// A small database "shop.duckdb", registered as shop/db.
class DuckdbShop : public WorldTest {
 protected:
  DuckdbShop() {
    change(R"sql(
      CREATE SEQUENCE ids;
      CREATE TABLE items (id INTEGER PRIMARY KEY DEFAULT nextval('ids'), name TEXT, price INTEGER);
      INSERT INTO items (name, price) VALUES ('pen', 2), ('ink', 7), ('cap', NULL);
    )sql");
    add("duckdb", "shop/db", "shop.duckdb");
  }

  // By another program.
  void change(const std::string& script) const { shop->sql(script); }
  // The same, but as if it had crashed: what it commits stays in the WAL.
  void change_in_wal(const std::string& script) const {
    change("PRAGMA disable_checkpoint_on_shutdown;" + script);
    ASSERT_TRUE(exists("shop.duckdb.wal"));
  }

  [[nodiscard]] std::string bytes() const { return sh("sha256sum shop.duckdb*"); }
  [[nodiscard]] ResourceHandle db() const { return resource("shop/db"); }
  [[nodiscard]] Row row_of(const std::string& query) const {
    return must(db().query(query)).rows.at(0);
  }

  std::unique_ptr<Database> shop = make_duckdb_database(*this, "shop.duckdb");
};

}  // namespace agents::test
