#pragma once

#include <ctime>
#include <optional>
#include <string>
#include <string_view>

#include "s3/http.hpp"

// AWS Signature Version 4, and the spelling of URLs that it requires.
namespace agents::s3 {

// Never print them.
struct Credentials {
  std::string access_key_id;
  std::string secret_access_key;
  std::string session_token;  // Only temporary keys have one.
};

using Query = std::map<std::string, std::string, std::less<>>;

// Percent-encodes all but letters, digits, "-._~" and slashes.
[[nodiscard]] std::string encode_path(std::string_view path);
// "a=1&b=", in the order of the names.
[[nodiscard]] std::string encode_query(const Query& query);
// As listings spell keys, where a plus is a space.
[[nodiscard]] std::string decode_key(std::string_view encoded);

// The value of a Content-MD5 header. Nothing where OpenSSL may not compute MD5.
[[nodiscard]] std::optional<std::string> content_md5(std::string_view body);

struct Signable {
  std::string_view method;
  std::string_view path;   // Encoded.
  std::string_view query;  // Encoded.
  Headers headers;         // With the host.
  std::string body_sha256;
};

// The request's headers, with the date, the body's hash, the token and a signature over them all.
[[nodiscard]] Headers sign(Signable request, const Credentials& credentials,
                           std::string_view region, std::time_t now);

}  // namespace agents::s3
