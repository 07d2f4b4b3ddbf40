#include "engines/mysql/client/connection_string.hpp"

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/percent.hpp"
#include "base/text.hpp"

namespace agents::engines::mysql {
namespace {

constexpr auto kNowhere = std::string_view::npos;

struct Option {
  std::string_view field;
  std::string_view spellings;  // In lower case, without punctuation.
};

// "socket", "ssl" and "verify_…" are no fields: fold_options() turns them into some.
constexpr std::array<Option, 14> kOptions = {{
    {"host", "host hostname server datasource address"},
    {"port", "port"},
    {"socket", "socket unixsocket socketpath localsocket"},
    {"dbname", "dbname database db initialcatalog"},
    {"user", "user username userid uid"},
    {"password", "password passwd pwd pass"},
    {"ssl_mode", "sslmode"},
    {"ssl_ca", "sslca sslrootcert serversslcert"},
    {"ssl_cert", "sslcert"},
    {"ssl_key", "sslkey"},
    {"ssl", "ssl tls usessl requiressl"},
    {"verify_ca", "sslverifycert verifyservercertificate"},
    {"verify_full", "sslverifyidentity sslverifyservercert"},
    {"connect_timeout", "connectiontimeout"},
}};

Failure malformed(std::string problem) {
  return fail(ErrorCode::kInvalidArgument, "the connection string is not understood",
              std::move(problem),
              "write mysql://USER:PASSWORD@HOST:PORT/DATABASE, with special characters "
              "percent-encoded, or host=HOST user=USER dbname=DATABASE");
}

Result<void> set_option(Settings& fields, std::string_view key, std::string value) {
  std::string name = to_lower(key);
  // JDBC's connectTimeout counts milliseconds, so only this spelling is taken.
  if (name == "connect_timeout") name = "connectiontimeout";
  std::erase_if(name, [](char c) { return !is_alphanumeric(c); });
  for (const Option& option : kOptions) {
    if (std::ranges::count(split(option.spellings, ' '), name) == 0) continue;
    // Masking would not know it for a password.
    if (option.field == "password" && !equals_ignoring_case(key, name)) {
      return malformed("stray characters stand in or before the key of its password");
    }
    fields[std::string(option.field)] = std::move(value);
    return {};
  }
  if (!name.starts_with("ssl") && !name.starts_with("tls")) return {};
  return fail(ErrorCode::kUnsupported, "the connection string has an unknown TLS option", {},
              "use ssl-mode, ssl-ca, ssl-cert and ssl-key");
}

// Removes the separator and what follows it from `text`, and returns what followed.
std::string_view cut_off(std::string_view& text, std::size_t separator) {
  const std::string_view rest = separator == kNowhere ? "" : text.substr(separator + 1);
  text = text.substr(0, separator);
  return rest;
}

// A password may hold a bare '?', so the parameters start at one that `key=` follows.
std::size_t find_parameters(std::string_view url) {
  for (auto at = url.find('?'); at != kNowhere; at = url.find('?', at + 1)) {
    const auto* after_key = std::find_if_not(url.begin() + at + 1, url.end(), [](char c) {
      return is_alphanumeric(c) || c == '_' || c == '-' || c == '.';
    });
    if (after_key == url.end() || *after_key == '=') return at;
  }
  return kNowhere;
}

Result<Settings> parse_url(std::string_view url) {
  const std::string scheme = to_lower(url.substr(0, url.find("://")));
  const std::string_view product = split(scheme, ':').back();
  if (!product.starts_with("mysql") && !product.starts_with("mariadb") && product != "trilogy") {
    return malformed("it starts with neither mysql:// nor mariadb://");
  }
  url.remove_prefix(scheme.size() + 3);
  const std::string_view parameters = cut_off(url, find_parameters(url));
  Settings fields;
  if (const std::size_t at = url.rfind('@'); at != kNowhere) {
    std::string_view user = url.substr(0, at);
    fields["password"] = percent_decoded(cut_off(user, user.find(':')));
    fields["user"] = percent_decoded(user);
    url.remove_prefix(at + 1);
  }
  fields["dbname"] = percent_decoded(cut_off(url, url.find('/')));
  if (contains(url, ',')) return malformed("it names several hosts");
  fields["port"] = cut_off(url, url.find(':', url.starts_with('[') ? url.find(']') : 0));
  fields["host"] = percent_decoded(url);
  for (std::string_view key : split(parameters, '&')) {
    const std::string_view value = cut_off(key, key.find('='));
    TRY(set_option(fields, key, percent_decoded(value)));
  }
  return fields;
}

// Takes 'a\'b', "a""b" or {a}}b} from the start of `text`.
Result<std::string> take_quoted(std::string_view& text) {
  const char closer = text.front() == '{' ? '}' : text.front();
  std::string value;
  for (std::size_t at = 1; at < text.size(); ++at) {
    const std::string_view next = text.substr(at + 1, 1);
    const bool escape =
        text[at] == closer ? next.starts_with(closer) : text[at] == '\\' && closer == '\'';
    if (escape) {
      value += next;
      ++at;
    } else if (text[at] == closer) {
      text.remove_prefix(at + 1);
      return value;
    } else {
      value += text[at];
    }
  }
  return malformed("a quote is not closed");
}

Result<Settings> parse_list(std::string_view text) {
  if (text.starts_with("mysql:")) text.remove_prefix(6);  // As PHP writes it.
  // What ends the first value ends them all.
  const std::string_view first_pair = text.substr(0, text.find('=', text.find('=') + 1));
  const std::string_view separators = !contains(first_pair, ';') ? " \t\r\n" : ";";
  Settings fields;
  while (text.find_first_not_of("; \t\r\n\f\v") != kNowhere) {
    while (is_space(text.front()) || contains(separators, text.front())) text.remove_prefix(1);
    std::string_view key = text;
    if (!contains(key, '=')) return malformed("it is neither a URL nor a key=value list");
    text = cut_off(key, key.find('='));
    if (key.ends_with(' ')) text = trim(text);
    std::string value;
    if (text.find_first_of("'\"{") == 0) {
      value = TRY(take_quoted(text));
    } else {
      std::string_view bare = text;
      text = cut_off(bare, bare.find_first_of(separators));
      value = trim(bare);
    }
    TRY(set_option(fields, trim(key), std::move(value)));
  }
  return fields;
}

Result<Settings> fold_options(Settings fields) {
  std::erase_if(fields, [](const auto& field) { return field.second.empty(); });
  if (auto socket = fields.extract("socket")) fields["host"] = std::move(socket.mapped());
  constexpr std::array<std::pair<const char*, const char*>, 3> kStrictestFirst = {
      {{"verify_full", "verify-full"}, {"verify_ca", "verify-ca"}, {"ssl", "require"}}};
  for (const auto& [option, mode] : kStrictestFirst) {
    const auto given = fields.extract(option);
    if (!given) continue;
    const std::optional<bool> wanted = parse_boolean(given.mapped());
    if (!wanted) return malformed("a TLS switch in it is neither true nor false");
    if (*wanted || given.key() == "ssl") fields.emplace("ssl_mode", *wanted ? mode : "disable");
  }
  return fields;
}

}  // namespace

Result<Settings> parse_connection_string(std::string_view text) {
  text = trim(text);
  const bool is_url = text.find("://") < text.find('=');
  return fold_options(TRY(is_url ? parse_url(text) : parse_list(text)));
}

}  // namespace agents::engines::mysql
