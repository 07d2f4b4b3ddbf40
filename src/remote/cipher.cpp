#include "remote/cipher.hpp"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

#include <memory>

#include "base/errors.hpp"

namespace agents::remote {
namespace {

using CipherState = std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)>;

const unsigned char* octets(const char* bytes) {
  return reinterpret_cast<const unsigned char*>(bytes);
}

unsigned char* octets(char* bytes) {
  return reinterpret_cast<unsigned char*>(bytes);
}

Failure openssl_failure(std::string_view what) {
  const char* reason = ERR_reason_error_string(ERR_get_error());
  return fail(ErrorCode::kInternal, "OpenSSL cannot " + std::string(what),
              reason == nullptr ? "" : reason);
}

// Runs all of `in` through the cipher, up to its tag.
Result<CipherState> run_gcm(const Key& key, std::uint64_t offset, bool encrypts,
                            std::string_view in, char* out) {
  std::array<unsigned char, 12> nonce{};
  for (auto byte = nonce.rbegin(); offset != 0; offset >>= 8U) {
    *byte++ = static_cast<unsigned char>(offset);
  }
  CipherState state(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  int written = 0;
  if (!state ||
      EVP_CipherInit_ex(state.get(), EVP_aes_256_gcm(), nullptr, key.bytes.data(), nonce.data(),
                        encrypts ? 1 : 0) != 1 ||
      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size follows.
      EVP_CipherUpdate(state.get(), octets(out), &written, octets(in.data()),
                       static_cast<int>(in.size())) != 1) {
    return openssl_failure("run AES-256-GCM");
  }
  return state;
}

bool finish_gcm(const CipherState& state) {
  std::array<unsigned char, EVP_MAX_BLOCK_LENGTH> unused{};
  int written = 0;
  return EVP_CipherFinal_ex(state.get(), unused.data(), &written) == 1;
}

}  // namespace

std::string_view Key::view() const {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

Result<Key> stretch(std::string_view passphrase, std::string_view salt, Cost cost) {
  constexpr std::uint64_t kBlockSize = 8;
  constexpr std::uint64_t kMostMemory = std::uint64_t{128} << 20U;
  Key key;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size follows.
  if (EVP_PBE_scrypt(passphrase.data(), passphrase.size(), octets(salt.data()), salt.size(),
                     cost.blocks, kBlockSize, cost.passes, kMostMemory, key.bytes.data(),
                     key.bytes.size()) != 1) {
    return openssl_failure("run scrypt");
  }
  return key;
}

Result<Key> derive(const Key& key, std::string_view purpose) {
  Key derived;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size follows.
  if (HMAC(EVP_sha256(), key.bytes.data(), sizeof key.bytes, octets(purpose.data()), purpose.size(),
           derived.bytes.data(), nullptr) == nullptr) {
    return openssl_failure("run HMAC");
  }
  return derived;
}

Result<std::string> random_bytes(std::size_t size) {
  std::string bytes(size, '\0');
  if (RAND_bytes(octets(bytes.data()), static_cast<int>(size)) != 1) {
    return openssl_failure("make random numbers");
  }
  return bytes;
}

Result<void> seal(const Key& key, std::string_view plain, std::string& out) {
  const std::size_t offset = out.size();
  out.resize(offset + plain.size() + kTagSize);
  const CipherState state = TRY(run_gcm(key, offset, true, plain, &out[offset]));
  if (!finish_gcm(state) || EVP_CIPHER_CTX_ctrl(state.get(), EVP_CTRL_AEAD_GET_TAG, kTagSize,
                                                &out[offset + plain.size()]) != 1) {
    return openssl_failure("finish AES-256-GCM");
  }
  return {};
}

Result<std::optional<std::string>> unseal(const Key& key, std::uint64_t offset,
                                          std::string_view sealed) {
  if (sealed.size() < kTagSize) return std::nullopt;
  std::string plain(sealed.size() - kTagSize, '\0');
  std::string tag(sealed.substr(plain.size()));
  const CipherState state =
      TRY(run_gcm(key, offset, false, sealed.substr(0, plain.size()), plain.data()));
  if (EVP_CIPHER_CTX_ctrl(state.get(), EVP_CTRL_AEAD_SET_TAG, kTagSize, tag.data()) != 1) {
    return openssl_failure("finish AES-256-GCM");
  }
  if (!finish_gcm(state)) return std::nullopt;
  return plain;
}

}  // namespace agents::remote
