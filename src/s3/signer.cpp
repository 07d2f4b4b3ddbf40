#include "s3/signer.hpp"

#include <fmt/chrono.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <array>
#include <stdexcept>

#include "agents/chunks.hpp"
#include "base/hash.hpp"
#include "base/percent.hpp"
#include "base/text.hpp"

namespace agents::s3 {
namespace {

constexpr std::string_view kAlgorithm = "AWS4-HMAC-SHA256";

std::string hmac(const std::string& key, std::string_view text) {
  std::string mac(sizeof(Digest), '\0');
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
           reinterpret_cast<const unsigned char*>(text.data()), text.size(),
           reinterpret_cast<unsigned char*>(mac.data()), nullptr) == nullptr) {
    throw std::runtime_error("OpenSSL cannot compute an HMAC");
  }
  return mac;
}

std::string with_single_spaces(std::string_view value) {
  std::string text;
  for (const char c : trim(value)) {
    if (!is_space(c) || !text.ends_with(' ')) text += is_space(c) ? ' ' : c;
  }
  return text;
}

}  // namespace

std::string encode_path(std::string_view path) {
  return strictly_encoded(path, "-._~/");
}

std::string encode_query(const Query& query) {
  std::vector<std::string> pairs;
  for (const auto& [name, value] : query) {
    pairs.push_back(fmt::format("{}={}", strictly_encoded(name), strictly_encoded(value)));
  }
  return join(pairs, "&");
}

std::string decode_key(std::string_view encoded) {
  return percent_decoded(replace_all(encoded, "+", " "));
}

std::optional<std::string> content_md5(std::string_view body) {
  std::array<unsigned char, 16> md5{};
  if (EVP_Digest(body.data(), body.size(), md5.data(), nullptr, EVP_md5(), nullptr) != 1) {
    return std::nullopt;
  }
  return to_base64(std::string(md5.begin(), md5.end()));
}

Headers sign(Signable request, const Credentials& credentials, std::string_view region,
             std::time_t now) {
  Headers headers = std::move(request.headers);
  const std::string moment = fmt::format("{:%Y%m%dT%H%M%SZ}", fmt::gmtime(now));
  headers["x-amz-date"] = moment;
  headers["x-amz-content-sha256"] = request.body_sha256;
  if (!credentials.session_token.empty()) {
    headers["x-amz-security-token"] = credentials.session_token;
  }

  std::vector<std::string> names;
  std::string lines;
  for (const auto& [name, value] : headers) {
    names.push_back(name);
    lines += fmt::format("{}:{}\n", name, with_single_spaces(value));
  }
  const std::string signed_names = join(names, ";");
  const std::string canonical =
      fmt::format("{}\n{}\n{}\n{}\n{}\n{}", request.method, request.path, request.query, lines,
                  signed_names, request.body_sha256);

  const std::string scope = fmt::format("{}/{}/s3/aws4_request", moment.substr(0, 8), region);
  std::string key = "AWS4" + credentials.secret_access_key;
  for (const std::string_view part : split(scope, '/')) key = hmac(key, part);
  const std::string signature = to_hex(hmac(
      key, fmt::format("{}\n{}\n{}\n{}", kAlgorithm, moment, scope, Digest::of(canonical).hex())));
  headers["authorization"] =
      fmt::format("{} Credential={}/{},SignedHeaders={},Signature={}", kAlgorithm,
                  credentials.access_key_id, scope, signed_names, signature);
  return headers;
}

}  // namespace agents::s3
