#include "engines/postgres/checkpoint/isolation.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "engines/postgres/checkpoint/capture.hpp"
#include "engines/postgres/checkpoint/lock.hpp"
#include "engines/postgres/checkpoint/settings.hpp"
#include "engines/postgres/checkpoint/write_forecast.hpp"
#include "engines/postgres/restore/write_locks.hpp"
#include "engines/postgres/sandbox/stale_views.hpp"
#include "engines/postgres/sql/driver.hpp"
#include "sql/script_plan.hpp"

namespace agents::engines::postgres {
namespace {

constexpr int kIsolatedAttempts = 4;

// What the transaction has written or drawn on, and whether it has done more than write rows.
constexpr const char* kOwnLocks = R"sql(
  SELECT relation, bool_or(mode <> 'RowExclusiveLock') FROM pg_locks
  WHERE pid = pg_backend_pid() AND relation IS NOT NULL
    AND mode NOT IN ('AccessShareLock', 'RowShareLock', 'ShareUpdateExclusiveLock') GROUP BY 1)sql";

// The tables that an attempt keeps other writers from, before it takes its snapshot.
struct Precautions {
  bool locks = false;
  bool locks_all = false;
  WriteLocks::Relations written;
  WriteLocks::Relations altered;
};

// One transaction, which captures the database, makes the change, and captures it again.
class IsolatedWrite {
 public:
  enum class Verdict { kDone, kTryAgain, kDeclined };

  IsolatedWrite(Link& link, sql::Connection& connection, const Trial& trial, const Job& job)
      : link_(link), connection_(connection), trial_(trial), job_(job), locks_(link, job.context) {}

  // Only kDone has left anything. A failure means that it is unknown what is left.
  Result<Verdict> run(const rows::Snapshot& latest, Precautions& precautions) {
    if (!begin(latest, precautions)) return Verdict::kDeclined;
    Result<void> made = trial_.run(connection_);
    if (made) {
      made = retitled(link_.attempt("SET CONSTRAINTS ALL IMMEDIATE"),
                      std::string(sql::kCommitFailed), std::string(sql::kNothingApplied));
      if (!made) link_.clean_up("ROLLBACK TO unchanged");
    }
    if (!made && has_met_another(made.error(), precautions)) return Verdict::kTryAgain;
    if (!made && made.error().code == ErrorCode::kEngine &&
        connection_.need_shown_by_failure() != sql::Need::kNothing) {
      return Verdict::kDeclined;
    }
    const Result<void> captured = with_pinned_settings([this] { return capture_after(); });
    if (!made) return finish_failed(made.error(), captured.has_value());
    if (!captured) return Verdict::kDeclined;
    if (has_overreached(precautions)) return Verdict::kTryAgain;
    if (!save()) return Verdict::kDeclined;
    const auto approved = job_.approve != nullptr
                              ? (*job_.approve)(transition_.before, transition_.after)
                              : Result<void>();
    return approved ? commit() : refuse(approved.error());
  }

  [[nodiscard]] const Transition& transition() const { return transition_; }

 private:
  // The script's own settings, and its role, stay for the commit.
  Result<void> with_pinned_settings(const std::function<Result<void>()>& work) {
    return aside(link_, [&] {
      return link_.run("RESET SESSION AUTHORIZATION; RESET ROLE;" + pinned_settings(link_))
          .and_then(work);
    });
  }

  Result<void> begin(const rows::Snapshot& latest, const Precautions& precautions) {
    if (precautions.locks) {
      if (!precautions.locks_all) locks_.confine_to(precautions.written);
      locks_.expect(precautions.altered);
    }
    TRY(precautions.locks ? locks_.begin("") : begin_reading(link_));
    TRY(with_pinned_settings([&]() -> Result<void> {
      before_ = TRY(capture_database(link_, {&latest}, job_));
      return {};
    }));
    return link_.run("SAVEPOINT unchanged");
  }

  // Whether the failure is due to the snapshot or to our impatience, and so none of the script's.
  bool has_met_another(const Error& error, Precautions& precautions) const {
    const bool gave_way = precautions.locks && link_.state() == "55P03";
    if (error.code != ErrorCode::kBusy || !(gave_way || link_.state() == "40001")) return false;
    precautions.locks_all = precautions.locks;
    precautions.locks = true;
    return true;
  }

