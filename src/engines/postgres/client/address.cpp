#include "engines/postgres/client/address.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/percent.hpp"
#include "base/text.hpp"
#include "engines/clone_names.hpp"
#include "engines/postgres/client/library.hpp"
#include "types/variables/database_url.hpp"

namespace agents::engines::postgres {
namespace {

using Parameters = std::map<std::string, std::string>;

constexpr auto kNowhere = std::string_view::npos;
constexpr std::string_view kSocketName = "/.s.PGSQL.";

// The fields that fill the gaps of a connection string, and their keywords.
constexpr std::array<std::pair<const char*, const char*>, 7> kFields = {{{"dbname", "dbname"},
                                                                         {"user", "user"},
                                                                         {"password", "password"},
                                                                         {"ssl_mode", "sslmode"},
                                                                         {"ssl_ca", "sslrootcert"},
                                                                         {"ssl_cert", "sslcert"},
                                                                         {"ssl_key", "sslkey"}}};

// The string itself is never shown: in a malformed one, any part may be the password.
Failure malformed(std::string cause) {
  return fail(ErrorCode::kInvalidArgument, "the connection string is not valid", std::move(cause),
              "write postgresql://USER:PASSWORD@HOST:PORT/DATABASE with @ : / ? # % in the password"
              " percent-encoded, or host=HOST dbname=DATABASE, or use the separate fields");
}

// Those of frameworks and their drivers that libpq would reject. The schema becomes the search
// path.
std::string without_framework_parameters(std::string_view url) {
  constexpr std::string_view kIgnored =
      "charset checkout_timeout conn_max_age connection_limit encoding pgbouncer pool pool_timeout "
      "prepared_statements reaping_frequency serverVersion socket_timeout statement_cache_size "
      "timeout";
  const std::size_t query = url.find('?', url.find_first_of("@/"));
  if (query == kNowhere) return std::string(url);
  std::vector<std::string> kept;
  for (const std::string_view pair : split(url.substr(query + 1), '&')) {
    const std::string_view key = pair.substr(0, pair.find('='));
    if (key == "schema" || key == "currentSchema") {
      kept.push_back(fmt::format("options=-csearch_path%3D{}", pair.substr(pair.find('=') + 1)));
    } else if (key == "ssl" && pair != "ssl=true") {  // asyncpg's name for it.
      kept.push_back(pair == "ssl=false" ? "sslmode=disable"
                                         : "sslmode" + std::string(pair.substr(key.size())));
    } else if (std::ranges::count(split(kIgnored, ' '), key) == 0) {
      kept.emplace_back(pair);
    }
  }
  return std::string(url.substr(0, query + 1)) + join(kept, "&");
}

// Frameworks add their driver to the scheme: jdbc:postgresql://, postgresql+psycopg://.
Result<std::string> with_plain_scheme(std::string_view text) {
  const std::size_t end = text.find("://");
  if (end == kNowhere || text.find('=') < end) return std::string(text);
  std::string scheme = to_lower(text.substr(0, std::min(end, text.find('+'))));
  if (scheme.starts_with("jdbc:")) scheme.erase(0, 5);
  if (types::type_of_driver(scheme) != "postgres") return malformed("its scheme is another's");
  const std::string_view rest = text.substr(end + 3);
  const std::size_t separator = rest.find_first_of("@/");
  if (separator != kNowhere && rest.find('@', separator + 1) < rest.find('?', separator)) {
    return malformed("it holds a bare '@' or '/' too many");
  }
  return "postgresql://" + without_framework_parameters(rest);
}

Result<Parameters> parse(std::string_view text) {
  TRY(load_library());
  char* problem = nullptr;
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(
      pq().conninfo_parse(TRY(with_plain_scheme(trim(text))).c_str(), &problem),
      pq().conninfo_free);
  const std::string said(trim(problem == nullptr ? "" : problem));
  pq().free_memory(problem);
  if (!options) return malformed(said.starts_with("invalid URI query parameter") ? said : "");
  Parameters parameters;
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr && *option->val != '\0') parameters[option->keyword] = option->val;
  }
  return parameters;
}

Parameters from_host_fields(const HandlerConfig& config) {
  std::string host = types::setting(config, "host");
  std::string port = types::setting(config, "port");
  if (host.starts_with('~')) host = absolute_path(host).value_or(host);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (const std::size_t name = host.rfind(kSocketName); name != kNowhere) {
    port = host.substr(name + kSocketName.size());
    host.resize(name);
  }
  Parameters parameters = {{"host", host}, {"port", port}};
  std::erase_if(parameters, [](const auto& each) { return each.second.empty(); });
  return parameters;
}

// What libpq will take for the keyword, short of reading a service file.
std::string effective(const Parameters& parameters, const std::string& keyword) {
  if (const auto found = parameters.find(keyword); found != parameters.end()) return found->second;
  return environment_variable(keyword == "dbname" ? "PGDATABASE" : "PG" + to_upper(keyword))
      .value_or("");
}

// libpq reads the service file only as it starts to connect. An invalid mode stops it after that.
Parameters with_service(Parameters parameters) {
  if (effective(parameters, "service").empty() || !load_library()) return parameters;
  const std::unique_ptr<PGconn, decltype(&PQfinish)> stopped(
      pq().connect_start((to_conninfo(parameters) + "sslmode=none").c_str()), pq().finish);
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> taken(
      pq().conninfo(stopped.get()), pq().conninfo_free);
  for (const auto* each = taken.get(); each != nullptr && each->keyword != nullptr; ++each) {
    constexpr std::array<std::string_view, 5> kWhere = {"host", "hostaddr", "port", "dbname",
                                                        "user"};
    if (each->val != nullptr && *each->val != '\0' &&
        std::ranges::count(kWhere, each->keyword) > 0) {
      parameters.emplace(each->keyword, each->val);
    }
  }
  return parameters;
}

