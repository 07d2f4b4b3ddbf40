#include "engines/mysql/crowd.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <thread>
#include <utility>

namespace agents::test {

using engines::mysql::Link;

std::unique_ptr<Link> link_to(const MysqlDatabase& db) {
  return must(Link::open(must(engines::mysql::Address::of({.settings = settings_of(db)}))));
}

MysqlCrowd::MysqlCrowd(const World& world, const MysqlDatabase& db, Dice& dice)
    : world_(world), db_(db), dice_(dice) {
  db.allow_triggers();
  db.as_root(
      "CREATE DATABASE {}_door; CREATE TABLE {}_door.bell (n INT); INSERT {}_door.bell VALUES (0);"
      "GRANT ALL ON {}_door.* TO {}; /*!80000 GRANT XA_RECOVER_ADMIN ON *.* TO {} */");
  db.sql(R"sql(
    CREATE TABLE ballast (id INT PRIMARY KEY, v INT, filler TEXT);
    INSERT ballast VALUES (1, 0, REPEAT('x', 6000));
    CREATE TABLE t0 (id INT PRIMARY KEY, v INT);
    CREATE TABLE t1 LIKE t0;
    CREATE TABLE t2 LIKE t0;
    CREATE TABLE parts (id INT PRIMARY KEY, v INT) PARTITION BY HASH (id) PARTITIONS 2;
    CREATE TABLE parent (id INT AUTO_INCREMENT PRIMARY KEY, v INT UNIQUE);
    CREATE TABLE child (parent INT, FOREIGN KEY (parent) REFERENCES parent (v) ON UPDATE CASCADE);
    INSERT parent VALUES (1, 0);
    INSERT child VALUES (0);
    CREATE PROCEDURE empty_t1() TRUNCATE t1;
    /*M! CREATE SEQUENCE numbers NOCACHE */)sql");
}

// DDL beside a capture can be chosen as the victim of a deadlock.
std::string MysqlCrowd::run(std::unique_ptr<Link>& link, const std::string& sql) {
  if (!link) link = link_to(db_);
  auto done = link->run(sql);
  constexpr unsigned kDeadlock = 1213;
  if (!done && link->error_number() == kDeadlock) return sql + "; -- deadlock\n";
  if (!done) throw std::runtime_error(sql + ": " + done.error().message);
  return sql + ";\n";
}

// Some are written so rarely that their stamps come of age.
std::string MysqlCrowd::table() {
  return dice_.one_in(8) ? dice_.one_of({"t1", "t2", "parts"}) : "t0";
}

std::string MysqlCrowd::write() {
  const std::string name = table();
  return run(fmt::format("REPLACE {} VALUES (3, {})", name, dice_.below(1000000)));
}

std::string MysqlCrowd::act() {
  switch (dice_.below(16)) {
    case 0:
    case 1:
    case 2: return write();
    case 3: return run("DELETE FROM " + table() + " WHERE id = 3");
    case 4: return run("UPDATE parent SET v = v + 1");
    case 5: return run("INSERT IGNORE parent (v) SELECT parent FROM child");  // Only its counter.
    case 6: return run(is_mariadb_ ? "SELECT NEXTVAL(numbers)" : "SELECT * FROM t0");
    case 7: return change_plain_table();
    case 8: return dice_.one_in(2) ? redefine() : replace_a_table();
    default: return advance(holders_.at(dice_.below(holders_.size())));
  }
}

std::string MysqlCrowd::race() {
  if (dice_.one_in(12)) return replace_a_table();
  Holder& holder = holders_.at(dice_.below(holders_.size()));
  return holder.phase == Phase::kIdle ? write() : end(holder);
}

std::string MysqlCrowd::write_next_door() {
  return run("UPDATE " + db_.name() + "_door.bell SET n = n + 1");
}

std::string MysqlCrowd::advance(Holder& holder) {
  const std::string name = "'" + holder.number + "'";
  std::string told = "-- session " + holder.number + "\n";
  if (holder.phase == Phase::kIdle) {
    holder.is_xa = dice_.one_in(3);
    holder.phase = Phase::kOpen;
    told += run(holder.link, holder.is_xa ? "XA START " + name : "BEGIN");
    return told + run(holder.link, "SELECT * FROM ballast");
  }
  if (holder.phase != Phase::kOpen || dice_.one_in(4)) return end(holder);
  const std::string written = table();
  told +=
      run(holder.link, fmt::format("INSERT {0} VALUES ({1}, {2}) ON DUPLICATE KEY UPDATE v = {2}",
                                   written, holder.number, dice_.below(1000000)));
  if (!holder.is_xa || dice_.one_in(2)) return told;
  holder.phase = Phase::kPrepared;
  told += run(holder.link, "XA END " + name);
  return told + run(holder.link, "XA PREPARE " + name);
}

std::string MysqlCrowd::end(Holder& holder) {
  const Phase phase = std::exchange(holder.phase, Phase::kIdle);
  if (phase == Phase::kIdle) return {};
  const std::string verb = dice_.one_in(5) ? "ROLLBACK" : "COMMIT";
  std::string told = "-- session " + holder.number + "\n";
  if (!holder.is_xa) return told + run(holder.link, verb);
  const std::string name = " '" + holder.number + "'";
  if (phase == Phase::kOpen) {
    told += run(holder.link, "XA END" + name);
    return told + run(holder.link, "XA " + verb + name + (verb == "COMMIT" ? " ONE PHASE" : ""));
  }
  if (phase == Phase::kPrepared) return told + run(holder.link, "XA " + verb + name);
  // A crash may have lost it, and a session that was closed takes a moment to let go of it.
  holder.link = link_to(db_);
  const auto is_listed = [&] {
    const auto listed = must(holder.link->records("XA RECOVER"));
    return std::ranges::any_of(listed,
                               [&](const auto& row) { return row.back() == holder.number; });
  };
  const std::string statement = "XA " + verb + name;
  while (is_listed() && !holder.link->run(statement)) std::this_thread::yield();
  return told + statement + ";\n";
}

std::string MysqlCrowd::end_all() {
  std::string told;
  for (Holder& holder : holders_) told += end(holder);
  return told;
}

std::string MysqlCrowd::leave() {
  writer_.reset();
  for (Holder& holder : holders_) {
    holder.link.reset();
    if (holder.phase == Phase::kOpen) holder.phase = Phase::kIdle;
    if (holder.phase == Phase::kPrepared) holder.phase = Phase::kDetached;
  }
  return "-- all sessions end\n";
}

std::string MysqlCrowd::redefine() {
  std::string told = end_all();
  const std::string number = dice_.number_below(1000);
  const auto renew = [&](const std::string& object, const std::string& rest) {
    told += run(fmt::format("DROP {} IF EXISTS it", object));
    return told + run(fmt::format("CREATE {} it{}", object, rest));
  };
  switch (dice_.below(7)) {
    case 0: return renew("VIEW", " AS SELECT " + number + " AS n");
    case 1: return renew("FUNCTION", "() RETURNS INT DETERMINISTIC RETURN " + number);
    case 2: return renew("TRIGGER", " BEFORE DELETE ON child FOR EACH ROW SET @n = " + number);
    case 3: return renew("EVENT", " ON SCHEDULE EVERY 1 DAY DISABLE DO SET @n = " + number);
    case 4: return told + run("ALTER TABLE t1 ALTER v SET DEFAULT " + number);
    case 5:
      return told + run("ALTER DATABASE CHARACTER SET " + dice_.one_of({"latin1", "utf8mb4"}));
    default: break;
  }
  // MySQL refuses to revoke what is not granted.
  const std::string grant = "GRANT SHOW VIEW ON {}.* TO {}";
  const std::string script = dice_.one_of(
      {grant + "; REVOKE SHOW VIEW ON {}.* FROM {}", grant, "FLUSH TABLES", "FLUSH STATUS"});
  db_.as_root(script);
  return told + script + ";\n";
}

// All of these leave each definition as it was.
std::string MysqlCrowd::replace_a_table() {
  const std::string told = end_all();
  return told + run(dice_.one_of({"TRUNCATE t2", "CALL empty_t1()",
                                  "RENAME TABLE t1 TO aside, t2 TO t1, aside TO t2",
                                  "ALTER TABLE parts TRUNCATE PARTITION p1",
                                  "ALTER TABLE t2 DROP v, ADD v INT", "OPTIMIZE TABLE t1"}));
}

std::string MysqlCrowd::change_plain_table() {
  if (!has_plain_table_) {
    has_plain_table_ = dice_.one_in(2);
    if (!has_plain_table_) return {};
    return run("CREATE TABLE IF NOT EXISTS plain (id INT PRIMARY KEY, v INT) ENGINE = " +
               dice_.one_of({"MEMORY", is_mariadb_ ? "Aria" : "MyISAM", "MyISAM"}));
  }
  if (!dice_.one_in(3)) return run("REPLACE plain VALUES (1, " + dice_.number_below(1000) + ")");
  has_plain_table_ = false;
  return run("DROP TABLE IF EXISTS plain");
}

// A crash leaves a MyISAM table for an administrator to repair.
std::string MysqlCrowd::restart(const std::string& verb) {
  world_.sh(fmt::format("$AGENTS_TEST_DATABASE_SERVER {} mysql", verb));
  world_.sh("$AGENTS_TEST_DATABASE_SERVER start mysql");
  leave();
  db_.as_root("REPAIR TABLE {}.plain");
  run("UPDATE ballast SET v = v + 1");
  return "-- " + verb + " the server, start it, and write the ballast\n";
}

}  // namespace agents::test
