#include "engines/mysql/restore/lock_queue.hpp"

#include <fmt/core.h>
#include <mysqld_error.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <thread>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/restore/stand_ins.hpp"

namespace agents::engines::mysql {
namespace {

using namespace std::chrono_literals;
using SteadyClock = std::chrono::steady_clock;

constexpr auto kQueuePatience = 5s;
constexpr auto kQueuePoll = 1ms;
constexpr auto kShortTransaction = 50ms;
constexpr auto kGatheringWait = 100ms;  // A client on a busy machine may take that long to come.
constexpr int kMaxGatheringWaits = 5;
constexpr int kMaxTurnstiles = 6;

// MariaDB can ask without queueing. False if there is no free moment before the last second.
Result<bool> lock_at_a_free_moment(Link& link, const std::string& statement) {
  const auto deadline = SteadyClock::now() + link.address().lock_timeout - 1s;
  while (SteadyClock::now() < deadline) {
    const auto locked = link.run(statement + " NOWAIT");
    if (locked) return true;
    if (link.error_number() != ER_LOCK_WAIT_TIMEOUT) return Failure(locked.error());
    std::this_thread::sleep_for(kQueuePoll);
  }
  return false;
}

// A session that queues for one table, and lets go as soon as it has it.
class QueuePlace {
 public:
  static Result<std::unique_ptr<QueuePlace>> open(Link& observer) {
    auto link = TRY(Link::open(observer.address()));
    std::string id = TRY(link->value("SELECT CONNECTION_ID()"));
    return std::make_unique<QueuePlace>(observer, std::move(link), std::move(id));
  }

  QueuePlace(Link& observer, std::unique_ptr<Link> link, std::string id)
      : observer_(observer), link_(std::move(link)), id_(std::move(id)) {}
  QueuePlace(const QueuePlace&) = delete;
  QueuePlace& operator=(const QueuePlace&) = delete;

  ~QueuePlace() {
    if (is_waiting_ && observer_.run("KILL QUERY " + id_)) std::ignore = link_->await_answer();
  }

  Link& link() { return *link_; }

  // Whether it is still waiting after that time. The missing table fails the statement before it
  // can ask for the tables that foreign keys and triggers lead to.
  Result<bool> queue_for(const std::string& table, std::chrono::milliseconds patience) {
    TRY(link_->start(
        fmt::format("LOCK TABLES {} WRITE, {} WRITE", new_stand_in_name(), quote_name(table))));
    is_waiting_ = true;
    TRY(wait_until_queued(observer_, *link_, id_));
    const auto deadline = SteadyClock::now() + patience;
    while (!link_->has_answer() && SteadyClock::now() < deadline)
      std::this_thread::sleep_for(kQueuePoll);
    is_waiting_ = !link_->has_answer();
    if (!is_waiting_) std::ignore = link_->await_answer();
    return is_waiting_;
  }

 private:
  Link& observer_;
  std::unique_ptr<Link> link_;
  std::string id_;
  bool is_waiting_ = false;
};

// Makes a free moment: it lets the open transactions end, and stops new ones at one table. If that
// is the first which they use, they hold nothing while they wait.
class Turnstile {
 public:
  // `anchor` is a session to spare. False if nobody writes the table.
  Result<bool> close(Link& anchor, const std::string& table, bool only_if_written) {
    gate_ = TRY(QueuePlace::open(anchor));
    probe_ = TRY(QueuePlace::open(anchor));
    // While it has the table open, the gate stays in the queue.
    TRY(anchor.run("START TRANSACTION"));
    TRY(anchor.run("SELECT 1 FROM " + quote_name(table) + " LIMIT 0"));
    if (!TRY(gather_writers(probe_->link(), table)) && only_if_written) return false;
    TRY(gate_->queue_for(table, 0ms));
    TRY(probe_->link().run("ROLLBACK"));
    std::this_thread::sleep_for(kShortTransaction);
    return true;
  }

  // One of the others that some transaction holds all the same; empty if there is none.
  Result<std::string> find_held(const std::set<std::string>& tables, const std::string& closed) {
    for (const std::string& table : tables) {
      if (table != closed && TRY(probe_->queue_for(table, kShortTransaction))) return table;
    }
    return {};
  }

