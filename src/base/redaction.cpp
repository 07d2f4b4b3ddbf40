#include "base/redaction.hpp"

#include <algorithm>
#include <array>

#include "base/percent.hpp"
#include "base/text.hpp"

namespace agents {
namespace {

constexpr auto kNowhere = std::string_view::npos;

// Each may reach to the end of the text, so after this many all the rest counts as one.
constexpr std::size_t kMostSpans = 32;
// The secrets' length times the message's.
constexpr std::size_t kLongestSearch = std::size_t{1} << 32U;

struct Span {
  std::size_t begin;
  std::size_t end;
};

bool is_key_character(char c) {
  return is_alphanumeric(c) || c == '_' || c == '-' || c == '%';
}

bool is_secret_key(std::string_view key) {
  constexpr std::array<std::string_view, 9> kEndings = {"password", "passwd",     "pwd",
                                                        "pass",     "passphrase", "secret",
                                                        "token",    "access_key", "api_key"};
  const std::string name = replace_all(to_lower(percent_decoded(key)), "-", "_");
  return std::ranges::any_of(kEndings, [&](auto ending) { return name.ends_with(ending); });
}

bool starts_with_assignment(std::string_view text) {
  const auto* key = std::ranges::find_if_not(text, is_space);
  const auto* after_key = std::find_if_not(key, text.end(), is_key_character);
  const auto* sign = std::find_if_not(after_key, text.end(), is_space);
  return after_key != key && sign != text.end() && *sign == '=';
}

// Where the quoting that opens at `at` closes: 'a\'b', "a""b" or {a}}b}.
std::size_t end_of_quoted(std::string_view text, std::size_t at) {
  const char closer = text[at] == '{' ? '}' : text[at];
  for (++at; at < text.size(); ++at) {
    const bool doubled = text[at] == closer && text.substr(at + 1).starts_with(closer);
    if (doubled || (text[at] == '\\' && closer == '\'')) {
      ++at;
    } else if (text[at] == closer) {
      return at + 1;
    }
  }
  return text.size();
}

// A password may hold separators, so a value ends only where another `key=` follows one.
std::size_t end_of_value(std::string_view text, std::size_t at, std::string_view separators) {
  if (at < text.size() && contains("'\"{", text[at])) at = end_of_quoted(text, at);
  for (; at < text.size(); ++at) {
    if (text[at] == '\\') {
      ++at;
    } else if (contains(separators, text[at])) {
      if (starts_with_assignment(text.substr(at + 1))) return at;
      while (at + 1 < text.size() && is_space(text[at + 1])) ++at;
    }
  }
  return text.size();
}

// The text does not say whose syntax it has, so a value gets a span for each that it might have.
void find_assignments(std::string_view text, std::vector<Span>& spans) {
  const bool has_semicolons = contains(text, ';');
  for (auto equals = text.find('='); equals != kNowhere; equals = text.find('=', equals + 1)) {
    std::size_t key_end = equals;
    while (key_end > 0 && is_space(text[key_end - 1])) --key_end;
    std::size_t key = key_end;
    while (key > 0 && is_key_character(text[key - 1])) --key;
    if (!is_secret_key(text.substr(key, key_end - key))) continue;

    std::size_t value = equals + 1;
    while (value < text.size() && is_space(text[value])) ++value;
    if (spans.size() >= kMostSpans) {
      spans.push_back({value, text.size()});
      return;
    }
    const auto read_up_to = [&](std::string_view separators) {
      spans.push_back({value, end_of_value(text, value, separators)});
    };
    const char before = key == 0 ? ' ' : text[key - 1];
    if (before == '?' || before == '&') {
      read_up_to("&");
    } else if (before != ';') {
      read_up_to(" \t\n");
    }
    if (has_semicolons) read_up_to(";");
  }
}

// From the first colon after the scheme to the last '@', since a password may hold either.
void find_user_password(std::string_view text, std::vector<Span>& spans) {
  const std::size_t at = text.rfind('@');
  if (at == kNowhere) return;
  const std::size_t scheme = text.find("://");
  const std::size_t colon = text.find(':', scheme < at ? scheme + 3 : 0);
  if (colon < at) spans.push_back({colon + 1, at});
}

// None is empty, but they may overlap.
std::vector<Span> possible_secrets(std::string_view text) {
  std::vector<Span> found;
  find_assignments(text, found);
  find_user_password(text, found);
  std::erase_if(found, [](const Span& span) { return span.begin == span.end; });
  return found;
}

// Spans that overlap or touch become one mask.
std::string masked(std::string_view text, std::vector<Span> spans) {
  std::ranges::sort(spans, {}, &Span::begin);
  std::string shown;
  std::size_t copied = 0;
  for (const Span& span : spans) {
    if (shown.empty() || span.begin > copied) {
      shown.append(text.substr(copied, span.begin - copied)).append(kMask);
    }
    copied = std::max(copied, span.end);
  }
  return shown.append(text.substr(copied));
}

}  // namespace

std::string mask_database_url(std::string_view url) {
  return masked(url, possible_secrets(url));
}

std::string quote_masked(std::string_view word) {
  return quote(mask_database_url(word));
}

std::vector<std::string> credentials_in(std::string_view url) {
  std::vector<std::string> credentials;
  for (const Span& span : possible_secrets(url)) {
    credentials.emplace_back(url.substr(span.begin, span.end - span.begin));
  }
  return credentials;
}

Error redacted(Error error, std::vector<std::string> secrets) {
  std::erase(secrets, "");
  std::size_t length = 0;
  for (const std::string& secret : secrets) length += secret.size();
  std::vector<std::string*> texts = {&error.message, &error.cause, &error.hint};
  for (NextStep& step : error.next_steps) texts.insert(texts.end(), {&step.text, &step.subject});
  for (std::string* text : texts) {
    if (length * text->size() > kLongestSearch) {
      *text = "(left out: it is very long, and may hold a secret)";
    }
    // All are found before any is masked, or one that overlaps another would show in part.
    std::vector<Span> found;
    for (const std::string& secret : secrets) {
      for (auto at = text->find(secret); at != kNowhere; at = text->find(secret, at + 1)) {
        found.push_back({at, at + secret.size()});
      }
    }
    *text = masked(*text, std::move(found));
  }
  return error;
}

}  // namespace agents
