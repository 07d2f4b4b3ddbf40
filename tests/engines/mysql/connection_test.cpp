#include <arpa/inet.h>
#include <sys/socket.h>

#include <future>

#include "base/os/file.hpp"
#include "base/text.hpp"
#include "engines/mysql/shop.hpp"
#include "engines/mysql/sql/driver.hpp"
#include "sql/executor.hpp"

namespace agents::test {
namespace {

// A port on loopback that is ours, and on which nobody ever answers.
class SilentPort {
 public:
  explicit SilentPort(bool accepts) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    EXPECT_EQ(::bind(socket_.descriptor(), generic, size), 0);
    EXPECT_EQ(::getsockname(socket_.descriptor(), generic, &size), 0);
    EXPECT_EQ(accepts ? ::listen(socket_.descriptor(), 1) : 0, 0);
    number = std::to_string(ntohs(address.sin_port));
  }

  // Greets one client as a server without TLS that asks for the password in the clear, and gives
  // all that the client sends.
  [[nodiscard]] std::string greet_without_tls() const {
    using namespace std::string_literals;
    const std::string greeting =
        "\x0a"
        "8.0.0\0"
        "\1\0\0\0"
        "12345678\0"
        "\xff\xf7"
        "\x2d"
        "\2\0"
        "\x0f\0"
        "\x15"s +
        std::string(10, '\0') +
        "123456789012\0"
        "mysql_clear_password\0"s;
    const std::string packet = static_cast<char>(greeting.size()) + "\0\0\0"s + greeting;
    const File client(::accept(socket_.descriptor(), nullptr, nullptr), "client");
    EXPECT_EQ(::send(client.descriptor(), packet.data(), packet.size(), MSG_NOSIGNAL),
              std::ssize(packet));
    std::string sent(4096, '\0');
    sent.resize(static_cast<std::size_t>(
        std::max<ssize_t>(0, ::recv(client.descriptor(), sent.data(), sent.size(), 0))));
    return sent;
  }

  std::string number;

 private:
  File socket_{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"};
};

class MysqlConnection : public MysqlShop {
 protected:
  [[nodiscard]] Result<std::unique_ptr<sql::Connection>> connect(Settings overrides = {}) const {
    overrides.merge(settings_of(db));
    return engines::mysql::driver().connect({.settings = overrides}, sql::Access::kWrite, {});
  }

  static Result<std::string> ask(sql::Connection& connection, std::string_view query) {
    QueryResult result;
    return sql::run_query(connection, query, {}, result, {}).map([&] {
      return to_text(result.rows.at(0).back());
    });
  }

  [[nodiscard]] std::string cipher(Settings overrides) const {
    return must(ask(*must(connect(std::move(overrides))), "SHOW STATUS LIKE 'Ssl_cipher'"));
  }

  void kill(sql::Connection& connection) const {
    const std::string thread = must(ask(connection, "SELECT CONNECTION_ID()"));
    db.as_root("KILL " + thread);
    while (
        !db.as_root("SELECT id FROM information_schema.processlist WHERE id = " + thread).empty()) {
    }
  }

