#pragma once

#include "engines/postgres/database.hpp"

namespace agents::test {

// A script that creates at least one of whatever a rollback must bring back.
[[nodiscard]] std::string every_kind_of_object();

// An empty database, registered as shop/db.
class PostgresShop : public WorldTest {
 protected:
  void SetUp() override { enrol(); }

  void enrol(std::vector<std::string> excludes = {}) const;
  // Replaces those of its fields.
  void log_in_with(FieldValues fields) const;
  void log_in_as_superuser() const;
  // Runs the script, and takes the checkpoint `id`.
  void start_from(const std::string& script);
  // Also that it fell short of nothing, and did not have to rebuild everything.
  void expect_exact_rollback() const;
  // The same after a change that the dump may not show.
  void expect_exact_return() const;

  [[nodiscard]] ResourceHandle it() const { return resource("shop/db"); }

  PostgresDatabase database{*this, "shop"};
  std::string original;  // The dump at the checkpoint.
  std::string id;
};

}  // namespace agents::test