  Result<void> capture_after() {
    for (const Record& lock : TRY(link_.query(kOwnLocks))) touched_[lock[0]] = lock[1] == "t";
    const rows::Snapshot earlier = before_.to_snapshot();
    after_ = TRY(capture_database(link_, {&earlier}, job_, [&](const LiveTable& table) {
      const rows::Table* old = before_.table(table.stored.name);
      const bool is_same = old != nullptr && old->note == table.stored.note &&
                           old->excluded == table.stored.excluded;
      return is_same && !touched_.contains(table.oid) ? old : nullptr;
    }));
    // No snapshot holds a sequence still, so what others have drawn counts as earlier.
    for (Sequence& old : before_.sequences) {
      const auto now = std::ranges::find(after_.sequences, old.oid, &Sequence::oid);
      if (now != after_.sequences.end() && !touched_.contains(old.oid)) old.value = now->value;
    }
    return {};
  }

  // To drop, empty or rewrite a table also acts on the rows that the snapshot does not show.
  bool has_overreached(Precautions& precautions) const {
    bool has = false;
    for (const LiveTable& table : before_.live) {
      const auto lock = touched_.find(table.oid);
      if (table.is_view || lock == touched_.end() || !lock->second || locks_.holds(table.oid)) {
        continue;
      }
      precautions.written.insert(table.oid);
      precautions.altered.insert(table.oid);
      has = precautions.locks = true;
    }
    return has;
  }

  Result<void> save() {
    const Address& address = link_.address();
    transition_.before = TRY(without_stale_views(address, before_).save(job_.store));
    transition_.after = TRY(without_stale_views(address, after_).save(job_.store));
    return {};
  }

  // All that is left of it is what it has drawn from sequences.
  Result<Verdict> finish_failed(const Error& error, bool has_after) {
    if (!has_after) after_ = before_;
    TRY(save());
    transition_.failure = error;
    return Verdict::kDone;
  }

  Result<Verdict> refuse(const Error& error) {
    link_.clean_up("ROLLBACK TO unchanged");
    return finish_failed(error,
                         with_pinned_settings([this] { return capture_after(); }).has_value());
  }

  Result<Verdict> commit() {
    if (const auto going_on = job_.context.check(); !going_on) {
      return finish_failed(going_on.error(), false);
    }
    link_.ignore_stop_token();
    const auto committed = link_.commit();
    if (committed) return Verdict::kDone;
    // Without an answer, the commit may have happened.
    if (committed.error().code == ErrorCode::kIo) return Failure(committed.error());
    return finish_failed(retitled(committed.error(), std::string(sql::kCommitFailed),
                                  std::string(sql::kNothingApplied)),
                         false);
  }

  Link& link_;
  sql::Connection& connection_;
  const Trial& trial_;
  const Job& job_;
  WriteLocks locks_;
  Capture before_;
  Capture after_;
  std::map<std::string, bool> touched_;  // As kOwnLocks has it.
  Transition transition_;
};

// Nothing if the change cannot be isolated. What is wrong with it shows when it is made plainly.
std::optional<Precautions> first_precautions(Link& link, const Trial& trial) {
  if (!check_server_version(link)) return std::nullopt;
  const auto forecast = WriteForecast::of(link, trial.script);
  if (!forecast || !forecast->fits) return std::nullopt;
  return Precautions{
      .locks = !forecast->may_repeat, .written = forecast->written, .altered = forecast->altered};
}

}  // namespace

// It keeps nobody waiting at first, if the change can be made again. Otherwise, and after it has
// met another's write, it locks the tables that it writes.
Result<std::optional<Transition>> isolate(const HandlerConfig& config, const Trial& trial,
                                          const Job& job) {
  const Address address = TRY(Address::of(config));
  rows::Snapshot latest;
  if (trial.previous != nullptr) {
    latest = rows::load_snapshot(*trial.previous, kFormat, job.store).value_or(latest);
  }
  std::optional<Precautions> precautions;
  for (int attempt = 0; attempt < kIsolatedAttempts; ++attempt) {
    auto opened = Link::open(address, job.context.stop_token());
    if (!opened) break;
    Link& link = **opened;
    if (!precautions) precautions = first_precautions(link, trial);
    const auto connection = writer_on(std::move(*opened), config.confined);
    if (!precautions || !connection) break;
    IsolatedWrite write(link, **connection, trial, job);
    const Result<IsolatedWrite::Verdict> verdict = write.run(latest, *precautions);
    if (link.in_transaction()) std::ignore = link.roll_back();
    if (TRY(verdict) == IsolatedWrite::Verdict::kDone) return write.transition();
    if (*verdict == IsolatedWrite::Verdict::kDeclined) break;
  }
  return std::nullopt;
}

}  // namespace agents::engines::postgres
