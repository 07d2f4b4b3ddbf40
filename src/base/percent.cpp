#include "base/percent.hpp"

#include <charconv>
#include <functional>

#include "base/text.hpp"

namespace agents {
namespace {

template <class Predicate>
std::string encoded_where(std::string_view text, std::string_view kept, Predicate applies) {
  std::string encoded;
  for (const char c : text) {
    encoded +=
        applies(c) && !contains(kept, c) ? "%" + to_upper(to_hex({&c, 1})) : std::string(1, c);
  }
  return encoded;
}

}  // namespace

std::string percent_encoded(std::string_view text, std::string_view kept) {
  return encoded_where(text, kept, [](char c) { return contains("%?&@=# /:", c); });
}

std::string strictly_encoded(std::string_view text, std::string_view kept) {
  return encoded_where(text, kept, std::not_fn(is_alphanumeric));
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (; !text.empty(); text.remove_prefix(1)) {
    const std::string_view digits = text.substr(1, 2);
    unsigned char byte = 0;
    const bool escape = text.front() == '%' && digits.size() == 2 &&
                        std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end();
    decoded += escape ? static_cast<char>(byte) : text.front();
    if (escape) text.remove_prefix(2);
  }
  return decoded;
}

}  // namespace agents
