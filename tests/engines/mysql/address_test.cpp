#include "engines/mysql/client/address.hpp"

#include "support/matchers.hpp"

namespace agents::test {
namespace {

using engines::mysql::Address;
using engines::mysql::TlsMode;

Result<Address> parse(std::string text, Settings fields = {}) {
  fields["connection_string"] = std::move(text);
  return Address::of({.settings = std::move(fields)});
}

std::string spelled(const Address& address) {
  return address.user + " " + address.password + " " + address.server() + " " + address.database;
}

TEST(MysqlAddress, IsReadAsPeopleWriteIt) {
  for (const char* text : {
           "mysql://ann:p%40ss;w%2F@db.test:3307/shop",
           " MariaDB://ann:p@ss;w/@DB.test:3307/shop?charset=utf8mb4&parseTime=true\n",
           "mysql+pymysql://ann:p%40ss%3Bw%2f@db.test:3307/shop",
           "jdbc:mysql://db.test:3307/shop?user=ann&password=p@ss;w/&connectTimeout=5000",
           "host=db.test port = 3307 user=ann password='p@ss;w/' dbname=shop",
           "Server=db.test; Port=3307; User Id=ann; Pwd={p@ss;w/}; Database=shop;",
           "mysql:host=db.test;port=3307;dbname=shop;user=ann;password=\"p@ss;w/\"",
       }) {
    EXPECT_EQ(spelled(must(parse(text))), "ann p@ss;w/ db.test:3307 shop") << text;
  }
  EXPECT_EQ(spelled(must(parse("mysql://a:b?c#d%@[::1]/x%20y"))), "a b?c#d% [::1]:3306 x y");
  EXPECT_EQ(must(parse("mysql:///shop?unix_socket=/run/my.sock")).server(), "/run/my.sock");
  EXPECT_EQ(must(parse("mysql://%2Frun%2Fmy.sock/shop")).server(), "/run/my.sock");
}

TEST(MysqlAddress, TheFieldsFillGapsButNeverNameTheServer) {
  const Settings fields = {{"host", "other.test"}, {"port", "1"},       {"user", "bo"},
                           {"password", "secret"}, {"dbname", "stock"}, {"ssl_mode", "require"}};
  EXPECT_EQ(spelled(must(parse("mysql://db.test", fields))), "bo secret db.test:3306 stock");
  EXPECT_EQ(spelled(must(parse("user=ann dbname=shop", fields))), "ann secret localhost:3306 shop");
  EXPECT_EQ(must(parse("mysql://db.test", fields)).tls, TlsMode::kRequire);
}

TEST(MysqlAddress, KnowsEachDriversWordsForTls) {
  using enum TlsMode;
  for (const auto& [options, mode] : std::vector<std::pair<std::string, TlsMode>>{
           {"", kPrefer},
           {"?useSSL=false", kDisable},
           {"?ssl=true", kRequire},
           {"?ssl-mode=REQUIRED", kRequire},
           {"?ssl_ca=/ca.pem", kVerifyCa},
           {"?useSSL=true&verifyServerCertificate=true", kVerifyCa},
           {"?sslMode=VERIFY_IDENTITY", kVerifyFull},
           {"?sslmode=verify-full", kVerifyFull}}) {
    EXPECT_EQ(must(parse("mysql://db.test/shop" + options)).tls, mode) << options;
  }
  EXPECT_THAT(parse("mysql://db.test/shop?sslaccept=strict"), fails_with(kUnsupported, "TLS"));
}

TEST(MysqlAddress, AMistakeIsNamedWithoutTheSecret) {
  for (const char* text :
       {"postgres://a:hunter2@db.test/shop", "mysql://a:hunter2/shop", "a:hunter2@db.test/shop",
        "dbname=shop password='hunter2", "mysql://a:hunter2@one,two/shop",
        "mysql://a:hunter2@db.test", "mysql://db.test/shop?sslmode=hunter2"}) {
    EXPECT_THAT(parse(text),
                AllOf(fails_with(kInvalidArgument), Not(fails_with(kInvalidArgument, "hunter2"))))
        << text;
  }
}

TEST(MysqlAddress, ItsLocationHasNoCredentialAndLeadsBackToIt) {
  for (const auto& [text, remote] : std::vector<std::pair<std::string, bool>>{
           {"mysql://ann:secret@db.test/a%3Fb%40c", true},
           {"mysql://ann:secret@[::1]:3307/shop", false},
           {"user=ann password=secret socket=/run/my.sock dbname=shop", false}}) {
    const Address address = must(parse(text));
    EXPECT_THAT(address.location().text, AllOf(Not(HasSubstr("ann")), Not(HasSubstr("secret"))));
    EXPECT_EQ(address.location().remote, remote);
    const Address again = must(parse(address.location().text));
    EXPECT_EQ(again.server() + again.database, address.server() + address.database);
  }
}

TEST(MysqlAddress, ThePasswordNeverGoesToAnotherServerOrUser) {
  const auto relocated = [](std::string_view location) {
    const HandlerConfig ours{
        .settings = {{"connection_string", "mysql://ann@db.test/shop"}, {"password", "secret"}}};
    return spelled(must(Address::of(must(engines::mysql::relocate(ours, location)))));
  };
  EXPECT_EQ(relocated("stock"), "ann secret db.test:3306 stock");
  EXPECT_EQ(relocated("mysql://db.test:3306/stock"), "ann secret db.test:3306 stock");
  EXPECT_EQ(relocated("mysql://bo@db.test/stock"), "bo  db.test:3306 stock");
  EXPECT_EQ(relocated("mysql://ann@db.test:3307/shop"), "ann  db.test:3307 shop");
  EXPECT_EQ(relocated("host=other.test"), "  other.test:3306 shop");
}

}  // namespace
}  // namespace agents::test
