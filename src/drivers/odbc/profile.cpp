#include "drivers/odbc/profile.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/percent.hpp"
#include "base/redaction.hpp"
#include "base/text.hpp"

namespace agents::drivers::odbc {
namespace {

constexpr std::array kProfiles = {
    Profile{.name = "postgresql",
            .driver = "PostgreSQL Unicode",
            .default_port = 5432,
            .identifier_quote = '"',
            .switch_schema = "SET search_path TO {}",
            .library = "psqlodbc",
            .defaults = "BoolsAsChar=0;Fetch=1000;ConnSettings={SET client_encoding TO 'UTF8'}",
            .tls = "SSLMode=require",
            .postgres_family = true,
            .streaming_attribute = 65539},  // UseDeclareFetch.
    Profile{.name = "sqlite",
            .driver = "SQLite3",
            .connection = "Database={database}",
            .identifier_quote = '"',
            .library = "sqlite3odbc",
            .defaults = "StepAPI=1;BigInt=1;Timeout=5000",
            .existing = "NoCreat=1",
            .explain = "EXPLAIN QUERY PLAN",
            .untyped_expressions = true,
            .bare_defaults = true,
            .escapes_percent = true,
            .transactions_in_sql = true,
            .cancels_by_connection = true},
};

struct Attribute {
  std::string key;
  std::string value;  // As written, with its braces.
};

using Attributes = std::vector<Attribute>;

// Up to the semicolon that ends it. Between braces, }} stands for one.
std::size_t value_length(std::string_view text) {
  std::size_t at = 0;
  if (trim(text).starts_with('{')) {
    for (at = text.find('}'); at != std::string_view::npos && text.substr(at).starts_with("}}");) {
      at = text.find('}', at + 2);
    }
  }
  return std::min(text.find(';', at), text.size());
}

Attributes parse_attributes(std::string_view text) {
  Attributes attributes;
  while (!text.empty()) {
    const std::size_t equals = std::min(text.find_first_of("=;"), text.size());
    std::size_t end = equals;
    if (text.substr(equals).starts_with('=')) {
      const std::string_view rest = text.substr(equals + 1);
      const std::string_view value = rest.substr(0, value_length(rest));
      attributes.push_back({std::string(trim(text.substr(0, equals))), std::string(value)});
      end += 1 + value.size();
    }
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return attributes;
}

const Attribute* find(const Attributes& attributes, std::string_view key) {
  const auto found = std::ranges::find_if(
      attributes, [&](const Attribute& each) { return equals_ignoring_case(each.key, key); });
  return found == attributes.end() ? nullptr : &*found;
}

bool names_a_driver(const Attributes& attributes) {
  return find(attributes, "Driver") != nullptr || find(attributes, "DSN") != nullptr ||
         find(attributes, "FileDSN") != nullptr;
}

void add_missing(Attributes& attributes, Attributes more) {
  for (Attribute& attribute : more) {
    if (!attribute.value.empty() && find(attributes, attribute.key) == nullptr) {
      attributes.push_back(std::move(attribute));
    }
  }
}

// Many drivers know no braces outside a password, so nothing could keep such a value in its place.
Result<std::string> plain(std::string value, std::string_view what) {
  if (value.find_first_of(std::string_view(";\0", 2)) == std::string::npos &&
      (!trim(value).starts_with('{') || trim(value).ends_with('}'))) {
    return value;
  }
  return fail(ErrorCode::kInvalidArgument,
              fmt::format("{} holds a semicolon or an open brace", what), {},
              "give a whole connection string, quoted as your ODBC driver wants it");
}

std::string as_password(const std::string& password) {
  if (std::ranges::all_of(password, is_alphanumeric)) return password;
  return "{" + replace_all(password, "}", "}}") + "}";
}

Result<Attributes> parse_options(std::string_view options) {
  Attributes attributes;
  for (const std::string_view option : split(options, '&')) {
    const std::size_t equals = option.find('=');
    if (equals == std::string_view::npos) continue;
    const std::string name = TRY(plain(std::string(trim(option.substr(0, equals))), "an option"));
    const std::string value = TRY(plain(percent_decoded(option.substr(equals + 1)), "an option"));
    attributes.push_back({name, value});
  }
  return attributes;
}

// In one pass, so that a name which looks like a placeholder stays a name.
Result<std::string> fill(std::string_view pattern, const Profile& profile,
                         const sql::Login& login) {
  const unsigned port = login.port == 0 ? profile.default_port : login.port;
  const std::array<Attribute, 3> values = {{{"{host}", login.host},
                                            {"{port}", port == 0 ? "" : std::to_string(port)},
                                            {"{database}", login.database}}};
  std::string text;
  while (!pattern.empty()) {
    const auto* value = std::ranges::find_if(
        values, [&](const Attribute& each) { return pattern.starts_with(each.key); });
    const bool is_literal = value == values.end();
    text += is_literal ? std::string(1, pattern.front())
                       : TRY(plain(value->value, "the host or the database"));
    pattern.remove_prefix(is_literal ? 1 : value->key.size());
  }
  return text;
}

Result<void> check_tls(const Profile& profile, const sql::Login& login) {
  const bool has_files = !(login.tls_ca + login.tls_certificate + login.tls_key).empty();
  if (!login.tls || (!profile.tls.empty() && !has_files)) return {};
  return fail(ErrorCode::kUnsupported, "it is not known how this ODBC driver takes TLS settings",
              {}, "turn them off in the form, and give the driver's own as options");
}

}  // namespace

std::span<const Profile> built_in_profiles() {
  return kProfiles;
}

const Profile* profile_of_driver(std::span<const Profile> profiles, std::string_view driver) {
  const std::string name = to_lower(trim(driver));
  const auto found = std::ranges::find_if(profiles, [&](const Profile& profile) {
    const std::string own = to_lower(profile.driver);
    return name == own || name == "{" + own + "}" ||
           (!profile.library.empty() && contains(name, profile.library));
  });
  return found == profiles.end() ? nullptr : &*found;
}

Result<Profile> choose_profile(std::span<const Profile> profiles, const sql::Login& login) {
  Attributes given = parse_attributes(login.connection_string);
  add_missing(given, TRY(parse_options(login.options)));
  const Attribute* asked = find(given, "profile");
  const auto named =
      std::ranges::find(profiles, to_lower(asked ? asked->value : login.profile), &Profile::name);
  if (named != profiles.end()) return *named;
  if (asked == nullptr && profiles.size() == 1) return profiles.front();
  if (asked == nullptr && names_a_driver(given)) {
    const Attribute* driver = find(given, "Driver");
    const Profile* known = driver ? profile_of_driver(profiles, driver->value) : nullptr;
    return known ? *known : Profile();
  }
  if (!login.connection_string.empty()) {
    return fail(ErrorCode::kInvalidArgument, "the connection string names no ODBC driver", {},
                "start it with Driver=NAME; or DSN=NAME; to list the drivers: odbcinst -q -d");
  }
  std::vector<std::string> names;
  for (const Profile& profile : profiles) names.emplace_back(profile.name);
  return fail(
      ErrorCode::kInvalidArgument,
      asked ? "there is no profile " + quote(asked->value) : "no ODBC driver was named", {},
      "give the option Driver=NAME, DSN=NAME, or profile= with one of: " + join(names, ", "));
}

std::string place_in(std::string_view connection_string) {
  std::vector<std::string> parts;
  for (const auto& [key, value] : parse_attributes(connection_string)) {
    const bool is_user = equals_ignoring_case(key, "UID") || equals_ignoring_case(key, "User");
    if (is_user || !credentials_in(key + "=x").empty()) continue;
    parts.push_back(fmt::format("{}={}", key, mask_database_url(trim(value))));
  }
  return join(parts, ";");
}

Result<std::string> connection_string(const Profile& profile, const sql::Login& login,
                                      sql::Access access) {
  TRY(check_tls(profile, login));
  Attributes attributes = parse_attributes(login.connection_string);
  add_missing(attributes, TRY(parse_options(login.options)));
  std::erase_if(attributes, [](const auto& each) { return to_lower(each.key) == "profile"; });
  if (login.connection_string.empty() && find(attributes, "DSN") == nullptr) {
    add_missing(attributes, parse_attributes(TRY(fill(profile.connection, profile, login))));
  }
  if (!names_a_driver(attributes)) {
    attributes.insert(attributes.begin(), {"Driver", std::string(profile.driver)});
  }
  if (find(attributes, "Username") == nullptr && find(attributes, "User") == nullptr) {
    const std::string user = TRY(plain(login.user, "the user's name"));
    add_missing(attributes, {{"UID", user}});
  }
  if (find(attributes, "Password") == nullptr) {
    add_missing(attributes, {{"PWD", as_password(login.password)}});
  }
  if (login.tls) add_missing(attributes, parse_attributes(profile.tls));
  if (access == sql::Access::kRead) add_missing(attributes, parse_attributes(profile.existing));
  add_missing(attributes, parse_attributes(profile.defaults));

  std::string text;
  for (const auto& [key, value] : attributes) text += fmt::format("{}={};", key, value);
  return text;
}

}  // namespace agents::drivers::odbc
