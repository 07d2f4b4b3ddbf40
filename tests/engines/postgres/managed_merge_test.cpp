// Reverts by a login that owns only some of the database.

#include "engines/postgres/managed.hpp"
#include "support/guarded_database.hpp"

namespace agents::test {
namespace {

class PostgresManagedMerge : public PostgresManaged {
 protected:
  [[nodiscard]] std::string step(const std::string& script) const {
    return must(it().write("", script)).step_id;
  }
  [[nodiscard]] std::string contents() const {
    return database.sql(
        "TABLE auth.users ORDER BY 1; TABLE profiles ORDER BY 1; TABLE orders ORDER BY 1");
  }
};

TEST_F(PostgresManagedMerge, RowsAndDefinitionsReturnBesideLaterWork) {
  int user = 2;
  for (const char* change :
       {"DELETE FROM auth.users", "UPDATE auth.users SET email = upper(email)",
        "DELETE FROM orders; ALTER TABLE profiles DROP name", "DROP POLICY own ON orders"}) {
    SCOPED_TRACE(change);
    const std::string before = contents();
    const std::string mistake = step(change);
    database.sql(fmt::format(
        "INSERT INTO auth.users (email) VALUES ('later'); INSERT INTO orders (buyer) VALUES ({})",
        ++user));
    must(workspace().revert({mistake}));
    EXPECT_EQ(database.sql("DELETE FROM auth.users WHERE email = 'later' RETURNING id"),
              std::to_string(user) + "\n");
    EXPECT_EQ(contents(), before);
  }
  EXPECT_EQ(database.sql("SELECT polname FROM pg_policy"), "own\n");
}

TEST_F(PostgresManagedMerge, ALaterRowThatTheLoginCannotSeeIsAConflict) {
  const std::string sign_up = step("INSERT INTO auth.users (email) VALUES ('cy@x')");
  as_platform("INSERT INTO auth.tokens VALUES (3)");
  database.sql("UPDATE orders SET total = 0");
  const std::string changed = database.dump();
  EXPECT_EQ(conflicts_of(workspace().revert({sign_up})).listed.at(0).object, "auth.tokens");
  EXPECT_EQ(database.dump(), changed);
}

// A session that acts as a replica does not check it.
TEST_F(PostgresManagedMerge, ADeferrableKeyStillHolds) {
  database.admin("GRANT SET ON PARAMETER session_replication_role TO :it");
  database.sql(R"sql(CREATE TABLE seats (id int PRIMARY KEY, place int UNIQUE DEFERRABLE);
    CREATE TRIGGER quiet BEFORE UPDATE ON seats FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
    INSERT INTO seats VALUES (1, 1))sql");
  const std::string move = step("UPDATE seats SET place = 2");
  database.sql("INSERT INTO seats VALUES (2, 1)");
  EXPECT_THAT(conflicts_of(workspace().revert({move})).listed.at(0).reason,
              HasSubstr("'seats_place_key'"));
}

}  // namespace
}  // namespace agents::test