std::string host_in_url(std::string_view host) {
  if (host.starts_with('/')) return replace_all(host, "/", "%2F");
  return !contains(host, ':') ? std::string(host) : fmt::format("[{}]", host);
}

std::string server_of(const Parameters& parameters) {
  if (!parameters.contains("host") && !effective(parameters, "service").empty()) {
    return "?service=" + effective(parameters, "service");
  }
  std::string hosts = effective(parameters, "hostaddr");
  if (hosts.empty()) hosts = effective(parameters, "host");
  const std::string ports = effective(parameters, "port");
  const std::vector<std::string_view> port_list = split(ports, ',');
  std::vector<std::string> servers;
  for (const std::string_view host : split(hosts, ',')) {
    const std::string_view port = port_list[std::min(servers.size(), port_list.size() - 1)];
    servers.push_back(fmt::format("{}:{}", host_in_url(host), port.empty() ? "5432" : port));
  }
  return join(servers, ",");
}

// What libpq needs to get there, short of the secrets.
std::string url_of(const Parameters& parameters, const std::string& database) {
  const std::string where = server_of(parameters);
  const std::string user = effective(parameters, "user");
  std::vector<std::string> options;
  for (const char* keyword : {"service", "sslmode", "sslrootcert", "sslcert", "sslkey"}) {
    const std::string value = effective(parameters, keyword);
    if (!value.empty()) options.push_back(keyword + ("=" + percent_encoded(value, "/")));
  }
  return fmt::format("postgresql://{}{}/{}{}", user.empty() ? "" : percent_encoded(user) + "@",
                     where.starts_with('?') ? "" : where, percent_encoded(database),
                     options.empty() ? "" : "?" + join(options, "&"));
}

}  // namespace

Result<Address> Address::of(const HandlerConfig& config) {
  const std::string text = types::setting(config, "connection_string");
  auto parameters = text.empty() ? from_host_fields(config) : TRY(parse(text));
  const types::Timeouts timeouts = TRY(types::Timeouts::of(config));
  Address address{.parameters = std::move(parameters),
                  .timeouts = timeouts,
                  .lock_timeout = config.lock_timeout,
                  .clone_of = types::setting(config, kCloneOf),
                  .clone_folder = types::setting(config, kCloneFolder)};
  const std::string schemas = types::setting(config, kSchemas);
  for (const std::string_view name : split(schemas, ',')) {
    if (!trim(name).empty()) address.schemas.emplace_back(trim(name));
  }
  if (!address.clone_of.empty()) address.parameters.erase("dbname");
  for (const auto& [field, keyword] : kFields) {
    const std::string value = types::setting(config, field);
    if (!value.empty()) address.parameters.emplace(keyword, value);
  }
  if (const auto given = address.parameters.find("connect_timeout");
      given != address.parameters.end()) {
    const auto seconds = parse_integer(given->second);
    if (!seconds) return malformed("connect_timeout is not a number");
    address.timeouts.connect = std::chrono::seconds(std::clamp<std::int64_t>(*seconds, 0, 86400));
  }
  if (effective(address.parameters, "port").find_first_not_of("0123456789,") != kNowhere) {
    return malformed("its port is not a number");
  }
  if (address.database().empty() && effective(address.parameters, "service").empty()) {
    return fail(ErrorCode::kInvalidArgument, "no database is named", {},
                on_command_line("give --dbname, or a --connection-string that names one"));
  }
  return address;
}

std::string Address::database() const {
  const std::string name = effective(parameters, "dbname");
  return name.empty() && effective(parameters, "service").empty() ? effective(parameters, "user")
                                                                  : name;
}

Location Address::location() const {
  const std::string where = server_of(parameters);
  const Address resolved{.parameters = with_service(parameters)};
  const std::string url = url_of(resolved.parameters, resolved.database());
  if (where.starts_with('?')) {
    return {.text = "postgresql:///" + database() + where, .remote = true, .address = url};
  }
  const std::string hosts = effective(parameters, "host") + "," + effective(parameters, "hostaddr");
  const auto is_local = [](std::string_view host) {
    return types::is_local_host(std::string(host));
  };
  return {.text = fmt::format("postgresql://{}/{}", where, database()),
          .remote = !std::ranges::all_of(split(hosts, ','), is_local),
          .address = url};
}

std::string to_conninfo(const Parameters& parameters) {
  std::string text;
  for (const auto& [keyword, value] : parameters) {
    text +=
        fmt::format("{}='{}' ", keyword, replace_all(replace_all(value, "\\", "\\\\"), "'", "\\'"));
  }
  return text;
}

Result<HandlerConfig> relocate(HandlerConfig config, std::string_view location) {
  const Parameters ours = TRY(Address::of(config)).parameters;
  Parameters theirs = ours;
  if (!contains(location, "://") && !contains(location, '=')) {
    theirs["dbname"] = location;
  } else {
    theirs = TRY(parse(location));
    // Our login goes to our server only.
    if (server_of(theirs) == server_of(ours)) theirs.insert(ours.begin(), ours.end());
  }
  for (const auto& [field, keyword] : kFields) config.settings.erase(field);
  for (const char* mark : {kCloneOf, kCloneFolder}) config.settings.erase(mark);
  config.settings["connection_string"] = to_conninfo(theirs);
  return config;
}

}  // namespace agents::engines::postgres
