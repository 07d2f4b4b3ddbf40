#include "engines/mysql/checkpoint/watch.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/errors.hpp"

namespace agents::engines::mysql {
namespace {

constexpr int kLooksForQuiet = 5;
constexpr std::chrono::milliseconds kBetweenLooks{1};

}  // namespace

Result<void> Watch::before_snapshot(Link& link) {
  found_ = {};
  horizon_ = 0;
  stamps_.clear();
  return unless_refused(open(link));
}

Result<void> Watch::after_snapshot(Link& link) {
  return found_.era.empty() ? Result<void>() : unless_refused(close(link));
}

// A commit is logged before it is visible, and DDL is counted before it acts. So the counters only
// stand for the snapshot if every statement that had moved them has ended before it.
Result<void> Watch::open(Link& link) {
  const Pulse first = TRY(take_pulse(link));
  if (first.log.empty()) return {};
  run_ = TRY(read_server_run(link));
  if (run_.identity.empty()) return {};
  ddl_ = first.ddl;
  found_ = {std::string(Fingerprint::of(run_.identity + ddl_).view()), first.log};
  if (is_log_still()) return {};
  const std::optional<Pulse> quiet = TRY(await_quiet(link));
  if (!quiet || run_.is_applying) {
    found_.log.clear();
  } else if (link.product().mariadb) {
    const auto horizon = read_horizon(link, run_, *quiet);
    if (!horizon && !is_refusal(horizon.error())) return Failure(horizon.error());
    horizon_ = horizon.value_or(0);
  }
  return {};
}

// A commit is visible before it stamps its tables, so the stamps too need a quiet moment.
Result<void> Watch::close(Link& link) {
  if (TRY(take_steady_pulse(link)).log != found_.log) found_.log.clear();
  if (is_log_still()) return {};
  const auto is_stamped = [](const auto& table) { return table.second.stamp != 0; };
  const bool has_use =
      horizon_ != 0 || (found_.era == known_.era && std::ranges::any_of(known_.tables, is_stamped));
  if (has_use && TRY(await_quiet(link))) stamps_ = TRY(read_stamps(link));
  return {};
}

Result<bool> Watch::can_see_all_ddl(Link& link) {
  if (found_.era.empty() || run_.is_applying) return false;
  return TRY(await_quiet(link)).has_value() && !found_.era.empty();
}

Result<bool> Watch::has_seen_no_ddl(Link& link) {
  TRY(take_steady_pulse(link));
  const bool is_same_run = TRY(read_server_run(link)).identity == run_.identity;
  TRY(take_steady_pulse(link));
  return is_same_run && !found_.era.empty();
}

Result<void> Watch::unless_refused(Result<void> outcome) {
  if (!outcome || found_.era.empty()) found_ = {};
  return outcome || is_refusal(outcome.error()) ? Result<void>() : outcome;
}

// Every reading is compared, since one can miss the counts of a session that is just ending.
Result<Pulse> Watch::take_steady_pulse(Link& link) {
  Pulse pulse = TRY(take_pulse(link));
  if (pulse.ddl != ddl_) found_.era.clear();
  return pulse;
}

Result<std::optional<Pulse>> Watch::await_quiet(Link& link) {
  for (int look = 0; look < kLooksForQuiet; ++look) {
    if (look > 0) std::this_thread::sleep_for(kBetweenLooks);
    Pulse pulse = TRY(take_steady_pulse(link));
    if (pulse.running == run_.idle_load) return pulse;
  }
  return std::nullopt;
}

bool Watch::is_log_still() const {
  return !found_.era.empty() && found_.era == known_.era && !found_.log.empty() &&
         found_.log == known_.log;
}

const Signs::Table* Watch::known_as(const std::string& table, const Fingerprint& content) const {
  if (found_.era.empty() || found_.era != known_.era) return nullptr;
  const auto known = known_.tables.find(table);
  return known != known_.tables.end() && known->second.content == content ? &known->second
                                                                          : nullptr;
}

bool Watch::vouches_for(const std::string& table, const Fingerprint& content) const {
  const Signs::Table* known = known_as(table, content);
  if (known == nullptr) return false;
  const auto stamp = stamps_.find(table);
  return is_log_still() ||
         (known->stamp != 0 && stamp != stamps_.end() && stamp->second == known->stamp);
}

// Whatever commits after the snapshot leaves a stamp from the horizon on.
void Watch::record(const std::string& table, const Fingerprint& content) {
  Signs::Table sign{content};
  if (const Signs::Table* known = known_as(table, content)) sign.stamp = known->stamp;
  const auto stamp = stamps_.find(table);
  if (stamp != stamps_.end() && stamp->second < horizon_) sign.stamp = stamp->second;
  if (sign.stamp != 0 || !found_.log.empty()) found_.tables[table] = sign;
}

}  // namespace agents::engines::mysql
