#include "dbx/params.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::dbx {
namespace {

constexpr std::uint64_t kMaxConnectSeconds = 86'400;

Failure must_be(std::string_view name, std::string_view kind) {
  return fail(ErrorCode::kUsage, fmt::format("the parameter '{}' must be {}", name, kind));
}

// A client library would take a NUL for the end of the text.
Result<std::string> text_in(const rpc::Json& value, std::string_view name, std::string_view kind) {
  const auto text = value.text();
  if (!text) return must_be(name, kind);
  if (contains(*text, '\0')) return must_be(name, "free of NUL characters");
  return std::string(*text);
}

}  // namespace

bool Params::has(std::string_view name) const {
  return !json_[name].is_absent() && !json_[name].is_null();
}

Result<std::string> Params::required(std::string_view name) const {
  return text_in(json_[name], name, "a string");
}

Result<std::string> Params::text(std::string_view name) const {
  return has(name) ? required(name) : "";
}

Result<std::vector<std::string>> Params::texts(std::string_view name) const {
  constexpr std::string_view kKind = "a list of strings";
  if (has(name) && !json_[name].is_array()) return must_be(name, kKind);
  std::vector<std::string> texts;
  for (const rpc::Json& item : json_[name].items())
    texts.push_back(TRY(text_in(item, name, kKind)));
  return texts;
}

Result<bool> Params::flag(std::string_view name) const {
  if (has(name) && !json_[name].boolean()) return must_be(name, "true or false");
  return json_[name].boolean().value_or(false);
}

Result<std::uint64_t> Params::count(std::string_view name, std::uint64_t otherwise,
                                    std::int64_t least) const {
  if (!has(name)) return otherwise;
  const auto number = json_[name].integer();
  if (!number) return must_be(name, "an integer");
  return static_cast<std::uint64_t>(std::max(*number, least));
}

Result<sql::Scope> Params::scope() const {
  sql::Scope scope;
  scope.database = TRY(text("database"));
  scope.schema = TRY(text("schema"));
  if (trim(scope.database).empty()) scope.database.clear();
  if (trim(scope.schema).empty()) scope.schema.clear();
  return scope;
}

Result<sql::Login> Params::login() const {
  using sql::Login;
  constexpr std::array<std::pair<std::string_view, std::string Login::*>, 10> kTexts = {{
      {"host", &Login::host},
      {"database", &Login::database},
      {"username", &Login::user},
      {"password", &Login::password},
      {"url_params", &Login::options},
      {"connection_string", &Login::connection_string},
      {"driver_profile", &Login::profile},
      {"ca_cert_path", &Login::tls_ca},
      {"client_cert_path", &Login::tls_certificate},
      {"client_key_path", &Login::tls_key},
  }};
  Login login;
  for (const auto& [name, field] : kTexts) login.*field = TRY(text(name));
  // The host makes such a URL up, for the slot that the agent has borrowed.
  if (to_lower(trim(login.connection_string)).starts_with("jdbc:")) login.connection_string.clear();
  if (login.options.starts_with('?')) login.options.erase(0, 1);
  const std::uint64_t port = TRY(count("port"));
  if (port > UINT16_MAX) return must_be("port", "at most 65535");
  login.port = static_cast<unsigned>(port);
  login.tls = TRY(flag("ssl"));
  if (const std::uint64_t seconds = TRY(count("connect_timeout_secs")); seconds > 0) {
    login.connect_timeout = std::chrono::seconds(std::min(seconds, kMaxConnectSeconds));
  }
  return login;
}

}  // namespace agents::dbx
