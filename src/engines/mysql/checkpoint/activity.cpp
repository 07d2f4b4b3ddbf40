#include "engines/mysql/checkpoint/activity.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <span>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/schema/privileges.hpp"

namespace agents::engines::mysql {
namespace {

constexpr std::string_view kCounters = R"sql(
  SHOW GLOBAL STATUS WHERE variable_name IN (
    'Com_alter_db', 'Com_alter_db_upgrade', 'Com_alter_instance', 'Com_alter_sequence',
    'Com_alter_table', 'Com_create_index', 'Com_create_sequence', 'Com_create_table',
    'Com_create_trigger', 'Com_drop_db', 'Com_drop_index', 'Com_drop_sequence', 'Com_drop_table',
    'Com_drop_trigger', 'Com_optimize', 'Com_rename_table', 'Com_repair', 'Com_truncate',
    'Innodb_lsn_current', 'Innodb_log_write_requests', 'Innodb_redo_log_current_lsn',
    'Innodb_redo_log_enabled', 'Ongoing_anonymous_transaction_count', 'Threads_connected',
    'Threads_running', 'wsrep_connected'))sql";

// A row each for the server's start and for the last reset of its counters. Within one statement,
// the time less the uptime is exact. InnoDB's clock is a coarse one, which lags by some ms.
constexpr std::string_view kServerRun = R"sql(
  SELECT variable_value, FLOOR(UNIX_TIMESTAMP(SYSDATE(3)) - 0.1), @@event_scheduler,
         @@read_only, @@innodb_read_only, {}, {},
         UNIX_TIMESTAMP() - CAST(variable_value AS SIGNED),
         @@version, @@hostname, @@port, @@datadir, @@server_id, {}, DATABASE()
  FROM {}.global_status WHERE variable_name IN ('Uptime', 'Uptime_since_flush_status')
  ORDER BY variable_name)sql";
constexpr std::size_t kFirstOfIdentity = 7;

// A younger run could share the second of its start with the next.
constexpr std::int64_t kLeastUptime = 2;

// A partitioned table shows its newest partition's time, and hides that another has lost its own.
constexpr std::string_view kStamps = R"sql(
  SELECT table_name, UNIX_TIMESTAMP(update_time) FROM information_schema.tables
  WHERE table_schema = DATABASE() AND engine = 'InnoDB' AND update_time IS NOT NULL
    AND create_options NOT LIKE '%partitioned%')sql";

std::uint64_t count_in(std::string_view text) {
  return static_cast<std::uint64_t>(std::max<std::int64_t>(parse_integer(text).value_or(0), 0));
}

// In seconds, from InnoDB's report. Its table innodb_trx would come from a cache. Nothing if the
// list is incomplete, or has a transaction that is prepared or committing.
std::optional<std::uint64_t> age_of_oldest_transaction(std::string_view report) {
  constexpr std::string_view kActive = ", ACTIVE ";
  if (!contains(report, "\nLIST OF TRANSACTIONS FOR EACH SESSION:\n") ||
      !contains(report, "\nEND OF INNODB MONITOR OUTPUT\n") || contains(report, "truncated..."))
    return std::nullopt;
  std::uint64_t oldest = 0;
  for (std::string_view line : split(report, '\n')) {
    if (!contains(line, "---TRANSACTION ") || line.ends_with(", not started")) continue;
    const std::size_t active = line.find(kActive);
    if (active == std::string_view::npos) return std::nullopt;
    line.remove_prefix(active + kActive.size());
    const auto age = parse_integer(line.substr(0, line.find(" sec")));
    if (!age || *age < 0) return std::nullopt;
    oldest = std::max(oldest, static_cast<std::uint64_t>(*age));
  }
  return oldest;
}

}  // namespace

Result<Pulse> take_pulse(Link& link) {
  Pulse pulse;
  std::map<std::string, std::string> status;
  for (const Record& row : TRY(link.records(kCounters))) status[row.at(0)] = row.at(1);
  for (const auto& [name, value] : status) {
    if (name.starts_with("Com_")) pulse.ddl += value + " ";
  }
  const auto number = [&](const char* name) { return parse_integer(status[name]).value_or(0); };
  pulse.running = number("Threads_running") + number("Ongoing_anonymous_transaction_count");
  pulse.connected = number("Threads_connected");
  // Galera's appliers pass for idle.
  if (status["wsrep_connected"] == "ON" || !status.contains("Com_truncate")) return pulse;
  if (link.product().mariadb) {
    if (number("Innodb_lsn_current") > 0) pulse.log = status["Innodb_lsn_current"];
  } else if (status["Innodb_redo_log_enabled"] == "ON" &&
             number("Innodb_redo_log_current_lsn") > 0 && number("Innodb_log_write_requests") > 0) {
    // MySQL shows the position only as a background thread last saw it, but the count at once.
    pulse.log = status["Innodb_redo_log_current_lsn"] + " " + status["Innodb_log_write_requests"];
  }
  return pulse;
}

Result<ServerRun> read_server_run(Link& link) {
  const std::vector<Record> rows = TRY(
      link.records(link.product().mariadb
                       ? fmt::format(kServerRun, "''", "@@extra_port", "''", "information_schema")
                       : fmt::format(kServerRun, "@@global.gtid_owned", "''", "@@server_uuid",
                                     "performance_schema")));
  if (rows.size() != 2) return ServerRun();
  const Record& first = rows.front();
  ServerRun run{.clock = count_in(first.at(1)),
                .idle_load = first.at(2) == "ON" ? 2 : 1,
                .is_applying = !first.at(5).empty(),
                .counts_all_sessions = first.at(6) == "0"};
  // A reader may share its storage with the writer, and have no log of its own.
  if (parse_boolean(first.at(3)) != false || parse_boolean(first.at(4)) != false) return run;
  std::string identity;
  for (const Record& row : rows) {
    if (parse_integer(row.at(0)).value_or(0) < kLeastUptime) return run;
    for (const std::string& part : std::span(row).subspan(kFirstOfIdentity))
      identity += part + '\0';
  }
  run.identity = std::move(identity);
  return run;
}

Result<std::uint64_t> read_horizon(Link& link, const ServerRun& run, const Pulse& quiet) {
  // Only a prepared transaction outlives its session.
  if (run.counts_all_sessions && quiet.connected == 1) {
    if (!TRY(link.records("XA RECOVER")).empty()) return 0;
    return run.clock;
  }
  if (!TRY(Privileges::load(link, link.address().database)).on_server("PROCESS")) return 0;
  const std::vector<Record> report = TRY(link.records("SHOW ENGINE INNODB STATUS"));
  const auto age = report.empty() ? std::nullopt : age_of_oldest_transaction(report[0].back());
  if (!age || *age > run.clock) return 0;
  return run.clock - *age;
}

Result<std::map<std::string, std::uint64_t>> read_stamps(Link& link) {
  std::map<std::string, std::uint64_t> stamps;
  for (const Record& row : TRY(link.records(kStamps))) stamps[row.at(0)] = count_in(row.at(1));
  return stamps;
}

}  // namespace agents::engines::mysql
