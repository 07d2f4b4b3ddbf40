// Connection strings and their masking. The first `^` of the input marks where a password is
// planted; whatever a driver takes for the password must be hidden. Nothing connects.

#include <cstdlib>

#include "base/redaction.hpp"
#include "base/text.hpp"
#include "drivers/odbc/profile.hpp"
#include "engines/mysql/client/address.hpp"
#include "engines/postgres/client/address.hpp"
#include "s3/address.hpp"
#include "target.hpp"

namespace agents::fuzz {
namespace {

namespace mysql = engines::mysql;
namespace odbc = drivers::odbc;
namespace postgres = engines::postgres;
namespace s3 = s3;

constexpr auto kNowhere = std::string_view::npos;
constexpr std::string_view kPlanted = "zq7zq7";

bool shows(std::string_view text) {
  return text.find(kPlanted) != kNowhere;
}

// The parsers fill gaps from variables and files, which must not be the user's.
bool isolate() {
  // NOLINTBEGIN(concurrency-mt-unsafe): there is one thread.
  return ::clearenv() == 0 && ::setenv("AWS_CONFIG_FILE", "/dev/null", 1) == 0 &&
         ::setenv("AWS_SHARED_CREDENTIALS_FILE", "/dev/null", 1) == 0;
  // NOLINTEND(concurrency-mt-unsafe)
}

void require_hidden(const std::string& text) {
  require(!shows(mask_database_url(text)));
  require(!shows(redacted({.message = text}, credentials_in(text)).message));
}

void try_postgres(const std::string& text) {
  const HandlerConfig config{.settings = {{"connection_string", text}, {"dbname", "shop"}}};
  auto address = postgres::Address::of(config);
  if (!address) return;
  const Location location = address->location();
  const HandlerConfig again{
      .settings = {{"connection_string", postgres::to_conninfo(address->parameters)}}};
  const auto reread = postgres::Address::of(again);
  require(reread && reread->parameters == address->parameters);
  if (!shows(address->parameters["password"] + address->parameters["sslpassword"])) return;
  require_hidden(text);
  require(!shows(location.text) && !shows(location.address));
}

void try_mysql(const std::string& text) {
  const auto address =
      mysql::Address::of({.settings = {{"connection_string", text}, {"dbname", "shop"}}});
  if (!address) return;
  const Location location = address->location();
  if (!shows(address->password)) return;
  require_hidden(text);
  require(!shows(location.text) && !shows(location.address));
}

Result<std::string> completed(const sql::Login& login) {
  return odbc::choose_profile(odbc::built_in_profiles(), login).and_then([&](const auto& profile) {
    return odbc::connection_string(profile, login, sql::Access::kRead);
  });
}

void try_odbc(const std::string& text) {
  std::ignore = completed({.host = text, .options = text});
  std::ignore = completed({.connection_string = text});
  const auto given_apart = completed({.password = text, .profile = "postgresql"});
  require(given_apart.has_value());
  require_hidden(*given_apart);

  std::string bare = text;
  std::erase_if(bare, [](char c) { return c == ';' || c == '{'; });
  require_hidden("Driver=x;PWD=" + bare + ";Uid=ann");
  require_hidden("Password=" + bare + ";DSN=x");
}

// As people paste it, with nothing percent-encoded.
void try_careless_url(const std::string& password) {
  require_hidden("postgresql://ann:" + password + "@db/shop");
  require_hidden("jdbc:mysql://ann:" + password + "@db:3306/shop?ssl=true");
}

void try_s3(std::string_view text) {
  const Settings fields = {{"endpoint", std::string(take_part(text, " "))},
                           {"bucket", std::string(take_part(text, " "))},
                           {"prefix", std::string(take_part(text, " "))},
                           {"region", std::string(take_part(text, " "))}};
  const auto address = s3::Profile::of(fields).and_then(s3::Address::of);
  if (!address) return;
  require(address->host().find_first_of("@/?# \r\n") == kNowhere);
  require(address->object_path(text).find_first_of("?# \r\n") == kNowhere);
  auto place = address->fields_for(address->location().text);
  require(place && (*place)["bucket"] == address->bucket &&
          (*place)["prefix"] == "/" + address->prefix);
}

}  // namespace

void exercise(std::string_view input) {
  static const bool kIsolated = isolate();
  require(kIsolated);
  // It must occur once, also after decoding.
  if (to_lower(input).find('z') != kNowhere || to_lower(input).find("%7a") != kNowhere) return;
  std::string text(take_part(input, "^"));
  text.append(kPlanted).append(input);
  try_postgres(text);
  try_mysql(text);
  try_odbc(text);
  try_careless_url(text);
  try_s3(text);
}

}  // namespace agents::fuzz
