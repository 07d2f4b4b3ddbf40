#pragma once

#include "support/world.hpp"

namespace agents::test {

// A small database "shop.db", registered as shop/db.
class ShopTest : public WorldTest {
 protected:
  ShopTest() {
    change(R"sql(
      CREATE TABLE owners (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, city TEXT);
      CREATE TABLE pets (id INTEGER PRIMARY KEY, owner REFERENCES owners ON DELETE CASCADE, name TEXT);
      INSERT INTO owners (name, city) VALUES ('Ann', 'Oslo'), ('Bo', NULL), ('Cy', 'Rome');
      INSERT INTO pets VALUES (1, 1, 'Rex'), (2, 1, 'Tom'), (3, 2, 'Fin');
    )sql");
    add("sqlite", "shop/db", "shop.db");
  }

  // By another program.
  void change(const std::string& script) const { sql("shop.db", script); }
  [[nodiscard]] std::string ask(const std::string& query) const { return sql("shop.db", query); }
  [[nodiscard]] std::string state() const { return dump("shop.db"); }
  [[nodiscard]] ResourceHandle db() const { return resource("shop/db"); }
};

}  // namespace agents::test