 private:
  // A transaction that has read the table would need to queue again to write it. Locks on the rows
  // bring each to its first write, and hold it there.
  static Result<bool> gather_writers(Link& link, const std::string& table) {
    const auto count_waits = [&] {
      return link.records("SHOW GLOBAL STATUS LIKE 'Innodb_row_lock_waits'");
    };
    const std::vector<Record> at_first = TRY(count_waits());
    TRY(link.run("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"));
    TRY(link.run("START TRANSACTION"));
    TRY(link.run(fmt::format("SELECT sum(1) FROM {} USE INDEX () {} SKIP LOCKED", quote_name(table),
                             link.product().mariadb ? "LOCK IN SHARE MODE" : "FOR SHARE")));
    std::vector<Record> waits = TRY(count_waits());
    for (int i = 0; i < kMaxGatheringWaits; ++i) {
      std::this_thread::sleep_for(kGatheringWait);
      const std::vector<Record> earlier = std::exchange(waits, TRY(count_waits()));
      if (waits == earlier) break;
    }
    return waits != at_first;
  }

  std::unique_ptr<QueuePlace> gate_;
  std::unique_ptr<QueuePlace> probe_;
};

// One of them that has been written in the last seconds; empty if there is none. A dry run just
// before may have kept the writers out for some of those.
Result<std::string> find_busy_table(Link& link, const std::set<std::string>& tables) {
  if (!link.product().mariadb) TRY(link.run("SET information_schema_stats_expiry = 0"));
  for (const Record& table : TRY(link.records(
           "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE()"
           " AND engine = 'InnoDB' AND update_time >= NOW() - INTERVAL 10 SECOND"
           " ORDER BY update_time DESC, table_name"))) {
    if (tables.contains(table[0])) return table[0];
  }
  return {};
}

// Whether a statement has it open right now, as against a transaction between two statements.
Result<bool> is_in_a_statement(Link& link, const std::string& table) {
  const std::vector<Record> open = TRY(link.records(
      "SHOW OPEN TABLES FROM " + quote_name(link.address().database) + " WHERE In_use > 0"));
  return std::ranges::any_of(open, [&](const Record& each) { return each.at(1) == table; });
}

// Says whether it has started the statement, which then is ahead of those at the turnstile. A table
// that they hold from an earlier statement is the better place for it. One that they hold in the
// same statement is less of a worry: the server lets a transaction's first statement start over.
Result<bool> start_behind_turnstile(Link& link, const std::string& statement,
                                    const std::set<std::string>& tables) {
  std::string table = TRY(find_busy_table(link, tables));
  if (table.empty()) return false;
  const std::string id = TRY(link.value("SELECT CONNECTION_ID()"));
  for (int attempt = 1;; ++attempt) {
    TRY(link.check_interrupt());
    const auto anchor = TRY(Link::open(link.address()));
    Turnstile turnstile;
    if (!TRY(turnstile.close(*anchor, table, attempt == 1))) return false;
    const std::string held =
        attempt == kMaxTurnstiles ? "" : TRY(turnstile.find_held(tables, table));
    if (held.empty()) {
      TRY(link.start(statement));
      std::ignore = wait_until_queued(*anchor, link, id);
      return true;
    }
    if (!TRY(is_in_a_statement(*anchor, held))) table = held;
  }
}

}  // namespace

Result<void> lock_gently(Link& link, const std::string& statement,
                         const std::set<std::string>& tables) {
  std::string request = statement;
  if (link.product().mariadb) {
    if (TRY(lock_at_a_free_moment(link, statement))) return {};
    if (link.address().lock_timeout > 1s) request += " WAIT 1";
  }
  // Without sessions to spare, there is still the queue.
  const bool is_started = start_behind_turnstile(link, request, tables).value_or(false);
  return is_started ? link.await_answer() : link.run(request);
}

Result<void> wait_until_queued(Link& observer, Link& waiter, const std::string& id) {
  const std::string query =
      "SELECT 1 FROM information_schema.processlist WHERE state LIKE 'Waiting for%lock' AND id = " +
      std::to_string(parse_integer(id).value_or(0));
  const auto deadline = SteadyClock::now() + kQueuePatience;
  while (!waiter.has_answer() && TRY(observer.value(query)).empty() && !waiter.has_answer() &&
         SteadyClock::now() < deadline) {
    std::this_thread::sleep_for(kQueuePoll);
  }
  return {};
}

}  // namespace agents::engines::mysql
