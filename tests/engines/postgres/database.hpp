#pragma once

#include "support/database.hpp"

namespace agents::test {

// A database and its owner, an ordinary login of the same name that has nothing else.
class PostgresDatabase final : public Database {
 public:
  static constexpr const char* kPassword = "a@b#c/d%e?";
  static constexpr const char* kEncodedPassword = "a%40b%23c%2Fd%25e%3F";

  PostgresDatabase(const World& world, std::string label);
  PostgresDatabase(const PostgresDatabase&) = delete;
  PostgresDatabase& operator=(const PostgresDatabase&) = delete;
  ~PostgresDatabase() override;

  [[nodiscard]] FieldValues fields() const override;
  [[nodiscard]] std::string location() const override;
  [[nodiscard]] bool exists() const override;
  void destroy() const override;
  [[nodiscard]] std::string dump() const override;
  [[nodiscard]] EngineTraits traits() const override;
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  std::string sql(const std::string& script) const override;
  [[nodiscard]] std::string client() const override;
  void allow_clones() const override;

  // As the superuser, in `database` or else in this one. `:it` is the name.
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  std::string admin(const std::string& script, const std::string& database = {}) const;
  // The flags by which PostgreSQL's own programs reach the server as that user.
  [[nodiscard]] static std::string flags(const std::string& user);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] static std::string port() { return server_variable("AGENTS_TEST_PG_PORT"); }

 private:
  [[nodiscard]] std::string psql(const std::string& user, const std::string& database) const;

  const World& world_;
  std::string name_;
};

[[nodiscard]] std::unique_ptr<Database> make_postgres_database(const World& world,
                                                               std::string name);

}  // namespace agents::test
