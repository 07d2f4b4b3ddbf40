#include "workspace/steps/masking.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "base/command_words.hpp"
#include "base/percent.hpp"
#include "base/redaction.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "sql/secrets.hpp"

namespace agents::workspace {
namespace {

using Secrets = std::vector<std::string>;

constexpr std::size_t kStoredBytes = 2000;
constexpr std::size_t kShortestVariable = 6;  // A shorter value would match by chance.
constexpr int kDeepestQuoting = 3;

struct SecretFlag {
  std::string_view program;  // How its name starts.
  std::string_view flag;
  bool only_attached = false;
};
constexpr std::array<SecretFlag, 8> kSecretFlags = {{{"mysql", "-p", true},
                                                     {"mariadb", "-p", true},
                                                     {"mongo", "-p"},
                                                     {"sshpass", "-p"},
                                                     {"login", "-p"},
                                                     {"redis-cli", "-a"},
                                                     {"sqlcmd", "-P"},
                                                     {"bcp", "-P"}}};

bool names_a_secret(std::string_view name) {
  if (contains(name, ':')) return false;  // The start of a URL.
  const std::string lower = to_lower(name);
  return !credentials_in(lower + "=x").empty() || lower.ends_with("_key") ||
         lower.ends_with("-key") || lower.ends_with("apikey");
}

// What the word holds or, given the one before it, is.
void find_in_word(std::string_view before, const std::string& word,
                  const std::set<std::string_view>& programs, Secrets& secrets) {
  const bool is_announced =
      (before.starts_with('-') && !contains(before, '=') && !before.starts_with("--no-") &&
       names_a_secret(before)) ||
      (before.ends_with(':') && names_a_secret(before.substr(0, before.size() - 1))) ||
      before == "Bearer" || before == "Basic" ||
      (before == "token" && word.size() > 2 * kShortestVariable);
  if (is_announced && !word.starts_with('-')) secrets.push_back(word);
  if (const auto colon = word.find(':'); colon != std::string::npos &&
                                         (before == "-u" || before == "--user") &&
                                         programs.contains("curl")) {
    secrets.push_back(word.substr(colon + 1));
  }
  for (const auto& [program, flag, only_attached] : kSecretFlags) {
    if (!programs.contains(program)) continue;
    if (word.starts_with(flag)) secrets.push_back(word.substr(flag.size()));
    if (before == flag && !only_attached) secrets.push_back(word);
  }
  if (const auto equals = word.find('='); equals != std::string::npos && word.find(' ') > equals &&
                                          names_a_secret(word.substr(0, equals))) {
    secrets.push_back(word.substr(equals + 1));
  }
  if (!contains(word, ' ') || contains(word, ';')) {
    std::ranges::move(credentials_in(word), std::back_inserter(secrets));
  }
}

// A word may be a script in turn, as after `sh -c` or `psql -c`.
void find_secrets(std::string_view text, int depth, Secrets& secrets) {
  for (const bool backslashes : {false, true}) {
    std::ranges::move(sql::secrets_in(text, {.backslash_escapes = backslashes}),
                      std::back_inserter(secrets));
  }
  auto words = split_command(text).value_or(std::vector<std::string>());
  if (words.empty()) {  // A quote is open.
    for (const std::string_view word : split(text, ' ')) words.emplace_back(trim(word));
  }
  std::set<std::string_view> programs;
  std::string_view before;
  for (const std::string& word : words) {
    find_in_word(before, word, programs, secrets);
    if (depth < kDeepestQuoting && contains(word, ' ')) find_secrets(word, depth + 1, secrets);
    const std::string name = std::filesystem::path(word).filename();
    if (name == "curl") programs.insert("curl");
    for (const SecretFlag& each : kSecretFlags) {
      if (name.starts_with(each.program)) programs.insert(each.program);
    }
    before = word;
  }
}

void add_secret_variables(Secrets& secrets) {
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name = split(*entry, '=').front();
    const std::string_view value = std::string_view(*entry).substr(name.size());
    if (value.size() > kShortestVariable && name != "PWD" && name != "OLDPWD" &&
        names_a_secret(name)) {
      secrets.emplace_back(value.substr(1));
    }
  }
}

// Whether it has that many letters and digits in a row, with some of each.
bool looks_random(std::string_view value, std::size_t length) {
  for (const auto* at = value.begin(); at != value.end();) {
    const auto* end = std::find_if_not(at, value.end(), is_alphanumeric);
    const std::string_view run(at, end);
    if (run.size() >= length && std::ranges::any_of(run, is_digit) &&
        !std::ranges::all_of(run, is_digit)) {
      return true;
    }
    at = std::find_if(end, value.end(), is_alphanumeric);
  }
  return false;
}

// SECRET_KEY_BASE holds a secret, and TOKEN_LIFETIME and KEY_FILE do not.
bool mentions_a_secret(std::string_view name) {
  constexpr std::string_view kSecret =
      "auth credential credentials key keys pass password passwords pepper pw salt secret secrets "
      "token tokens webhook";
  constexpr std::string_view kAbout =
      "algorithm backend dir domain driver enabled endpoint expiry file guard header host issuer "
      "length lifetime "
      "method mode model name path prefix provider timeout ttl type uri url user username";
  const std::string lower = to_lower(name);
  const std::vector<std::string_view> words = split(lower, '_');
  const auto is_among = [](std::string_view list, std::string_view word) {
    return std::ranges::count(split(list, ' '), word) > 0;
  };
  return std::ranges::any_of(words, [&](auto word) { return is_among(kSecret, word); }) &&
         (!is_among(kAbout, words.back()) || contains(lower, "webhook"));
}

}  // namespace

