#include "engines/sqlite/database.hpp"

#include "base/text.hpp"

namespace agents::test {
namespace {

class SqliteDatabase final : public Database {
 public:
  SqliteDatabase(const World& world, std::string name) : world_(world), name_(std::move(name)) {}

  [[nodiscard]] FieldValues fields() const override { return {{"path", {location()}}}; }
  [[nodiscard]] std::string location() const override { return world_.path(name_); }
  [[nodiscard]] bool exists() const override { return world_.exists(name_); }
  void destroy() const override { fs::remove(location()); }
  [[nodiscard]] std::string dump() const override { return world_.dump(name_); }

  [[nodiscard]] EngineTraits traits() const override {
    return {.create_tickets =
                "CREATE TABLE tickets (id INTEGER PRIMARY KEY AUTOINCREMENT, note VARCHAR(20))",
            .reset_tickets = "DELETE FROM tickets; DELETE FROM sqlite_sequence",
            .enforce_foreign_keys = "PRAGMA foreign_keys = ON;"};
  }

  std::string sql(const std::string& script) const override {  // NOLINT(modernize-use-nodiscard)
    return world_.sql(name_, script);
  }

  [[nodiscard]] std::string client() const override {
    return "sqlite3 -init /dev/null " + shell_word(location());
  }

 private:
  const World& world_;
  std::string name_;
};

}  // namespace

std::unique_ptr<Database> make_sqlite_database(const World& world, std::string name) {
  return std::make_unique<SqliteDatabase>(world, std::move(name));
}

}  // namespace agents::test
