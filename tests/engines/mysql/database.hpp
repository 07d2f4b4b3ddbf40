#pragma once

#include <memory>
#include <string>

#include "support/database.hpp"

namespace agents::test {

// A database of its own, with a login that has ALL on it and nothing else.
class MysqlDatabase final : public Database {
 public:
  static constexpr const char* kPassword = "a@b#c/d%e?";
  static constexpr const char* kEncodedPassword = "a%40b%23c%2Fd%25e%3F";

  MysqlDatabase(const World& world, std::string name);
  MysqlDatabase(const MysqlDatabase&) = delete;
  MysqlDatabase& operator=(const MysqlDatabase&) = delete;
  ~MysqlDatabase() override;

  [[nodiscard]] FieldValues fields() const override;
  [[nodiscard]] std::string location() const override;
  [[nodiscard]] bool exists() const override;
  void destroy() const override;
  [[nodiscard]] std::string dump() const override;
  [[nodiscard]] EngineTraits traits() const override;
  std::string sql(const std::string& script) const override;  // NOLINT(modernize-use-nodiscard)
  [[nodiscard]] std::string client() const override;
  void allow_clones() const override;
  // With its binary log on, a server lets only an administrator create triggers and functions.
  void allow_triggers() const;

  // Of the database, and also of its login.
  [[nodiscard]] const std::string& name() const { return name_; }
  // As sql(), but as the server's administrator, and with no database selected. Each `{}` in the
  // script stands for name().
  std::string as_root(const std::string& script) const;  // NOLINT(modernize-use-nodiscard)
  // A shell command that prints the dump as a user would take it.
  [[nodiscard]] std::string dump_command() const;

  [[nodiscard]] static bool is_mariadb();
  [[nodiscard]] static std::string port() { return server_variable("AGENTS_TEST_MYSQL_PORT"); }
  [[nodiscard]] static std::string socket() { return server_variable("AGENTS_TEST_MYSQL_SOCKET"); }

 private:
  [[nodiscard]] std::string feed(const std::string& command, const std::string& script) const;

  const World& world_;
  std::string name_;
};

[[nodiscard]] std::unique_ptr<Database> make_mysql_database(const World& world, std::string name);

}  // namespace agents::test