std::vector<std::string> secrets_in_variable(std::string_view name, std::string_view value) {
  constexpr std::size_t kTokenLength = 16;
  Secrets secrets;
  if (contains(value, "://") || contains(value, '=')) {
    for (const std::string& each : credentials_in(value)) {
      secrets.insert(secrets.end(), {each, percent_decoded(each)});
    }
  }
  if (names_a_secret(name) || mentions_a_secret(name)) {
    secrets.emplace_back(value);
    if (value.starts_with("base64:")) secrets.emplace_back(value.substr(value.find(':') + 1));
    for (const std::string_view line : split(value, '\n')) {
      if (line.size() >= kTokenLength && !line.starts_with("-----")) secrets.emplace_back(line);
    }
  } else if (contains(value, "://")) {
    const std::string words =
        replace_all(replace_all(replace_all(value, "@", "/"), "=", "/"), "&", "/");
    for (const std::string_view word : split(words, '/')) {
      if (looks_random(word, kTokenLength) && !contains(word, '.')) secrets.emplace_back(word);
    }
  } else if (looks_random(value, kTokenLength) && !value.starts_with('/')) {
    secrets.emplace_back(value);
  }
  std::erase_if(secrets, [](const std::string& each) { return each.size() < kShortestVariable; });
  std::ranges::sort(secrets);
  secrets.erase(std::ranges::unique(secrets).begin(), secrets.end());
  return secrets;
}

std::string masked_for_log(std::string_view text, std::vector<std::string> known) {
  text = trim(text.substr(0, kMaskedBytes));
  if (text.empty()) return {};
  find_secrets(text, 0, known);
  add_secret_variables(known);
  for (std::size_t i = 0, found = known.size(); i < found; ++i) {
    // As a shell or SQL spells it between quotes.
    if (!contains(known[i], '\'')) continue;
    known.push_back(replace_all(known[i], "'", "'\\''"));
    known.push_back(replace_all(known[i], "'", "''"));
  }
  std::string masked = redacted({.message = std::string(text)}, std::move(known)).message;
  if (masked.size() > kStoredBytes) {
    masked = masked.substr(0, character_start(masked, kStoredBytes)) + "…";
  }
  return escape_invalid_utf8(masked);
}

bool mask_env_files(ResourceChanges& changes) {
  bool has_masked = false;
  for (FileChange& file : changes.files) {
    const std::string name = std::filesystem::path(file.path).filename();
    if (!name.starts_with(".env") && !name.ends_with(".env")) continue;
    std::vector<std::string> lines;
    for (const std::string_view line : split(file.patch, '\n')) {
      const std::string_view text = trim(line.substr(line.empty() ? 0 : 1));
      const std::size_t equals = std::min(text.find('='), text.size());
      std::string value(trim(text.substr(std::min(equals + 1, text.size()))));
      if (value.size() > 1 && contains("\"'", value.front())) {
        value = value.substr(1, value.find(value.front(), 1) - 1);
      }
      // It may also be one line of a key that has many.
      Secrets secrets = value.empty() || value == "="
                            ? secrets_in_variable({}, text.substr(0, equals))
                            : secrets_in_variable(trim(text.substr(0, equals)), value);
      has_masked = has_masked || !secrets.empty();
      lines.push_back(redacted({.message = std::string(line)}, std::move(secrets)).message);
    }
    file.patch = join(lines, "\n");
  }
  return has_masked;
}

}  // namespace agents::workspace
