#include "engines/duckdb/database.hpp"

#include "base/text.hpp"

namespace agents::test {
namespace {

class DuckdbDatabase final : public Database {
 public:
  DuckdbDatabase(const World& world, std::string name) : world_(world), file_(std::move(name)) {}

  [[nodiscard]] EngineTraits traits() const override {
    const std::string create =
        "CREATE SEQUENCE ticket_ids;"
        "CREATE TABLE tickets (id INTEGER PRIMARY KEY DEFAULT nextval('ticket_ids'), note TEXT)";
    // DuckDB cannot restart a sequence.
    return {.create_tickets = create,
            .reset_tickets = "DROP TABLE tickets; DROP SEQUENCE ticket_ids;" + create,
            .cascades = false,
            .concurrent_writers = false};
  }

  [[nodiscard]] std::string client() const override {
    return shell_word(bin_folder() + "/duckdb_shell") + " " + shell_word(location());
  }

  std::string sql(const std::string& script) const override {  // NOLINT(modernize-use-nodiscard)
    world_.put("../sql", script);
    return world_.sh(client() + " --bail <../sql");
  }

  // Each file of the export with its lines sorted, as the order of tables and rows is arbitrary.
  [[nodiscard]] std::string dump() const override {
    return world_.sh("rm -rf ../export; " + client() + R"sh( --bail --read-only <<<"
        EXPORT DATABASE '../export' (FORCE_QUOTE *);"
      cd ../export; for file in *; do echo "== $file"; sort "$file"; done)sh");
  }

  [[nodiscard]] std::string location() const override { return world_.path(file_); }
  [[nodiscard]] FieldValues fields() const override { return {{"path", {location()}}}; }
  [[nodiscard]] bool exists() const override { return world_.exists(file_); }

  void destroy() const override {
    for (const char* ending : {"", ".wal"}) fs::remove(location() + ending);
  }

 private:
  const World& world_;
  std::string file_;
};

}  // namespace

std::unique_ptr<Database> make_duckdb_database(const World& world, std::string name) {
  return std::make_unique<DuckdbDatabase>(world, std::move(name));
}

}  // namespace agents::test
