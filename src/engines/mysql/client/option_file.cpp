#include "engines/mysql/client/option_file.hpp"

#include <unistd.h>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/percent.hpp"
#include "base/small_file.hpp"
#include "base/text.hpp"
#include "engines/mysql/client/connection_string.hpp"
#include "sql/lexer.hpp"
#include "types/settings.hpp"

namespace agents::engines::mysql {
namespace {

constexpr std::string_view kClientGroups = "[client] [client-server] [client-mariadb] [mysql]";
constexpr std::string_view kLoginOptions =
    "host port socket user password ssl ssl-mode ssl-ca ssl-cert ssl-key ssl-verify-server-cert";

// Without its quotes or a comment, and with its escapes resolved.
std::string option_value(std::string_view text) {
  const bool quoted = text.find_first_of("'\"") == 0;
  const char closer = quoted ? text.front() : '#';
  constexpr std::string_view kEscapes = "btnrs\\'\"";
  constexpr std::string_view kEscaped = "\b\t\n\r \\'\"";
  if (!quoted) text = trim(text.substr(0, text.find('#')));
  std::string value;
  for (std::size_t at = quoted ? 1 : 0; at < text.size() && text[at] != closer; ++at) {
    const bool may_escape = text[at] == '\\' && at + 1 < text.size();
    const std::size_t escape = may_escape ? kEscapes.find(text[at + 1]) : std::string_view::npos;
    if (escape == std::string_view::npos) {
      value += text[at];
    } else {
      value += kEscaped[escape];
      ++at;
    }
  }
  return value;
}

Result<Settings> parse_option_file(std::string_view text) {
  Settings options;
  bool for_clients = false;
  for (std::string_view line : split(text, '\n')) {
    line = trim(line);
    if (line.starts_with('[')) {
      for_clients = sql::Token{.text = line.substr(0, line.find(']') + 1)}.is_one_of(kClientGroups);
    }
    const std::size_t equals = line.find('=');
    std::string name = replace_all(trim(line.substr(0, line.find_first_of("=#"))), "_", "-");
    if (name.starts_with("loose-")) name.erase(0, name.find('-') + 1);
    if (!for_clients || !sql::Token{.text = name}.is_one_of(kLoginOptions)) continue;
    const char* bare = name.starts_with("ssl") ? "true" : "";
    options[name] =
        equals == std::string_view::npos ? bare : option_value(trim(line.substr(equals + 1)));
  }
  // For the `mysql` client, only localhost means the socket.
  if (options.contains("host") && options["host"] != "localhost") options.erase("socket");
  std::string url = "mysql:///?";
  for (const auto& [name, value] : options) url += name + "=" + percent_encoded(value) + "&";
  return parse_connection_string(url);
}

// As the client does, it passes over a file that anybody may write.
Result<Settings> read_option_file() {
  const auto path = absolute_path("~/.my.cnf");
  if (!path || ::access(path->c_str(), R_OK) != 0) return Settings();
  std::error_code ignored;
  const fs::perms mode = fs::status(*path, ignored).permissions();
  if ((mode & fs::perms::others_write) != fs::perms::none) return Settings();
  return retitled(read_small_file(*path).and_then(parse_option_file),
                  "cannot use " + quote(path->native()));
}

}  // namespace

Result<HandlerConfig> with_option_file(HandlerConfig fields) {
  if (fields.settings.contains(kWithoutOptionFile)) return fields;
  HandlerConfig file{.settings = TRY(read_option_file())};
  const auto differs = [&](std::string_view name) {
    const std::string ours = types::setting(fields, name);
    const std::string its = types::setting(file, name);
    return !ours.empty() && !its.empty() && ours != its;
  };
  const bool both_local = types::is_local_host(types::setting(fields, "host")) &&
                          types::is_local_host(types::setting(file, "host"));
  if ((differs("host") && !both_local) || differs("port")) return fields;
  if (differs("user")) file.settings.erase("password");
  // A port asks for TCP, and an authority for a check.
  if (!types::setting(fields, "port").empty() && file.settings["host"].starts_with('/')) {
    file.settings.erase("host");
  }
  if (!types::setting(fields, "ssl_ca").empty()) file.settings.erase("ssl_mode");
  for (auto& [name, value] : file.settings) {
    if (types::setting(fields, name).empty()) fields.settings[name] = std::move(value);
  }
  return fields;
}

}  // namespace agents::engines::mysql