  const std::string tls = server_variable("AGENTS_TEST_TLS");
};

TEST_F(MysqlConnection, GoesByUrlListOrSocket) {
  const std::string login = " user=" + db.name() + " password=" + MysqlDatabase::kPassword;
  for (const std::string& text :
       {db.location(), "host=localhost port=" + MysqlDatabase::port() + login,
        "socket=" + MysqlDatabase::socket() + login}) {
    update({{"connection_string", {text}}, {"password", {"wrong"}}});
    EXPECT_THAT(must(it().test()), testing::ContainsRegex("^(MariaDB|MySQL) [0-9.]+, 2 tables"));
    EXPECT_THAT(must(it().read("")).data, AllOf(StartsWith("-- M"), HasSubstr("/" + db.name()),
                                                Not(HasSubstr("b#c")), Not(HasSubstr("b%23c"))));
  }
}

TEST_F(MysqlConnection, AWrongPasswordIsInNoOutput) {
  const std::string server = "127.0.0.1:" + MysqlDatabase::port() + "/" + db.name();
  const std::string list = "host=127.0.0.1;port=" + MysqlDatabase::port() + ";user=" + db.name();
  for (const std::string& text :
       {"mysql://" + db.name() + ":hunter2@" + server, "mysql://" + server + "?password=hunter2",
        list + ";password=hunter2", list + ";pwd=hunter2"}) {
    update({{"connection_string", {text}}});
    EXPECT_THAT(it().test(), fails_with(kPermissionDenied, "check the user, the password"));
    EXPECT_THAT(run("exec 2>&1; agents resource show shop/db; agents checkpoint shop --json").out,
                AllOf(HasSubstr("Access denied"), Not(HasSubstr("hunter2"))));
  }
}

TEST_F(MysqlConnection, AServerThatRefusesOrStaysSilentIsNamed) {
  for (const bool accepts : {false, true}) {
    const SilentPort port(accepts);
    EXPECT_THAT(connect({{"port", port.number}, {"connect_timeout", "1"}}),
                fails_with(kIo, "cannot connect to '127.0.0.1:" + port.number));
  }
}

TEST_F(MysqlConnection, AnotherDatabaseIsDeniedAndAMissingOneIsNotFound) {
  const MysqlDatabase other(*this, "other");
  EXPECT_THAT(it().diff(other.name()), fails_with(kPermissionDenied));
  db.as_root("GRANT SELECT ON " + other.name() + ".* TO {}");
  EXPECT_THAT(must(it().diff(other.name())).changes.database.objects, SizeIs(2));
  db.destroy();
  EXPECT_THAT(it().query("SELECT 1"), fails_with(kNotFound, db.name()));
}

TEST_F(MysqlConnection, TlsIsUsedAsAsked) {
  EXPECT_EQ(cipher({{"ssl_mode", "disable"}}), "");
  EXPECT_NE(cipher({{"ssl_mode", "prefer"}}), "");
  EXPECT_NE(cipher({{"ssl_mode", "require"}}), "");
  EXPECT_NE(cipher({{"ssl_mode", "verify-ca"}, {"ssl_ca", tls + "/ca.crt"}}), "");
  EXPECT_NE(
      cipher({{"ssl_mode", "verify-full"}, {"ssl_ca", tls + "/ca.crt"}, {"host", "localhost"}}),
      "");
}

TEST_F(MysqlConnection, ACertificateThatDoesNotVerifyIsRefused) {
  EXPECT_THAT(connect({{"ssl_mode", "verify-ca"}, {"ssl_ca", tls + "/other.crt"}}),
              fails_with(kIo, "SSL"));
  EXPECT_THAT(connect({{"ssl_mode", "verify-ca"}}), fails_with(kIo, "SSL"));
  // It is for `localhost`.
  EXPECT_THAT(connect({{"ssl_mode", "verify-full"}, {"ssl_ca", tls + "/ca.crt"}}),
              fails_with(kIo, "SSL"));
}

TEST_F(MysqlConnection, SendsNothingToAServerWithoutTheTlsThatIsRequired) {
  const SilentPort port(true);
  const auto sent_under = [&](const std::string& mode, const std::string& error) {
    auto sent = std::async(std::launch::async, [&] { return port.greet_without_tls(); });
    EXPECT_THAT(connect({{"port", port.number}, {"ssl_mode", mode}, {"ssl_ca", tls + "/ca.crt"}}),
                fails_with(kIo, error));
    return sent.get();
  };
  EXPECT_THAT(sent_under("disable", "cannot connect"), HasSubstr(db.name()));
  for (const char* mode : {"require", "verify-ca", "verify-full"}) {
    EXPECT_EQ(sent_under(mode, "does not offer it"), "") << mode;
  }
}

TEST_F(MysqlConnection, TheOptionFileFillsTheGapsForItsOwnServer) {
  const auto test_with = [&](const std::string& server, const std::string& arguments) {
    put(".my.cnf", "[mysqld]\nuser = mysql\n[client] # ours\nuser = " + db.name() +
                       "\npassword = \"" + MysqlDatabase::kPassword +
                       "\" # secret\nssl_mode = DISABLED\n" + server);
    return run("export HOME=$PWD; exec 2>&1; agents resource remove mine &>/dev/null || true;"
               "agents resource add mysql mine --dbname " +
               db.name() + " " + arguments +
               "; agents resource query mine 'SELECT name FROM customers'")
        .out;
  };
  const std::string ours = "--host 127.0.0.1 --port " + MysqlDatabase::port();
  EXPECT_THAT(test_with("", ours), HasSubstr("Ada"));
  EXPECT_THAT(test_with("port = " + MysqlDatabase::port(), ""), HasSubstr("Ada"));
  EXPECT_THAT(test_with("socket = " + MysqlDatabase::socket(), ""), HasSubstr("Ada"));
  EXPECT_THAT(test_with("host = db.invalid", ours + " --user " + db.name()),
              HasSubstr("using password: NO"));
  EXPECT_THAT(test_with("", ours + " --user another"), HasSubstr("using password: NO"));
}

TEST_F(MysqlConnection, ShowsThePortAndDatabaseThatAreInEffect) {
  EXPECT_THAT(
      sh("agents resource add mysql mine --port 9 --dbname overridden --connection-string " +
         shell_word(db.location()) + " >/dev/null; agents resource show mine"),
      AllOf(testing::ContainsRegex("port:? +" + MysqlDatabase::port()),
            testing::ContainsRegex("dbname:? +" + db.name()), Not(HasSubstr("overridden")),
            Not(HasSubstr("3306"))));
}

TEST_F(MysqlConnection, ShowsAClientCertificate) {
  db.as_root("ALTER USER {} REQUIRE X509");
  EXPECT_THAT(connect({{"ssl_mode", "require"}}), fails_with(kPermissionDenied));
  EXPECT_NE(cipher({{"ssl_mode", "require"},
                    {"ssl_cert", tls + "/client.crt"},
                    {"ssl_key", tls + "/client.key"}}),
            "");
}

TEST_F(MysqlConnection, ReconnectsUnlessATransactionWasOpen) {
  const auto connection = must(connect());
  kill(*connection);
  EXPECT_EQ(must(ask(*connection, "SELECT count(*) FROM orders")), "3");
  must(connection->begin());
  must(sql::run_statement(*connection, "DELETE FROM orders"));
  kill(*connection);
  EXPECT_THAT(sql::run_statement(*connection, "DELETE FROM customers"),
              fails_with(kIo, "transaction was rolled back"));
  EXPECT_EQ(must(ask(*connection, "SELECT count(*) FROM orders")), "3");
}

TEST_F(MysqlConnection, AStatementTimesOut) {
  update({{"statement_timeout", {"1"}}});
  EXPECT_THAT(it().write("", "DELETE FROM orders; SELECT SLEEP(200)"),
              fails_with(kTimeout, "--statement-timeout"));
  EXPECT_EQ(db.dump(), original);
}

TEST_F(MysqlConnection, NeverSendsALocalFile) {
  put("rows.txt", "7\tEve\n");
  EXPECT_THAT(it().write("", "LOAD DATA LOCAL INFILE '" + path("rows.txt").native() +
                                 "' INTO TABLE customers"),
              fails_with(kEngine, "nothing was applied"));
  EXPECT_EQ(db.dump(), original);
}

}  // namespace
}  // namespace agents::test
