#include "engines/mysql/client/address.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/percent.hpp"
#include "base/text.hpp"
#include "engines/clone_names.hpp"
#include "engines/mysql/client/connection_string.hpp"
#include "engines/mysql/client/option_file.hpp"

namespace agents::engines::mysql {
namespace {

using types::setting;

constexpr unsigned kDefaultPort = 3306;

// The same configuration with its connection string spread over the fields.
Result<HandlerConfig> as_fields(HandlerConfig config) {
  const auto text = config.settings.extract("connection_string");
  if (!text || trim(text.mapped()).empty()) return config;
  config.settings["host"] = "localhost";
  config.settings["port"] = std::to_string(kDefaultPort);
  for (auto& [name, value] : TRY(parse_connection_string(text.mapped()))) {
    if (name == "dbname" && config.settings.contains(kCloneOf)) continue;
    config.settings[name] = std::move(value);
  }
  return config;
}

Result<std::string> path_in(const HandlerConfig& fields, std::string_view name) {
  const std::string typed = setting(fields, name);
  return typed.empty() ? typed : TRY(absolute_path(typed)).native();
}

Result<std::string> host_of(const HandlerConfig& fields) {
  const std::string host = setting(fields, "host");
  if (host.empty()) return "localhost";
  if (host.find_first_of("/~") == 0) return path_in(fields, "host");
  if (host.starts_with('[') && host.ends_with(']')) return host.substr(1, host.size() - 2);
  if (host.find_first_of("/@ ") == std::string::npos && std::ranges::count(host, ':') != 1) {
    return to_lower(host);
  }
  return fail(ErrorCode::kInvalidArgument, "the host is not a name, an address or an absolute path",
              {}, on_command_line("give a port with --port, and a URL with --connection-string"));
}

Result<unsigned> port_of(const HandlerConfig& fields) {
  const std::string typed = setting(fields, "port");
  const std::int64_t port = typed.empty() ? kDefaultPort : parse_integer(typed).value_or(0);
  if (port >= 1 && port <= UINT16_MAX) return static_cast<unsigned>(port);
  return fail(ErrorCode::kInvalidArgument, "the port is not a number from 1 to 65535", {},
              "in a URL, percent-encode the special characters of the password");
}

Result<TlsMode> tls_mode_of(const HandlerConfig& fields) {
  constexpr std::array<std::string_view, 5> kSpellings = {
      "disable disabled none", "prefer preferred", "require required trust", "verifyca",
      "verifyfull verifyidentity"};
  std::string typed = to_lower(setting(fields, "ssl_mode"));
  if (typed.empty())
    return setting(fields, "ssl_ca").empty() ? TlsMode::kPrefer : TlsMode::kVerifyCa;
  std::erase_if(typed, [](char c) { return c == '-' || c == '_'; });
  for (std::size_t mode = 0; mode < kSpellings.size(); ++mode) {
    if (std::ranges::count(split(kSpellings.at(mode), ' '), typed) > 0) {
      return static_cast<TlsMode>(mode);
    }
  }
  return fail(ErrorCode::kInvalidArgument, "the TLS mode is unknown", {},
              "use disable, prefer, require, verify-ca or verify-full");
}

Result<std::string> server_of(const HandlerConfig& fields) {
  const std::string host = TRY(host_of(fields));
  const auto port = TRY(port_of(fields));
  return Address{.host = host, .port = port}.server();
}

}  // namespace

Result<Address> Address::of(const HandlerConfig& config) {
  const HandlerConfig fields = TRY(with_option_file(TRY(as_fields(config))));
  Address address{.database = setting(fields, "dbname"),
                  .user = setting(fields, "user"),
                  .password = setting(fields, "password"),
                  .clone_of = setting(fields, kCloneOf)};
  address.host = TRY(host_of(fields));
  address.port = TRY(port_of(fields));
  address.tls = TRY(tls_mode_of(fields));
  address.tls_ca = TRY(path_in(fields, "ssl_ca"));
  address.tls_certificate = TRY(path_in(fields, "ssl_cert"));
  address.tls_key = TRY(path_in(fields, "ssl_key"));
  address.timeouts = TRY(types::Timeouts::of(fields));
  // The server counts whole seconds, from 1.
  address.lock_timeout = std::max(std::chrono::ceil<std::chrono::seconds>(config.lock_timeout),
                                  std::chrono::seconds(1));
  if (!address.database.empty() && !contains(address.database, '\0')) return address;
  return fail(ErrorCode::kInvalidArgument, "no database is named", {},
              on_command_line("add --dbname, or put it in the connection string"));
}

std::string Address::server() const {
  if (is_socket()) return host;
  const bool ipv6 = contains(host, ':');
  return fmt::format("{}:{}", ipv6 ? "[" + host + "]" : host, port);
}

Location Address::location() const {
  const std::string name = percent_encoded(database, "/:");
  const std::string place =
      is_socket() ? fmt::format("localhost/{}?socket={}", name, percent_encoded(host, "/:"))
                  : fmt::format("{}/{}", percent_encoded(server(), "/:"), name);
  return {.text = "mysql://" + place,
          .remote = !types::is_local_host(host),
          .address = "mysql://" + (user.empty() ? "" : percent_encoded(user) + "@") + place};
}

Result<HandlerConfig> relocate(HandlerConfig config, std::string_view location) {
  HandlerConfig ours = TRY(with_option_file(TRY(as_fields(std::move(config)))));
  ours.settings[kWithoutOptionFile] = "true";
  ours.settings.erase(kCloneOf);
  if (location.find_first_of(":=") == std::string_view::npos) {
    ours.settings["dbname"] = location;
    return ours;
  }
  const HandlerConfig theirs{.settings = TRY(parse_connection_string(location))};
  const std::string our_server = TRY(server_of(ours));
  const bool same_server = TRY(server_of(theirs)) == our_server;
  const std::string user = setting(theirs, "user");
  if (!same_server || (!user.empty() && user != setting(ours, "user"))) {
    for (const char* own : {"user", "password", "ssl_cert", "ssl_key"}) ours.settings.erase(own);
  }
  ours.settings["connection_string"] = location;
  return ours;
}

}  // namespace agents::engines::mysql
