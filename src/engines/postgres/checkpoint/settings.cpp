#include "engines/postgres/checkpoint/settings.hpp"

#include "base/errors.hpp"

namespace agents::engines::postgres {
namespace {

constexpr int kFirstWithTransactionTimeout = 17;

constexpr std::string_view kPinned = R"sql(
  SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0;
  SET LOCAL search_path = ''; SET LOCAL DateStyle = 'ISO, YMD'; SET LOCAL IntervalStyle = postgres;
  SET LOCAL TimeZone = 'UTC'; SET LOCAL lc_monetary = 'C'; SET LOCAL xmloption = content;
  SET LOCAL array_nulls = on; SET LOCAL standard_conforming_strings = on;
  SET LOCAL quote_all_identifiers = off; SET LOCAL transform_null_equals = off;
  SET LOCAL check_function_bodies = off; SET LOCAL row_security = off;
  SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex;
  SET LOCAL synchronize_seqscans = off; SET LOCAL max_parallel_workers_per_gather = 0;
  SET LOCAL enable_tidscan = on; SET LOCAL jit = off; SET LOCAL client_min_messages = error;)sql";

// The restore itself may have changed the database's settings since this session began.
constexpr const char* kUsersSettings = R"sql(
  SELECT set_config('row_security', 'on', true), set_config('search_path', concat_ws(', ',
    (SELECT substr(line, length('search_path=') + 1) FROM pg_db_role_setting, unnest(setconfig) line
     WHERE starts_with(line, 'search_path=')
       AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
       AND setrole IN (0, (SELECT oid FROM pg_roles WHERE rolname = session_user))
     ORDER BY setrole DESC, setdatabase DESC LIMIT 1),
    (SELECT coalesce(nullif($1, ''), nullif(reset_val, '')) FROM pg_settings WHERE name = 'search_path'),
    (SELECT string_agg(DISTINCT extnamespace::regnamespace::text, ', ') FROM pg_extension
     WHERE extnamespace <> 'pg_catalog'::regnamespace)), true))sql";

}  // namespace

std::string pinned_settings(const Link& link) {
  const bool has_timeout = link.major_version() >= kFirstWithTransactionTimeout;
  return std::string(kPinned) + (has_timeout ? "SET LOCAL transaction_timeout = 0;" : "");
}

std::string writable_settings(const Link& link) {
  const bool is_standby = link.reported("in_hot_standby") == "on";
  return pinned_settings(link) + (is_standby ? "" : "SET LOCAL transaction_read_only = off;");
}

Result<void> pin_settings(Link& link) {
  return link.run(pinned_settings(link));
}

Result<void> as_the_user(Link& link, const std::function<Result<void>()>& work) {
  TRY(link.query(kUsersSettings, {link.setting("search_path")}));
  TRY(work());
  return link.run("SET LOCAL search_path = ''; SET LOCAL row_security = off");
}

}  // namespace agents::engines::postgres
