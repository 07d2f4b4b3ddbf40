#include "workspace/steps/masking.hpp"

#include "support/matchers.hpp"

namespace agents::test {
namespace {

using workspace::masked_for_log;

TEST(StoredCommands, HoldNoCredential) {
  for (const char* command : {
           "psql postgres://ann:s3cr3t@db/shop -c 'DELETE FROM t'",
           "PGPASSWORD=s3cr3t psql shop",
           "env 'DB_PASSWORD=s3cr3t and more' ./migrate",
           "psql 'host=db password=s3cr3t dbname=shop'",
           "/usr/bin/mysql -uann -ps3cr3t shop",
           "mariadb-dump --password=s3cr3t shop",
           "deploy --api-token s3cr3t --force",
           "deploy --secret-access-key s3cr3t",
           "curl -u ann:s3cr3t localhost",
           "curl -H 'Authorization: Bearer s3cr3t' localhost",
           "curl -H 'X-Api-Key: s3cr3t' localhost",
           "redis-cli -a s3cr3t flushall",
           "sh -c 'cd app && mysql -ps3cr3t shop < drop.sql'",
           R"(psql -c 'ALTER ROLE ann PASSWORD '\''s3cr3t'\''')",
           R"(psql -c "ALTER ROLE ann PASSWORD 's3cr3t'")",
           "CREATE USER ann IDENTIFIED BY 'it''s s3cr3t'",
           "isql -k 'Driver=x;UID=ann;PWD=s3cr3t;'",
           "it's open: use postgres://ann:s3cr3t@db/shop",
       }) {
    EXPECT_THAT(masked_for_log(command, {}), AllOf(Not(HasSubstr("s3cr3t")), HasSubstr("***")))
        << command;
  }
  EXPECT_EQ(masked_for_log("./tool s3cr3t", {"s3cr3t"}), "./tool ***");
  EXPECT_EQ(masked_for_log("psql postgres://ann:s3cr3t@db/b?a=b&password=x1", {}),
            "psql postgres://ann:***@db/b?a=b&password=***");
}

TEST(StoredCommands, AreOtherwiseKept) {
  for (const char* command : {
           "python manage.py migrate --fake shop 0003",
           "mkdir -p build && psql -p 5432 shop",
           "mysql -p shop",
           "DELETE FROM users WHERE email = 'a@b.c' AND seen < '10:00'",
           "SELECT id::text, '@' FROM t;\nUPDATE t SET at = '10:00', mail = 'a@b';",
           "git clone git@localhost:shop.git",
       }) {
    EXPECT_EQ(masked_for_log(command, {}), command);
  }
}

TEST(StoredCommands, AreCutAfterTheyAreMasked) {
  const std::string stored = masked_for_log(
      std::string(1970, 'x') + "; ALTER ROLE a PASSWORD 's3cr3t" + std::string(100'000, 'y') + "'",
      {});
  EXPECT_THAT(stored, Not(HasSubstr("s3")));
  EXPECT_LE(masked_for_log(std::string(100'000, 'x'), {}).size(), 2003U);
}

}  // namespace
}  // namespace agents::test
