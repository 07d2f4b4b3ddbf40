#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "base/os/file.hpp"
#include "base/text.hpp"
#include "engines/postgres/shop.hpp"
#include "engines/postgres/sql/driver.hpp"
#include "support/other_connection.hpp"

namespace agents::test {
namespace {

// A port of ours on which no server runs.
class IdlePort {
 public:
  IdlePort() {
    socklen_t size = sizeof address_;
    EXPECT_EQ(::bind(socket_.descriptor(), generic(), size), 0);
    EXPECT_EQ(::getsockname(socket_.descriptor(), generic(), &size), 0);
  }

  [[nodiscard]] std::string number() const { return std::to_string(ntohs(address_.sin_port)); }
  // It then takes connections, and keeps silent.
  void listen(int backlog = 16) const { EXPECT_EQ(::listen(socket_.descriptor(), backlog), 0); }
  // With a full queue, it neither takes nor refuses one.
  void jam() {
    listen(0);
    EXPECT_EQ(::connect(filler_.descriptor(), generic(), sizeof address_), 0);
  }

 private:
  sockaddr* generic() { return reinterpret_cast<sockaddr*>(&address_); }

  File socket_{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"};
  File filler_{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"};
  sockaddr_in address_{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
};

class PostgresConnect : public PostgresShop {
 protected:
  // Runs a script in which $db, $port, $socket, $tls, $password and $encoded are set, and in which
  // `reach FLAGS…` registers a new resource and tests it.
  [[nodiscard]] Finished with_server(const std::string& script) const {
    return run(fmt::format(
        "db={} port=$AGENTS_TEST_PG_PORT socket=$AGENTS_TEST_PG_SOCKET tls=$AGENTS_TEST_TLS "
        "password={} encoded={}\n"
        "reach() {{ agents resource remove x &>/dev/null || true\n"
        "  agents resource add postgresql x \"$@\" && agents resource test x; }}\n{}",
        database.name(), shell_word(PostgresDatabase::kPassword),
        PostgresDatabase::kEncodedPassword, script));
  }

  static Result<Location> locate(const std::string& text) {
    return engines::postgres::driver().locate({.settings = {{"connection_string", text}}});
  }
};

TEST_F(PostgresConnect, TakesConnectionsAsPeopleWriteThem) {
  for (
      const char* script :
      {R"(reach --connection-string "postgres://$db:$encoded@127.0.0.1:$port/$db" --dbname no)",
       R"(reach --connection-string "postgresql+psycopg://$db:$encoded@localhost:$port/$db")",
       R"(reach --connection-string "jdbc:postgresql://127.0.0.1:$port/$db?user=$db&password=$encoded")",
       R"(reach --connection-string "host=127.0.0.1 port=$port user=$db password='$password'")",
       R"(reach --connection-string "postgresql:///$db?host=$socket&port=$port&user=$db")",
       R"(PW=$password reach --connection-string "postgres://$db@127.0.0.1:$port/$db" --password-env PW)",
       R"(reach --connection-string "postgres://$db:$encoded@127.0.0.1:$port?schema=public&pool_timeout=1")",
       R"(reach --host "$socket" --port $port --dbname $db --user $db)",
       R"(reach --host "$socket/.s.PGSQL.$port" --dbname $db --user $db)",
       R"(PGHOST=127.0.0.1 PGPORT=$port PGUSER=$db PGDATABASE=$db PGPASSWORD=$password reach)",
       R"(echo "127.0.0.1:$port:*:$db:$password" >.pgpass; chmod 600 .pgpass
              HOME=$PWD reach --host 127.0.0.1 --port $port --dbname $db --user $db; export HOME=$PWD)",
       R"(printf '[s]\nhost=%s\nport=%s\nuser=%s\n' "$socket" $port $db >services
              export PGSERVICEFILE=$PWD/services; reach --connection-string service=s)"}) {
    const Finished finished =
        with_server(std::string(script) +
                    (std::string_view(script).starts_with('P') ? "" : "; agents checkpoint x"));
    EXPECT_EQ(finished.status, 0) << script << finished.err;
    EXPECT_THAT(finished.out, HasSubstr("PostgreSQL 1")) << script;
  }
}

TEST_F(PostgresConnect, ALocationHoldsNoLoginAndKnowsOtherMachines) {
  const Location six = must(locate("postgresql://ann:hunter2@[::1]:6543/my%20db"));
  EXPECT_EQ(six.text, "postgresql://[::1]:6543/my db");
  EXPECT_FALSE(six.remote);
  EXPECT_FALSE(must(locate("host=/run/postgresql dbname=a")).remote);
  for (const char* text : {"postgres://db.invalid/a", "postgres://localhost,db.invalid/a",
                           "host=localhost hostaddr=192.0.2.1 dbname=a", "service=production"}) {
    EXPECT_TRUE(must(locate(text)).remote) << text;
  }
}

TEST_F(PostgresConnect, AMalformedStringIsNotRepeated) {
  for (const char* text : {"postgres://ann:a@hunter2@db/x", "postgres://ann:1/hunter2@db/x",
                           "postgres://ann:hunter2%zz@db/x", "postgres://ann:hunter2/x",
                           "password=a hunter2 dbname=x", "mysql://ann:hunter2@db/x"}) {
    EXPECT_THAT(locate(text), AllOf(fails_with(kInvalidArgument, "percent-encoded"),
                                    Not(fails_with(kInvalidArgument, "hunter2"))))
        << text;
  }
}

TEST_F(PostgresConnect, TlsIsEnforced) {
  const std::string reach = R"(reach --port $port --dbname $db --user $db --password "$password" )";
  const Finished verified = with_server(
      reach + R"(--ssl-mode verify-full --ssl-ca $tls/ca.crt --ssl-cert $tls/client.crt \
      --ssl-key $tls/client.key; agents checkpoint x
      agents resource query x 'SELECT client_dn FROM pg_stat_ssl WHERE pid = pg_backend_pid()')");
  EXPECT_THAT(verified.out, HasSubstr("CN=client")) << verified.err;
  EXPECT_THAT(with_server(reach + "--ssl-mode verify-ca --ssl-ca $tls/other.crt").err,
              HasSubstr("certificate verify failed"));
  EXPECT_THAT(
      with_server(reach + "--host 127.0.0.1 --ssl-mode verify-full --ssl-ca $tls/ca.crt").err,
      HasSubstr("does not match"));
}

TEST_F(PostgresConnect, AFailedLoginShowsNoSecret) {
  for (const char* flags :
       {R"(--connection-string "postgres://$db:hunter2@127.0.0.1:$port/$db")",
        R"(--connection-string "postgres://$db@127.0.0.1:$port/$db?password=hunter2")",
        R"(--connection-string "host=127.0.0.1 port=$port user=$db password=hunter2")",
        R"(--host 127.0.0.1 --port $port --user $db --password hunter2)"}) {
    const Finished finished =
        with_server(fmt::format("reach {} || agents checkpoint x --json", flags));
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.out + finished.err,
                AllOf(HasSubstr("password authentication failed"), HasSubstr("permission_denied"),
                      Not(HasSubstr("hunter2"))));
  }
}

TEST_F(PostgresConnect, AServerThatIsDownOrSilentIsNamed) {
  const IdlePort port;
  sh("agents resource add postgres shop/db --update --connect-timeout 1 --port " + port.number());
  EXPECT_THAT(workspace().checkpoint({"shop"}, {.automatic = true}), fails_with(kIo, "refused"));
  port.listen();
  EXPECT_THAT(it().test(), fails_with(kTimeout, "--connect-timeout"));
}

TEST_F(PostgresConnect, AHostThatIsDownOrSilentGivesWayToTheNext) {
  const IdlePort down;
  const IdlePort silent;
  silent.listen();
  IdlePort jammed;
  jammed.jam();
  const std::string idle = fmt::format("127.0.0.1:{},127.0.0.1:{},127.0.0.1:{}", down.number(),
                                       silent.number(), jammed.number());
  const std::string reach =
      R"(reach --connect-timeout 1 --connection-string "postgres://$db:$encoded@)" + idle;
  const Finished found = with_server(
      reach + R"(,127.0.0.1:$port/$db?target_session_attrs=read-write"; agents checkpoint x)");
  EXPECT_EQ(found.status, 0) << found.err;
  EXPECT_THAT(with_server(reach + "/$db\"").err, HasSubstr("did not answer in 1 s"));
}

TEST_F(PostgresConnect, TheAddressOfAServiceIsTheOneInItsFile) {
  put("services",
      "[s]\nhost=127.0.0.1\nport=" + PostgresDatabase::port() + "\ndbname=from_the_file\n");
  EXPECT_THAT(sh("export PGSERVICEFILE=$PWD/services; agents resource add postgres x "
                 "--connection-string service=s;"
                 "agents resource show x"),
              AllOf(HasSubstr("from_the_file"), HasSubstr(PostgresDatabase::port())));
}

TEST_F(PostgresConnect, ALockThatIsHeldFailsACheckpointAndAQuery) {
  database.sql("CREATE TABLE t ()");
  OtherConnection app(*this, database);
  app.run("BEGIN; LOCK t");
  EXPECT_THAT(it().create_checkpoint(), fails_with(kBusy, "holds 'public.t'"));
  EXPECT_THAT(it().query("TABLE t"), fails_with(kBusy, "--lock-timeout"));
}

TEST_F(PostgresConnect, PgDumpMustBeNewEnoughAndNeverSeesThePasswordInItsArguments) {
  put("old", "#!/bin/sh\necho 'pg_dump (PostgreSQL) 9.6.1'");
  put("spy", "#!/bin/sh\necho \"$@\" >>arguments; exec pg_dump \"$@\"");
  EXPECT_THAT(run("chmod +x old spy; AGENTS_PG_DUMP=./old agents checkpoint shop").err,
              AllOf(HasSubstr("has the version 9"), HasSubstr("install postgresql-client-1")));
  sh("AGENTS_PG_DUMP=./spy agents checkpoint shop");
  EXPECT_THAT(get("arguments"),
              AllOf(HasSubstr("--schema-only"), Not(HasSubstr(PostgresDatabase::kPassword))));
}

TEST_F(PostgresConnect, OurPasswordGoesToOurServerOnly) {
  const HandlerConfig ours{.settings = settings_of(database)};
  const auto& driver = engines::postgres::driver();
  const auto string_for = [&](const std::string& location) {
    return must(driver.relocate(ours, location)).settings;
  };
  EXPECT_THAT(string_for("postgres://db.invalid/a"),
              Not(Contains(testing::Pair(testing::_, HasSubstr(PostgresDatabase::kPassword)))));
  EXPECT_TRUE(must(it().diff(database.name())).no_change);
  EXPECT_TRUE(
      must(it().diff("postgres://127.0.0.1:" + PostgresDatabase::port() + "/" + database.name()))
          .no_change);
}

}  // namespace
}  // namespace agents::test
