#include "engines/mysql/database.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "base/text.hpp"

namespace agents::test {
namespace {

std::string program(const std::string& variable, const std::string& user) {
  return shell_word(server_variable(variable)) +
         " --no-defaults --default-character-set=utf8mb4 --socket=" +
         shell_word(MysqlDatabase::socket()) + " --user=" + user +
         (MysqlDatabase::is_mariadb() ? " --skip-ssl" : "");
}

std::string batch_client(const std::string& user) {
  return program("AGENTS_TEST_MYSQL_CLIENT", user) + " --batch --raw --skip-column-names";
}

std::string login_client(const std::string& name) {
  return "MYSQL_PWD=" + shell_word(MysqlDatabase::kPassword) + " " + batch_client(name) + " " +
         name;
}

// The server gives the rows of a table without a key in the order in which they lie.
std::string with_rows_sorted(const std::string& dump) {
  std::vector<std::string_view> lines = split(dump, '\n');
  const auto is_row = [](std::string_view line) { return line.starts_with("INSERT INTO "); };
  for (auto first = lines.begin(); first != lines.end();) {
    first = std::find_if(first, lines.end(), is_row);
    const auto last = std::find_if_not(first, lines.end(), is_row);
    std::sort(std::exchange(first, last), last);
  }
  return join({lines.begin(), lines.end()}, "\n");
}

}  // namespace

MysqlDatabase::MysqlDatabase(const World& world, std::string name)
    : world_(world), name_(std::move(name) + random_hex(12)) {
  as_root("CREATE DATABASE {} CHARACTER SET utf8mb4; CREATE USER {} IDENTIFIED BY '" +
          std::string(kPassword) + "'; GRANT ALL ON {}.* TO {}");
}

void MysqlDatabase::allow_clones() const {
  as_root(R"(GRANT ALL ON `{}\_sandbox\_%`.* TO {})");
}

void MysqlDatabase::allow_triggers() const {
  if (as_root("SELECT @@log_bin") == "1\n") as_root("GRANT SUPER ON *.* TO {}");
}

MysqlDatabase::~MysqlDatabase() {
  std::ignore =
      world_.run(batch_client("root") + " --execute='SET lock_wait_timeout = 5; DROP USER " +
                 name_ + "; CREATE DATABASE IF NOT EXISTS " + name_ + "; /*!80022 ALTER DATABASE " +
                 name_ + " READ ONLY = 0 */; DROP DATABASE " + name_ + "'");
}

// Without TLS, since the client library would read the system's authorities for each connection.
FieldValues MysqlDatabase::fields() const {
  return {{"host", {"127.0.0.1"}}, {"port", {port()}}, {"ssl_mode", {"disable"}},
          {"dbname", {name_}},     {"user", {name_}},  {"password", {kPassword}}};
}

std::string MysqlDatabase::location() const {
  return "mysql://" + name_ + ":" + kEncodedPassword + "@127.0.0.1:" + port() + "/" + name_;
}

bool MysqlDatabase::exists() const {
  return !as_root("SHOW DATABASES LIKE '{}'").empty();
}

void MysqlDatabase::destroy() const {
  as_root("DROP DATABASE {}");
}

std::string MysqlDatabase::dump_command() const {
  return program("AGENTS_TEST_MYSQL_DUMP", "root") + " --routines --events " +
         (is_mariadb() ? "" : "--set-gtid-purged=OFF ") + name_;
}

std::string MysqlDatabase::dump() const {
  return with_rows_sorted(world_.sh(
      dump_command() +
      " --databases --skip-lock-tables --skip-comments --skip-extended-insert --hex-blob"));
}

EngineTraits MysqlDatabase::traits() const {
  std::string endless = " FROM (SELECT 0 AS i UNION SELECT 1) AS bit0";
  for (int i = 1; i < 50; ++i) {
    endless += ", (SELECT 0 AS j UNION SELECT 1) AS bit" + std::to_string(i);
  }
  return {.create_tickets =
              "CREATE TABLE tickets (id INT AUTO_INCREMENT PRIMARY KEY, note VARCHAR(20))",
          .reset_tickets = "TRUNCATE tickets",
          .endless_rows = "SELECT /*+ NO_BNL() */ STRAIGHT_JOIN i" + endless,
          .endless_work = "SELECT /*+ NO_BNL() */ STRAIGHT_JOIN sum(i)" + endless,
          .transactional_ddl = false,
          .delete_returning = is_mariadb()};
}

std::string MysqlDatabase::sql(const std::string& script) const {
  return feed(login_client(name_), script);
}

std::string MysqlDatabase::client() const {
  return "{ " + login_client(name_) + " --force --unbuffered 2>&1 | sed -u 's/\\t/|/g'; }";
}

std::string MysqlDatabase::as_root(const std::string& script) const {
  return feed(batch_client("root"), replace_all(script, "{}", name_));
}

bool MysqlDatabase::is_mariadb() {
  return server_variable("AGENTS_TEST_MYSQL_CLIENT").ends_with("mariadb");
}

std::string MysqlDatabase::feed(const std::string& command, const std::string& script) const {
  world_.put("../sql", script);
  return replace_all(world_.sh(command + " <../sql"), "\t", "|");
}

std::unique_ptr<Database> make_mysql_database(const World& world, std::string name) {
  return std::make_unique<MysqlDatabase>(world, std::move(name));
}

}  // namespace agents::test
