#include "engines/postgres/checkpoint/settings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::engines::postgres {
namespace {

constexpr int kFirstWithTransactionTimeout = 17;

constexpr std::string_view kPinned = R"sql(
  SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0;
  SET LOCAL search_path = ''; SET LOCAL lc_monetary = 'C'; SET LOCAL xmloption = content;
  SET LOCAL array_nulls = on; SET LOCAL standard_conforming_strings = on;
  SET LOCAL check_function_bodies = off; SET LOCAL row_security = off;
  SET LOCAL synchronize_seqscans = off; SET LOCAL max_parallel_workers_per_gather = 0;
  SET LOCAL enable_tidscan = on; SET LOCAL jit = off; SET LOCAL client_min_messages = error;)sql";

// What is printed under these is read alike under any others.
constexpr std::string_view kPinnedFormats = R"sql(
  SET LOCAL DateStyle = 'ISO, YMD'; SET LOCAL IntervalStyle = postgres; SET LOCAL TimeZone = 'UTC';
  SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex;
  SET LOCAL quote_all_identifiers = off; SET LOCAL transform_null_equals = off;)sql";

// What a new session would have for the settings $1, for which the connection's options give $2.
// The restore itself may have changed the database's settings since this session began.
constexpr std::string_view kUsersValues = R"sql(
  SELECT wanted.name, nullif(given, '') AS given, reset_val AS initial, (
    SELECT substr(line, length(wanted.name) + 2) FROM pg_db_role_setting, unnest(setconfig) line
    WHERE starts_with(lower(line), wanted.name || '=')
      AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
      AND setrole IN (0, (SELECT oid FROM pg_roles WHERE rolname = session_user))
    ORDER BY setrole DESC, setdatabase DESC LIMIT 1) AS stored
  FROM unnest(string_to_array($1, E'\n'), string_to_array($2, E'\n')) wanted (name, given)
  JOIN pg_settings s ON lower(s.name) = wanted.name)sql";

constexpr std::string_view kTakeUsersPath = R"sql(
  SELECT set_config('row_security', 'on', true), set_config(name, concat_ws(', ',
    nullif(stored, '""'), coalesce(given, nullif(initial, '')),
    (SELECT string_agg(DISTINCT extnamespace::regnamespace::text, ', ') FROM pg_extension
     WHERE extnamespace <> 'pg_catalog'::regnamespace)), true) FROM ({}) users)sql";

constexpr std::string_view kTakeUsersFormats =
    "SELECT pg_catalog.set_config(name, coalesce(given, stored, initial), true) FROM ({}) users";

Result<void> take_users(Link& link, std::string_view query, const std::vector<std::string>& names) {
  std::vector<std::string> given(names.size());
  std::ranges::transform(names, given.begin(),
                         [&](const auto& name) { return link.setting(name); });
  TRY(link.query(fmt::format(fmt::runtime(query), kUsersValues),
                 {join(names, "\n"), join(given, "\n")}));
  return {};
}

}  // namespace

std::string pinned_settings(const Link& link) {
  const bool has_timeout = link.major_version() >= kFirstWithTransactionTimeout;
  return std::string(kPinned).append(kPinnedFormats) +
         (has_timeout ? "SET LOCAL transaction_timeout = 0;" : "");
}

std::string writable_settings(const Link& link) {
  const bool is_standby = link.reported("in_hot_standby") == "on";
  return pinned_settings(link) + (is_standby ? "" : "SET LOCAL transaction_read_only = off;");
}

Result<void> pin_settings(Link& link) {
  return link.run(pinned_settings(link));
}

Result<void> on_the_users_path(Link& link, const std::function<Result<void>()>& work) {
  TRY(take_users(link, kTakeUsersPath, {"search_path"}));
  TRY(work());
  return link.run("SET LOCAL search_path = ''; SET LOCAL row_security = off");
}

Result<void> in_the_users_formats(Link& link, const std::function<Result<void>()>& work) {
  TRY(take_users(link, kTakeUsersFormats,
                 {"datestyle", "intervalstyle", "timezone", "extra_float_digits", "bytea_output"}));
  TRY(work());
  return link.run(std::string(kPinnedFormats));
}

Result<void> as_the_user(Link& link, const std::function<Result<void>()>& work) {
  return in_the_users_formats(link, [&] { return on_the_users_path(link, work); });
}

}  // namespace agents::engines::postgres
