#pragma once

#include <array>
#include <memory>
#include <string>

#include "engines/mysql/client/link.hpp"
#include "engines/mysql/database.hpp"
#include "support/history.hpp"

namespace agents::test {

// Other programs at work on a database of tiny tables, and on its server. Each act says what it
// did.
class MysqlCrowd {
 public:
  // The table `ballast` has more bytes than this, and all others together have fewer.
  static constexpr std::size_t kBallastBytes = 5000;

  MysqlCrowd(const World& world, const MysqlDatabase& db, Dice& dice);

  // Rows, counters, transactions, or more rarely a definition or a privilege.
  std::string act();
  // What is worst for a capture under way: mostly a commit.
  std::string race();
  // Moves the server's log, and nothing in the database.
  std::string write_next_door();
  // Ends the sessions. What is prepared stays so.
  std::string leave();
  // `verb` is "stop" or "kill".
  std::string restart(const std::string& verb);

 private:
  enum class Phase { kIdle, kOpen, kPrepared, kDetached };
  // It writes only the rows whose id is its number.
  struct Holder {
    std::string number;
    Phase phase = Phase::kIdle;
    bool is_xa = false;
    std::unique_ptr<engines::mysql::Link> link;
  };

  std::string run(std::unique_ptr<engines::mysql::Link>& link, const std::string& sql);
  std::string run(const std::string& sql) { return run(writer_, sql); }
  std::string table();
  std::string write();
  std::string advance(Holder& holder);
  std::string end(Holder& holder);
  std::string end_all();
  std::string redefine();
  std::string replace_a_table();
  std::string change_plain_table();

  const World& world_;
  const MysqlDatabase& db_;
  Dice& dice_;
  const bool is_mariadb_ = MysqlDatabase::is_mariadb();
  std::unique_ptr<engines::mysql::Link> writer_;
  std::array<Holder, 2> holders_{Holder{"1"}, Holder{"2"}};
  bool has_plain_table_ = false;
};

// A session of the database's login.
[[nodiscard]] std::unique_ptr<engines::mysql::Link> link_to(const MysqlDatabase& db);

}  // namespace agents::test
