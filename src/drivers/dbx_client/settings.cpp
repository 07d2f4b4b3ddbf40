#include "drivers/dbx_client/settings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/command_words.hpp"
#include "base/errors.hpp"
#include "base/redaction.hpp"
#include "base/text.hpp"
#include "types/settings.hpp"

namespace agents::drivers::dbx_client {
namespace {

// With the default connect timeout, that gives the minute that DBX allows for metadata.
constexpr int kRequestTimeoutFactor = 6;

Result<void> check_port(const std::string& text) {
  const std::int64_t port = parse_integer(text).value_or(-1);
  if (text.empty() || (port >= 1 && port <= UINT16_MAX)) return {};
  return fail(ErrorCode::kInvalidArgument, "--port is out of range", {}, "give 1 to 65535");
}

Result<void> check_ssl_mode(const std::string& mode) {
  if (mode.empty() || mode == "disable" || mode == "prefer" || mode == "require") return {};
  return fail(ErrorCode::kInvalidArgument, "an agent cannot be given --ssl-mode " + quote(mode),
              "its protocol only turns TLS on or off",
              on_command_line(
                  "use require, and put the driver's own option for verifying into --url-params"));
}

}  // namespace

Result<AgentSettings> AgentSettings::of(const HandlerConfig& config) {
  AgentSettings settings{.fields = config.settings};
  settings.program = {
      .arguments = TRY(retitled(split_command(settings.field("agent")), "--agent is not valid")),
      .folder = settings.field("working_dir")};
  TRY(check_port(settings.field("port")));
  TRY(check_ssl_mode(settings.field("ssl_mode")));

  settings.secrets = credentials_in(settings.field("connection_string"));
  std::ranges::move(credentials_in("?" + settings.field("url_params")),
                    std::back_inserter(settings.secrets));
  if (!settings.field("password").empty()) settings.secrets.push_back(settings.field("password"));

  const types::Timeouts timeouts = TRY(types::Timeouts::of(config));
  settings.connect_timeout = timeouts.connect;
  settings.statement_timeout = timeouts.statement;
  settings.request_timeout = timeouts.connect * kRequestTimeoutFactor;
  return settings;
}

std::string AgentSettings::field(std::string_view name) const {
  const auto found = fields.find(name);
  return found == fields.end() ? "" : found->second;
}

Location AgentSettings::location() const {
  if (const std::string text = field("connection_string"); !text.empty()) {
    return {.text = mask_database_url(text), .remote = true};
  }
  const std::string port = field("port");
  return {.text = fmt::format("dbx://{}{}/{}", field("host"), port.empty() ? "" : ":" + port,
                              field("dbname")),
          .remote = !types::is_local_host(field("host"))};
}

void AgentSettings::write_connect_params(JsonWriter& json) const {
  for (const auto& [param, name] : {std::pair{"host", "host"},
                                    {"database", "dbname"},
                                    {"username", "user"},
                                    {"password", "password"},
                                    {"url_params", "url_params"},
                                    {"connection_string", "connection_string"},
                                    {"ca_cert_path", "ssl_ca"},
                                    {"client_cert_path", "ssl_cert"},
                                    {"client_key_path", "ssl_key"}}) {
    json.key(param).text(field(name));
  }
  const std::int64_t port = parse_integer(field("port")).value_or(0);
  json.key("port").cell(port).key("port_explicit").boolean(port != 0);
  json.key("ssl").boolean(field("ssl_mode") == "require");
  json.key("connect_timeout_secs").cell(std::int64_t{connect_timeout / std::chrono::seconds(1)});
}

}  // namespace agents::drivers::dbx_client
