#include "types/variables/database_url.hpp"

#include <algorithm>
#include <array>

#include "base/percent.hpp"
#include "base/text.hpp"

namespace agents::types {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kDrivers = {
    {{"postgres", "postgres postgresql postgis pgsql psql pg postgresql_psycopg2"},
     {"mysql", "mysql mysql2 mysqlgis mariadb trilogy"},
     {"sqlite", "sqlite sqlite3 spatialite file"},
     {"duckdb", "duckdb"}}};

// After `sqlite://`, one slash is the separator, as SQLAlchemy and Django have it. `file:` is a
// URI.
std::string file_in(std::string_view scheme, std::string_view rest) {
  rest = rest.substr(0, rest.find('?'));
  if (scheme != "file" && rest.starts_with("///")) {
    rest.remove_prefix(3);
  } else if (rest.starts_with("//")) {
    rest.remove_prefix(2);
  }
  // Symfony's name for the project's folder.
  return percent_decoded(replace_all(rest, "%kernel.project_dir%/", ""));
}

void read_servers(std::string_view authority, DatabaseUrl& url) {
  for (const std::string_view server : split(authority, ',')) {
    const std::size_t colon = server.ends_with(']') ? std::string_view::npos : server.rfind(':');
    if (url.hosts.empty() && colon != std::string_view::npos) url.port = server.substr(colon + 1);
    std::string_view host = server.substr(0, colon);
    if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
    url.hosts.push_back(percent_decoded(host));
  }
}

}  // namespace

std::string type_of_driver(std::string_view driver) {
  std::string word = to_lower(trim(driver.substr(0, driver.find('+'))));
  word.erase(0, word.rfind('.') + 1);
  if (word.starts_with("pdo")) word.erase(0, 4);
  for (const auto& [type, spellings] : kDrivers) {
    if (std::ranges::count(split(spellings, ' '), word) > 0) return std::string(type);
  }
  return {};
}

std::optional<DatabaseUrl> parse_database_url(std::string_view text) {
  text = trim(text);
  if (text.starts_with("jdbc:")) text.remove_prefix(5);
  const std::string scheme = to_lower(text.substr(0, text.find(':')));
  const auto fits = [](char c) { return is_alphanumeric(c) || contains("+-_", c); };
  if (scheme.size() == text.size() || !std::ranges::all_of(scheme, fits)) return std::nullopt;
  std::string_view rest = text.substr(scheme.size() + 1);
  DatabaseUrl url{.type = type_of_driver(scheme)};
  if (url.type == "sqlite" || url.type == "duckdb") {
    url.name = file_in(scheme, rest);
    return url;
  }
  if (!rest.starts_with("//")) return std::nullopt;
  rest.remove_prefix(2);
  // A password may hold a bare '/' or '?', and a parameter an '@'.
  const std::size_t at = rest.rfind('@', rest.find('?', rest.find('@')));
  if (at != std::string_view::npos) rest.remove_prefix(at + 1);
  rest = rest.substr(0, rest.find('?'));
  const std::size_t slash = rest.find('/');
  if (slash != std::string_view::npos) url.name = percent_decoded(rest.substr(slash + 1));
  read_servers(rest.substr(0, slash), url);
  return url;
}

}  // namespace agents::types
