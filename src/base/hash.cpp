#include "base/hash.hpp"

#include <openssl/evp.h>
#include <xxhash.h>
#if defined(__x86_64__) && __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h>  // Redirects XXH3 to the widest vector unit of this processor.
#endif

#include <stdexcept>

#include "base/text.hpp"

namespace agents {
namespace {

unsigned char* as_bytes(std::string& text) {
  return reinterpret_cast<unsigned char*>(text.data());
}

}  // namespace

Digest Digest::of(std::string_view data) {
  // Fetched once: EVP_sha256() would look the algorithm up on every call.
  static const EVP_MD* const kSha256 = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  Digest digest;
  auto* out = reinterpret_cast<unsigned char*>(digest.bytes.data());
  if (EVP_Digest(data.data(), data.size(), out, nullptr, kSha256, nullptr) != 1) {
    throw std::runtime_error("OpenSSL cannot compute SHA-256");
  }
  return digest;
}

std::string Digest::hex() const {
  return to_hex(view());
}

Fingerprint Fingerprint::of(std::string_view data) {
  XXH128_canonical_t canonical;
  XXH128_canonicalFromHash(&canonical, XXH3_128bits(data.data(), data.size()));
  Fingerprint fingerprint;
  std::memcpy(fingerprint.bytes.data(), &canonical, sizeof canonical);
  return fingerprint;
}

std::string to_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(as_bytes(text), reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  return text;
}

std::optional<std::string> from_base64(std::string text) {
  const std::size_t digits = std::min(text.find('='), text.size());
  text.resize((digits + 3) / 4 * 4, '=');
  std::string bytes(text.size(), '\0');
  if (EVP_DecodeBlock(as_bytes(bytes), as_bytes(text), static_cast<int>(text.size())) < 0)
    return {};
  return bytes.substr(0, digits * 3 / 4);
}

}  // namespace agents
