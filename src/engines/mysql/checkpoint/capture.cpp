#include "engines/mysql/checkpoint/capture.hpp"

#include <algorithm>

#include "base/codec.hpp"
#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "engines/mysql/checkpoint/table_reading.hpp"
#include "sql/exclusions.hpp"

namespace agents::engines::mysql {
namespace {

// MariaDB searches a session's locks for each statement, so holding more tables gets slow. MySQL
// holds all, since a return to a savepoint would move its log.
constexpr std::size_t kManyTables = 200;
constexpr std::size_t kTablesHeldAtOnce = 50;

// Two captures with the same outline differ at most in the rows of `tables`.
std::string outline_of(const State& state, const std::vector<Unread>& tables,
                       const Address& address) {
  Encoder out;
  out.text(address.clone_of).texts(state.caveats);
  for (const rows::Object& object : snapshot_of(state).objects)
    out.text(object.name).text(object.definition).text(object.note);
  for (const Unread& table : tables) table.encode_shape(out);
  return std::string(Fingerprint::of(out.bytes()).view());
}

State completed(State state, const Watch& watch) {
  std::ranges::sort(state.tables, {}, &rows::Table::name);
  state.signs = watch.signs().encode();
  return state;
}

class LiveCapture {
 public:
  LiveCapture(std::unique_ptr<Link> link, const Manifest* previous, const Job& job)
      : link_(std::move(link)),
        previous_(previous),
        job_(job),
        relay_(*link_, job.context),
        note_(load_note(previous, job.store)),
        watch_(Signs::decode(note_.signs)) {}

  Result<std::optional<State>> run() {
    TRY(link_->run("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ"));
    auto captured = attempt();
    if (!is_unheld_ || !job_.context.check()) return captured;
    const auto is_whole = watch_.has_seen_no_ddl(*link_);
    if (is_whole ? *is_whole : !captured) return captured;
    TRY(is_whole);
    may_go_unheld_ = false;
    locker_.reset();
    return attempt();
  }

 private:
  Result<std::optional<State>> attempt() {
    State state{TRY(read_held_inventory(*link_, std::bind_front(&LiveCapture::hold, this)))};
    const bool has_plain_rows = TRY(read_plain_tables(state));
    std::vector<Unread> tables = TRY(survey(*link_, Storage::kTransactional, state, job_.scope));
    if (!has_plain_rows) state.outline = outline_of(state, tables, link_->address());
    if (!has_plain_rows && state.outline == note_.outline && watch_.is_log_still() &&
        rows::is_intact(*previous_, job_.store))
      return std::nullopt;
    for (std::span<Unread> rest = tables; !rest.empty();) {
      const auto some = rest.first(std::min(rest.size(), kTablesHeldAtOnce));
      rest = rest.subspan(some.size());
      TRY(add_rows(*link_, some, state, earlier(), &watch_, job_));
      if (is_unheld_) TRY(link_->run("ROLLBACK TO SAVEPOINT unheld"));
    }
    return completed(std::move(state), watch_);
  }

  // An earlier state only saves work, so one that cannot be read is no obstacle.
  const State& earlier() {
    if (earlier_) return *earlier_;
    return earlier_.emplace(
        previous_ == nullptr ? State() : load_state(*previous_, job_.store).value_or(State()));
  }

  // False if there are none.
  Result<bool> read_plain_tables(State& state) {
    // A waiting writer would come before any reader but the one that holds the lock.
    Link& reader = locker_ ? *locker_ : *link_;
    std::vector<Unread> tables = TRY(survey(reader, Storage::kPlain, state, job_.scope));
    const bool has_any = !tables.empty();
    if (has_any) TRY(add_rows(reader, tables, state, earlier(), nullptr, job_));
    if (!locker_ && !plain_.empty()) {
      state.caveats.emplace_back(
          "tables without transactions were read without a lock: the login lacks LOCK TABLES");
    }
    locker_.reset();
    return has_any;
  }

  // The snapshot begins with the first row that is read. A TRUNCATE or ALTER after that would hide
  // the rows from it, so every table is opened first, which keeps those waiting. Of many
  // tables only one is, and run() starts over if there has been any DDL by the end.
  Result<void> hold(const std::vector<Definition>& relations) {
    TRY(link_->run("START TRANSACTION"));
    TRY(watch_.before_snapshot(*link_));
    is_unheld_ = may_go_unheld_ && link_->product().mariadb && relations.size() > kManyTables &&
                 TRY(watch_.can_see_all_ddl(*link_));
    plain_.clear();
    std::string readable;
    for (const Definition& relation : relations) {
      const Storage storage = storage_of(relation);
      if (storage == Storage::kElsewhere) continue;
      if (is_unheld_ && storage == Storage::kTransactional && !readable.empty()) continue;
      const std::string name = quote_name(relation.name);
      auto opened = link_->run("SELECT * FROM " + name + " LIMIT 0");
      if (!opened && opened.error().code == ErrorCode::kPermissionDenied) continue;
      TRY(std::move(opened));
      if (storage == Storage::kTransactional) {
        if (relation.is_table()) readable = name;
      } else if (!relation.is_table() || !sql::is_excluded(relation.name, job_.scope)) {
        plain_.push_back(name + " READ");
      }
    }
    TRY(lock_plain_tables());
    if (!readable.empty()) TRY(link_->run("SELECT 1 FROM " + readable + " LIMIT 1"));
    if (is_unheld_) TRY(link_->run("SAVEPOINT unheld"));
    return watch_.after_snapshot(*link_);
  }

  // LOCK TABLES would end the transaction, so a second connection holds these.
  Result<void> lock_plain_tables() {
    locker_.reset();
    if (plain_.empty()) return {};
    auto locker = TRY(open_pinned(link_->address()));
    const StopRelay relay(*locker, job_.context);
    auto locked = locker->run("LOCK TABLES " + join(plain_, ", "));
    if (!locked)
      return locked.error().code == ErrorCode::kPermissionDenied ? Result<void>() : locked;
    locker_ = std::move(locker);
    return {};
  }

  std::unique_ptr<Link> link_;
  const Manifest* previous_;
  Job job_;
  StopRelay relay_;
  State note_;
  Watch watch_;
  std::optional<State> earlier_;
  bool may_go_unheld_ = true;
  bool is_unheld_ = false;
  std::vector<std::string> plain_;
  std::unique_ptr<Link> locker_;
};

}  // namespace

Result<std::optional<State>> capture_live(const Address& address, const Manifest* previous,
                                          const Job& job) {
  return LiveCapture(TRY(open_pinned(address)), previous, job).run();
}

// A table is only taken from `previous` where a scan would end with the same chunks.
Result<State> capture_locked(const LockingSessions& sessions, Inventory inventory,
                             const State& previous, const Job& job) {
  Watch watch(Signs::decode(load_note(job.latest, job.store).signs));
  TRY(watch.before_snapshot(sessions.catalog));
  TRY(watch.after_snapshot(sessions.catalog));
  State state{std::move(inventory)};
  auto tables = TRY(survey(sessions.plain, Storage::kPlain, state, job.scope));
  TRY(add_rows(sessions.plain, tables, state, previous, nullptr, job));
  tables = TRY(survey(sessions.transactional, Storage::kTransactional, state, job.scope));
  TRY(add_rows(sessions.transactional, tables, state, previous, &watch, job));
  return completed(std::move(state), watch);
}

}  // namespace agents::engines::mysql
